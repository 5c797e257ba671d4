"""Running a crawl for a study: the lock, the event loop, interruption and the import."""

import asyncio
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from midmod.crawl.budget import Budget
from midmod.crawl.crawler import Crawler, open_run
from midmod.crawl.faults import BudgetSpent, CrawlStopped
from midmod.crawl.journal import RAW_FILES, Journal
from midmod.crawl.meter import meter
from midmod.crawl.network import Network
from midmod.crawl.outcome import Outcome, account_rows, problems, write_spans
from midmod.crawl.settings import Settings
from midmod.errors import InputError, StudyBusy
from midmod.runtime.progress import say
from midmod.runtime.workers import Workers
from midmod.store.store import Store

GRACE_SECONDS = 3.0
"""How long an interrupted crawl waits for the pages in flight, which may be paid for."""
_RESUME = "Run the same command again to resume."


def crawl_into(
    store: Store, settings: Settings, max_cost: float | None, workers: Workers, network: Network
) -> Outcome:
    """Collect, and import whatever was collected, even if the crawl had to stop."""
    from midmod.readers.importer import import_sources
    from midmod.readers.options import ReadOptions

    if store.exists():
        store.manifest()  # A study that cannot take the data is refused before the work.
    elif store.folder.is_file():
        raise InputError(f"{store.folder} is a file, and a study is a folder.")
    raw = store.folder / "raw"
    with _locked(raw):
        outcome = collect(raw, settings, max_cost, network)
        if files := sorted(raw.glob(RAW_FILES)):
            import_sources(store, files, ReadOptions(), workers)
    if network.stopped and not isinstance(network.stopped, BudgetSpent):
        raise CrawlStopped(f"{network.stopped} {_RESUME}")
    return outcome


def collect(raw: Path, settings: Settings, max_cost: float | None, network: Network) -> Outcome:
    """Crawl into raw files, until the run is finished or the network is stopped."""
    with _explaining(raw), closing(Journal(raw, settings.platform)) as journal:
        client = settings.client(settings.server, network, Budget(journal, max_cost))
        run = open_run(journal, settings)
        crawler = Crawler(run, client, journal)
        _drive(crawler, network)
        outcome = Outcome(
            account_rows(run, journal),
            problems(run, journal),
            run.until,
            crawler.left_out,
            network.requests,
            journal.spent(),
            finished=network.stopped is None,
        )
        with journal.transaction():
            if any(row["observed_to"] for row in outcome.accounts):
                write_spans(outcome, journal)
            if outcome.finished:
                journal.close_run()
        journal.write_raw_file()
    return outcome


def _drive(crawler: Crawler, network: Network) -> None:
    """The loop gets a thread of its own, since a notebook's main thread already runs one."""
    interrupted = Event()
    with ThreadPoolExecutor(1) as thread, meter(crawler, network) as show_progress:
        try:
            crawling = thread.submit(asyncio.run, _until_interrupted(crawler, network, interrupted))
            while not wait([crawling], timeout=0.2).done:
                show_progress()
            crawling.result()
        except KeyboardInterrupt:
            say(f"Stopping. {_RESUME}")
            raise
        finally:
            interrupted.set()


async def _until_interrupted(crawler: Crawler, network: Network, interrupted: Event) -> None:
    async with network:
        crawling = asyncio.create_task(crawler.crawl())
        while not crawling.done() and not interrupted.is_set():
            await asyncio.wait([crawling], timeout=0.05)
        if not crawling.done():
            network.stop(CrawlStopped("Interrupted."))
        await asyncio.wait_for(crawling, GRACE_SECONDS)


@contextmanager
def _locked(raw: Path) -> Iterator[None]:
    raw.mkdir(parents=True, exist_ok=True)
    lock = FileLock(raw / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise StudyBusy(
            f"Another crawl is running in {raw.parent}. Wait for it to finish, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _explaining(raw: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise CrawlStopped(
            f"The crawl's progress in {raw} cannot be read or saved: {error}. If the disk is full, "
            "free some space and run the same command again. If the hidden .sqlite file there is "
            "damaged, deleting it starts the crawl, and the count of its cost, anew."
        ) from None
