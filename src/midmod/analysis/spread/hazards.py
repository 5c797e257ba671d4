"""From first-hop rates and learned dynamics to a network that can be simulated."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.analysis.spread.rates import FirstHops, Rates, sums
from midmod.cascade import Background, Draws, Network
from midmod.models.appeal import GRID, hazard_for, multipliers
from midmod.models.contagion import LATER, Dynamics
from midmod.runtime.arrays import Floats, Ints

_LARGEST = 16.0
"""A larger hazard's chance would round to 1, which no appeal could lower."""


def chance_of(hazard: Floats) -> Floats:
    return -np.expm1(-np.minimum(hazard, _LARGEST))


@dataclass(frozen=True)
class Hazards:
    """At an appeal of 1. The first hop is set only on the edges of the authors."""

    rates: Rates
    dynamics: Dynamics
    first: Floats
    outside: Floats
    appeal: Floats

    @classmethod
    def of(cls, rates: Rates, dynamics: Dynamics, authors: Ints, hops: FirstHops | None) -> Self:
        """For a usual post by the authors, or the one that ``hops`` describes.

        A cascade has one appeal. Its distribution is that of the stronger authors, and the others'
        hazards are set so that their edges keep their mean chances.
        """
        edges, starts = rates.leaving(authors)
        own = rates.hazard[edges] if hops is None else hops.hazard
        levels, appeal = sums(own, starts), dynamics.appeal
        shares = appeal.at(float(levels @ levels / (levels.sum() + 1e-30)))
        lift = 1.0 if hops is None else float(hops.lifts.mean())
        first, outside = np.zeros_like(rates.hazard), np.zeros(len(rates))
        first[edges] = hazard_for(appeal.chances(own, levels, np.diff(starts)), shares) / lift
        outside[authors] = dynamics.outside(rates.levels[authors]) * appeal.mean(levels)
        outside /= shares @ GRID
        return cls(rates, dynamics, first, outside, lift * multipliers(shares, dynamics.error))

    @property
    def later(self) -> Floats:
        later: Floats = self.rates.hazard * np.float32(self.dynamics.scales[LATER])
        return later

    def network(self, draws: Draws = ()) -> Network:
        rates = self.rates
        return Network(
            len(rates),
            rates.edges.followee,
            rates.edges.follower,
            chance_of(self.first),
            chance_of(self.later),
            delays=self.dynamics.delays.quantiles(),
            appeal=self.appeal,
            draws=draws,
            background=Background(self.outside, rates.shares),
        )
