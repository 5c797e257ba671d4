"""Each edge's chance of at least one diffusion in the coming days."""

from dataclasses import dataclass

import numpy as np

from midmod.analysis.forecast.fitting import Columns, Fit, fit
from midmod.analysis.labels import label_edges, sample_classes
from midmod.analysis.predictors import Estimate, Reason
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.columns import pair_columns
from midmod.features.history.events import History, data_span
from midmod.runtime.clock import DAY


def edge_columns(scope: Scope, history: History, edges: Edges) -> Columns:
    time = np.full(len(edges), scope.cutoff)
    return pair_columns(scope, history, time, edges.followee, edges.follower)


@dataclass(frozen=True)
class ForecastWindowModel:
    half_life: float
    days: float
    fit: Fit

    def scorer(self, scope: Scope, days: float) -> "_Scorer":
        history = History.before(scope, self.half_life)
        return _Scorer(self.fit, scope, history, float(np.log(days / self.days)))


@dataclass(frozen=True)
class _Scorer:
    fit: Fit
    scope: Scope
    history: History
    shift: float

    def estimate(self, edges: Edges) -> Estimate:
        return self.fit.estimate(edge_columns(self.scope, self.history, edges), self.shift)

    def reasons(self, edges: Edges) -> list[list[Reason]]:
        return self.fit.reasons(edge_columns(self.scope, self.history, edges))


def train_window_model(scope: Scope, days: float) -> ForecastWindowModel:
    span = data_span(scope)
    window = int(min(max(days * DAY, span / 16), span / 4))
    parts = []
    for cutoff in range(scope.cutoff - window, scope.cutoff - span * 3 // 4, -window):
        past = scope.at(cutoff)
        labels = label_edges(past, cutoff, cutoff + window)
        rows, weights = sample_classes(labels.diffused, 10_000, 15_000, scope.rng(len(parts)))
        columns = edge_columns(past, History.before(past, span / 2), labels.edges[rows])
        parts.append((columns, labels.diffused[rows], weights))
    return ForecastWindowModel(span / 2, window / DAY, fit(parts))
