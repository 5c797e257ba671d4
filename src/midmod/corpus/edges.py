"""A set of edges between numbered accounts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midmod.runtime.arrays import Bools, Ints


def pair_keys(followee: Ints, follower: Ints) -> Ints:
    """One sortable number for each pair."""
    keys: Ints = np.asarray(followee, np.int64) << 32 | np.asarray(follower, np.int64)
    return keys


@dataclass(frozen=True)
class Edges:
    """Distinct pairs, ordered by followee and then follower."""

    followee: Ints
    follower: Ints

    @classmethod
    def distinct(cls, followee: Ints, follower: Ints) -> Self:
        return cls._of_sorted(np.sort(pair_keys(followee, follower)))

    def union(self, other: "Edges") -> Self:
        return self._of_sorted(np.sort(np.concatenate([self._keys[:-1], other._keys[:-1]])))

    @classmethod
    def _of_sorted(cls, keys: Ints) -> Self:
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32))

    def __len__(self) -> int:
        return len(self.followee)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Edges":
        """A subset. The rows must keep their order."""
        return Edges(self.followee[rows], self.follower[rows])

    @cached_property
    def _keys(self) -> Ints:
        # The sentinel gives every search an entry to land on.
        return np.append(pair_keys(self.followee, self.follower), np.iinfo(np.int64).max)

    def find(self, followee: Ints, follower: Ints) -> Ints:
        """The position of each pair among the edges, or -1."""
        keys = pair_keys(followee, follower)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, at, -1)

    def starts(self, accounts: int) -> Ints:
        """Account a's followers are ``follower[starts[a]:starts[a + 1]]``."""
        return np.searchsorted(self.followee, np.arange(accounts + 1, dtype=np.int32))
