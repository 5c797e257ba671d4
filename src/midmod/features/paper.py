"""The catalogue's features for any pairs of studied accounts, as of a scope's cutoff."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.accounts import account_features, keyword_users
from midmod.features.activity import Activity, Evidence, measure_activity
from midmod.features.catalogue import PAST_COUNT
from midmod.features.overlap import Neighbours
from midmod.features.past_count import RepostHistory, repost_history
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.runtime.clock import PERIODS


@dataclass(frozen=True)
class PaperFeatures:
    """Each part is computed when a column first needs it."""

    scope: Scope
    evidence: Evidence = field(default_factory=Evidence)

    def by_period(self, followee: Ints, follower: Ints, names: Sequence[str]) -> Floats:
        """An array of periods x pairs x names."""
        rows = np.empty((len(names), len(PERIODS), len(followee)), np.float32)
        for row, name in zip(rows, names, strict=True):
            row[:] = self.column(name, followee, follower).T
        return np.ascontiguousarray(np.moveaxis(rows, 0, 2))

    def in_period(
        self, followee: Ints, follower: Ints, period: Ints, names: Sequence[str]
    ) -> Floats:
        """An array of pairs x names, each pair in its own period."""
        rows = np.empty((len(names), len(followee)), np.float32)
        for row, name in zip(rows, names, strict=True):
            values = self.column(name, followee, follower)
            row[:] = values if values.ndim == 1 else values[np.arange(len(period)), period]
        return np.ascontiguousarray(rows.T)

    def column(self, name: str, followee: Ints, follower: Ints) -> Array:
        """A value for each pair, or for a temporal feature a row of four."""
        workers = self.scope.corpus.workers
        if name == "homogeneity":
            if not len(self.scope.follows):
                return np.full(len(followee), np.nan)
            return self._connections.overlap(followee, follower, workers)
        if name == "mention_homogeneity":
            return self._mentioned.overlap(followee, follower, workers)
        if name in PAST_COUNT:
            history = self._history
            totals = history.counts if name == "past_diffusions" else history.decayed
            return np.append(totals, 0)[history.pairs.find(followee, follower)]
        side, _, own = name.partition("_")
        account, other = (followee, follower) if side == "followee" else (follower, followee)
        if own == "interacted":
            return self._activity.contacts.find(other, account) >= 0
        return (self._has_keyword if own == "has_keyword" else self._accounts[own])[account]

    @cached_property
    def _activity(self) -> Activity:
        return measure_activity(self.scope, self.evidence)

    @cached_property
    def _accounts(self) -> dict[str, Floats]:
        return account_features(self.scope, self._activity)

    @cached_property
    def _has_keyword(self) -> Floats:
        return keyword_users(self.scope, self.evidence)

    def _neighbours(self, pairs: Edges, *, mutual: bool) -> Neighbours:
        accounts = len(self.scope.observed)
        return Neighbours.of(pairs.follower, pairs.followee, accounts, mutual=mutual)

    @cached_property
    def _connections(self) -> Neighbours:
        return self._neighbours(self.scope.follows, mutual=True)

    @cached_property
    def _mentioned(self) -> Neighbours:
        return self._neighbours(self._activity.contacts, mutual=False)

    @cached_property
    def _history(self) -> RepostHistory:
        return repost_history(self.scope, self.evidence)
