"""The Jaccard overlap of two accounts' neighbours, for many pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.kernels import kernel
from midmod.runtime.workers import Workers

_PART_PAIRS = 200_000


@dataclass(frozen=True)
class Neighbours:
    """Account a's distinct neighbours are ``members[starts[a]:starts[a + 1]]``."""

    starts: Ints
    members: Ints

    @classmethod
    def of(cls, owners: Ints, members: Ints, accounts: int, *, mutual: bool) -> Self:
        """``mutual`` also makes each owner a neighbour of its members."""
        return cls(*_group(_int32(owners), _int32(members), accounts, mutual))

    def overlap(self, first: Ints, second: Ints, workers: Workers) -> Floats:
        """0 where neither has a neighbour. A pair costs as much as its smaller set."""
        first, second = _int32(first), _int32(second)
        order, larger, smaller = _by_larger(self.starts, first, second)
        parts = (
            (larger[start : start + _PART_PAIRS], smaller[start : start + _PART_PAIRS])
            for start in range(0, len(order), _PART_PAIRS)
        )
        overlaps = np.empty(len(order), np.float32)
        if len(order):
            overlaps[order] = np.concatenate(list(workers.map(_overlap_part, self, parts)))
        return overlaps


def _int32(accounts: Ints) -> Ints:
    return np.ascontiguousarray(accounts, np.int32)


def _overlap_part(neighbours: Neighbours, pairs: tuple[Ints, Ints]) -> Floats:
    return _jaccard(neighbours.starts, neighbours.members, *pairs)


@kernel
def _group(owners: Ints, members: Ints, accounts: int, mutual: bool) -> tuple[Ints, Ints]:
    ends = np.zeros(accounts + 1, np.int64)
    for row in range(len(owners)):
        ends[owners[row] + 1] += 1
        ends[members[row] + 1] += mutual
    for account in range(accounts):
        ends[account + 1] += ends[account]
    # Unsigned, so that indexing with them needs no check for a negative index.
    grouped = np.empty(ends[-1], np.uint32)
    for row in range(len(owners)):
        grouped[ends[owners[row]]] = members[row]
        ends[owners[row]] += 1
        if mutual:
            grouped[ends[members[row]]] = owners[row]
            ends[members[row]] += 1
    starts = np.zeros(accounts + 1, np.int64)
    last_owner = np.full(accounts, -1, np.int32)
    kept = 0
    for account in range(accounts):
        for member in grouped[ends[account - 1] if account else 0 : ends[account]]:
            if last_owner[member] != account:
                last_owner[member] = account
                grouped[kept] = member
                kept += 1
        starts[account + 1] = kept
    return starts, grouped[:kept]


@kernel
def _by_larger(starts: Ints, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """The pairs, gathered by the account that has more neighbours."""
    owner = np.empty_like(first)
    places = np.zeros(len(starts), np.int64)
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        owner[pair] = a if starts[a + 1] - starts[a] >= starts[b + 1] - starts[b] else b
        places[owner[pair] + 1] += 1
    for account in range(len(places) - 1):
        places[account + 1] += places[account]
    order, larger, smaller = np.empty_like(first), np.empty_like(first), np.empty_like(first)
    for pair in range(len(first)):
        place = places[owner[pair]]
        places[owner[pair]] += 1
        order[place], larger[place] = pair, owner[pair]
        smaller[place] = first[pair] + second[pair] - owner[pair]
    return order, larger, smaller


@kernel
def _jaccard(starts: Ints, members: Ints, larger: Ints, smaller: Ints) -> Floats:
    overlaps = np.zeros(len(larger), np.float32)
    marked = np.zeros(len(starts), np.uint8)
    held = members[:0]
    for pair in range(len(larger)):
        if pair == 0 or larger[pair] != larger[pair - 1]:
            for member in held:
                marked[member] = 0
            held = members[starts[larger[pair]] : starts[larger[pair] + 1]]
            for member in held:
                marked[member] = 1
        first, last = starts[smaller[pair]], starts[smaller[pair] + 1]
        shared = 0
        for at in range(np.uint64(first), np.uint64(last)):
            shared += marked[members[at]]
        if shared:
            overlaps[pair] = shared / (len(held) + last - first - shared)
    return overlaps
