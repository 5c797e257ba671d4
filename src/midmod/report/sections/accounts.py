"""Who passes things on, and why."""

from typing import Any

from midmod.analysis.display import printable
from midmod.analysis.prediction import account_charts, account_tables, name_in
from midmod.analysis.spread.arena import amount
from midmod.report.blocks import Part, Section, plain_notes, unanswered
from midmod.report.directory import EDGES_EACH_WAY
from midmod.report.findings import Accounts, Findings, Missing
from midmod.report.grids import clipped, grid

_KEY, _QUESTION = "accounts", "Who passes things on, and why?"
_EDGES_SHOWN = 10
_LONGEST_NAME = 120


def section(findings: Findings) -> Section:
    if isinstance(found := findings.accounts, Missing):
        return unanswered(_KEY, _QUESTION, found)
    prediction = found.prediction
    tables = account_tables(prediction.accounts)
    drawing, passing = (table.to_pylist()[0] for table in tables.values())
    same = drawing["account_id"] == passing["account_id"]
    other = "also" if same else name_in(drawing, "account")
    answer = (
        f"In the next {prediction.days:.3g} days, {name_in(passing, 'account')} is expected to "
        f"pass on the most posts ({amount(passing['expected_passed_on'])}), and "
        f"{other} to draw the most reposts "
        f"({amount(drawing['expected_caused'])})."
    )
    likeliest = grid(
        "The likeliest edges",
        prediction.table[:_EDGES_SHOWN],
        caption=f"The chance that the follower passes on at least one of the followee's posts in "
        f"{prediction.days:.3g} days. The reasons describe the follower.",
        folded=True,
    )
    overall = Part(
        "",
        answer,
        list(account_charts(prediction.accounts).values()),
        [likeliest, *(grid(title, table, folded=True) for title, table in tables.items())],
        plain_notes(prediction.notes),
        prediction.headline(),
    )
    return Section(_KEY, _QUESTION, answer, [overall, _search(found)])


def _search(found: Accounts) -> Part:
    listed, every = len(found.directory.accounts), len(found.prediction.accounts)
    covered = (
        f"all {every:,} accounts that have an edge"
        if listed == every
        else f"the {listed:,} of {every:,} accounts that rank highest for drawing or making reposts"
    )
    explanation = (
        f"The search covers {covered}, with up to {EDGES_EACH_WAY} of the likeliest edges each "
        f"way. For every edge, run `midmod predict STUDY --days {found.prediction.days:g}`."
    )
    return Part("Look up an account", "", explanation=explanation, search=_index(found))


def _index(found: Accounts) -> dict[str, Any]:
    """Names and reasons are listed once and then numbered, to keep the page small."""
    names: dict[tuple[str, str], int] = {}
    reasons: dict[str, int] = {}

    def person(row: dict[str, Any], role: str) -> int:
        return names.setdefault((row[f"{role}_id"], row[f"{role}_handle"] or ""), len(names))

    accounts = [
        [person(row, "account"), amount(row["expected_caused"]), amount(row["expected_passed_on"])]
        for row in found.directory.accounts.to_pylist()
    ]
    edges = [
        [
            person(row, "followee"),
            person(row, "follower"),
            *(float(f"{row[name]:.3g}") for name in ("window_probability", "low", "high")),
            *(
                [reasons.setdefault(words, len(reasons)) for words in row[kind]]
                for kind in ("raising", "lowering")
            ),
        ]
        for row in found.directory.edges.to_pylist()
    ]
    return {
        "names": [[clipped(printable(text), _LONGEST_NAME) for text in name] for name in names],
        "accounts": accounts,
        "edges": edges,
        "reasons": list(reasons),
        "days": f"{found.prediction.days:.3g}",
        "edgesEachWay": EDGES_EACH_WAY,
    }
