"""The paper's model: a Bayesian logistic regression for each period of the day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from midmod.models.logistic import Posterior, Scaler, fit_logistic
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import PERIODS

POOLED_SD = 1.0
"""The prior on each slope, per standard deviation of the feature's logarithm."""
PERIOD_SD = 0.15
"""How far a period's slopes are expected to stray from the pooled ones."""


@dataclass(frozen=True)
class Cases:
    """Rows to learn from, each in one period."""

    x: Floats
    """As ``log_scale`` gives them."""
    period: Ints
    y: Bools
    weights: Floats
    followee: Ints

    @classmethod
    def of_edges(cls, x: Floats, y: Bools, weights: Floats, followee: Ints) -> "Cases":
        """``x`` is periods x edges x features, and ``y`` periods x edges."""
        period = np.repeat(np.arange(len(PERIODS)), x.shape[1])
        weights, followee = np.tile(weights, len(PERIODS)), np.tile(followee, len(PERIODS))
        return cls(x.reshape(-1, x.shape[2]), period, y.ravel(), weights, followee)

    @classmethod
    def join(cls, pieces: Sequence["Cases"]) -> "Cases":
        return cls(*map(np.concatenate, zip(*(vars(one).values() for one in pieces), strict=True)))

    def rows(self, chosen: Bools) -> "Cases":
        return Cases(*(values[chosen] for values in vars(self).values()))

    def columns(self, chosen: slice | list[int]) -> "Cases":
        return replace(self, x=self.x[:, chosen])


def log_scale(features: Floats) -> Floats:
    """Counts and rates span orders of magnitude. Shares and flags hardly change."""
    return np.log1p(features)


@dataclass(frozen=True)
class PeriodModel:
    features: tuple[str, ...]
    scaler: Scaler
    pooled: Posterior
    periods: tuple[Posterior, ...]

    @classmethod
    def fit(cls, cases: Cases, features: tuple[str, ...]) -> "PeriodModel":
        """Each period's prior is centred on the pooled fit, from which a thin period borrows."""
        scaler = Scaler.fit(cases.x)
        x, y = scaler.transform(cases.x), cases.y
        # A positive counts once, so that sampling does not pass for certainty.
        weights = cases.weights / cases.weights[y].mean()
        positives = np.bincount(cases.period, weights * y, len(PERIODS))
        totals = np.bincount(cases.period, weights, len(PERIODS))
        overall = positives.sum() / totals.sum()
        shifts = np.log((positives + 0.5) / (totals * overall + 0.5))
        pooled = fit_logistic(
            x, y, weights=weights, offset=shifts[cases.period], prior_sd=POOLED_SD
        )
        slope_sd = np.hypot(PERIOD_SD, np.sqrt(np.diag(pooled.covariance)[1:]))
        periods = []
        for period, shift in enumerate(shifts):
            rows = cases.period == period
            centre = np.append(pooled.mean[0] + shift, pooled.mean[1:])
            prior_sd = np.append(1.0, slope_sd)
            periods.append(
                fit_logistic(
                    x[rows],
                    y[rows],
                    weights=weights[rows],
                    prior_mean=centre,
                    prior_sd=prior_sd,
                    start=centre,
                )
                if rows.any()
                else Posterior(centre, np.diag(prior_sd**2))
            )
        return cls(features, scaler, pooled, tuple(periods))

    def probability(self, x: Floats, period: int) -> Floats:
        return self.periods[period].probability(self.scaler.transform(x))

    def with_interval(self, x: Floats, period: int, level: float) -> Floats:
        """Three rows: the probability, and the low and high ends of its credible interval."""
        posterior, scaled = self.periods[period], self.scaler.transform(x)
        return np.array([posterior.probability(scaled), *posterior.interval(scaled, level)])

    def effects(self, x: Floats, period: int) -> Floats:
        """What each feature adds to each row's log odds, against the training mean."""
        return self.scaler.transform(x) * self.periods[period].mean[1:]


def noisy_or(by_period: Floats) -> Floats:
    """The chance that any period diffuses, with periods along the first axis."""
    chance: Floats = 1 - np.prod(1 - by_period, axis=0)
    return chance
