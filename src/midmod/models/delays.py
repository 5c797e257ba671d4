"""The time from seeing a post to passing it on, in hours, as a histogram on a log scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.kernels import kernel

_FIRST_POWER = -10
BOUNDS = np.append(0.0, 2.0 ** np.arange(_FIRST_POWER, 14.5, 0.5))
"""From under four seconds to almost two years."""
_BINS = len(BOUNDS) - 1
_PRIOR_REPOSTS = 2.0
_QUANTILES = 2_001


def bin_of(hours: Floats) -> Ints:
    return _bins(np.ascontiguousarray(hours, np.float64))


@kernel
def _bins(hours: Floats) -> Ints:
    """The bounds are powers of the root of 2, so a number's exponent all but gives its bin."""
    bins = np.empty(len(hours), np.int64)
    exponents = hours.view(np.int64)
    for row in range(len(hours)):
        low = min(max(2 * ((exponents[row] >> 52) - 1023 - _FIRST_POWER) + 1, 0), _BINS - 1)
        bins[row] = min(low + (hours[row] >= BOUNDS[low + 1]), _BINS - 1)
    return bins


def weights_on_bounds(hours: Floats, weights: Floats, group: Ints, groups: int) -> Floats:
    """Groups x ``BOUNDS``. Times ``cumulative``, each group's weighted sum of ``share_within``."""
    bins, cells = bin_of(hours), groups * len(BOUNDS)
    upper = np.clip((hours - BOUNDS[bins]) / np.diff(BOUNDS)[bins], 0, 1) * weights
    cell = group * len(BOUNDS) + bins
    totals = np.bincount(cell, weights - upper, cells) + np.bincount(cell + 1, upper, cells)
    return totals.astype(float).reshape(groups, len(BOUNDS))


@dataclass(frozen=True)
class Delays:
    shares: Floats

    @classmethod
    def usual(cls) -> Self:
        """A wide log-normal around half an hour, for when there is nothing to learn from."""
        shares = np.exp(-0.5 * (np.log(BOUNDS[1:] / 0.5) / 2.0) ** 2)
        return cls(shares / shares.sum())

    @classmethod
    def of_counts(cls, counts: Floats) -> Self:
        shares = np.convolve(np.pad(counts, 1, "edge"), [0.05, 0.9, 0.05], "valid")
        shares += _PRIOR_REPOSTS * cls.usual().shares
        return cls(shares / shares.sum())

    def densities(self) -> Floats:
        """For each bin."""
        densities: Floats = self.shares / np.diff(BOUNDS)
        return densities

    def share_within(self, hours: Floats) -> Floats:
        return np.interp(hours, BOUNDS, self.cumulative())

    def quantile(self, share: float) -> float:
        return float(np.interp(share, self.cumulative(), BOUNDS))

    def quantiles(self) -> Floats:
        """Evenly spaced, without the extremes, which say more about the bins than the data."""
        shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        return np.append(0.0, np.interp(shares[1:], self.cumulative(), BOUNDS))

    def cumulative(self) -> Floats:
        return np.append(0.0, np.cumsum(self.shares))
