"""When to post: the paper's four periods, and the hours of the week at which posts do better."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.caveats import absent_reactions
from midmod.analysis.result import Context, TableResult
from midmod.analysis.timing_posts import (
    MOST_COMPARED,
    Outcomes,
    comparison_of,
    find_author,
    outcomes_for,
)
from midmod.corpus.scope import Scope
from midmod.models.lift import Comparison, Ratios, mean_rates, shrunk
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.clock import PERIODS

if TYPE_CHECKING:
    from midmod.charts import Chart

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_SETS = {
    "every day": tuple(range(7)),
    "on weekdays": tuple(range(5)),
    "at weekends": (5, 6),
    **{f"on {name}s": (day,) for day, name in enumerate(WEEKDAYS)},
}
_WINDOW_HOURS = (1, 2, 3, 4, 6, 9, 12, 18)
_WEEK = np.arange(168)
_FEW_DAYS = 21
_LIFT = "Lift over other times"


@dataclass(frozen=True)
class BestTime:
    """Hours whose posts clearly do better. The interval allows for their having been picked."""

    days: str
    start_hour: int
    hours: int
    lift: float
    low: float
    high: float
    post_share: float

    def __str__(self) -> str:
        if self.hours == 24:
            return self.days
        end = (self.start_hour + self.hours - 1) % 24 + 1
        return f"from {self.start_hour:02}:00 to {end:02}:00 {self.days}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TimingAdvice(TableResult):
    """The main table has the paper's four periods, and the others have the same columns.

    ``diffusion_rate`` is the plain mean per post, whoever posted. ``lift`` compares a time's posts
    with the same accounts' posts at other times, and is what a change of time would gain.
    """

    author_id: str | None
    author_handle: str | None
    posts: int
    diffusions: int
    best: BestTime | None
    """None when there is no clear difference."""
    hours: pa.Table
    weekdays: pa.Table
    hours_of_week: pa.Table

    @property
    def _zone(self) -> str:
        return self.context.timezone if self.context else "UTC"

    def headline(self) -> str:
        author = self.author_handle or self.author_id
        whose = f" for {author}'s audience" if author else ""
        if self.best is None:
            return (
                f"There is no clear difference between times of posting{whose} ({self._zone} "
                f"time), in {self.posts:,} posts and their {self.diffusions:,} diffusions."
            )
        return (
            f"The best time to post{whose} is {self.best} ({self._zone} time). Posts made then "
            f"drew {self.best.lift:.2f} times the diffusions of the same accounts' posts at other "
            f"times (90% interval {self.best.low:.2f} to {self.best.high:.2f})."
        )

    def tables(self) -> dict[str, pa.Table]:
        brief = ["post_share", "diffusion_rate", "lift", "lift_low", "lift_high"]
        return {
            f"By period of posting ({self._zone})": self.table.drop_columns(
                ["posts", "diffusions"]
            ),
            "By day": self.weekdays.select(["weekday", *brief]),
            "By hour": self.hours.select(["hour", *brief]),
        }

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import bars, heatmap, points

        clock = f"({self._zone})"
        shares = {
            "period": [*PERIODS, *PERIODS],
            "share": self.table["post_share"].to_pylist()
            + self.table["diffusion_share"].to_pylist(),
            "of": ["Posts"] * len(PERIODS) + ["Diffusions"] * len(PERIODS),
        }
        title = f"Posts and their diffusions, by period {clock}"
        charts = {
            "shares": bars(shares, "period", "share", group="of", percent=["share"], title=title)
        }
        for label, table in (("period", self.table), ("hour", self.hours)):
            charts[f"lift_by_{label}"] = points(
                table,
                label,
                "lift",
                low="lift_low",
                high="lift_high",
                reference=1,
                reference_label="No difference",
                log=True,
                title=f"How the same accounts' posts do, by {label} {clock}",
                titles={"lift": _LIFT},
            )
        charts["week"] = heatmap(
            self.hours_of_week,
            "hour",
            "weekday",
            "smoothed_lift",
            midpoint=1,
            title=f"The week, with noise smoothed away {clock}",
            titles={"smoothed_lift": _LIFT},
            details=["posts"],
        )
        return charts

    def by_hour(self) -> "WeekTiming":
        """The 168 hours of the week as the main table."""
        return WeekTiming(
            table=self.hours_of_week, context=self.context, notes=self.notes, advice=self.headline()
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WeekTiming(TableResult):
    advice: str

    def headline(self) -> str:
        return self.advice


def advise(scope: Scope, author: str | None) -> TimingAdvice:
    account = None if author is None else find_author(scope, author)
    return scope.cached("timing", account, TimingAdvice, lambda: _advise(scope, account))


def _advise(scope: Scope, author: int | None) -> TimingAdvice:
    outcomes = outcomes_for(scope, author)
    comparison, sampled = comparison_of(scope, outcomes)
    groupings = (_WEEK % 24 // 6, _WEEK % 24, _WEEK // 24, _WEEK)
    lifts = [comparison.lifts(slots) for slots in groupings]
    rates = mean_rates(
        outcomes.diffusions, outcomes.hour, groupings, outcomes.day, outcomes.account
    )
    posts, diffusions = (
        np.bincount(outcomes.hour, each, 168) for each in (None, outcomes.diffusions)
    )
    periods, hours, weekdays, week = (
        _columns(np.bincount(slots, posts), np.bincount(slots, diffusions), rate, lift)
        for slots, rate, lift in zip(groupings, rates, lifts, strict=True)
    )
    smoothed = shrunk(lifts[3], shrunk(lifts[1])[_WEEK % 24] * shrunk(lifts[2])[_WEEK // 24])
    unknown = np.isnan(lifts[1].value[_WEEK % 24] + lifts[2].value[_WEEK // 24]) | (posts == 0)
    week["smoothed_lift"] = pa.array(smoothed, mask=unknown)
    labels = {"weekday": np.repeat(WEEKDAYS, 24), "hour": _WEEK % 24}
    table = pa.table({"period": PERIODS} | periods)
    best = _best_time(scope, comparison, posts)
    names = scope.corpus.account_columns(np.array([-1 if author is None else author]))
    return TimingAdvice(
        table=table,
        context=Context.of(scope),
        notes=(
            *_explanations(table),
            *_caveats(outcomes, comparison, sampled, best),
            *absent_reactions(scope),
        ),
        author_id=names["account_id"][0].as_py(),
        author_handle=names["account_handle"][0].as_py(),
        posts=len(outcomes.posts),
        diffusions=int(diffusions.sum()),
        best=best,
        hours=pa.table({"hour": np.arange(24)} | hours),
        weekdays=pa.table({"weekday": WEEKDAYS} | weekdays),
        hours_of_week=pa.table(labels | week),
    )


def _columns(posts: Ints, diffusions: Ints, rate: Ratios, lift: Ratios) -> dict[str, pa.Array]:
    columns = {
        "posts": pa.array(posts.astype(np.int64)),
        "diffusions": pa.array(diffusions.astype(np.int64)),
        "post_share": pa.array(posts / posts.sum()),
        "diffusion_share": pa.array(diffusions / diffusions.sum()),
    }
    for name, prefix, ratios in (("diffusion_rate", "rate", rate), ("lift", "lift", lift)):
        names = (name, f"{prefix}_low", f"{prefix}_high")
        for column, values in zip(names, (ratios.value, *ratios.interval()), strict=True):
            columns[column] = pa.array(values, mask=~np.isfinite(values))
    return columns


def _window(days: str, start: int, hours: int) -> Bools:
    """For each hour of the week, whether it is in the run that starts on one of the days."""
    window = np.zeros(168, bool)
    window[np.add.outer(np.multiply(_DAY_SETS[days], 24), range(start, start + hours)) % 168] = True
    return window


def _best_time(scope: Scope, comparison: Comparison, posts: Ints) -> BestTime | None:
    spans = [(0, 24)] + [(start, hours) for hours in _WINDOW_HOURS for start in range(24)]
    candidates = [(days, *span) for span in spans for days in _DAY_SETS]
    windows = np.array([_window(*candidate) for candidate in candidates])
    # An hour in which nobody posts must not be advised for the company that it keeps.
    begins, ends = (windows & ~np.roll(windows, step, axis=1) for step in (1, -1))
    tried = np.flatnonzero((begins @ posts > 0) & (ends @ posts > 0) | (windows.sum(1) % 24 == 0))
    if (best := comparison.best_window(windows[tried], scope.rng(2))) is None:
        return None
    chosen = int(tried[best.window])
    share = float(posts[windows[chosen]].sum() / posts.sum())
    return BestTime(*candidates[chosen], best.lift, best.low, best.high, share)


def _explanations(periods: pa.Table) -> list[str]:
    """What the plain figures would suggest, where the comparison does not bear it out."""
    rows = [row for row in periods.to_pylist() if row["posts"]]
    busiest = max(rows, key=lambda row: row["diffusion_share"])
    notes = [
        f"Posts made at {busiest['period']} draw the most diffusions, "
        f"{busiest['diffusion_share']:.0%}, and are {busiest['post_share']:.0%} of the posts. "
        "diffusion_rate is per post, whoever posted. lift compares the same accounts' posts of the "
        "same kind at about the same date, with viral posts capped, so go by lift."
    ]
    if not any(row["lift"] for row in rows):
        notes.append(
            "The periods cannot be compared: too few accounts' posts span several of them."
        )
    top = max(rows, key=lambda row: row["diffusion_rate"])
    if top["post_share"] < 1 and top["diffusion_share"] < 1 and top["lift"]:
        drawn, made = (top[share] / (1 - top[share]) for share in ("diffusion_share", "post_share"))
        if (plain := drawn / made) > max(1.2, top["lift_high"] or np.inf):
            notes.append(
                f"Posts made at {top['period']} have {plain:.1f} times the diffusion rate of the "
                f"rest, but a lift of only {top['lift']:.2f}. The gap comes from who posts then, "
                "and what: popular accounts, bursts or a few viral posts."
            )
    return notes


def _caveats(
    outcomes: Outcomes, comparison: Comparison, sampled: bool, best: BestTime | None
) -> list[str]:
    notes = [
        f"Diffusions count for a day after each post, which leaves out the {outcomes.too_recent:,} "
        "posts of the last day. Times follow daylight saving. The tables' 90% intervals hold one "
        "at a time, so some rows exclude 1 by chance."
    ]
    if outcomes.of_audience:
        notes.append(
            "Few of the author's own posts were passed on, so this counts what their followers and "
            "past reposters pass on from any account."
        )
    if sampled:
        notes.append(f"Lifts come from a random sample of about {MOST_COMPARED:,} posts.")
    if (days := int(comparison.day.max()) + 1) < _FEW_DAYS and not best:
        notes.append(f"The posts are from only {days} days, so only a large difference could show.")
    if best:
        window = _window(best.days, best.start_hour, best.hours)
        plain = outcomes.diffusions[window[outcomes.hour]].sum() / outcomes.diffusions.sum()
        capped = comparison.outcome[window[comparison.hour]].sum() / comparison.outcome.sum()
        if plain > 1.5 * capped:
            notes.append(
                "Much of the best time's lead comes from posts that did far better than their "
                "accounts' others, as in a campaign. An ordinary post may gain less."
            )
        notes.append("This is no experiment: accounts may keep their best posts for those hours.")
    return notes
