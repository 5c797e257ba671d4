"""Both methods together. Each gives what the data allows, and says what it lacks."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis import caveats
from midmod.analysis.result import Context, TableResult
from midmod.analysis.trends.backtest import WarningScores, earlier_cutoff, score_warning
from midmod.analysis.trends.crowd_scores import CrowdVote, score_crowd
from midmod.analysis.trends.follow_up import FollowUp
from midmod.analysis.trends.forecasts import Forecasts
from midmod.analysis.trends.question import Question
from midmod.analysis.trends.warning import EarlyWarning
from midmod.corpus.scope import Scope
from midmod.errors import TooLittleData
from midmod.features.cascades import Cascades
from midmod.runtime.clock import DAY, HOUR
from midmod.runtime.progress import say

if TYPE_CHECKING:
    from midmod.charts import Chart

_SHOWN = 10
_AS_COLLECTED = (
    "The chances hold for cascades collected as these were, and sizes count only the reposts and "
    "quotes in the study. If only large cascades were kept, they are too high for an ordinary post."
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Trend(TableResult):
    """The table is ``later_posts`` if a size or a beginning was given, or else ``in_progress``.

    A part that the data cannot give is None, and the notes say why.
    """

    size: int | None = None
    first: int | None = None
    minutes: float | None = None
    follow_up_hours: float | None = None
    in_progress: pa.Table | None = None
    """Posts that had not finished at the cutoff, from all their reposts until then."""
    later_posts: pa.Table | None = field(default=None, repr=False)
    """Posts made after the model's training, each from its beginning alone."""
    early_warning: WarningScores | None = None
    crowd_vote: CrowdVote | None = None

    def headline(self) -> str:
        parts = (self.early_warning, self.crowd_vote)
        return " ".join([*self._now(), *(part.headline() for part in parts if part)])

    def _now(self) -> list[str]:
        if self.in_progress is None:
            return []
        if not len(self.in_progress):
            return ["No reposted post is in progress at the cutoff."]
        rising, there = self._rising_and_there(self.in_progress)
        count = len(self.in_progress)
        text = f"{count:,} reposted {'post is' if count == 1 else 'posts are'} in progress"
        if len(there):
            text += f", {len(there):,} already at {self.size:,} reposts or more"
        if len(rising):
            best = rising.slice(0, 1).to_pylist()[0]
            chance = best["probability"]
            shown = (
                "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
            )
            text += f"; the likeliest next to reach {self.size:,} is {best['post_id']} ({shown})"
        return [f"{text}."]

    def _rising_and_there(self, table: pa.Table) -> tuple[pa.Table, pa.Table]:
        below = pc.field("reposts_seen") < self.size
        return table.filter(below), table.filter(~below)

    def tables(self) -> dict[str, pa.Table]:
        tables = {}
        if self.in_progress is not None:
            rising, there = self._rising_and_there(self.in_progress)
            tables[f"In progress, likeliest to reach {self.size:,} reposts"] = _brief(rising)
            tables[f"In progress, already at {self.size:,} or more"] = _brief(there)
        if self.later_posts is not None and "observed_size" in self.table.column_names:
            tables[f"Later posts, likeliest to reach {self.size:,}"] = _brief(self.later_posts)
        for part in (self.early_warning, self.crowd_vote):
            tables |= part.tables() if part else {}
        return tables

    def charts(self) -> dict[str, "Chart"]:
        parts = [part for part in (self.early_warning, self.crowd_vote) if part]
        return {name: chart for part in parts for name, chart in part.charts().items()}


def _brief(table: pa.Table) -> pa.Table:
    table = table.slice(0, _SHOWN)
    author = "author_id" if table["author_handle"].null_count else "author_handle"
    last = "observed_size" if "observed_size" in table.column_names else "reposts_seen"
    return table.select([*table.column_names[:5], last, author])


def trend(scope: Scope, size: int | None, first: int | None, minutes: float | None) -> Trend:
    asked = (size, first, minutes) != (None, None, None)
    # Time in which nobody was watching must not make a cascade count as finished.
    if scope.cutoff > scope.corpus.facts.end + DAY:
        scope = scope.at(scope.corpus.facts.end)

    def answer() -> Trend:
        scope.require_posts()
        try:
            result = _warn(scope, size, first, minutes, asked)
        except TooLittleData as lack:
            # The crowd vote spans all topics, so alone it says nothing of a chosen one.
            if asked or scope.subject.topics:
                raise
            return _crowd_alone(scope, lack)
        try:
            say("Scoring the crowd vote")
            crowd = score_crowd(scope)
        except TooLittleData as lack:
            return replace(result, notes=(*result.notes, _no_crowd(lack)))
        return replace(result, crowd_vote=crowd, notes=(*result.notes, *crowd.notes))

    # The study's topics feed the crowd vote, and are not part of the scope.
    options = [size, first, minutes, scope.corpus.manifest.topics]
    return scope.cached("trend", options, Trend, answer)


def _no_crowd(lack: TooLittleData) -> str:
    return f"This study has no crowd vote: {lack.reason}"


def _crowd_alone(scope: Scope, lack: TooLittleData) -> Trend:
    try:
        crowd = score_crowd(scope)
    except TooLittleData as also:
        raise TooLittleData(f"{lack.reason} {_no_crowd(also)}") from None
    notes = (f"There is too little data for an early warning: {lack.reason}", *crowd.notes)
    return Trend(table=crowd.table, context=Context.of(scope), notes=notes, crowd_vote=crowd)


def _warn(
    scope: Scope, size: int | None, first: int | None, minutes: float | None, asked: bool
) -> Trend:
    say("Learning from finished cascades")
    past = Cascades.of(scope, scope.cutoff)
    follow_up = FollowUp.of(scope, past)
    sizes = past.size[past.posted + follow_up.length <= past.end]
    question = Question.choose(sizes, size, first, minutes)
    warning = EarlyWarning.prepare(scope, past, question)
    in_progress = Forecasts.in_progress(warning).table()
    later_posts, scores = None, None
    notes: list[str] = []
    try:
        say("Testing the early warning on later posts")
        later = _later(warning)
        later_posts = later.table(observed_size=later.observed_size, finished=later.finished)
        scores = score_warning(later)
        notes += scores.notes
    except TooLittleData as lack:
        notes.append(f"There is too little data to test the early warning: {lack.reason}")
    if minutes is not None:
        notes.append(
            f"Posts with no repost in their {question.evidence} get no prediction, and those that "
            f"reached {question.size:,} within that time are not scored."
        )
    return Trend(
        table=later_posts if asked and later_posts is not None else in_progress,
        context=Context.of(scope),
        notes=(*notes, _AS_COLLECTED, follow_up.note(), *caveats.about_snapshots(scope)),
        size=question.size,
        first=question.first,
        minutes=question.minutes,
        follow_up_hours=follow_up.length / HOUR,
        in_progress=in_progress,
        later_posts=later_posts,
        early_warning=scores,
    )


def _later(warning: EarlyWarning) -> Forecasts:
    """The posts after the cutoff. If the data ends there, those after an earlier one."""
    scope, end = warning.scope, warning.scope.corpus.common_end
    whole = warning.past if scope.cutoff == end else Cascades.of(scope, end)
    if scope.cutoff >= end:
        earlier = scope.at(earlier_cutoff(warning))
        past = Cascades.of(earlier, earlier.cutoff)
        warning = EarlyWarning.prepare(earlier, past, warning.question)
    return Forecasts.of_later_posts(warning, whole)
