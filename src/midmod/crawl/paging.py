"""Reading one list, timeline or search to its end."""

from midmod.crawl.client import Client, Item, Page, text
from midmod.crawl.faults import MALFORMED, CursorExpired, Failed, Unavailable
from midmod.crawl.journal import LISTS, Job, Journal

MOST_FRUITLESS_PAGES = 500
"""Pages in a row with nothing new. Filtered pages are empty, and a backfill passes known ones."""
_MOST_RESTARTS = 3
UNEXPECTED = "the response is not in the documented form"


async def read_all(job: Job, client: Client, journal: Journal) -> None:
    """Fetch pages until the job has a status, committing each with the cursor after it."""
    is_list = job.kind in LISTS
    known = journal.links(job.owner, job.kind) if is_list else journal.seen(job.owner, job.kind)
    cursors = {job.cursor}
    fruitless = restarts = 0
    while job.status is None:
        try:
            page = await client.page(job)
            cursor = text(page.cursor) if page.cursor else None
        except CursorExpired:
            restarts += 1
            job.cursor, cursors = None, {None}
            if restarts > _MOST_RESTARTS:
                _end(job, journal, "failed", "the server keeps refusing its own cursors")
        except Unavailable as error:
            _end(job, journal, error.status, None)
        except (Failed, *MALFORMED) as error:
            _end(job, journal, "failed", str(error) if isinstance(error, Failed) else UNEXPECTED)
        else:
            at_end = cursor is None or _is_past_the_end(job, page, known)
            fresh = _fresh_items(job, page, known)
            kept = fresh[: job.cap - job.items]
            fruitless = 0 if kept else fruitless + 1
            job.items += len(kept)
            job.cursor = cursor
            job.reached = next((item.time for item in reversed(kept) if item.time), job.reached)
            stalled = cursor in cursors or fruitless >= MOST_FRUITLESS_PAGES
            _decide(job, at_end and kept == fresh, stalled, client.deepest_timeline)
            cursors.add(cursor)
            _commit(job, page, kept, journal)


def _is_past_the_end(job: Job, page: Page, known: set[str]) -> bool:
    """Whether all later pages are too old, or were read by an earlier run."""
    if job.kind in LISTS:
        public = [item for item in page.items if item.content is not None]
        return bool(job.incremental and public and public[-1].key in known)
    times = [item.time for item in page.items if item.time is not None]
    return bool(times) and times[-1] < job.since


def _fresh_items(job: Job, page: Page, known: set[str]) -> list[Item]:
    fresh = []
    for item in page.items:
        in_window = item.time is None or job.since <= item.time < job.until
        if item.content is not None and in_window and item.key not in known:
            known.add(item.key)
            fresh.append(item)
    return fresh


def _decide(job: Job, at_end: bool, stalled: bool, deepest: int) -> None:
    is_list = job.kind in LISTS
    if at_end and (is_list or job.items < deepest):
        withheld = is_list and job.total and not job.items and not job.incremental
        job.status = "hidden" if withheld else "complete"
    elif is_list and job.total is not None and job.items >= job.total and job.items >= job.cap:
        job.status = "complete"
    elif at_end or job.items >= job.cap or (stalled and job.items):
        job.status = "capped"
    elif stalled:
        job.status, job.problem = "failed", "the server's pages go round in circles"


def _commit(job: Job, page: Page, kept: list[Item], journal: Journal) -> None:
    if job.kind == "repost_records":
        # The others are reposts of deleted posts, or of accounts that must not be recorded.
        in_timeline = journal.seen(job.owner, "timeline")
        kept = [item for item in kept if item.key in in_timeline]
    with journal.transaction():
        if kept:
            owner = None if job.kind == "search" else job.owner
            body = page.body([item.content for item in kept])
            journal.add_response(job.kind, owner, page.server, body)
        if job.kind in LISTS or job.kind == "search":
            journal.remember("links", job, (item.account for item in kept))
        if job.kind not in LISTS:
            journal.remember("seen", job, (item.key for item in kept))
        journal.save(job)


def _end(job: Job, journal: Journal, status: str, problem: str | None) -> None:
    job.status, job.problem = status, problem
    journal.save(job)
