"""When to post."""

from midmod.analysis.timing import TimingAdvice
from midmod.report.blocks import Part, Section, grids_of, plain_notes, unanswered
from midmod.report.findings import Findings, Missing
from midmod.report.grids import grid

_KEY, _QUESTION = "timing", "When should we post?"


def section(findings: Findings) -> Section:
    if isinstance(advice := findings.timing, Missing):
        return unanswered(_KEY, _QUESTION, advice)
    charts, grids = advice.charts(), grids_of(advice)
    if by_type := findings.timing_by_type:
        rows = [
            {"topics": kind, "best time": str(one) if isinstance(one, Missing) else _answer(one)}
            for kind, one in by_type.items()
        ]
        grids.insert(1, grid("By event type", rows))
    part = Part(
        "",
        advice.headline(),
        [charts[name] for name in ("week", "shares", "lift_by_period")],
        grids,
        plain_notes(advice.notes),
    )
    return Section(_KEY, _QUESTION, _answer(advice), [part])


def _answer(advice: TimingAdvice) -> str:
    if (best := advice.best) is None:
        return "No time of day or week does clearly better than the rest."
    when = str(best)
    return (
        f"{when[:1].upper()}{when[1:]}: posts made then drew {best.lift:.2f} times the diffusions "
        f"of the same accounts' other posts ({best.low:.2f} to {best.high:.2f})."
    )
