"""Which jobs an account needs, given what earlier runs hold."""

from dataclasses import dataclass
from functools import partial

from midmod.crawl.client import Profile
from midmod.crawl.journal import Job, Journal, Kind
from midmod.crawl.settings import Settings
from midmod.runtime.clock import DAY


@dataclass(frozen=True)
class Run:
    number: int
    settings: Settings
    until: int
    """When the run first began. Every timeline is read up to this moment."""

    @property
    def since(self) -> int:
        return self.until - round(self.settings.days * DAY)


@dataclass(frozen=True)
class Span:
    """A period in which a timeline is complete."""

    opens: int
    closes: int
    items: int


def span_of(job: Job) -> Span | None:
    """A timeline that was cut short is complete from its oldest item on."""
    if job.status == "complete":
        return Span(job.since, job.until, job.items)
    if job.status in ("capped", None) and job.reached is not None:
        return Span(job.reached, job.until, job.items)
    return None


def latest_span(timelines: list[Job]) -> Span | None:
    """The last unbroken period that an account's timeline jobs cover together."""
    latest = None
    for span in sorted(filter(None, map(span_of, timelines)), key=lambda span: -span.closes):
        if latest is None:
            latest = span
        elif span.closes >= latest.opens:
            latest = Span(min(latest.opens, span.opens), latest.closes, latest.items + span.items)
    return latest


def jobs_for(profile: Profile, run: Run, journal: Journal) -> list[Job]:
    lists = [
        _list_job("followers", profile.followers, profile, run, journal),
        _list_job("following", profile.following, profile, run, journal),
    ]
    return [*filter(None, lists), *_timeline_jobs(profile, run, journal)]


def _list_job(
    kind: Kind, total: int | None, profile: Profile, run: Run, journal: Journal
) -> Job | None:
    cap = run.settings.max_follows
    job = Job(run.number, kind, profile.account, profile.address, cap, total=total)
    earlier = journal.jobs("owner = ? AND kind = ?", profile.account, kind)
    # Only a list that was read without a gap, as far as is now wanted, can be topped up.
    whole = next((past for past in reversed(earlier) if not past.incremental), None)
    job.incremental = whole is not None and all(
        past.status == "complete" or (past.status == "capped" and past.cap >= cap)
        for past in earlier[earlier.index(whole) :]
    )
    if job.incremental and total is not None and total == earlier[-1].total:
        return None
    if not job.incremental:
        job.items = len(journal.links(profile.account, kind))
    if total == 0:
        job.status = "complete"
    elif job.items >= cap:
        job.status = "capped"
    return job


def _timeline_jobs(profile: Profile, run: Run, journal: Journal) -> list[Job]:
    """What is newer than the span held, and what is older if more is now wanted."""
    job = partial(Job, run.number, "timeline", profile.account, profile.address)
    cap = min(run.settings.max_posts, run.settings.client.deepest_timeline)
    held = latest_span(journal.jobs("owner = ? AND kind = 'timeline'", profile.account))
    if held is None:
        return [job(cap, run.since, run.until)]
    jobs = [job(cap, held.closes, run.until)]
    if run.since < held.opens and held.items < cap:
        jobs.append(job(cap - held.items, run.since, held.opens))
    return jobs
