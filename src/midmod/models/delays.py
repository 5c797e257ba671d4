"""The time from seeing a post to passing it on, in hours, as a histogram on a log scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.runtime.arrays import Floats, Ints

BOUNDS = np.append(0.0, 2.0 ** np.arange(-10, 14.5, 0.5))
"""From under four seconds to almost two years."""
_BINS = len(BOUNDS) - 1
_PRIOR_REPOSTS = 2.0
_QUANTILES = 2_001


def bin_of(hours: Floats) -> Ints:
    return np.clip(np.searchsorted(BOUNDS, hours, side="right") - 1, 0, _BINS - 1)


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

    def density(self, bins: Ints) -> Floats:
        density: Floats = (self.shares / np.diff(BOUNDS))[bins]
        return density

    def share_within(self, hours: Floats) -> Floats:
        return np.interp(hours, BOUNDS, self._cumulative())

    def quantile(self, share: float) -> float:
        return float(np.interp(share, self._cumulative(), BOUNDS))

    def quantiles(self) -> Floats:
        """Evenly spaced, without the extremes, which say more about the bins than the data."""
        shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        return np.append(0.0, np.interp(shares[1:], self._cumulative(), BOUNDS))

    def _cumulative(self) -> Floats:
        return np.append(0.0, np.cumsum(self.shares))
