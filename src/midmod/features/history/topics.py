"""How much of what accounts write and pass on is on the scope's subject."""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.history import History
from midmod.features.history.pairs import Columns
from midmod.runtime.arrays import Floats

_PRIOR_EVENTS = 1.0
"""An account's share is pulled toward everyone's with the weight of this many on-topic events."""
_MEAN_WEIGHT = 2 / 3
"""About what an event has faded to at the longest half-life. Dividing by it restores counts."""


@dataclass(frozen=True)
class TopicShares:
    """The fading counts of each studied account, and a last one for all others, at a cutoff."""

    history: History
    on: dict[str, Floats]
    """By ledger: half-lives x accounts, for the events on the subject."""
    total: dict[str, Floats]

    @classmethod
    def of(cls, scope: Scope, history: History) -> "TopicShares":
        accounts = np.arange(scope.corpus.facts.studied + 1)
        now = np.full(len(accounts), scope.cutoff)
        on: dict[str, Floats] = {}
        total: dict[str, Floats] = {}
        for name in ("posted", "reposted", "caused", "passed"):
            off, on[name] = (history.read(name, now, 2 * accounts + side).counts for side in (0, 1))
            total[name] = off + on[name]
        return cls(history, on, total)

    def overall(self, name: str) -> Floats:
        """For each half-life, the subject's share of all such events."""
        # Added up in order, so that accounts without events cannot change the rounding.
        on, total = (
            np.cumsum(of[name], axis=1, dtype=float)[:, -1] for of in (self.on, self.total)
        )
        shares: Floats = (on + 0.5) / (total + 1)
        return shares

    def lift(self, name: str) -> Floats:
        """Half-lives x accounts: an account's share over everyone's, shrunk toward 1."""
        expected = self.total[name] * self.overall(name)[:, None]
        lifts: Floats = (self.on[name] + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
        return lifts

    def rows(self, edges: Edges) -> Edges:
        last = self.on["posted"].shape[1] - 1
        return Edges(np.minimum(edges.followee, last), np.minimum(edges.follower, last))

    def base(self) -> float:
        """The log odds that a diffusion is on the subject."""
        share = float(self.overall("passed")[:2].mean())
        return float(np.log(share / (1 - share)))

    def columns(self, edges: Edges, reach: float) -> Columns:
        """``reach`` is the window's length over the longest half-life."""
        edges = self.rows(edges)
        columns: Columns = {}
        for group, account, name, half_lives in (
            ("author_topic", edges.followee, "posted", (0, 1, 2)),
            ("author_topic", edges.followee, "caused", (0,)),
            ("follower_topic", edges.follower, "posted", (0, 2)),
            ("follower_topic", edges.follower, "reposted", (0,)),
        ):
            lift = np.log(self.lift(name))
            columns |= {f"{group}.{name}_{level}": lift[level, account] for level in half_lives}
        now = np.full(len(edges), self.history.end)
        on, total = (
            self.history.read(name, now, edges.followee, edges.follower).counts
            for name in ("pair_on", "pair_passed")
        )
        share = self.overall("passed")[0] * self.lift("posted")[0, edges.followee]
        columns["pair_topic.lift"] = np.log((on[0] + 1) / (total[0] * share + 1))
        columns["pair_topic.volume"] = np.log1p(total[1] * 4 * reach)
        return {name: column.astype(np.float32) for name, column in columns.items()}

    def interest(self, known: Edges) -> tuple[Floats, Floats]:
        """How much likelier each account is to pass on a post if it is on the subject.

        Returns the posterior mean of a gamma-Poisson model whose prior is set by moments, and the
        variance of its logarithm. What an account is expected to pass on comes from its
        followees' mix of subjects.
        """
        size = self.on["posted"].shape[1]
        share = np.minimum(self.overall("posted")[0] * self.lift("posted")[0], 1)
        draw = (self.total["caused"][0] + 0.5) / (np.bincount(known.followee, minlength=size) + 5)
        weight = draw[known.followee]
        feed = np.bincount(known.follower, weight * share[known.followee], size)
        mix = feed / np.maximum(np.bincount(known.follower, weight, size), 1e-12)
        used = (mix > 0) & (self.total["passed"][0] > 0)
        seen = self.on["passed"][0] * used / _MEAN_WEIGHT
        expected = self.total["passed"][0] * mix / _MEAN_WEIGHT
        level = (seen[used].sum() + 5) / (expected[used].sum() + 5)
        expected *= level
        excess = ((seen - expected)[used] ** 2 - expected[used]).sum()
        shape = ((expected[used] ** 2).sum() + 2) / (max(excess, 0) + 1)
        return level * (seen + shape) / (expected + shape), np.log1p(1 / (seen + shape))
