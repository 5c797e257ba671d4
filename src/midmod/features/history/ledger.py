"""Fading counts of events, by account or by pair, that can be read as of any moment."""

import math
from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import pair_keys
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import NEVER
from midmod.runtime.kernels import inline, kernel

LEVELS = 4
"""Each count is kept at this many half-lives, each a quarter of the one before."""


def half_lives(longest: float) -> Floats:
    return longest / 4.0 ** np.arange(LEVELS)


@dataclass(frozen=True)
class Reading:
    counts: Floats
    """One row for each half-life, the longest first."""
    age: Floats
    """Microseconds since the latest event, and more than any real age if there was none."""


@dataclass(frozen=True)
class Ledger:
    """For each key, its counts just after each of its events.

    A key is an account and a second number, such as another account. The first entry of a key
    sums up all that came before the ledger's latest stretch of events, so a ledger can be read
    from that stretch's start onward.
    """

    half_life: float
    first_key: Ints
    """Account a's keys are ``other[first_key[a]:first_key[a + 1]]``."""
    other: Ints
    first_entry: Ints
    time: Ints
    counts: Floats

    @classmethod
    def empty(cls, half_life: float) -> "Ledger":
        start, counts = np.zeros(1, np.int64), np.zeros((0, LEVELS), np.float32)
        return cls(half_life, start, np.zeros(0, np.int32), start, start[:0], counts)

    def extended(self, time: Ints, account: Ints, other: Ints | None = None) -> "Ledger":
        """With a new stretch of events, in time order. The old stretch is summed up."""
        account, other = _as_keys(account, other)
        old = pair_keys(self._owner, self.other)
        keys = np.sort(np.concatenate([old, pair_keys(account, other)]))
        keys = keys[np.diff(keys, prepend=-1) != 0]
        first_key = np.append(0, np.cumsum(np.bincount(keys >> 32)))
        others = keys.astype(np.int32)
        slot = find_keys(first_key, others, account, other)
        first_entry = np.append(0, np.cumsum(np.bincount(slot, minlength=len(keys)) + 1))
        times = np.full(first_entry[-1], -NEVER)
        counts = np.zeros((len(times), LEVELS), np.float32)
        carried, latest = first_entry[np.searchsorted(keys, old)], self.first_entry[1:] - 1
        times[carried], counts[carried] = self.time[latest], self.counts[latest]
        _enter(first_entry[:-1].copy(), times, counts, slot, time, self._decay)
        return Ledger(self.half_life, first_key, others, first_entry, times, counts)

    def summed_up(self) -> "Ledger":
        """The smallest ledger that reads the same after the last event."""
        latest = self.first_entry[1:] - 1
        entries = np.arange(len(self.first_entry)), self.time[latest], self.counts[latest]
        return Ledger(self.half_life, self.first_key, self.other, *entries)

    def read(self, time: Ints, account: Ints, other: Ints | None = None) -> Reading:
        """The counts of the events strictly before each time."""
        slot = find_keys(self.first_key, self.other, *_as_keys(account, other))
        table = np.zeros((LEVELS + 1, len(slot)), np.float32)
        _read(self.first_entry, self.time, self.counts, slot, time, self._decay, table)
        return Reading(table[:LEVELS], table[LEVELS])

    def totals(self, time: int) -> tuple[Ints, Ints, Floats]:
        """Both halves of every key, and its count at the longest half-life."""
        owner = self._owner
        return owner, self.other, self.read(np.full(len(owner), time), owner, self.other).counts[0]

    @property
    def _owner(self) -> Ints:
        return np.repeat(np.arange(len(self.first_key) - 1), np.diff(self.first_key))

    @property
    def _decay(self) -> float:
        return math.log(2) / self.half_life


def _as_keys(account: Ints, other: Ints | None) -> tuple[Ints, Ints]:
    other = np.zeros(len(account), np.int32) if other is None else other
    return np.ascontiguousarray(account, np.int32), np.ascontiguousarray(other, np.int32)


@kernel
def find_keys(first_key: Ints, others: Ints, account: Ints, other: Ints) -> Ints:
    """The position in ``others`` of each key, or -1."""
    slots = np.full(len(account), -1, np.int32)
    for row in range(len(account)):
        if account[row] < len(first_key) - 1:
            first, stop = first_key[account[row]], first_key[account[row] + 1]
            if first < stop:
                at = last_below(others, first, stop, other[row] + 1)
                if others[at] == other[row]:
                    slots[row] = at
    return slots


@inline
def last_below(values: Ints, first: int, stop: int, limit: int) -> int:
    """The last position in a sorted range whose value is under the limit, or else ``first``."""
    size = stop - first
    while size > 1:
        half = size >> 1
        first += half * (values[first + half] < limit)
        size -= half
    return first


@inline
def _fade(age: int, decay: float) -> float:
    # Single precision's smallest numbers are very slow, so fading stops short of them.
    return math.exp(-min(age * decay, 40.0))


@inline
def _faster(fade: float) -> float:
    return max((fade * fade) * (fade * fade), 1e-18)


@kernel
def _enter(latest: Ints, times: Ints, counts: Floats, slot: Ints, time: Ints, decay: float) -> None:
    for event in range(len(slot)):
        before = latest[slot[event]]
        latest[slot[event]] = before + 1
        times[before + 1] = time[event]
        fade = _fade(time[event] - times[before], decay)
        for level in range(LEVELS):
            counts[before + 1, level] = 1 + counts[before, level] * fade
            fade = _faster(fade)


@kernel
def _read(
    first_entry: Ints,
    times: Ints,
    counts: Floats,
    slot: Ints,
    time: Ints,
    decay: float,
    table: Floats,
) -> None:
    for row in range(len(slot)):
        table[LEVELS, row] = NEVER
        if slot[row] >= 0:
            entry = last_below(times, first_entry[slot[row]], first_entry[slot[row] + 1], time[row])
            if counts[entry, 0] > 0:
                table[LEVELS, row] = time[row] - times[entry]
                fade = _fade(time[row] - times[entry], decay)
                for level in range(LEVELS):
                    table[level, row] = counts[entry, level] * fade
                    fade = _faster(fade)
