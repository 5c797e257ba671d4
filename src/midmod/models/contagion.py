"""Learns a cascade's dynamics when each repost's parent is hidden.

Expectation maximisation, after Saito et al. (2009). A repost comes by one of several routes, each
at a rate of appeal x scale of its kind x hazard x density of its delay. The appeal is common to a
post's routes, so it drops out of the choice of parent.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from midmod.models.appeal import GRID, Appeal
from midmod.models.delays import BOUNDS, Delays, bin_of
from midmod.runtime.arrays import Bools, Floats, Ints

FIRST, LATER, NEAR, FAR = range(4)
"""From the author, from a reposter, and by no edge: in proportion to the author's pull, or not."""
_KINDS = 4
_ROUNDS = 48
_ROUNDS_PER_DELAY_UPDATE = 8
_APPEAL_STEPS = 4
_LARGEST_ERROR = 0.9


class Routes(NamedTuple):
    """Each way in which a post might have reached an account that passed it on."""

    repost: Ints
    kind: Ints
    hazard: Floats
    delay: Floats
    possible: Bools
    """False if the repost came first, or the data names another parent."""
    recorded: Bools


class Sources(NamedTuple):
    """Whoever showed a post to others, with the total hazard of their edges."""

    post: Ints
    kind: Ints
    hazard: Floats
    waited: Floats
    """Hours until the cutoff."""


@dataclass(frozen=True)
class Evidence:
    weights: Floats
    """For each post, how many it stands for."""
    levels: Floats
    waited: Floats
    sizes: Ints
    sources: Sources
    routes: Routes
    reached: Sources
    """For each route, the part of its source that leads to that account."""


@dataclass(frozen=True)
class Dynamics:
    scales: Floats
    """For each kind of route. That of the first hop is 1: the appeal carries it."""
    recorded: float
    """The share of later hops whose parent the data names."""
    delays: Delays
    appeal: Appeal
    route_shares: Floats
    """The share of reposts that came by each kind."""
    error: float
    """The relative standard error of the mean reposts per post."""

    @classmethod
    def usual(cls, level: float) -> Self:
        """A starting point, for posts that draw about ``level`` reposts each."""
        scales = np.array([1, 0.2, 0.05, 0.05 * level])
        appeal = Appeal.first_guess(np.array([level]), 1.0)
        return cls(scales, 0.0, Delays.usual(), appeal, np.full(_KINDS, np.nan), _LARGEST_ERROR)

    def outside(self, levels: Floats, lifts: Floats | float = 1.0) -> Floats:
        """The hazard of reposts that no edge explains, summed over accounts."""
        hazard: Floats = (self.scales[NEAR] * levels + self.scales[FAR]) * lifts
        return hazard

    def responsibility(self, routes: Routes, bins: Ints) -> Floats:
        """Each route's chance of being the one by which its repost came."""
        unrecorded = np.where(np.arange(_KINDS) == LATER, 1 - self.recorded, 1)
        rates = (self.scales * unrecorded)[routes.kind] * routes.hazard * self.delays.density(bins)
        rates = (rates + 1e-200) * routes.possible
        chances: Floats = rates / (np.bincount(routes.repost, rates)[routes.repost] + 1e-300)
        return chances


def fit_dynamics(evidence: Evidence) -> Dynamics:
    weights, sizes, routes = evidence.weights, evidence.sizes, evidence.routes
    reposts, expected = float(weights @ sizes), float(weights @ evidence.levels)
    fit = replace(
        Dynamics.usual((expected or reposts) / weights.sum()),
        appeal=Appeal.first_guess(evidence.levels, reposts / (expected or reposts)),
        error=min(float(np.sqrt(weights**2 @ sizes**2.0) / reposts), _LARGEST_ERROR),
    )
    blend, bins = fit.appeal.blend(evidence.levels), bin_of(routes.delay)
    route_weights, first_scales = weights[evidence.reached.post], fit.scales
    for number in range(_ROUNDS):
        credit = fit.responsibility(routes, bins) * route_weights
        if number % _ROUNDS_PER_DELAY_UPDATE == 0:
            fit = replace(fit, delays=_delays(evidence, bins, credit))
            exposure = _exposure(evidence, fit.delays)
        likelihood = _likelihood(sizes, exposure @ fit.scales)
        appeal = fit.appeal
        for _ in range(_APPEAL_STEPS):
            appeal, posterior = appeal.improved(blend, likelihood, weights)
        counts = np.bincount(routes.kind, credit, _KINDS)
        # Half a repost of prior keeps a kind that never had a chance at its first guess.
        scales = (counts + 0.5) / ((weights * posterior) @ exposure + 0.5 / first_scales)
        fit = replace(
            fit,
            scales=scales / scales[FIRST],
            recorded=float(credit[routes.recorded].sum() / (counts[LATER] + 0.5)),
            appeal=appeal,
            route_shares=counts / counts.sum(),
        )
    return fit


def _delays(evidence: Evidence, bins: Ints, credit: Floats) -> Delays:
    """Long delays count for more, since only the older posts had time to show them."""
    waited = np.bincount(bin_of(evidence.waited), evidence.weights, len(BOUNDS) - 1)
    had_time = np.cumsum(waited[::-1])[::-1] / waited.sum()
    return Delays.of_counts(np.bincount(bins, credit, len(waited)) / np.maximum(had_time, 0.2))


def _exposure(evidence: Evidence, delays: Delays) -> Floats:
    """Posts x kinds: the hazard that each ran. An account is at risk only until it reposts."""

    def total(sources: Sources, shares: Floats) -> Floats:
        cells = sources.post * _KINDS + sources.kind
        return np.bincount(cells, sources.hazard * shares, len(evidence.sizes) * _KINDS).astype(
            float
        )

    sources, reached = evidence.sources, evidence.reached
    unused = delays.share_within(reached.waited) - delays.share_within(evidence.routes.delay)
    ran = total(sources, delays.share_within(sources.waited)) - total(reached, unused)
    return np.maximum(ran, 0).reshape(-1, _KINDS)


def _likelihood(sizes: Ints, exposure: Floats) -> Floats:
    logs = np.outer(sizes, np.log(GRID)) - np.outer(exposure, GRID)
    # The floor avoids subnormal numbers, which are slow.
    likelihood: Floats = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
    return likelihood
