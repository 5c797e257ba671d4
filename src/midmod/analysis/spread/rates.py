"""A post model's chances for the first hop, on the accounts that are observed at a cutoff."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midmod.analysis import fitting
from midmod.analysis.fitting import Model
from midmod.analysis.predictors import Exposures, PostScorer
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY

RECENT_DAYS = 90
_SUREST = 0.99
_PIECE = 100_000
_PRIOR_REPOSTS = 0.5
_CARRIED = 0.5
"""The part of a post's first-hop promise, in logs, that holds beyond its author's followers."""


def hazard_of(probability: Floats) -> Floats:
    return -np.log1p(-np.minimum(probability, _SUREST, dtype=np.float32))


def recent(scope: Scope) -> int:
    """The beginning of the time that shows how accounts behave now."""
    return scope.cutoff - int(fitting.usual_days(scope, RECENT_DAYS) * DAY)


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
            counted &= scope.edges.find(author, actor) < 0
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
        offsets = np.append(0, np.cumsum(lengths))
        firsts = np.repeat(self.starts[accounts] - offsets[:-1], lengths)
        return firsts + np.arange(offsets[-1]), offsets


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
        return cls(hazard, starts, np.exp(_CARRIED * promise))

    @classmethod
    def of_posts(cls, scope: Scope, rates: Rates, scorer: PostScorer, posts: Ints) -> Self:
        """For real posts by members, each scored as of its time."""
        authors = rates.number(scope.corpus.posts.author[posts])
        edges, starts = rates.leaving(authors)
        followers = rates.members[rates.edges.follower[edges]]
        cases = Exposures(np.repeat(posts, np.diff(starts)), followers)
        pieces = (cases[at : at + _PIECE] for at in range(0, len(edges), _PIECE))
        chances = [
            each.probability for each in scope.corpus.workers.threads(scorer.estimate, pieces)
        ]
        return cls.of(rates, authors, np.concatenate([np.zeros(0), *chances]))

    def __getitem__(self, post: int) -> Floats:
        return self.hazard[self.starts[post] : self.starts[post + 1]]
