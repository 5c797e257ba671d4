"""Who will pass on an author's posts in the next days, or one draft."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis import caveats, fitting
from midmod.analysis.display import format_days
from midmod.analysis.fitting import Model
from midmod.analysis.labels import label_edges
from midmod.analysis.predictors import Draft, Estimate, Reason
from midmod.analysis.result import Context, TableResult
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.errors import InputError, TooLittleData
from midmod.runtime.arrays import Floats
from midmod.runtime.clock import DAY

if TYPE_CHECKING:
    from midmod.charts import Chart

EXPLAINED = 1_000
"""This many of the likeliest rows come with their reasons."""
LONGEST_DRAFT = 100_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Prediction(TableResult):
    """The likeliest rows come first."""

    model: str
    reasons: list[list[Reason]] = field(repr=False)

    def explain(self, row: int = 0) -> "Chart":
        """A chart of one row's main reasons."""
        if not 0 <= row < len(self.reasons):
            raise InputError(f"Reasons are kept for rows 0 to {len(self.reasons) - 1}, not {row}.")
        return reasons_chart(self.reasons[row], self.table.slice(row, 1).to_pylist()[0])

    def charts(self) -> dict[str, "Chart"]:
        return {"reasons": self.explain()}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WindowPrediction(Prediction):
    """For each edge, the chance of at least one diffusion in the window."""

    days: float
    expected_edges: float
    accounts: pa.Table = field(repr=False)
    """Each account's expected reposts, caused and passed on."""

    def headline(self) -> str:
        return (
            f"In the {format_days(self.days)} after the cutoff, the {self.model} model expects "
            f"a diffusion on {self.expected_edges:,.0f} of {self.table.num_rows:,} edges."
        )

    def tables(self) -> dict[str, pa.Table]:
        return {"The likeliest edges": self.table, **account_tables(self.accounts)}

    def charts(self) -> dict[str, "Chart"]:
        return super().charts() | account_charts(self.accounts)

    def by_account(self) -> "AccountRanking":
        return AccountRanking(table=self.accounts, context=self.context, notes=self.notes)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DraftPrediction(Prediction):
    """For each of the author's studied followers, the chance of passing the draft on."""

    author_id: str
    author_handle: str | None
    expected_reposts: float

    def headline(self) -> str:
        return (
            f"The {self.model} model expects {self.expected_reposts:.2g} of "
            f"{self.author_handle or self.author_id}'s {self.table.num_rows:,} studied followers "
            "to pass this on."
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AccountRanking(TableResult):
    """Accounts by the reposts that their posts are expected to draw."""

    def headline(self) -> str:
        first = self.table.slice(0, 1).to_pylist()[0]
        return (
            f"Among {self.table.num_rows:,} studied accounts, {name_in(first, 'account')} is "
            f"expected to draw the most reposts: {first['expected_caused']:,.1f}."
        )

    def tables(self) -> dict[str, pa.Table]:
        return account_tables(self.table)

    def charts(self) -> dict[str, "Chart"]:
        return account_charts(self.table)


def name_in(row: dict[str, str | None], role: str) -> str:
    return str(row[f"{role}_handle"] or row[f"{role}_id"])


def rank_accounts(scope: Scope, caused: Floats, passed_on: Floats) -> pa.Table:
    order = np.lexsort([-passed_on, -caused])
    order = order[(caused + passed_on)[order] > 0]
    expected = {"expected_caused": caused[order], "expected_passed_on": passed_on[order]}
    return pa.table(scope.corpus.account_columns(order) | expected)


def account_tables(accounts: pa.Table) -> dict[str, pa.Table]:
    return {
        "Who will draw the most reposts": accounts[:10],
        "Who will pass on the most": accounts.sort_by([("expected_passed_on", "descending")])[:10],
    }


def account_charts(accounts: pa.Table) -> dict[str, "Chart"]:
    from midmod.charts import bars

    charts = {}
    for (title, top), kind in zip(
        account_tables(accounts).items(), ("caused", "passed_on"), strict=True
    ):
        names = [name_in(row, "account") for row in top.to_pylist()]
        column = f"expected_{kind}"
        titles = {column: "Expected reposts"}
        table = top.append_column("account", [names])
        charts[kind] = bars(table, "account", column, title=title, titles=titles)
    return charts


def reasons_chart(reasons: list[Reason], row: dict[str, str | None]) -> "Chart":
    from midmod.charts import bars

    table = {"reason": [one.words for one in reasons], "effect": [one.effect for one in reasons]}
    what = name_in(row, "followee") if "followee_id" in row else "this"
    return bars(
        table,
        "reason",
        "effect",
        signs=("Raises the chance", "Lowers it"),
        title=f"Why {name_in(row, 'follower')} may pass on {what}",
        titles={"effect": "Change in log odds"},
    )


def reasons_column(reasons: list[list[Reason]], rows: int) -> pa.ChunkedArray:
    words = [
        "; ".join(("" if one.effect > 0 else "against: ") + one.words for one in row)
        for row in reasons
    ]
    return pa.chunked_array([words, pa.nulls(rows - len(words), pa.string())], pa.string())


def edges_of(scope: Scope, author: str | None) -> Edges:
    """The scope's edges, or one author's."""
    scope.about(None).require_posts()
    if author is None:
        return scope.edges
    edges = scope.edges[scope.edges.followee == scope.corpus.find_accounts([author]).sum(initial=0)]
    if not author.strip() or not len(edges):
        raise TooLittleData(
            f"{author!r} has no studied follower at the cutoff. An edge needs the timelines of "
            "both its accounts."
        )
    return edges


def predict_window(scope: Scope, model: Model, days: float, author: str | None) -> WindowPrediction:
    edges = edges_of(scope, author)

    def predict() -> WindowPrediction:
        scorer = fitting.window_model(scope, model, days).scorer(scope, days)
        estimate = scorer.estimate(edges)
        order = np.argsort(-estimate.probability, kind="stable")
        top = np.sort(order[:EXPLAINED])
        explained = scorer.reasons(edges[top])
        reasons = [explained[at] for at in np.searchsorted(top, order[:EXPLAINED])]
        every = estimate if author is None else scorer.estimate(scope.edges)
        estimate = estimate[order]
        followee, follower = edges.followee[order], edges.follower[order]
        names = scope.corpus.pair_columns(followee, follower)
        table = estimates_table(names, "window_probability", estimate)
        reposts = _expected_reposts(scope, estimate.probability, every.probability, days)
        studied = scope.corpus.facts.studied
        totals = (
            np.bincount(ends, reposts, studied).astype(float) for ends in (followee, follower)
        )
        return WindowPrediction(
            table=table.append_column("reasons", reasons_column(reasons, len(order))),
            context=Context.of(scope),
            notes=tuple(caveats.about_the_cutoff(scope)),
            model=fitting.name_of(model),
            reasons=reasons,
            days=days,
            expected_edges=float(estimate.probability.sum()),
            accounts=rank_accounts(scope, *totals),
        )

    if not len(edges):
        raise TooLittleData("no two studied accounts follow or had interacted with each other.")
    return scope.cached("window-prediction", [model, days, author], WindowPrediction, predict)


def estimates_table(names: dict[str, pa.Array], column: str, estimate: Estimate) -> pa.Table:
    """Ids, then the estimate, then handles: scripts may count on the first three columns."""
    ids = {name: values for name, values in names.items() if name.endswith("_id")}
    numbers = {column: estimate.probability, "low": estimate.low, "high": estimate.high}
    return pa.table(ids | numbers | names)


def _expected_reposts(scope: Scope, probability: Floats, every: Floats, days: float) -> Floats:
    """Poisson rates, scaled so that over ``every`` edge repeats are as common as they last were."""

    def repeated(chance: Floats) -> Floats:
        extra: Floats = -np.log1p(-np.minimum(chance, 0.999, dtype=float)) - chance
        return extra

    scope = scope.without_silence()
    recent = label_edges(scope, scope.cutoff - int(days * DAY))
    repeats = max(1, len(recent.diffusions)) / max(1, int(recent.diffused.sum()))
    scale = (repeats - 1) * every.sum() / total if (total := repeated(every).sum()) > 0 else 0
    expected: Floats = probability + scale * repeated(probability)
    return expected


def predict_draft(scope: Scope, model: Model, author: str, text: str) -> DraftPrediction:
    if len(text) > LONGEST_DRAFT:
        raise InputError(f"--text has {len(text):,} characters; the limit is {LONGEST_DRAFT:,}.")
    edges = edges_of(scope, author)
    scorer = fitting.post_model(scope, model).scorer(scope, scope.cutoff)
    draft = Draft(int(edges.followee[0]), text, edges.follower)
    estimate = scorer.estimate(draft)
    order = np.argsort(-estimate.probability, kind="stable")
    reasons = scorer.reasons(replace(draft, followers=edges.follower[order[:EXPLAINED]]))
    names = scope.corpus.account_columns(edges.follower[order], "follower")
    table = estimates_table(names, "probability", estimate[order])
    own = scope.corpus.account_columns(edges.followee[:1])
    return DraftPrediction(
        table=table.append_column("reasons", reasons_column(reasons, len(order))),
        context=Context.of(scope),
        notes=tuple(caveats.about_the_cutoff(scope)),
        model=fitting.name_of(model),
        reasons=reasons,
        author_id=own["account_id"][0].as_py(),
        author_handle=own["account_handle"][0].as_py(),
        expected_reposts=float(estimate.probability.sum()),
    )
