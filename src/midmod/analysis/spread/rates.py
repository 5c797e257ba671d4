"""A post model's chances for the first hop, on the accounts that are observed at a cutoff."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midmod.analysis import fitting
from midmod.analysis.fitting import Model
from midmod.analysis.predictors import Exposures, PostScorer
from midmod.cascade import firing
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY

_RECENT_DAYS = 90
_SUREST = 0.99
_PIECE = 100_000
_PROBES = 4
_PER_NAME = 0.03
_PRIOR_REPOSTS = 0.5
_LARGEST_LIFT = 4.0
"""Later hops compound, so a larger one would let a single odd post reach everyone."""
_CARRIED = 0.5
"""The part of a post's first-hop promise, in logs, that holds beyond its author's followers."""


def hazard_of(probability: Floats) -> Floats:
    return firing.hazard_of(np.minimum(probability, _SUREST))


def recent(scope: Scope, days: float = _RECENT_DAYS) -> int:
    """The beginning of the time that shows how accounts behave now."""
    return scope.without_silence().cutoff - int(fitting.usual_days(scope, days) * DAY)


@dataclass(frozen=True)
class Rates:
    """Its accounts are numbered from 0, whatever the study holds after the cutoff."""

    members: Ints
    """Each account's number in the corpus."""
    edges: Edges
    hazard: Floats
    shares: Floats
    """Each account's share of the reposts that come by no edge."""
    has_graph: bool

    @classmethod
    def of(cls, scope: Scope, members: Ints, edges: Edges, probability: Floats) -> Self:
        """From edges between members, by their numbers in the corpus."""
        reactions, everything = scope.corpus.reactions, scope.about(None)
        rows = everything.diffusions(recent(scope))
        author, actor = reactions.author[rows], reactions.actor[rows]
        counted = scope.observed[author] & scope.observed[actor]
        if scope.has_graph:
            counted &= scope.edge_of(rows) < 0
        counts = np.bincount(actor[counted], minlength=len(scope.observed))[members]
        number = np.full(len(scope.observed), -1, np.int32)
        number[members] = np.arange(len(members))
        renumbered = Edges(number[edges.followee], number[edges.follower])
        shares = (counts + _PRIOR_REPOSTS) / (counts + _PRIOR_REPOSTS).sum()
        return cls(members, renumbered, hazard_of(probability), shares, scope.has_graph)

    def __len__(self) -> int:
        return len(self.members)

    def number(self, accounts: Ints) -> Ints:
        """From numbers in the corpus. -1 for an account that is not a member."""
        at = np.searchsorted(self.members, accounts)
        return np.where(np.append(self.members, -2)[at] == accounts, at, -1)

    @cached_property
    def starts(self) -> Ints:
        return self.edges.starts(len(self))

    @cached_property
    def levels(self) -> Floats:
        """The reposts that each account's followers are expected to give its next post."""
        return sums(self.hazard, self.starts)

    def leaving(self, accounts: Ints) -> tuple[Ints, Ints]:
        """The edges of each account in turn, and where each account's begin among those."""
        lengths = self.starts[accounts + 1] - self.starts[accounts]
        return firing.positions(self.starts, accounts), firing.row_starts(lengths)


def sums(values: Floats, starts: Ints) -> Floats:
    """Of ``values[starts[i]:starts[i + 1]]``."""
    totals, filled = np.zeros(len(starts) - 1), np.diff(starts) > 0
    totals[filled] = np.add.reduceat(values, starts[:-1][filled], dtype=float)
    return totals


def current_rates(scope: Scope, model: Model) -> Rates:
    """For each followee's next post on the subject, whatever it says."""

    def rates() -> Rates:
        members = np.flatnonzero(scope.observed)
        scorer = fitting.post_model(scope, model).scorer(scope, scope.cutoff)
        return Rates.of(scope, members, scope.edges, scorer.typical(scope.edges).probability)

    return scope.cached("spread-rates", model, Rates, rates)


@dataclass(frozen=True)
class FirstHops:
    """Some posts' hazards on the edges of their authors, laid end to end."""

    hazard: Floats
    starts: Ints
    lifts: Floats
    """For each post, the factor on later hops and on reposts by no edge."""

    @classmethod
    def of(cls, rates: Rates, authors: Ints, probability: Floats) -> Self:
        edges, starts = rates.leaving(authors)
        hazard = hazard_of(probability)
        ratios = np.log((hazard + 1e-12) / (rates.hazard[edges] + 1e-12))
        # A mean of logs, so that naming one follower changes little for the rest.
        promise = sums(ratios, starts) / np.maximum(np.diff(starts), 1)
        return cls(hazard, starts, np.minimum(np.exp(_CARRIED * promise), _LARGEST_LIFT))

    @classmethod
    def of_posts(cls, scope: Scope, rates: Rates, scorer: PostScorer, posts: Ints) -> Self:
        """For real posts by members, each scored as of its time."""
        authors = rates.number(scope.corpus.posts.author[posts])
        edges, starts = rates.leaving(authors)
        followers = rates.members[rates.edges.follower[edges]]
        cases = Exposures(np.repeat(posts, np.diff(starts)), followers)
        return cls.of(rates, authors, _chances(scope, scorer, cases))

    def part(self, posts: slice) -> "FirstHops":
        starts = self.starts[posts.start : posts.stop + 1]
        return FirstHops(self.hazard[starts[0] : starts[-1]], starts - starts[0], self.lifts[posts])

    def __getitem__(self, post: int) -> Floats:
        return self.hazard[self.starts[post] : self.starts[post + 1]]


def rough_levels(scope: Scope, rates: Rates, scorer: PostScorer, posts: Ints) -> Floats:
    """Each post's level, from the accounts that it names and a few followers drawn by hazard."""
    authors = rates.number(scope.corpus.posts.author[posts])
    levels = rates.levels[authors]
    heard = np.flatnonzero(levels > 0)
    first, last = rates.starts[authors[heard], None], rates.starts[authors[heard] + 1, None] - 1
    before = np.append(0, np.cumsum(rates.hazard, dtype=float))
    marks = before[first] + np.outer(levels[heard], (np.arange(_PROBES) + 0.5) / _PROBES)
    edges = (np.searchsorted(before, marks) - 1).clip(first, last).ravel()
    cases = Exposures(np.repeat(posts[heard], _PROBES), rates.members[rates.edges.follower[edges]])
    ratios = hazard_of(_chances(scope, scorer, cases)) / (rates.hazard[edges] + 1e-12)
    levels[heard] *= ratios.reshape(-1, _PROBES).mean(axis=1)
    starts = scope.corpus.posts.address_start
    rough: Floats = levels + _PER_NAME * (starts[posts + 1] - starts[posts])
    return rough


def _chances(scope: Scope, scorer: PostScorer, cases: Exposures) -> Floats:
    pieces = (cases[at : at + _PIECE] for at in range(0, len(cases.post), _PIECE))
    estimates = scope.corpus.workers.threads(scorer.estimate, pieces)
    return np.concatenate([np.zeros(0), *(each.probability for each in estimates)])
