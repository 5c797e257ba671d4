"""How far a post will go, and whom to seed or block."""

from midmod.analysis.prediction import name_in
from midmod.analysis.result import Result
from midmod.analysis.spread.arena import amount
from midmod.analysis.spread.cascade_table import CascadeTrees
from midmod.analysis.spread.reach import Reach
from midmod.report.blocks import Part, Section, grids_of, lacking, listing, plain_notes
from midmod.report.findings import Findings, Missing, Spreading

_KEY, _QUESTION = "spread", "How far will a post go, and whom should we seed or block?"


def section(findings: Findings) -> Section:
    if isinstance(spreading := findings.spreading, Missing):
        answer, parts = str(spreading), [lacking("", spreading)]
    else:
        seeds = [name_in(row, "account") for row in spreading.seed.table.to_pylist()]
        answer = _answer(spreading, seeds)
        example = f"This is for a usual post by {seeds[0]}, the best single seed."
        parts = [
            _reach(spreading.reach, example),
            _choice(
                "Whom to seed",
                spreading.seed,
                "Each gain is what the account adds to those before it, its own post included.",
            ),
            _choice("Whom to block", spreading.block, example),
        ]
    return Section(_KEY, _QUESTION, answer, [*parts, _cascades(findings.cascades)])


def _answer(spreading: Spreading, seeds: list[str]) -> str:
    sentences = [f"The best {'seeds are' if len(seeds) > 1 else 'seed is'} {listing(seeds, 3)}."]
    if not isinstance(reach := spreading.reach, Missing):
        sentences.append(
            f"A usual post by {seeds[0]} should draw {amount(reach.mean_reposts)} reposts among "
            f"the {reach.accounts:,} studied accounts."
        )
    return " ".join(sentences)


def _reach(reach: Reach | Missing, example: str) -> Part:
    if isinstance(reach, Missing):
        return lacking("", reach)
    charts = list(reach.charts().values())[:2]
    return Part(
        "", reach.headline(), charts, grids_of(reach, shown=0), plain_notes(reach.notes), example
    )


def _choice(heading: str, choice: Result | Missing, explanation: str) -> Part:
    if isinstance(choice, Missing):
        return lacking(heading, choice)
    charts, grids = list(choice.charts().values()), grids_of(choice, "The accounts, best first")
    return Part(heading, choice.headline(), charts, grids, plain_notes(choice.notes), explanation)


def _cascades(cascades: CascadeTrees | Missing) -> Part:
    heading = "How posts travelled"
    if isinstance(cascades, Missing):
        return lacking(heading, cascades)
    grids = grids_of(cascades, shown=0)
    return Part(heading, cascades.headline(), [cascades.tree()], grids, plain_notes(cascades.notes))
