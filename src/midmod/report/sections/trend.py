"""What is taking off."""

from dataclasses import replace

from midmod.analysis.result import Result
from midmod.report.blocks import Part, Section, grids_of, plain_notes, unanswered
from midmod.report.findings import Findings, Missing

_KEY, _QUESTION = "trend", "What is taking off?"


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
    return Section(_KEY, _QUESTION, answer, [Part("", answer, [], grids_of(now), notes), *tested])


def _method(heading: str, result: Result) -> Part:
    charts, grids = list(result.charts().values()), grids_of(result, shown=0)
    return Part(heading, result.headline(), charts, grids, plain_notes(result.notes))
