"""What became of some posts among some accounts, and a weighted sample of those posts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.analysis.spread.parents import first_by_each
from midmod.analysis.spread.rates import Rates
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Bools, Floats, Ints

_MOST_DIFFUSIONS = 100_000
_MOST_EXPOSURES = 1_000_000
_LEAST_POSTS = 50


@dataclass(frozen=True)
class Outcomes:
    posts: Ints
    sizes: Ints
    """The accounts that passed each post on."""
    diffusions: Ints
    """Each one's first diffusion, in order of post and then of time."""

    @classmethod
    def of(cls, scope: Scope, accounts: Bools, start: int, end: int, until: int) -> Self:
        """The accounts' on-topic posts of ``[start, end)``, as they stood at ``until``."""
        corpus = scope.corpus
        posts = scope.originals(start, end)
        posts = posts[accounts[corpus.posts.author[posts]]]
        ours = np.zeros(len(corpus.posts.time) + 1, bool)
        ours[posts] = True
        rows = scope.diffusions(start, until)
        rows = rows[ours[corpus.reactions.post[rows]] & accounts[corpus.reactions.actor[rows]]]
        rows = first_by_each(corpus, rows)
        ends = np.searchsorted(corpus.reactions.post[rows], posts, side="right")
        return cls(posts, np.diff(ends, prepend=0), rows)

    def sample(
        self, scope: Scope, rates: Rates, most: int, rng: np.random.Generator
    ) -> tuple["Outcomes", Floats]:
        """Some posts, and how many each stands for. Those that did or should go far are kept."""
        authors = rates.number(scope.corpus.posts.author[self.posts])
        levels, followers = rates.levels[authors], np.diff(rates.starts)[authors]
        interest = self.sizes + levels + (self.sizes.mean() + levels.mean()) / 2 + 1e-9
        low, high = 0.0, 1 / interest.min()
        for _ in range(24):
            middle = np.sqrt(low * high) if low else high / 1e6
            chances = np.minimum(middle * interest, 1)
            light = (
                chances @ self.sizes < _MOST_DIFFUSIONS and chances @ followers < _MOST_EXPOSURES
            )
            fits = chances.sum() < (most if light else _LEAST_POSTS)
            low, high = (middle, high) if fits else (low, middle)
        chances = np.minimum(high * interest, 1)
        # Systematic sampling, in an order that spreads it evenly over outcomes and authors.
        order = np.lexsort((levels, self.sizes > 0))
        kept = np.zeros(len(order), bool)
        kept[order] = np.diff(np.floor(np.cumsum(chances[order]) + rng.random()), prepend=0) > 0
        diffusions = self.diffusions[np.repeat(kept, self.sizes)]
        return Outcomes(self.posts[kept], self.sizes[kept], diffusions), 1 / chances[kept]
