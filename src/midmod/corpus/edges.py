"""A set of edges between numbered accounts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.kernels import kernel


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
        keys = pair_keys(followee, follower)
        keys.sort()
        first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=first[1:])
        keys = keys[first]
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32))

    @classmethod
    def union(cls, *sets: "Edges") -> Self:
        followees, followers = zip(*((one.followee, one.follower) for one in sets), strict=True)
        return cls.distinct(np.concatenate(followees), np.concatenate(followers))

    def __len__(self) -> int:
        return len(self.followee)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Edges":
        """A subset. The rows must keep their order."""
        return Edges(self.followee[rows], self.follower[rows])

    def find(self, followee: Ints, follower: Ints) -> Ints:
        """The position of each pair among the edges, or -1."""
        columns = (self.follower, *np.broadcast_arrays(followee, follower))
        return _find(
            self._starts, *(np.require(column, np.int32, ["C", "W"]) for column in columns)
        )

    @cached_property
    def _starts(self) -> Ints:
        return self.starts(int(self.followee[-1]) + 1 if len(self) else 0)

    def starts(self, accounts: int) -> Ints:
        """Account a's followers are ``follower[starts[a]:starts[a + 1]]``."""
        return np.searchsorted(self.followee, np.arange(accounts + 1, dtype=np.int32))


@kernel
def _find(starts: Ints, followers: Ints, followee: Ints, follower: Ints) -> Ints:
    found = np.full(len(followee), -1, np.int64)
    for row in range(len(followee)):
        if not 0 <= followee[row] < len(starts) - 1:
            continue
        at = starts[followee[row]]
        left = starts[followee[row] + 1] - at
        # A search without branches, since no processor can guess its turns.
        while left > 1:
            half = left >> 1
            at += half * (followers[np.uint64(at + half)] <= follower[row])
            left -= half
        if left and followers[at] == follower[row]:
            found[row] = at
    return found
