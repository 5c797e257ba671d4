"""A set of edges between numbered accounts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.kernels import inline, kernel


def pair_keys(followee: Ints, follower: Ints) -> Ints:
    """One sortable number for each pair."""
    keys: Ints = np.left_shift(followee, 32, dtype=np.int64, casting="unsafe")
    keys |= follower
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
    def union(cls, sets: Iterable["Edges"]) -> "Edges":
        """Sets of like size are merged as they come, so few are held and none is merged often."""
        held: list[Edges] = []
        for latest in sets:
            while held and len(held[-1]) <= 2 * len(latest):
                latest = held.pop()._merged(latest)
            held.append(latest)
        return reduce(Edges._merged, reversed(held))

    def _merged(self, other: "Edges") -> "Edges":
        return Edges(*_merge(self.followee, self.follower, other.followee, other.follower))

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


@inline
def last_below(values: Ints, first: int, stop: int, limit: int) -> int:
    """The last position in a sorted range whose value is under the limit, or else ``first``.

    It has no branches, since no processor can guess a search's turns.
    """
    size = stop - first
    while size > 1:
        half = size >> 1
        first += half * (values[np.uint64(first + half)] < limit)
        size -= half
    return first


@kernel
def _find(starts: Ints, followers: Ints, followee: Ints, follower: Ints) -> Ints:
    found = np.full(len(followee), -1, np.int64)
    for row in range(len(followee)):
        if not 0 <= followee[row] < len(starts) - 1:
            continue
        first, stop = starts[followee[row]], starts[followee[row] + 1]
        at = last_below(followers, first, stop, follower[row] + 1)
        if first < stop and followers[at] == follower[row]:
            found[row] = at
    return found


@kernel
def _merge(
    followee: Ints, follower: Ints, other_followee: Ints, other_follower: Ints
) -> tuple[Ints, Ints]:
    ours, theirs, past_end = len(followee), len(other_followee), 2**63 - 1
    followees, followers = np.empty(ours + theirs, np.int32), np.empty(ours + theirs, np.int32)
    left = right = used = 0
    while left < ours or right < theirs:
        one = np.int64(followee[left]) << 32 | follower[left] if left < ours else past_end
        other = (
            np.int64(other_followee[right]) << 32 | other_follower[right]
            if right < theirs
            else past_end
        )
        least = min(one, other)
        followees[used], followers[used] = least >> 32, least & 0xFFFFFFFF
        left, right, used = left + int(one == least), right + int(other == least), used + 1
    return followees[:used], followers[:used]
