"""What a run has achieved, for the summary and for the study's spans."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from midmod.crawl.journal import LISTS, Job, Journal
from midmod.crawl.planning import Run, latest_span
from midmod.runtime.clock import to_datetime

OBSERVED = ("complete", "capped")


@dataclass(frozen=True)
class Outcome:
    accounts: list[dict[str, Any]]
    """One row for each account that was taken or tried."""
    problems: Counter[str]
    """Why requests failed."""
    until: int
    left_out: int
    requests: int
    spent: int
    """On this study, in thousandths of a US dollar."""
    finished: bool


def account_rows(run: Run, journal: Journal) -> list[dict[str, Any]]:
    jobs: defaultdict[tuple[str, str], list[Job]] = defaultdict(list)
    for job in journal.jobs("true"):
        jobs[job.owner, job.kind].append(job)
    listed = {
        (owner, kind): count
        for owner, kind, count in journal.db.execute(
            "SELECT owner, kind, count(*) FROM links GROUP BY owner, kind"
        )
    }
    accounts = journal.db.execute(
        "SELECT account, max(handle), max(seed), max(status) FROM accounts WHERE run = ? "
        "GROUP BY coalesce(account, name) ORDER BY 3 DESC, min(rowid)",
        (run.number,),
    )
    rows = []
    for account, handle, seed, status in accounts:
        timelines = jobs[account, "timeline"]
        span = latest_span(timelines)
        row = {
            "account_id": account,
            "handle": handle,
            "seed": bool(seed),
            "status": _timeline_status(timelines, run)
            if status == "found"
            else status or "waiting",
            "posts": span and span.items,
            "observed_from": span and span.opens,
            "observed_to": span and span.closes,
        }
        for kind in LISTS:
            row[kind] = listed.get((account, kind), 0) if jobs[account, kind] else None
            row[f"{kind}_status"] = _list_status(jobs[account, kind])
        rows.append(row)
    return rows


def _timeline_status(timelines: list[Job], run: Run) -> str:
    span = latest_span(timelines)
    if span and span.closes == run.until:
        return "complete" if span.opens <= run.since else "capped"
    return next(job.status for job in timelines if job.until == run.until) or "waiting"


def _list_status(jobs: list[Job]) -> str | None:
    """A list is only as complete as its last full reading and each top-up since."""
    for job in reversed(jobs):
        if job.status != "complete" or not job.incremental:
            return job.status or "waiting"
    return None


def problems(run: Run, journal: Journal) -> Counter[str]:
    query = "SELECT problem FROM {} WHERE run = ? AND problem IS NOT NULL"
    return Counter(
        problem
        for table in ("accounts", "jobs")
        for problem in journal.column(query.format(table), run.number)
    )


def write_spans(outcome: Outcome, journal: Journal) -> None:
    """Say which periods are newly complete, why others are not, and what was cut."""
    for row in outcome.accounts:
        account, status = row["account_id"], row["status"]
        # An account that asked not to be seen is not even named.
        if account is None or status in ("hidden", "waiting"):
            continue
        opens = closes = None
        if status in OBSERVED:
            opens, closes = row["observed_from"], row["observed_to"]
            query = "SELECT closes FROM recorded_spans WHERE account = ? AND opens = ?"
            continued = journal.column(query, account, opens)
            journal.db.execute(
                "REPLACE INTO recorded_spans VALUES (?, ?, ?)", (account, opens, closes)
            )
            if continued == [closes]:
                continue
            if continued:
                opens, status = continued[0], "complete"
        journal.add_line(
            "span",
            account,
            observed_from=opens and to_datetime(opens),
            observed_to=closes and to_datetime(closes),
            status=status,
            lists={kind: row[f"{kind}_status"] for kind in LISTS},
            accounts_left_out=outcome.left_out,
        )
