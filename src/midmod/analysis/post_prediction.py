"""Who will pass on each real post after the cutoff. The rows stream: there may be billions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from midmod.analysis import caveats, fitting, prediction
from midmod.analysis.display import format_days
from midmod.analysis.fitting import Model
from midmod.analysis.labels import Audience
from midmod.analysis.prediction import AccountRanking
from midmod.analysis.predictors import Estimate, Exposures, PostScorer, Reason
from midmod.analysis.result import Context, StreamedResult
from midmod.corpus.scope import Scope
from midmod.errors import TooLittleData
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY, show

if TYPE_CHECKING:
    from midmod.charts import Chart

_PIECE = 250_000
_TOP = 25


@dataclass(frozen=True)
class Summary:
    """What is known only after every row has been scored."""

    expected_reposts: float
    likeliest: pa.Table
    reasons: list[list[Reason]]
    accounts: pa.Table


@dataclass
class _Scoring:
    """Scores the audience, and keeps the summary from the first pass that reaches the end."""

    audience: Audience
    scorer: PostScorer
    key: object
    known: Summary | None = None

    def tables(self) -> Iterator[pa.Table]:
        return (self._table(*scored) for scored in self._pass())

    def summary(self) -> Summary:
        def complete() -> Summary:
            if self.known is None:
                for _ in self._pass():
                    pass
            assert self.known
            return self.known

        self.known = self.audience.scope.cached("post-summary", self.key, Summary, complete)
        return self.known

    def _pass(self) -> Iterator[tuple[Exposures, Estimate]]:
        corpus = self.audience.scope.corpus
        caused, passed_on = np.zeros((2, corpus.facts.studied))
        best, chances = np.zeros(0, np.int64), np.zeros(0)
        pieces = self.audience.pieces(_PIECE)
        for piece, exposures, estimate in corpus.workers.map(
            _score, (self.audience, self.scorer), pieces
        ):
            chance = estimate.probability
            caused += np.bincount(corpus.posts.author[exposures.post], chance, len(caused))
            passed_on += np.bincount(exposures.follower, chance, len(caused))
            rivals = np.flatnonzero(chance > (chances[-1] if len(chances) == _TOP else -1))
            best, chances = (
                np.append(best, rivals + piece.start),
                np.append(chances, chance[rivals]),
            )
            order = np.argsort(-chances, kind="stable")[:_TOP]
            best, chances = best[order], chances[order]
            yield exposures, estimate
        self.known = self._summarise(np.sort(best), caused, passed_on)

    def _summarise(self, best: Ints, caused: Floats, passed_on: Floats) -> Summary:
        exposures = self.audience.take(best)
        estimate, reasons = self.scorer.estimate(exposures), self.scorer.reasons(exposures)
        order = np.argsort(-estimate.probability, kind="stable")
        reasons = [reasons[at] for at in order]
        table = self._table(exposures, estimate).take(order)
        table = table.append_column("reasons", prediction.reasons_column(reasons, len(order)))
        accounts = prediction.rank_accounts(self.audience.scope, caused, passed_on)
        return Summary(float(caused.sum()), table, reasons, accounts)

    def _table(self, exposures: Exposures, estimate: Estimate) -> pa.Table:
        corpus = self.audience.scope.corpus
        names = {
            "post_id": corpus.post_ids(exposures.post),
            **corpus.account_columns(exposures.follower, "follower"),
        }
        table = prediction.estimates_table(names, "probability", estimate)
        for column in corpus.account_columns(
            corpus.posts.author[exposures.post], "followee"
        ).items():
            table = table.append_column(*column)
        return table


def _score(shared: tuple[Audience, PostScorer], piece: slice) -> tuple[slice, Exposures, Estimate]:
    audience, scorer = shared
    exposures = audience.take(np.r_[piece])
    return piece, exposures, scorer.estimate(exposures)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PostPrediction(StreamedResult):
    """For each real post and each studied follower of its author, in the order of the posts."""

    model: str
    days: float
    posts: int
    scoring: _Scoring = field(repr=False)

    @property
    def summary(self) -> Summary:
        return self.scoring.known or self.scoring.summary()

    def headline(self) -> str:
        return (
            f"The {self.posts:,} posts of the {format_days(self.days)} after the cutoff reach a "
            f"studied follower {self.row_count:,} times. The {self.model} model expects "
            f"{self.summary.expected_reposts:,.0f} diffusions."
        )

    def tables(self) -> dict[str, pa.Table]:
        likeliest = {"The likeliest diffusions": self.summary.likeliest}
        return likeliest | prediction.account_tables(self.summary.accounts)

    def charts(self) -> dict[str, "Chart"]:
        summary = self.summary
        why = prediction.reasons_chart(summary.reasons[0], summary.likeliest.to_pylist()[0])
        return {"reasons": why} | prediction.account_charts(summary.accounts)

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary
        totals = {"expected_reposts": summary.expected_reposts}
        return super().to_dict() | totals | {"likeliest": summary.likeliest.to_pylist()}

    def by_account(self) -> AccountRanking:
        return AccountRanking(table=self.summary.accounts, context=self.context, notes=self.notes)


def predict_posts(scope: Scope, model: Model, days: float, author: str | None) -> PostPrediction:
    end = scope.cutoff + int(days * DAY)
    edges = prediction.edges_of(scope, author)
    posts = scope.originals(scope.cutoff, end)
    posts = posts[np.isin(scope.corpus.posts.author[posts], edges.followee)]
    if not len(posts):
        raise TooLittleData(
            f"--next-posts scores real posts, and there is none{scope.on_subject} with a "
            f"studied follower in the {days:g} days after {show(scope.cutoff, scope.timezone)}. "
            "Choose an earlier --as-of, or predict a draft with --author and --text."
        )
    audience = Audience(scope, edges, posts)
    scorer = fitting.post_model(scope, model).scorer(scope, end)
    scoring = _Scoring(audience, scorer, [model, days, author])
    return PostPrediction(
        context=Context.of(scope),
        notes=tuple(caveats.about_the_cutoff(scope)),
        preview=next(replace(scoring, audience=replace(audience, posts=posts[:1])).tables())[:0],
        row_count=len(audience),
        stream=scoring.tables,
        model=fitting.name_of(model),
        days=days,
        posts=len(posts),
        scoring=scoring,
    )
