"""Ranking features by a random forest, as the paper does before its smaller refits."""

from dataclasses import dataclass

import numpy as np

from midmod.models.forest import Forest, fit_forest
from midmod.models.logistic import Scaler
from midmod.models.periods import Cases
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import PERIODS

_MOST_PER_CLASS = 2_500
_TREES = 50


@dataclass(frozen=True)
class Ranking:
    scaler: Scaler
    forest: Forest
    period_shares: Floats
    """Of the positives."""

    @classmethod
    def fit(cls, cases: Cases, rng: np.random.Generator) -> "Ranking":
        """On balanced classes with the same mix of periods.

        Otherwise the temporal features would rank first just for telling night from day.
        """
        positives = np.flatnonzero(cases.y)
        positives = rng.permutation(positives)[:_MOST_PER_CLASS]
        counts = np.bincount(cases.period[positives], minlength=len(PERIODS))
        chosen = [positives]
        for period, count in enumerate(counts):
            rows = np.flatnonzero(~cases.y & (cases.period == period))
            # A weighted draw without replacement (Efraimidis and Spirakis, 2006).
            waits = rng.exponential(size=len(rows)) / cases.weights[rows]
            chosen.append(rows[np.argsort(waits)[:count]])
        rows = np.concatenate(chosen)
        scaler = Scaler.fit(cases.x[rows])
        forest = fit_forest(scaler.transform(cases.x[rows]), cases.y[rows], rng, trees=_TREES)
        return cls(scaler, forest, counts / counts.sum())

    def top(self, count: int) -> Ints:
        return np.argsort(-self.forest.importances, kind="stable")[:count]

    def score(self, by_period: Floats) -> Floats:
        """The forest's own score for each edge, from periods x edges x features."""
        votes = [self.forest.probability(self.scaler.transform(x)) for x in by_period]
        return np.asarray(self.period_shares @ np.array(votes))
