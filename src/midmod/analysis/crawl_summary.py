"""What a crawl collected, or what it would take."""

from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime

import pyarrow as pa

from midmod.analysis.result import TableResult
from midmod.crawl import estimate
from midmod.crawl.budget import DOLLAR
from midmod.crawl.journal import LISTS
from midmod.crawl.meter import duration
from midmod.crawl.outcome import OBSERVED, Outcome
from midmod.crawl.settings import Settings
from midmod.errors import InputError
from midmod.runtime.clock import to_datetime
from midmod.store.schema import TIME

_ACCOUNTS = pa.schema(
    [
        ("account_id", pa.string()),
        ("handle", pa.string()),
        ("seed", pa.bool_()),
        ("status", pa.string()),
        ("posts", pa.int64()),
        ("observed_from", TIME),
        ("observed_to", TIME),
        ("followers", pa.int64()),
        ("followers_status", pa.string()),
        ("following", pa.int64()),
        ("following_status", pa.string()),
    ]
)
_SHOWN = 5


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CrawlSummary(TableResult):
    """One row for each account: how much of it the study now holds, or why nothing."""

    platform: str
    finished: bool
    """False if ``max_cost`` stopped it."""
    observed_to: datetime
    accounts: int
    """Those whose timeline is complete for some period up to ``observed_to``."""
    posts: int
    statuses: dict[str, int]
    left_out: int
    """Accounts known to be within the depth, for which ``max_accounts`` had no room."""
    requests: int
    """Made by this call."""
    cost: float
    """US dollars spent on this study so far, at most."""

    def headline(self) -> str:
        cost = f" The study has cost at most ${self.cost:,.2f}." if self.cost else ""
        held = (
            f"{self.posts:,} posts of {self.accounts:,} accounts on {self.platform}, up to "
            f"{self.observed_to:%Y-%m-%d %H:%M} UTC"
        )
        if self.finished:
            return f"Crawled {held}, with {self.requests:,} requests in this run.{cost}"
        return f"Stopped at --max-cost with {held}.{cost} Raise it and run again to resume."

    def tables(self) -> dict[str, pa.Table]:
        rows = [{"timeline": status, "accounts": count} for status, count in self.statuses.items()]
        return {"": pa.Table.from_pylist(rows)}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CrawlEstimate(TableResult):
    """What a first run would take, for ordinary accounts and if all reach the caps."""

    platform: str
    requests: int
    minutes: float
    cost: float
    """US dollars."""

    def headline(self) -> str:
        cost = f"${self.cost:,.2f}" if self.cost else "nothing"
        return (
            f"With ordinary accounts, this crawl of {self.platform} would make about "
            f"{self.requests:,} requests, take {duration(60 * self.minutes)} and cost {cost}. "
            "Nothing was fetched."
        )


def summarize(outcome: Outcome, settings: Settings) -> CrawlSummary:
    rows = outcome.accounts
    observed = [row for row in rows if row["status"] in OBSERVED]
    if outcome.finished and not observed:
        raise InputError(_why_nothing(outcome, settings))
    return CrawlSummary(
        table=pa.Table.from_pylist(rows, _ACCOUNTS),
        platform=settings.platform,
        finished=outcome.finished,
        observed_to=to_datetime(outcome.until),
        accounts=len(observed),
        posts=sum(row["posts"] for row in observed),
        statuses=dict(Counter(row["status"] for row in rows).most_common()),
        left_out=outcome.left_out,
        requests=outcome.requests,
        cost=outcome.spent / DOLLAR,
        notes=tuple(filter(None, [*_losses(outcome), *_cuts(outcome, settings)])),
    )


def _why_nothing(outcome: Outcome, settings: Settings) -> str:
    if not outcome.accounts and not outcome.problems:
        words = ", ".join(settings.words)
        return f"No recent public post on {settings.platform} has {words}. Try other words."
    told = " ".join(filter(None, _losses(outcome)))
    return f"No account could be crawled. {told} Check the names and --server."


def _losses(outcome: Outcome) -> list[str]:
    seeds = [
        f"{row['handle'] or row['account_id']} ({row['status']})"
        for row in outcome.accounts
        if row["seed"] and row["status"] not in (*OBSERVED, "waiting")
    ]
    reasons = [f"{problem} ({count:,})" for problem, count in outcome.problems.most_common()]
    return [
        f"Starting accounts skipped: {_some(seeds)}." if seeds else "",
        f"Failures, which the next run tries again: {_some(reasons)}." if reasons else "",
        ""
        if outcome.finished
        else "Until it is finished, only the accounts read so far are modelled.",
    ]


def _cuts(outcome: Outcome, settings: Settings) -> list[str]:
    timelines = sum(row["status"] == "capped" for row in outcome.accounts)
    lists = Counter(row[f"{kind}_status"] for row in outcome.accounts for kind in LISTS)
    notes = [
        (
            outcome.left_out,
            f"more accounts are known within depth {settings.depth}, beyond --max-accounts "
            f"{settings.max_accounts:,}. Those with the most follows inside the sample were "
            "taken, so it is denser than a random one.",
        ),
        (
            timelines,
            f"timelines were cut short (--max-posts is {settings.max_posts:,}). They count as "
            "observed from their oldest post.",
        ),
        (
            lists["capped"],
            f"follow lists were cut short (--max-follows is {settings.max_follows:,}).",
        ),
        (lists["hidden"], "follow lists show nobody, though the profile counts some."),
    ]
    return [f"{count:,} {note}" for count, note in notes if count]


def _some(items: list[str]) -> str:
    rest = f"; and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
    return "; ".join(items[:_SHOWN]) + rest


def estimate_crawl(settings: Settings, max_cost: float | None) -> CrawlEstimate:
    ordinary, _ = cases = estimate.estimates(settings)
    notes = [
        f"An ordinary account is assumed to have {estimate.ASSUMED_FOLLOWS} followers, as many "
        f"followees, and {estimate.ASSUMED_POSTS_PER_DAY} posts a day. Times assume the documented "
        "rate limit of one server. A later run fetches only what is new."
    ]
    if max_cost is not None and max_cost < ordinary.cost:
        notes.append(
            f"--max-cost {max_cost:g} would stop it early. Lower --max-accounts or --max-follows."
        )
    return CrawlEstimate(
        table=pa.Table.from_pylist([asdict(case) for case in cases]),
        platform=settings.platform,
        requests=ordinary.requests,
        minutes=ordinary.minutes,
        cost=ordinary.cost,
        notes=tuple(notes),
    )
