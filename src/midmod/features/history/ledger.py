"""Fading counts of events, by account or by pair, that can be read as of any moment."""

import math
from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import Edges
from midmod.runtime.arrays import Bools, Floats, Ints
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
    keys: Edges
    first_entry: Ints
    time: Ints
    counts: Floats

    @classmethod
    def empty(cls, half_life: float) -> "Ledger":
        start, counts = np.zeros(1, np.int64), np.zeros((0, LEVELS), np.float32)
        return cls(half_life, Edges(*np.zeros((2, 0), np.int32)), start, start[:0], counts)

    def extended(
        self, time: Ints, account: Ints, other: Ints | None = None
    ) -> tuple["Ledger", Bools]:
        """With a new stretch of events in time order, and which of them are their key's first."""
        if other is None:  # Every account has a key, which spares the sort and the search.
            count = max(len(self.keys), int(account.max(initial=-1)) + 1)
            keys = Edges(np.arange(count, dtype=np.int32), np.zeros(count, np.int32))
            slot: Ints = account.astype(np.int64)
        else:
            keys = Edges.union(self.keys, Edges(account, other))
            slot = keys.find(account, other)
        first_entry = np.append(0, np.cumsum(np.bincount(slot, minlength=len(keys)) + 1))
        times = np.full(first_entry[-1], -NEVER)
        counts = np.zeros((len(times), LEVELS), np.float32)
        carried = keys.find(self.keys.followee, self.keys.follower)
        _carry(self.first_entry, self.time, self.counts, first_entry[carried], times, counts)
        first = _enter(first_entry[:-1].copy(), times, counts, slot, time, self._decay)
        return Ledger(self.half_life, keys, first_entry, times, counts), first

    def summed_up(self) -> "Ledger":
        """The smallest ledger that reads the same after the last event."""
        entries = np.arange(len(self.first_entry))
        times, counts = self.time[: len(self.keys)].copy(), self.counts[: len(self.keys)].copy()
        _carry(self.first_entry, self.time, self.counts, entries[:-1], times, counts)
        return Ledger(self.half_life, self.keys, entries, times, counts)

    def read(self, time: Ints, account: Ints, other: Ints | None = None) -> Reading:
        """The counts of the events strictly before each time."""
        slot = self.keys.find(account, np.zeros_like(account) if other is None else other)
        table = np.zeros((LEVELS + 1, len(slot)), np.float32)
        _read(self.first_entry, self.time, self.counts, slot, time, self._decay, table)
        return Reading(table[:LEVELS], table[LEVELS])

    def heaviest(self, time: int, most: int) -> tuple[Ints, Ints, Floats]:
        """The keys with the highest counts at the longest half-life, after the last event."""
        latest = self.first_entry[1:] - 1
        counts = self.counts[latest, 0] * np.exp((self.time[latest] - time) * self._decay)
        kept = counts > (np.partition(counts, -most - 1)[-most - 1] if len(counts) > most else 0)
        return self.keys.followee[kept], self.keys.follower[kept], counts[kept].astype(np.float32)

    @property
    def _decay(self) -> float:
        return math.log(2) / self.half_life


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
def _carry(
    first_entry: Ints, old_times: Ints, old_counts: Floats, to: Ints, times: Ints, counts: Floats
) -> None:
    """Copy each key's last entry."""
    for key in range(len(to)):
        latest = first_entry[key + 1] - 1
        times[to[key]] = old_times[latest]
        for level in range(LEVELS):
            counts[to[key], level] = old_counts[latest, level]


@kernel
def _enter(
    latest: Ints, times: Ints, counts: Floats, slot: Ints, time: Ints, decay: float
) -> Bools:
    first = np.empty(len(slot), np.bool_)
    for event in range(len(slot)):
        before = latest[slot[event]]
        latest[slot[event]] = before + 1
        first[event] = counts[before, 0] == 0
        times[before + 1] = time[event]
        fade = _fade(time[event] - times[before], decay)
        for level in range(LEVELS):
            counts[before + 1, level] = 1 + counts[before, level] * fade
            fade = _faster(fade)
    return first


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
