"""Each follower's chance of passing on one post."""

from dataclasses import dataclass

import numpy as np

from midmod.analysis.forecast.fitting import Columns, Fit, fit
from midmod.analysis.labels import Audience
from midmod.analysis.predictors import Draft, Estimate, Exposures, Reason
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.columns import pair_columns
from midmod.features.history.events import History, data_span, names


def _columns(scope: Scope, history: History, cases: Exposures | Draft | Edges) -> Columns:
    posts = scope.corpus.posts
    if isinstance(cases, Exposures):
        time, author = posts.time[cases.post], posts.author[cases.post]
        named = names(scope, cases.post, cases.follower).astype(np.float32)
        return pair_columns(scope, history, time, author, cases.follower) | {"mention": named}
    if isinstance(cases, Draft):
        cases = Edges(np.full(len(cases.followers), cases.author), cases.followers)
    time = np.full(len(cases), scope.cutoff)
    columns = pair_columns(scope, history, time, cases.followee, cases.follower)
    return columns | {"mention": np.zeros(len(cases), np.float32)}


@dataclass(frozen=True)
class ForecastPostModel:
    half_life: float
    fit: Fit

    def scorer(self, scope: Scope, end: int) -> "_Scorer":
        history = History.before(scope, self.half_life).extended(scope, max(end, scope.cutoff))
        return _Scorer(self.fit, scope, history)


@dataclass(frozen=True)
class _Scorer:
    fit: Fit
    scope: Scope
    history: History

    def estimate(self, cases: Exposures | Draft) -> Estimate:
        return self.fit.estimate(_columns(self.scope, self.history, cases))

    def reasons(self, cases: Exposures | Draft) -> list[list[Reason]]:
        return self.fit.reasons(_columns(self.scope, self.history, cases))

    def typical(self, edges: Edges) -> Estimate:
        return self.fit.estimate(_columns(self.scope, self.history, edges))


def train_post_model(scope: Scope) -> ForecastPostModel:
    scope = scope.about(None)
    span = data_span(scope)
    step, parts = span // 8, []
    for cutoff in range(scope.cutoff - 6 * step, scope.cutoff, step):
        past, rng = scope.at(cutoff), scope.rng(len(parts))
        audience = Audience.of(past, cutoff, cutoff + step - span // 100)
        cases, y, weights = audience.sample(cutoff, scope.cutoff, 10_000, 20_000, rng)
        history = History.before(past, span / 2).extended(scope, cutoff + step)
        parts.append((_columns(past, history, cases), y, weights))
    return ForecastPostModel(span / 2, fit(parts))
