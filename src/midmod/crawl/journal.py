"""A crawl's progress, in SQLite.

A page and the cursor that follows it are one transaction, so a kill loses only the pages in
flight. Pages wait here until there are enough for a raw file.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any, Literal

import msgspec
from isal import igzip

from midmod.runtime.clock import to_datetime
from midmod.runtime.files import replacing

RAW_FILE_BYTES = 64 << 20
RAW_FILES = "[!.]*.jsonl.gz"

Kind = Literal["followers", "following", "timeline", "search", "repost_records"]
LISTS: tuple[Kind, ...] = ("followers", "following")

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS runs (
        run INTEGER PRIMARY KEY, settings TEXT, began INTEGER, open INTEGER);
    -- A name has no status until it is looked up, and the status 'found' if it is crawled.
    CREATE TABLE IF NOT EXISTS accounts (
        run INTEGER, name TEXT, seed INTEGER, status TEXT, account TEXT, handle TEXT, problem TEXT,
        PRIMARY KEY (run, name));
    CREATE TABLE IF NOT EXISTS jobs (
        run, kind, owner, address, cap, since, until, total, incremental,
        cursor, items, reached, status, problem, id INTEGER PRIMARY KEY);
    CREATE INDEX IF NOT EXISTS jobs_by_owner ON jobs (owner, kind);
    CREATE TABLE IF NOT EXISTS links (
        owner TEXT, kind TEXT, other TEXT, PRIMARY KEY (owner, kind, other)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS seen (
        owner TEXT, kind TEXT, key TEXT, PRIMARY KEY (owner, kind, key)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS recorded_spans (account TEXT PRIMARY KEY, opens, closes);
    CREATE TABLE IF NOT EXISTS lines (id INTEGER PRIMARY KEY AUTOINCREMENT, line BLOB);
    CREATE TABLE IF NOT EXISTS spending (id INTEGER PRIMARY KEY, amount INTEGER);
    INSERT OR IGNORE INTO spending VALUES (1, 0);
"""


@dataclass
class Job:
    """Reading one list, timeline or search, page by page."""

    run: int
    kind: Kind
    owner: str
    """An account, or a search's word."""
    address: str
    cap: int
    since: int = 0
    until: int = 0
    total: int | None = None
    """A list's length by the profile."""
    incremental: bool = False
    """Whether an earlier run read the list, so that only its top can be new."""
    cursor: str | None = None
    items: int = 0
    reached: int | None = None
    """The time of the oldest item kept."""
    status: str | None = None
    """None while there is more to read."""
    problem: str | None = None
    id: int | None = None


class Journal:
    def __init__(self, folder: Path, platform: str) -> None:
        self._folder, self._platform = folder, platform
        self.db = sqlite3.connect(
            folder / f".{platform}.sqlite", isolation_level=None, check_same_thread=False
        )
        # NORMAL survives a kill, and after a power cut only forgets the last pages. The exclusive
        # mode needs no shared memory, which network disks lack.
        self.db.executescript(f"""
            PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = INCREMENTAL;
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            BEGIN; {_SCHEMA} COMMIT;""")
        self._waiting_bytes = 0
        for draft in folder.glob(f".*.{platform}-*.jsonl.gz"):
            draft.unlink()
        self.write_raw_file()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The block must not await: all tasks share the connection."""
        self.db.execute("BEGIN")
        with self.db:
            yield
        if self._waiting_bytes >= RAW_FILE_BYTES:
            self.write_raw_file()

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(query, values)]

    def close_run(self) -> None:
        self.db.execute("UPDATE runs SET open = 0")
        self.db.execute("DELETE FROM seen")

    def spent(self) -> int:
        return int(self.column("SELECT amount FROM spending")[0])

    def spend(self, amount: int) -> None:
        """A charge must outlast even a power cut. A refund need not."""
        self.db.execute(f"PRAGMA synchronous = {'FULL' if amount > 0 else 'NORMAL'}")
        self.db.execute("UPDATE spending SET amount = amount + ?", (amount,))
        self.db.execute("PRAGMA synchronous = NORMAL")

    def jobs(self, where: str, *values: Any) -> list[Job]:
        rows = self.db.execute(f"SELECT * FROM jobs WHERE {where} ORDER BY id", values)
        return [Job(*row) for row in rows]

    def save(self, job: Job) -> None:
        places = ", ".join("?" * len(fields(Job)))
        job.id = self.db.execute(f"REPLACE INTO jobs VALUES ({places})", astuple(job)).lastrowid

    def remember(self, table: Literal["links", "seen"], job: Job, keys: Iterable[str]) -> None:
        rows = ((job.owner, job.kind, key) for key in keys)
        self.db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", rows)

    def links(self, owner: str, kind: Kind) -> set[str]:
        """The accounts in a list, or the authors that a search found."""
        return set(self.column("SELECT other FROM links WHERE owner = ? AND kind = ?", owner, kind))

    def seen(self, owner: str, kind: Kind) -> set[str]:
        """The items that this run has kept."""
        return set(self.column("SELECT key FROM seen WHERE owner = ? AND kind = ?", owner, kind))

    def add_response(self, kind: str, owner: str | None, server: str | None, body: Any) -> None:
        self.add_line(kind, owner, server=server, fetched_at=to_datetime(now()), body=body)

    def add_line(self, kind: str, owner: str | None, **content: Any) -> None:
        envelope = {"midmod_crawl": 1, "platform": self._platform, "kind": kind}
        line = msgspec.json.encode(envelope | {"account_id": owner} | content) + b"\n"
        self.db.execute("INSERT INTO lines (line) VALUES (?)", (line,))
        self._waiting_bytes += len(line)

    def write_raw_file(self) -> None:
        """Move the waiting lines to a file.

        Its name and bytes depend only on them, so a kill halfway makes the same file again.
        """
        lines = self.column("SELECT line FROM lines ORDER BY id")
        if not lines:
            return
        began, first = self.db.execute(
            "SELECT (SELECT max(began) FROM runs), min(id) FROM lines"
        ).fetchone()
        name = f"{self._platform}-{to_datetime(began):%Y%m%dT%H%M%S}-{first:08d}.jsonl.gz"
        with replacing(self._folder / name, durable=True) as draft:
            draft.write_bytes(igzip.compress(b"".join(lines), mtime=0))
        self.db.executescript("DELETE FROM lines; PRAGMA incremental_vacuum;")
        self._waiting_bytes = 0


def now() -> int:
    return time.time_ns() // 1000
