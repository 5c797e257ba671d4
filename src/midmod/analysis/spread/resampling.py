"""How the probabilities would differ had other posts been made: a Poisson bootstrap of posts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.analysis.spread.hazards import Hazards, chance_of
from midmod.analysis.spread.outcomes import Outcomes
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY

_LONGEST_DAYS = 365
_MOST_REACTIONS = 2_000_000
_AUTHOR_PRIOR = 3.0
_EDGE_PRIOR = 1.0
"""In reposts: the part of an estimate that does not come from its own history."""
_RESAMPLES = 20
_LARGE_NETWORK = 100_000


@dataclass(frozen=True)
class Resamples:
    """In each, an edge's hazard moves with the reposts behind it and behind its followee.

    That stands in for refitting the model. An account that owes its score to one post loses it
    whenever that post is left out.
    """

    hazards: Hazards
    post: Ints
    edge: Ints
    """For each repost by a follower of the author."""
    random_state: int

    @classmethod
    def of(cls, scope: Scope, hazards: Hazards) -> Self:
        reactions, rates, past = scope.corpus.reactions, hazards.rates, scope.reaction_range()
        start = scope.without_silence().cutoff - _LONGEST_DAYS * DAY
        if past.stop - past.start > _MOST_REACTIONS:
            start = max(start, int(reactions.time[past.stop - _MOST_REACTIONS]))
        outcomes = Outcomes.of(scope.about(None), scope.observed, start, scope.cutoff, scope.cutoff)
        ends = (
            rates.number(end[outcomes.diffusions]) for end in (reactions.author, reactions.actor)
        )
        edge, sizes = rates.edges.find(*ends), outcomes.sizes[outcomes.sizes > 0]
        post = np.repeat(np.arange(len(sizes)), sizes)
        return cls(hazards, post[edge >= 0], edge[edge >= 0], scope.random_state)

    def __len__(self) -> int:
        return _RESAMPLES if len(self.hazards.first) < _LARGE_NETWORK else _RESAMPLES // 2

    def __getitem__(self, index: int) -> tuple[Floats, Floats]:
        rates = self.hazards.rates
        rng = np.random.default_rng([self.random_state, index])
        weights = rng.poisson(size=self.post.max(initial=0) + 1)[self.post]

        def moved(owner: Ints, owners: int, prior: float, usual: Floats | float) -> Floats:
            before, after = np.bincount(owner, None, owners), np.bincount(owner, weights, owners)
            return (prior * usual + after) / (prior + before)

        authors = moved(rates.edges.followee[self.edge], len(rates), _AUTHOR_PRIOR, 1.0)
        factors = moved(self.edge, len(rates.edges), _EDGE_PRIOR, authors[rates.edges.followee])
        return chance_of(self.hazards.first * factors), chance_of(self.hazards.later * factors)
