"""What is taking off."""

from dataclasses import replace

import pyarrow.compute as pc

from midmod.analysis.prediction import name_in
from midmod.analysis.result import Result
from midmod.analysis.trends.answer import Trend
from midmod.charts import Chart, bars
from midmod.report.blocks import Part, Section, grids_of, plain_notes, unanswered
from midmod.report.findings import Findings, Missing

_KEY, _QUESTION = "trend", "What is taking off?"
_POSTS_DRAWN = 6


def section(findings: Findings) -> Section:
    if isinstance(trend := findings.trend, Missing):
        return unanswered(_KEY, _QUESTION, trend)
    now = replace(trend, early_warning=None, crowd_vote=None)
    methods = {
        "How well the early warning has done": trend.early_warning,
        "The paper's crowd vote": trend.crowd_vote,
    }
    tested = [_method(heading, result) for heading, result in methods.items() if result]
    theirs = {note for part in tested for note in part.notes}
    answer = now.headline() or "There is too little data to say which posts are taking off."
    if bursting := [name for name, one in findings.topics.topics.items() if one.burst_under_way]:
        answer = f"A burst is under way in {', '.join(f'“{name}”' for name in bursting)}. {answer}"
    notes = [note for note in plain_notes(trend.notes) if note not in theirs]
    charts = _chances(trend)
    first = Part("", answer, charts, grids_of(now, shown=0 if charts else 2), notes)
    return Section(_KEY, _QUESTION, answer, [first, *tested])


def _chances(trend: Trend) -> list[Chart]:
    if trend.in_progress is None:
        return []
    rising = trend.in_progress.filter(pc.field("reposts_seen") < trend.size)[:_POSTS_DRAWN]
    if not len(rising):
        return []
    chart = bars(
        rising.append_column("author", [[name_in(row, "author") for row in rising.to_pylist()]]),
        "author",
        "probability",
        title="Posts in progress, by their authors",
        titles={"probability": f"Chance of {trend.size:,} reposts"},
        percent=["probability"],
        details=["post_id", "reposts_seen"],
    )
    return [chart]


def _method(heading: str, result: Result) -> Part:
    charts, grids = list(result.charts().values()), grids_of(result, shown=0)
    return Part(heading, result.headline(), charts, grids, plain_notes(result.notes))
