"""What became of some posts among some accounts, and a weighted sample of those posts."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from midmod.analysis.predictors import PostScorer
from midmod.analysis.spread.parents import first_by_each
from midmod.analysis.spread.rates import Rates, rough_levels
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Bools, Floats, Ints

_MOST_DIFFUSIONS = 100_000
_MOST_EXPOSURES = 1_000_000
_MOST_PROBED = 80_000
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

    def runs(self, diffusions: int) -> list[slice]:
        """The posts in runs of about so many diffusions."""
        before = np.cumsum(self.sizes) - self.sizes
        starts = np.flatnonzero(np.diff(before // diffusions, prepend=-1)).tolist()
        return [slice(*ends) for ends in pairwise([*starts, len(self.posts)])]

    def part(self, posts: slice) -> "Outcomes":
        first, sizes = self.sizes[: posts.start].sum(), self.sizes[posts]
        return Outcomes(self.posts[posts], sizes, self.diffusions[first : first + sizes.sum()])

    def sample(
        self, scope: Scope, rates: Rates, most: int, scorer: PostScorer | None = None
    ) -> tuple["Outcomes", Floats]:
        """Some posts, and how many each stands for. Those that did or should go far are kept.

        With a scorer, that is judged from each post and not just its author. Otherwise a promising
        post that flopped would be missed, or would stand for dozens.
        """
        rng, authors = scope.rng(most), rates.number(scope.corpus.posts.author[self.posts])
        levels, pool = rates.levels[authors], self
        weights: Floats = np.ones(len(authors))
        if scorer is not None:
            pool, kept, weights = self._thin(levels, weights, _MOST_PROBED, None, rng)
            authors = authors[kept]
            levels = rough_levels(scope, rates, scorer, pool.posts)
        followers = np.diff(rates.starts)[authors]
        sample, _, weights = pool._thin(levels, weights, most, followers, rng)
        return sample, weights

    def _thin(
        self,
        levels: Floats,
        weights: Floats,
        most: int,
        followers: Ints | None,
        rng: np.random.Generator,
    ) -> tuple["Outcomes", Bools, Floats]:
        """Given each post's followers, large cascades and audiences make the sample smaller."""
        interest = weights * (self.sizes + levels)
        interest += weights * interest.sum() / weights.sum() / 2 + 1e-9
        high = 1 / interest.min()
        low = high / 1e12
        for _ in range(24):
            middle = np.sqrt(low * high)
            chances = np.minimum(middle * interest, 1)
            light = followers is None or (
                chances @ self.sizes < _MOST_DIFFUSIONS and chances @ followers < _MOST_EXPOSURES
            )
            fits = chances.sum() < (most if light else _LEAST_POSTS)
            low, high = (middle, high) if fits else (low, middle)
        chances = np.minimum(high * interest, 1)
        # Systematic sampling, in an order that spreads it evenly over outcomes and levels.
        order = np.lexsort((levels, self.sizes > 0))
        kept = np.zeros(len(order), bool)
        kept[order] = np.diff(np.floor(np.cumsum(chances[order]) + rng.random()), prepend=0) > 0
        diffusions = self.diffusions[np.repeat(kept, self.sizes)]
        sample = Outcomes(self.posts[kept], self.sizes[kept], diffusions)
        return sample, kept, (weights / chances)[kept]
