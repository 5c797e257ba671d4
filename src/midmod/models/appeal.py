"""How much posts differ in ways that a model does not see.

A post's appeal multiplies the hazard of every edge, so that a chance p becomes
1 - (1 - p) ** appeal. Its distribution is the nonparametric maximum likelihood estimate of a
Poisson mixture (Laird, 1978). It varies with the post's *level*, the reposts that the model expects
from the author's followers: a hit is a far larger multiple for an obscure account.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.runtime.arrays import Floats, Ints

GRID = 2.0 ** np.arange(-12, 16.5, 0.5)
_LOG_HAZARDS = np.linspace(-30, 3, 331)
_KNOT_RATIO = 5.0
_MOST_KNOTS = 5
_PRIOR_POSTS = 20.0
_MULTIPLIERS = 4_096


@dataclass(frozen=True)
class Appeal:
    knots: Floats
    """Logarithms of levels. Between two, the distribution is a blend of theirs."""
    shares: Floats
    """Knots x ``GRID``."""

    @classmethod
    def first_guess(cls, levels: Floats, mean: float) -> Self:
        """Log-normal, with knots across most of these levels."""
        logs = np.log(levels[levels > 0]) if levels.any() else np.zeros(1)
        low, high = np.quantile(logs, [0.05, 0.98])
        count = min(_MOST_KNOTS, 1 + round((high - low) / np.log(_KNOT_RATIO)))
        shares = np.exp(-0.5 * (np.log(GRID / mean) / 1.5 + 0.75) ** 2) + 1e-12
        return cls(np.linspace(low, high, count), np.tile(shares / shares.sum(), (count, 1)))

    def blend(self, levels: Floats) -> Floats:
        """Levels x knots: the weight of each knot."""
        logs = np.log(np.maximum(levels, 1e-30))
        return np.column_stack([np.interp(logs, self.knots, at) for at in np.eye(len(self.knots))])

    def improved(self, blend: Floats, likelihood: Floats, weights: Floats) -> tuple[Self, Floats]:
        """One EM step, and each post's expected appeal. ``likelihood`` is posts x ``GRID``."""
        joint = (blend @ self.shares) * likelihood
        evidence = joint.sum(axis=1) + 1e-300
        counts = self.shares * ((blend * (weights / evidence)[:, None]).T @ likelihood)
        # A knot with few posts borrows from the others, but takes no tail that it has no sign of.
        pooled = counts.sum(axis=0) / counts.sum()
        counts += _PRIOR_POSTS * np.sqrt(pooled * self.shares)
        shares = counts / counts.sum(axis=1, keepdims=True)
        return type(self)(self.knots, shares), joint @ GRID / evidence

    def at(self, level: float) -> Floats:
        """The share of each of ``GRID`` at one level."""
        shares: Floats = self.blend(np.array([level]))[0] @ self.shares
        return shares

    def mean(self, levels: Floats) -> Floats:
        return self.blend(levels) @ (self.shares @ GRID)

    def chances(self, hazards: Floats, levels: Floats, counts: Ints) -> Floats:
        """Each edge's chance on average over appeal. ``counts`` edges in turn have each level."""
        chances = np.zeros(len(hazards))
        for weight, shares in zip(self.blend(levels).T, self.shares, strict=True):
            near = np.repeat(weight > 0, counts)
            chances[near] += np.repeat(weight, counts)[near] * mean_chance(hazards[near], shares)
        return chances


def _log_chances(shares: Floats) -> Floats:
    logs: Floats = np.log(-np.expm1(-np.outer(np.exp(_LOG_HAZARDS), GRID)) @ shares)
    return logs


def mean_chance(hazards: Floats, shares: Floats) -> Floats:
    logs = np.interp(np.log(np.maximum(hazards, 1e-30)), _LOG_HAZARDS, _log_chances(shares))
    return np.where(hazards > 0, np.minimum(np.exp(logs), 1), 0)


def hazard_for(chances: Floats, shares: Floats) -> Floats:
    """The inverse of ``mean_chance``."""
    logs = np.interp(np.log(np.maximum(chances, 1e-30)), _log_chances(shares), _LOG_HAZARDS)
    return np.where(chances > 0, np.exp(logs), 0)


def multipliers(shares: Floats, error: float) -> Floats:
    """Equally likely appeals with the same mean, and a relative ``error`` in that mean."""
    below, mass = (np.append(0, np.cumsum(values)) for values in (shares, shares * GRID))
    means = np.diff(np.interp(np.linspace(0, 1, _MULTIPLIERS + 1), below, mass)) * _MULTIPLIERS
    return np.outer(np.maximum(means, GRID[0]), [1 - error, 1 + error]).ravel()
