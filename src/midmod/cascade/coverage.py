"""Maximum coverage of reverse-reachable sets: greedy, then swaps."""

import math
from typing import NamedTuple

import numpy as np

from midmod.cascade.firing import row_starts
from midmod.cascade.reverse import Sets
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.kernels import kernel

_MOST_PASSES = 3
_CHECKPOINTS = 8


class _Index(NamedTuple):
    member_starts: Ints
    members: Ints
    set_starts: Ints
    sets: Ints


class Cover:
    """A choice of seeds, and how many more sets each other account would cover.

    Attributes:
        most: No choice within the budget covers more than this.
    """

    def __init__(self, sets: Sets, rate: float, allowed: Bools, budget: int) -> None:
        self._open = np.zeros(len(allowed), np.int64)
        np.add.at(self._open, sets.members, 1)  # bincount would copy them, at twice their size.
        self._index = _Index(
            row_starts(sets.sizes),
            sets.members,
            row_starts(self._open),
            np.empty_like(sets.members),
        )
        _invert(self._index, self._index.set_starts.copy())
        self._alone = rate * sets.alone
        self._bonus = np.where(allowed, self._alone, -np.inf)
        self._seeds_in = np.zeros(len(sets.sizes), dtype=np.int32)
        self._chosen: list[int] = []
        self.most, total = np.inf, 0.0
        for step in range(budget):
            worth = self._open + self._bonus
            if step % math.ceil(budget / _CHECKPOINTS) == 0:
                # By submodularity, nothing adds more to a choice than the best few would singly.
                best_few = np.partition(worth, -budget)[-budget:].clip(0).sum()
                self.most = min(self.most, total + best_few)
            best = int(worth.argmax())
            total += worth[best]
            self._chosen.append(best)
            self._change(best, 1)
        self.most = min(self.most, total / (1 - (1 - 1 / budget) ** budget))

    @property
    def covered(self) -> int:
        return int(np.count_nonzero(self._seeds_in))

    def improved(self) -> Ints:
        """The seeds, after replacing any that later picks made redundant, best first."""
        greedy = self._chosen.copy()
        for _ in range(_MOST_PASSES):
            before = self._chosen.copy()
            for place, seed in enumerate(before):
                self._change(seed, -1)
                worth = self._open + self._bonus
                best = int(worth.argmax())
                # A lead within the sampling error is no reason to swap.
                if worth[best] > worth[seed] + 2 * math.sqrt(self._open[best] + self._open[seed]):
                    self._chosen[place] = best
                self._change(self._chosen[place], 1)
            if self._chosen == before:
                break
        return np.array(greedy) if self._chosen == greedy else self._in_greedy_order()

    def _in_greedy_order(self) -> Ints:
        seeds, order = np.array(self._chosen), []
        for seed in self._chosen:
            self._change(seed, -1)
        for _ in seeds:
            order.append(int(seeds[(self._open[seeds] + self._bonus[seeds]).argmax()]))
            self._change(order[-1], 1)
        return np.array(order)

    def _change(self, seed: int, step: int) -> None:
        self._bonus[seed] = -np.inf if step > 0 else self._alone[seed]
        _recount(self._index, seed, step, self._seeds_in, self._open)


def gains_of(sets: Sets, rate: float, seeds: Ints) -> Floats:
    """Each set counts for the earliest seed in it."""
    budget = len(seeds)
    rank = np.full(len(sets.alone), budget, dtype=np.int32)
    rank[seeds] = np.arange(budget)
    earliest = np.minimum.reduceat(rank[sets.members], row_starts(sets.sizes)[:-1])
    gains: Floats = np.bincount(earliest, minlength=budget)[:budget] / rate + sets.alone[seeds]
    return gains


@kernel
def _invert(index: _Index, next_slot: Ints) -> None:
    starts, members, _, sets = index
    for number in range(len(starts) - 1):
        for slot in range(starts[number], starts[number + 1]):
            member = members[np.uint64(slot)]
            sets[np.uint64(next_slot[member])] = number
            next_slot[member] += 1


@kernel
def _recount(index: _Index, seed: int, step: int, seeds_in: Ints, open_sets: Ints) -> None:
    """Add a seed, with a step of 1, or take it away, with -1."""
    starts, members, set_starts, sets = index
    for place in range(set_starts[seed], set_starts[seed + 1]):
        number = sets[place]
        was_open = seeds_in[number] == 0
        seeds_in[number] += step
        if was_open or seeds_in[number] == 0:
            for slot in range(starts[number], starts[number + 1]):
                open_sets[members[np.uint64(slot)]] -= step
