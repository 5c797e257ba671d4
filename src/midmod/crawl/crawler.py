"""One run of a crawl: from the starting accounts outwards, until the cap or the depth."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from midmod.crawl.client import CONCURRENCY, Client, Lookup, Profile
from midmod.crawl.faults import MALFORMED, CrawlStopped, Failed
from midmod.crawl.journal import LISTS, Job, Journal, now
from midmod.crawl.paging import UNEXPECTED, read_all
from midmod.crawl.planning import Run, jobs_for
from midmod.crawl.sampling import Frontier, lot, round_size
from midmod.crawl.settings import Settings
from midmod.runtime.progress import say


def open_run(journal: Journal, settings: Settings) -> Run:
    """Resume the unfinished run if it has these settings, or else begin one."""
    recorded = msgspec.json.encode(settings).decode()
    unfinished = journal.db.execute("SELECT run, settings, began FROM runs WHERE open").fetchone()
    with journal.transaction():
        if unfinished and unfinished[1] == recorded:
            say("Resuming the unfinished crawl.")
            for table in ("jobs", "accounts"):
                journal.db.execute(
                    f"UPDATE {table} SET status = NULL, problem = NULL "
                    "WHERE run = ? AND status = 'failed'",
                    unfinished[:1],
                )
            return Run(unfinished[0], settings, unfinished[2])
        if unfinished:
            say("The unfinished crawl had other options. Beginning anew, with what it collected.")
            journal.close_run()
        began = max(now(), 1 + (journal.column("SELECT max(began) FROM runs")[0] or 0))
        row = journal.db.execute("INSERT INTO runs VALUES (NULL, ?, ?, 1)", (recorded, began))
        return Run(row.lastrowid or 0, settings, began)


class Crawler:
    """Every step reads its state from the journal, so beginning and resuming are the same."""

    def __init__(self, run: Run, client: Client, journal: Journal) -> None:
        self.left_out = 0
        """Known accounts within the depth for which the cap had no room."""
        self.done = self.expected = 0
        """Lists and timelines, since this process began."""
        self._run, self._settings = run, run.settings
        self._client, self._journal = client, journal
        self._slots: defaultdict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, CONCURRENCY)
        )
        self._tasks: set[asyncio.Task[None]] = set()
        self._lists: list[asyncio.Task[None]] = []
        self._crash: BaseException | None = None
        self._launched = 0

    async def crawl(self) -> None:
        """Returns when done, or when the network is stopped and nothing is in flight."""
        self._spawn(self._explore())
        try:
            while self._tasks:
                await asyncio.wait(self._tasks)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._crash:
            raise self._crash

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._collect)
        return task

    def _collect(self, task: asyncio.Task[None]) -> None:
        """One task's error stops the network, so that pages in flight are still saved."""
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            if not isinstance(error, CrawlStopped):
                self._crash, error = self._crash or error, CrawlStopped(str(error))
            self._client.network.stop(error)

    async def _wait_for(self, tasks: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._client.network.stopped:
            raise self._client.network.stopped

    async def _explore(self) -> None:
        settings = self._settings
        try:
            names = await self._client.prepare(list(settings.accounts), search=bool(settings.words))
        except Failed as error:
            raise CrawlStopped(f"{error}. Check --server.") from None
        self._launch(self._journal.jobs("run = ? AND kind != 'search'", self._run.number))
        await self._admit([*names, *await self._drawn_authors()], seed=True)
        seeds = self._accounts("account", "seed AND status = 'found'")
        if not seeds:
            return
        # The study models only accounts observed up to its end, so earlier ones are kept up.
        earlier = self._journal.column(
            "SELECT account FROM accounts WHERE status = 'found' "
            "EXCEPT SELECT account FROM accounts WHERE run = ?",
            self._run.number,
        )
        await self._admit(earlier, seed=False)
        await self._grow(seeds)

    async def _grow(self, seeds: list[str]) -> None:
        settings = self._settings
        frontier = Frontier(self._journal, settings.depth, settings.random_state)
        while True:
            await self._wait_for(self._lists)
            self._lists.clear()
            frontier.add(self._accounts("account", "status = 'found'"))
            taken, candidates = frontier.survey(seeds)
            candidates -= set(self._accounts("coalesce(account, name)", "true"))
            room = max(0, settings.max_accounts - taken)
            self.left_out = max(0, len(candidates) - room)
            self.expected = self._launched + 3 * min(room, len(candidates))
            if not room or not candidates:
                return
            count = round_size(taken, settings.max_accounts)
            await self._admit(frontier.best(candidates, count), seed=False)

    def _accounts(self, column: str, where: str) -> list[str]:
        query = f"SELECT DISTINCT {column} FROM accounts WHERE run = ? AND {where}"
        return self._journal.column(query, self._run.number)

    async def _drawn_authors(self) -> list[str]:
        """A random sample of those who posted on the topic lately. Later runs draw the same."""
        run, settings, journal = self._run, self._settings, self._journal
        tasks = []
        for word in settings.words:
            searches = journal.jobs("owner = ? AND kind = 'search'", word)
            cap = settings.search_cap
            if searches and searches[-1].run == run.number:
                job = searches[-1]
            elif any(past.items and past.cap >= cap and past.status for past in searches):
                continue
            else:
                job = Job(run.number, "search", word, "", cap, run.since, run.until)
            tasks.append(self._spawn(self._read(job)))
        await self._wait_for(tasks)
        authors = {author for word in settings.words for author in journal.links(word, "search")}
        return sorted(authors, key=lambda name: lot(name, settings.random_state))[: settings.sample]

    async def _admit(self, names: list[str], *, seed: bool) -> None:
        """Look up these names, and any that an interrupted round left, and start their jobs."""
        with self._journal.transaction():
            self._journal.db.executemany(
                "INSERT OR IGNORE INTO accounts (run, name, seed) VALUES (?, ?, ?)",
                [(self._run.number, name, seed) for name in names],
            )
        waiting, size = self._accounts("name", "status IS NULL"), self._client.lookup_size
        tasks = []
        for by_id in (False, True):
            alike = [name for name in waiting if self._client.is_id(name) == by_id]
            for start in range(0, len(alike), size):
                tasks.append(self._spawn(self._look_up(alike[start : start + size])))
        await self._wait_for(tasks)

    async def _look_up(self, names: list[str]) -> None:
        problem = None
        try:
            lookup = await self._client.look_up(names)
        except (Failed, *MALFORMED) as error:
            lookup = Lookup(dict.fromkeys(names, "failed"), None)
            problem = str(error) if isinstance(error, Failed) else UNEXPECTED
        jobs = []
        with self._journal.transaction():
            if lookup.body is not None:
                self._journal.add_response("profiles", None, lookup.server, lookup.body)
            for name, found in lookup.found.items():
                jobs += self._record(name, found, problem)
        self._launch(jobs)

    def _record(self, name: str, found: Profile | str, problem: str | None) -> list[Job]:
        jobs = []
        if isinstance(found, Profile):
            row = "found", found.account, found.handle
            planned = "run = ? AND owner = ? AND kind = 'timeline'"  # under another name
            if not self._journal.jobs(planned, self._run.number, found.account):
                jobs = jobs_for(found, self._run, self._journal)
        else:
            row = (found, name, "") if self._client.is_id(name) else (found, "", name.lstrip("@"))
        self._journal.db.execute(
            "UPDATE accounts SET status = ?, account = nullif(?, ''), handle = nullif(?, ''), "
            "problem = ? WHERE run = ? AND name = ?",
            (*row, problem, self._run.number, name),
        )
        if self._settings.via:
            jobs += [replace(job, kind="repost_records") for job in jobs if job.kind == "timeline"]
        for job in jobs:
            self._journal.save(job)
        return jobs

    def _launch(self, jobs: list[Job]) -> None:
        # The next round waits for the lists, so they go first and timelines fill the gaps. But
        # where money may run out, timelines do: they cost less, and are what a study needs most.
        lists_last = bool(self._client.post_price)
        jobs = sorted(jobs, key=lambda job: (job.kind in LISTS) == lists_last)
        timelines: defaultdict[str, list[asyncio.Task[None]]] = defaultdict(list)
        for job in jobs:
            if job.status is None:
                after = timelines[job.owner] if job.kind == "repost_records" else []
                task = self._spawn(self._read(job, after))
                self._launched += 1
                if job.kind in LISTS:
                    self._lists.append(task)
                elif job.kind == "timeline":
                    timelines[job.owner].append(task)
        self.expected = max(self.expected, self._launched)

    async def _read(self, job: Job, after: list[asyncio.Task[None]] | None = None) -> None:
        await self._wait_for(after or [])
        async with self._slots[self._client.host_of(job.owner)]:
            await read_all(job, self._client, self._journal)
        self.done += job.kind != "search"
