"""Tiny networks, solved by listing every world."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from midmod.cascade import Background, Network


@dataclass
class Tiny:
    """Every hop takes one unit of time, so an account's time is its distance from the start."""

    size: int
    edges: list
    first: np.ndarray
    later: np.ndarray
    follows: np.ndarray
    appeal: tuple = (1.0,)
    draws: list = field(default_factory=list)
    background: Background | None = None

    def network(self):
        return Network(
            self.size,
            *zip(*self.edges, strict=True),
            self.first,
            self.later,
            follows=self.follows,
            delays=1.0,
            appeal=self.appeal,
            draws=self.draws,
            background=self.background,
        )

    def worlds(self, authors):
        """The edges, which are live in each world, and each world's chance."""
        edges, extra = list(self.edges), []
        if self.background is not None:
            rates, shares = self.background
            for account in np.flatnonzero(shares):
                edges.append((authors[0], account))
                extra.append(1 - np.exp(-rates[authors].sum() * shares[account] / shares.sum()))
        live = (np.arange(2 ** len(edges))[:, None] >> np.arange(len(edges)) & 1).astype(bool)
        wrote = [followee in authors for followee, _ in self.edges]
        weights = []
        for draw, appeal in itertools.product(
            self.draws or [(self.first, self.later)], self.appeal
        ):
            chances = 1 - (1 - np.append(np.where(wrote, *draw), extra)) ** appeal
            weights.append(np.where(live, chances, 1 - chances).prod(axis=1))
        return edges, live, np.mean(weights, axis=0)

    def solve(self, authors, by=np.inf, blocked=(), blocked_at=0):
        """Each account's chance of being active, and of being exposed."""
        authors = list(authors)
        edges, live, weights = self.worlds(authors)
        active = np.zeros((len(live), self.size), dtype=bool)
        active[:, authors] = True
        for time in range(1, int(min(by, self.size)) + 1):
            before = active.copy()
            for edge, (followee, follower) in enumerate(edges):
                if follower not in blocked or time < blocked_at:
                    active[:, follower] |= before[:, followee] & live[:, edge]
        exposed = active.copy()
        for followee, follower in itertools.compress(self.edges, self.follows):
            exposed[:, follower] |= active[:, followee]
        return weights @ active, weights @ exposed


def tiny(seed, *, rich=False, scale=1.0, size=7, edges=11):
    """A random network. A rich one has every feature that a network can have."""
    rng = np.random.default_rng(seed)
    pairs = list(itertools.permutations(range(size), 2))
    pairs = [(0, 1), (0, 2)] + [pairs[2 + i] for i in rng.permutation(len(pairs) - 2)[: edges - 2]]
    first = scale * rng.uniform(0.02, 0.95, edges) ** 1.5
    if not rich:
        return Tiny(size, pairs, first, first, np.ones(edges, dtype=bool))
    later = first * rng.uniform(0.3, 1, edges)
    shares = np.zeros(size)
    shares[[3, 5]] = 1, 3
    return Tiny(
        size,
        pairs,
        first,
        later,
        follows=rng.random(edges) < 0.8,
        appeal=(0.25, 0.25, 1.0, 4.0),
        draws=[(first * factor, later * factor) for factor in rng.uniform(0.3, 1, (2, edges))],
        background=Background(scale * rng.uniform(0, 0.4, size), shares),
    )


def random_edges(seed, size, edges):
    """Followees with heavy-tailed numbers of followers."""
    rng = np.random.default_rng(seed)
    pairs = np.unique(
        (size * rng.random(edges) ** 2).astype(int) * size + rng.integers(size, size=edges)
    )
    followees, followers = np.divmod(pairs, size)
    return followees[followees != followers], followers[followees != followers]
