"""Learns a cascade's dynamics when each repost's parent is hidden.

Expectation maximisation, after Saito et al. (2009). A repost comes by one of several routes, each
at a rate of appeal x scale of its kind x hazard x density of its delay. The appeal is common to a
post's routes, so it drops out of the choice of parent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from midmod.models.appeal import GRID, Appeal
from midmod.models.delays import BOUNDS, Delays, bin_of, weights_on_bounds
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.kernels import kernel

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


class Posts(NamedTuple):
    weights: Floats
    """How many posts each stands for."""
    levels: Floats
    waited: Floats
    sizes: Ints


class Sources(NamedTuple):
    """Whoever showed a post to others, with the total hazard of their edges."""

    post: Ints
    kind: Ints
    hazard: Floats
    waited: Floats
    """Hours until the cutoff."""


@dataclass(frozen=True)
class Evidence:
    """Some cascades, cut down to what the fit can tell apart."""

    posts: Posts
    at_risk: Floats
    """Posts x kinds x ``BOUNDS``: times the delays' cumulative shares, the hazard that each ran."""
    routes: Routes
    """The possible ones. A repost's routes of one kind and one bin of delay are added up."""
    route_weights: Floats

    @classmethod
    def of(cls, posts: Posts, sources: Sources, routes: Routes, reached: Sources) -> "Evidence":
        """``reached`` has, for each route, the part of its source that leads to that account."""
        cells = len(posts.sizes) * _KINDS

        def risk(of: Sources, hours: Floats) -> Floats:
            return weights_on_bounds(hours, of.hazard, of.post * _KINDS + of.kind, cells)

        # An account is at risk only until it reposts.
        unused = risk(reached, reached.waited) - risk(reached, routes.delay)
        at_risk = (risk(sources, sources.waited) - unused).reshape(-1, _KINDS, len(BOUNDS))
        rows = np.flatnonzero(routes.possible)
        shape = (routes.repost.max(initial=0) + 1, _KINDS, len(BOUNDS), 2)
        parts = routes.repost[rows], routes.kind[rows], bin_of(routes.delay[rows])
        alike = np.ravel_multi_index((*parts, routes.recorded[rows]), shape)
        _, first, group = np.unique(alike, return_index=True, return_inverse=True)
        merged = Routes._make(column[rows[first]] for column in routes)
        merged = merged._replace(hazard=np.bincount(group, routes.hazard[rows]).astype(float))
        return cls(posts, at_risk, merged, posts.weights[reached.post[rows[first]]])

    @classmethod
    def join(cls, pieces: Sequence["Evidence"]) -> "Evidence":
        """Each piece numbers its reposts from 0."""
        routes, reposts = [], 0
        for piece in pieces:
            routes.append(piece.routes._replace(repost=piece.routes.repost + reposts))
            reposts = int(routes[-1].repost.max(initial=reposts)) + 1
        return cls(
            Posts(*map(np.concatenate, zip(*(piece.posts for piece in pieces), strict=True))),
            np.concatenate([piece.at_risk for piece in pieces]),
            Routes(*map(np.concatenate, zip(*routes, strict=True))),
            np.concatenate([piece.route_weights for piece in pieces]),
        )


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
        rates = np.outer(self.scales * unrecorded, self.delays.densities())
        return _shares(rates, routes.repost, routes.kind, bins, routes.hazard, routes.possible)


@kernel
def _shares(
    rates: Floats, repost: Ints, kind: Ints, bins: Ints, hazard: Floats, possible: Bools
) -> Floats:
    chances = np.empty(len(repost))
    totals = np.full(repost.max() + 1 if len(repost) else 0, 1e-300)
    for route in range(len(repost)):
        rate = rates[kind[route], bins[route]] * hazard[route] + 1e-200
        chances[route] = rate * possible[route]
        totals[repost[route]] += chances[route]
    for route in range(len(repost)):
        chances[route] /= totals[repost[route]]
    return chances


def fit_dynamics(evidence: Evidence) -> Dynamics:
    (weights, levels, _, sizes), routes = evidence.posts, evidence.routes
    reposts, expected = float(weights @ sizes), float(weights @ levels)
    fit = replace(
        Dynamics.usual((expected or reposts) / weights.sum()),
        appeal=Appeal.first_guess(levels, reposts / (expected or reposts)),
        error=min(float(np.sqrt(weights**2 @ sizes**2.0) / reposts), _LARGEST_ERROR),
    )
    blend, bins = fit.appeal.blend(levels), bin_of(routes.delay)
    first_scales = fit.scales
    for number in range(_ROUNDS):
        credit = fit.responsibility(routes, bins) * evidence.route_weights
        if number % _ROUNDS_PER_DELAY_UPDATE == 0:
            fit = replace(fit, delays=_delays(evidence.posts, bins, credit))
            exposure = np.maximum(evidence.at_risk @ fit.delays.cumulative(), 0)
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


def _delays(posts: Posts, bins: Ints, credit: Floats) -> Delays:
    """Long delays count for more, since only the older posts had time to show them."""
    waited = np.bincount(bin_of(posts.waited), posts.weights, len(BOUNDS) - 1)
    had_time = np.cumsum(waited[::-1])[::-1] / waited.sum()
    return Delays.of_counts(np.bincount(bins, credit, len(waited)) / np.maximum(had_time, 0.2))


def _likelihood(sizes: Ints, exposure: Floats) -> Floats:
    logs = np.outer(sizes, np.log(GRID)) - np.outer(exposure, GRID)
    # The floor avoids subnormal numbers, which are slow.
    likelihood: Floats = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
    return likelihood
