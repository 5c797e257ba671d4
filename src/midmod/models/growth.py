"""The whole distribution of a count, such as the reposts still to come.

A continuation-ratio model (Tutz, 1991): one logistic regression gives the chance of climbing
each rung of a ladder of counts, given the rung below. So the chance of any size and the interval
for the final size come from one distribution, and every cascade teaches something, not only the
few that grew large.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.models.logistic import Scaler, fit_logistic, sigmoid
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.blas import one_blas_thread

_RUNG_QUANTILES = (0, 0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.85, 0.92, 0.96, 0.99, 0.998)
_LEAST_ON_TOP = 5
_RUNG_SD, _SLOPE_SD = 3.0, 0.5


@dataclass(frozen=True)
class Growth:
    """A distribution for each row. Between and above the rungs it follows a power law."""

    rungs: Ints
    """The first is 1."""
    log_survival: Floats
    """Rows x rungs: the log of the chance of at least that count."""

    def at_least(self, counts: Ints) -> Floats:
        counts = np.asarray(counts)
        rung = np.maximum(np.searchsorted(self.rungs, counts, "right") - 1, 0)
        level, slope = self._segment(rung)
        chance = np.exp(level + slope * np.log(np.maximum(counts, 1) / self.rungs[rung]))
        return np.where(counts > 0, chance, 1.0)

    def quantile(self, share: float) -> Ints:
        """The least count that is not exceeded with a chance of at least ``share``."""
        tail = np.log1p(-share)
        passed = (self.log_survival > tail).sum(axis=1)
        rung = np.maximum(passed - 1, 0)
        level, slope = self._segment(rung)
        crossing = self.rungs[rung] * np.exp(np.maximum((tail - level) / slope, 0))
        return np.where(passed > 0, np.ceil(crossing) - 1, 0).astype(np.int64)

    def _segment(self, rung: Ints) -> tuple[Floats, Floats]:
        """Each row's log survival at its rung, and the slope from there on log axes."""
        rows, top = np.arange(len(rung)), len(self.rungs) - 1
        level = self.log_survival[rows, rung]
        if not top:
            return level, np.full(len(rung), -1.0)
        below = np.minimum(rung, top - 1)
        fall = self.log_survival[rows, below + 1] - self.log_survival[rows, below]
        slope = fall / np.diff(np.log(self.rungs))[below]
        # Nothing was learned above the top, where a flatter tail would have no finite mean.
        return level, np.minimum(slope, np.where(rung == top, -1.0, -1e-12))


@dataclass(frozen=True)
class GrowthModel:
    rungs: Ints
    scaler: Scaler
    intercepts: Floats
    slopes: Floats
    """Features x rungs. They change evenly from the lowest rung to the highest."""

    @classmethod
    def fit(cls, x: Floats, counts: Ints, weights: Floats, exact: int = 1) -> Self:
        """``exact`` is a count whose chance matters most, and so has its own rung."""
        rungs = _ladder(counts, exact)
        scaler = Scaler.fit(x, weights)
        row, rung = np.nonzero(_attempted(counts, rungs))
        height = np.linspace(-0.5, 0.5, len(rungs))
        scaled = scaler.transform(x)[row]
        mean = fit_logistic(
            np.hstack([np.eye(len(rungs))[rung], scaled, scaled * height[rung, None]]),
            counts[row] >= rungs[rung],
            weights=weights[row],
            prior_sd=np.repeat([_RUNG_SD, _SLOPE_SD], [len(rungs), 2 * x.shape[1]]),
        ).mean
        slopes, changes = np.split(mean[1 + len(rungs) :], 2)
        intercepts = mean[0] + mean[1 : 1 + len(rungs)]
        return cls(rungs, scaler, intercepts, slopes[:, None] + np.outer(changes, height))

    def predict(self, x: Floats, shift: Floats) -> Growth:
        """``shift`` is added to each row's log odds of every climb."""
        climbs = sigmoid(self._logits(x) + shift[:, None])
        return Growth(self.rungs, np.cumsum(np.log(np.maximum(climbs, 1e-12)), axis=1))

    def misfit(self, x: Floats, counts: Ints) -> Floats:
        """Each row's score and information for a shift. The ratio of their sums estimates it."""
        climbs, attempted = sigmoid(self._logits(x)), _attempted(counts, self.rungs)
        terms = (counts[:, None] >= self.rungs) - climbs, climbs * (1 - climbs)
        return np.column_stack([(term * attempted).sum(axis=1) for term in terms])

    def _logits(self, x: Floats) -> Floats:
        with one_blas_thread:
            return self.scaler.transform(x) @ self.slopes + self.intercepts


def _attempted(counts: Ints, rungs: Ints) -> Bools:
    """Rows x rungs: whether the count got as far as the rung below."""
    return counts[:, None] >= np.append(0, rungs[:-1])


def _ladder(counts: Ints, exact: int) -> Ints:
    grown = np.sort(counts[counts > 0])
    if len(grown) < _LEAST_ON_TOP:
        return np.unique([1, exact])
    rungs = np.quantile(grown, _RUNG_QUANTILES, method="lower")
    return np.unique([1, exact, *np.minimum(rungs, grown[-_LEAST_ON_TOP])])
