"""Fading counts of events, by account or by pair, that can be read as of any moment."""

import math
from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import last_below
from midmod.runtime.arrays import Floats, Ints, Zeros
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
    """For each slot, such as an account, its counts just after each of its events.

    A slot's first entry may sum up earlier events. The ledger can then be read only after it.
    """

    half_life: float
    first_entry: Ints
    time: Ints
    counts: Floats

    @classmethod
    def empty(cls, half_life: float, slots: int) -> "Ledger":
        counts = np.zeros((slots, LEVELS), np.float32)
        return cls(half_life, np.arange(slots + 1), np.full(slots, -NEVER), counts)

    @classmethod
    def of(cls, half_life: float, first_entry: Ints, time: Ints, zeros: Zeros) -> "Ledger":
        """From all the events, by slot and then in time order."""
        ledger = cls(half_life, first_entry, time, zeros((len(time), LEVELS), np.float32))
        _count_up(first_entry, time, ledger.counts, ledger._decay)
        return ledger

    @property
    def slots(self) -> int:
        return len(self.first_entry) - 1

    def summed_up(self) -> "Ledger":
        """A copy with one entry a slot, which reads the same after the last event."""
        latest = self.first_entry[1:] - 1
        entries = np.arange(self.slots + 1)
        return Ledger(self.half_life, entries, self.time[latest], self.counts[latest])

    def read(self, time: Ints, slot: Ints, end: int) -> Reading:
        """The counts of the events strictly before each time and ``end``. Any slot may be asked."""
        table = np.zeros((LEVELS + 1, len(slot)), np.float32)
        slot, time = (np.ascontiguousarray(column, np.int64) for column in (slot, time))
        _read(self.first_entry, self.time, self.counts, slot, time, end, self._decay, table)
        return Reading(table[:LEVELS], table[LEVELS])

    def heaviest(self, time: int, most: int) -> tuple[Ints, Floats]:
        """The slots with the highest counts at the longest half-life, and those counts."""
        weights = _weights(self.first_entry, self.time, self.counts, time, self._decay)
        least = np.partition(weights, -most - 1)[-most - 1] if len(weights) > most else 0
        kept = np.flatnonzero(weights > least)
        return kept, weights[kept]

    @property
    def _decay(self) -> float:
        return math.log(2) / self.half_life


class Bookkeeper:
    """Enters events, in time order, into a new ledger that goes on from another."""

    def __init__(self, earlier: Ledger, events: Ints | None = None, zeros: Zeros = np.zeros):
        """Given each slot's number of events, each gets an entry. Otherwise they are summed up."""
        self.ledger = carried = earlier.summed_up()
        self._step = int(events is not None)
        if events is not None:
            first_entry = np.append(0, np.cumsum(events + 1))
            size = int(first_entry[-1])
            time, counts = zeros(size, np.int64), zeros((size, LEVELS), np.float32)
            time[first_entry[:-1]], counts[first_entry[:-1]] = carried.time, carried.counts
            self.ledger = Ledger(earlier.half_life, first_entry, time, counts)
        self._latest = self.ledger.first_entry[:-1].copy()

    def enter(self, time: Ints, slot: Ints) -> None:
        ledger = self.ledger
        _enter(self._latest, self._step, ledger.time, ledger.counts, slot, time, ledger._decay)


@inline
def _fade(age: int, decay: float) -> float:
    # Single precision's smallest numbers are very slow, so fading stops short of them.
    return math.exp(-min(age * decay, 40.0))


@inline
def _faster(fade: float) -> float:
    return max((fade * fade) * (fade * fade), 1e-18)


@inline
def _add_event(counts: Floats, before: int, after: int, fade: float) -> None:
    for level in range(LEVELS):
        counts[after, level] = 1 + counts[before, level] * fade
        fade = _faster(fade)


@kernel
def _enter(
    latest: Ints, step: int, times: Ints, counts: Floats, slot: Ints, time: Ints, decay: float
) -> None:
    for event in range(len(slot)):
        before = latest[slot[event]]
        latest[slot[event]] = after = before + step
        _add_event(counts, before, after, _fade(time[event] - times[before], decay))
        times[after] = time[event]


@kernel
def _count_up(first_entry: Ints, times: Ints, counts: Floats, decay: float) -> None:
    for slot in range(len(first_entry) - 1):
        _add_event(counts, first_entry[slot], first_entry[slot], 0.0)
        for entry in range(first_entry[slot] + 1, first_entry[slot + 1]):
            _add_event(counts, entry - 1, entry, _fade(times[entry] - times[entry - 1], decay))


@inline
def _entry_before(first_entry: Ints, times: Ints, counts: Floats, slot: int, limit: int) -> int:
    """The entry of a slot's last event before the limit, or -1."""
    entry = last_below(times, first_entry[slot], first_entry[slot + 1], limit)
    return entry if times[entry] < limit and counts[entry, 0] > 0 else -1


@kernel
def _read(
    first_entry: Ints,
    times: Ints,
    counts: Floats,
    slot: Ints,
    time: Ints,
    end: int,
    decay: float,
    table: Floats,
) -> None:
    for row in range(len(slot)):
        table[LEVELS, row] = NEVER
        if 0 <= slot[row] < len(first_entry) - 1:
            entry = _entry_before(first_entry, times, counts, slot[row], min(time[row], end))
            if entry >= 0:
                table[LEVELS, row] = time[row] - times[entry]
                fade = _fade(time[row] - times[entry], decay)
                for level in range(LEVELS):
                    table[level, row] = counts[entry, level] * fade
                    fade = _faster(fade)


@kernel
def _weights(first_entry: Ints, times: Ints, counts: Floats, time: int, decay: float) -> Floats:
    weights = np.zeros(len(first_entry) - 1, np.float32)
    for slot in range(len(weights)):
        entry = _entry_before(first_entry, times, counts, slot, time)
        if entry >= 0:
            weights[slot] = counts[entry, 0] * _fade(time - times[entry], decay)
    return weights
