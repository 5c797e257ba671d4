"""The account through which each repost most likely arrived."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from midmod.analysis.spread.parents import Cascades, Followees, find_links, routes_of
from midmod.analysis.spread.rates import Rates
from midmod.corpus.corpus import Corpus
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.models.contagion import Dynamics
from midmod.models.delays import bin_of
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import NEVER
from midmod.runtime.kernels import kernel

EVIDENCE = ("recorded", "inferred", "unexplained")
RECORDED, INFERRED, UNEXPLAINED = range(len(EVIDENCE))
_USUAL_HAZARD = 0.001


class Trees(NamedTuple):
    """A value for each diffusion."""

    parent: Ints
    """A position among these diffusions; -1 for the author, and -2 for unexplained."""
    probability: Floats
    hop: Ints
    evidence: Ints


@dataclass(frozen=True)
class Attribution:
    """Every follow of an account that passes anything on, whether it is modelled or not."""

    corpus: Corpus
    dynamics: Dynamics
    followees: Followees
    hazard: Floats
    began: Ints
    levels: Floats
    shares: Floats

    @classmethod
    def of(cls, scope: Scope, diffusions: Ints, learned: tuple[Rates, Dynamics] | None) -> Self:
        """Without a model, all follows count alike, and timing decides."""
        size = len(scope.observed)
        edges, began = _follows(scope) if scope.has_graph else _habits(scope)
        wanted = np.bincount(scope.corpus.reactions.actor[diffusions], minlength=size) > 0
        edges, began = edges[wanted[edges.follower]], began[wanted[edges.follower]]
        hazard = np.full(len(edges), _USUAL_HAZARD, np.float32)
        levels, shares = np.zeros(size), np.full(size, 1 / wanted.sum())
        dynamics = Dynamics.usual(_USUAL_HAZARD)
        if learned and len(learned[0].edges):
            rates, dynamics = learned
            levels[rates.members], shares[rates.members] = rates.levels, rates.shares
            # A follow that is not modelled gets the follower's mean.
            totals = np.bincount(rates.edges.follower, rates.hazard, len(rates))
            counts = np.bincount(rates.edges.follower, minlength=len(rates))
            usual = np.full(size, rates.hazard.mean())
            usual[rates.members] = (totals + rates.hazard.mean()) / (counts + 1)
            at = rates.edges.find(rates.number(edges.followee), rates.number(edges.follower))
            hazard = np.where(at >= 0, rates.hazard[at], usual[edges.follower])
        return cls(scope.corpus, dynamics, Followees.of(edges, size), hazard, began, levels, shares)

    @cached_property
    def last_began(self) -> int:
        return int(self.began.max(initial=-NEVER))

    def trees(self, diffusions: Ints) -> Trees:
        """For the diffusions of whole cascades, in the order of ``Corpus.by_story``."""
        reactions = self.corpus.reactions
        firsts = diffusions[np.diff(reactions.story[diffusions], prepend=-1) != 0]
        cascades = Cascades.of(
            self.corpus, reactions.story[firsts], reactions.author[firsts], diffusions
        )
        parent, probability = self._likeliest(cascades)
        rows = np.flatnonzero(~cascades.is_root)
        recorded = cascades.via[rows] >= 0
        parent = np.where(recorded, cascades.via[rows], parent[rows])
        evidence = np.select([recorded, parent >= 0], [RECORDED, INFERRED], UNEXPLAINED)
        position = parent - cascades.cascade[rows] - 1
        parent = np.select([parent < 0, cascades.is_root[parent]], [-2, -1], position)
        return Trees(parent, np.where(recorded, 1, probability[rows]), _hops(parent), evidence)

    def _likeliest(self, cascades: Cascades) -> tuple[Ints, Floats]:
        """For each row, the row of its likeliest parent along a follow, or -1, and its chance."""
        links = find_links(cascades, self.followees, backwards=False)
        if self.last_began >= cascades.time.min():
            links = links.where(self.began[links.edge] < cascades.time[links.child])
        shares = self.shares[cascades.account]
        near = self.levels[cascades.account[cascades.root]] * shares
        routes, _ = routes_of(cascades, links, self.hazard[links.edge], near, shares)
        chances = self.dynamics.responsibility(routes, bin_of(routes.delay))[: len(links.edge)]
        return _best_links(links.parent, links.child, chances, len(shares))


@kernel
def _best_links(parents: Ints, children: Ints, chances: Floats, rows: int) -> tuple[Ints, Floats]:
    """Of equally likely parents, the latest."""
    parent, best = np.full(rows, -1), np.full(rows, np.nan)
    for link in range(len(chances)):
        child, chance = children[link], chances[link]
        if not chance <= best[child] or (chance == best[child] and parents[link] > parent[child]):
            parent[child], best[child] = parents[link], chance
    return parent, best


def _follows(scope: Scope) -> tuple[Edges, Ints]:
    times = scope.corpus.follows.time
    return scope.follows, times[times < scope.cutoff] - 1


def _habits(scope: Scope) -> tuple[Edges, Ints]:
    """Without follows, a pair counts from its first reaction on, so that none explains itself."""
    reactions, window = scope.corpus.reactions, scope.reaction_range()
    known = np.flatnonzero(reactions.author[window] >= 0) + window.start
    ends = reactions.author[known], reactions.actor[known]
    edges = Edges.distinct(*ends)
    began = np.full(len(edges), NEVER)
    np.minimum.at(began, edges.find(*ends), reactions.time[known])
    return edges, began


def _hops(parent: Ints) -> Ints:
    """By pointer doubling, so that a long chain takes few passes."""
    hops, above = np.ones(len(parent), np.int32), parent.copy()
    while len(rows := np.flatnonzero(above >= 0)):
        hops[rows], above[rows] = hops[rows] + hops[above[rows]], above[above[rows]]
    return hops
