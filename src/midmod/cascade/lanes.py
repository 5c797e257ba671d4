"""Final sizes, 64 worlds at a time: bit i of an account's word is world i.

Working on many worlds gives the processor long runs of independent steps without branches, even
when cascades are small. When they are large, one pass over a row also serves several worlds.
"""

import math
from typing import NamedTuple

import numpy as np

from midmod.cascade.chance import STEP, Bits, exponential, mix, subkey
from midmod.cascade.firing import COINS_FROM, Table, borrowing, land
from midmod.cascade.network import Network
from midmod.cascade.scenario import Start
from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.kernels import inline, kernel

_LANES = 64
_ALL = Bits(2**64 - 1)
_IN_FLIGHT = 256
_COINS_PER_WORD = 4
"""Tossing a word of coins at once costs as much as this many single ones."""
_CLOCK = np.dtype([("start", "u4"), ("degree", "u4"), ("left", "f8"), ("lane", "u8")])
_BRUIJN = 0x03F79D71B4CB0A89
_BIT_NUMBER = np.argsort([(_BRUIJN << bit) % 2**64 >> 58 for bit in range(64)])


class _Space(NamedTuple):
    words: Array
    """Per account, the worlds in which it is active, and those in which it has yet to fire."""
    queue: Ints
    """A ring of the accounts that have yet to fire. Its length is a power of two."""
    touched: Ints
    clocks: Array
    """Rows whose points are being scattered, each in one world."""
    targets: Ints
    gathered: Array


def final_sizes(
    network: Network, start: Start, appeals: Floats, key: Bits, exposed_at_start: Bools | None
) -> tuple[Ints, Ints, Ints]:
    """Per run, the newly active and the newly exposed. Per account, the runs in which it reposts."""
    size = network.size
    space = _Space(
        np.zeros(size, [("active", Bits), ("fresh", Bits)]),
        np.empty(1 << size.bit_length(), np.uint32),
        np.empty(size + 1, np.uint32),
        np.empty(_IN_FLIGHT + _LANES, _CLOCK),
        np.empty(_IN_FLIGHT + _LANES, np.uint32),
        np.empty(size + 1, Bits),
    )
    space.words["active"][start.closed()] = _ALL
    seen = np.zeros(0, Bits) if exposed_at_start is None else exposed_at_start * _ALL
    viewing = (*network.audience, seen, np.empty(len(seen) + 1, np.uint32))
    active, exposed = np.zeros((2, len(appeals)), np.int32)
    hits = np.zeros(size, np.int32)
    tables = start.opening(network).table, network.table
    _run(tables, appeals, key, space, viewing, active, exposed, hits)
    return active, exposed, hits


@borrowing
def _run(
    tables: tuple[Table, Table],
    appeals: Floats,
    key: Bits,
    space: _Space,
    viewing: tuple[Ints, Ints, Array, Ints],
    active: Ints,
    exposed: Ints,
    hits: Ints,
) -> None:
    words, touched, gathered = space.words, space.touched, space.gathered
    starts, followers, seen, viewers = viewing
    for done in range(0, len(appeals), _LANES):
        runs = slice(done, done + _LANES)
        count = _spread(tables, appeals[runs], subkey(key, done), space, hits)
        for place in range(count):
            gathered[place] = words[touched[place]]["active"]
            words[touched[place]]["active"] = 0
        _count_by_world(gathered[:count], active[runs])
        if not len(seen):
            continue
        found = 0
        for place in range(count):
            account = np.int64(touched[place])
            for edge in range(starts[account] - 1, starts[account + 1]):
                viewer = np.uint32(account if edge < starts[account] else followers[Bits(edge)])
                viewers[Bits(found)] = viewer
                found += seen[viewer] == 0
                seen[viewer] |= gathered[place]
        for place in range(found):
            gathered[place], seen[viewers[place]] = seen[viewers[place]], 0
        _count_by_world(gathered[:found], exposed[runs])


@borrowing
def _spread(
    tables: tuple[Table, Table], appeals: Floats, key: Bits, space: _Space, hits: Ints
) -> int:
    """Fire the opening's rows and then the reposters', and return the number touched."""
    words, queue, touched, clocks, targets, _ = space
    alike = True
    for appeal in appeals:
        alike &= appeal == appeals[0]
    most_coins = _COINS_PER_WORD if alike else _LANES
    tail = count = 0
    for phase in range(2):
        rows, edges, strong = tables[phase]
        head = live = 0
        while live or head < (tail if phase else len(rows)):
            while live < _IN_FLIGHT and head < (tail if phase else len(rows)):
                number, fresh = np.uint32(head), _ALL >> Bits(_LANES - len(appeals))
                if phase:
                    number = queue[Bits(head & (len(queue) - 1))]
                    fresh, words[number]["fresh"] = words[number]["fresh"], 0
                    touched[Bits(count)] = number
                    count += words[number]["active"] == fresh
                head += 1
                row, before = rows[number], live
                live, points = _wind(row, fresh, appeals, clocks, live)
                hits[number * phase] += (live - before) * phase
                if points > COINS_FROM * row["degree"] * min(live - before, most_coins):
                    live, tossed = before, edges[row["start"] : row["start"] + row["degree"]]
                else:
                    tossed = strong[row["strong_start"] : row["strong_end"]]
                for edge in tossed:
                    unreached = fresh & ~words[edge["account"]]["active"]
                    if unreached:
                        key += STEP
                        won = _toss(unreached, edge["hazard"], appeals, alike, mix(key))
                        tail = _activate(words, queue, tail, edge["account"], won)
            key = mix(~key)
            live = _tick(clocks, live, key)
            key = mix(~key)
            for place in range(live):
                key += STEP
                targets[place] = edges[land(edges, clocks[place], mix(key))]["account"]
            for place in range(live):
                tail = _activate(
                    words, queue, tail, targets[place], Bits(1) << clocks[place]["lane"]
                )
    return count


@inline
def _wind(row: Array, worlds: Bits, appeals: Floats, clocks: Array, live: int) -> tuple[int, float]:
    """Start a clock for the row in each world. Returns the clocks, and the points to expect."""
    points = 0.0
    while worlds:
        clock, lane = clocks[Bits(live)], _lowest_bit(worlds)
        clock["start"], clock["degree"], clock["lane"] = row["start"], row["degree"], lane
        clock["left"] = left = row["hazard"] * appeals[lane]
        points += left
        worlds &= worlds - Bits(1)
        live += 1
    return live, points


@inline
def _tick(clocks: Array, live: int, key: Bits) -> int:
    """Move each clock to its next point, and keep those that have not run out."""
    kept = 0
    for place in range(live):
        key += STEP
        left = clocks[place]["left"] - exponential(mix(key))
        clocks[Bits(kept)] = clocks[place]
        clocks[Bits(kept)]["left"] = left
        kept += left > 0
    return kept


@inline
def _activate(words: Array, queue: Ints, tail: int, account: int, worlds: Bits) -> int:
    word = words[account]
    new = worlds & ~word["active"]
    queue[Bits(tail & (len(queue) - 1))] = account
    tail += (new != 0) & (word["fresh"] == 0)
    word["active"] |= new
    word["fresh"] |= new
    return tail


@kernel
def _lowest_bit(word: Bits) -> Bits:
    """Its position, by a de Bruijn multiplication."""
    return Bits(_BIT_NUMBER[((word & (~word + Bits(1))) * Bits(_BRUIJN)) >> Bits(58)])


@borrowing
def _toss(worlds: Bits, hazard: float, appeals: Floats, alike: bool, key: Bits) -> Bits:
    """The worlds in which an edge is live."""
    if hazard == np.inf:
        return worlds
    won = Bits(0)
    if alike and worlds & (worlds - Bits(1)):
        # Compares 64 random fractions with the chance, a binary digit at a time.
        digits = Bits(-math.expm1(-hazard * appeals[0]) * (2.0**63 - 1024)) << Bits(1)
        while worlds and digits:
            key += STEP
            settled = worlds & mix(key)
            won |= settled * (digits >> Bits(63))
            worlds ^= settled
            digits <<= Bits(1)
        return won
    while worlds:
        key += STEP
        lane = _lowest_bit(worlds)
        won |= Bits(exponential(mix(key)) < hazard * appeals[lane]) << lane
        worlds &= worlds - Bits(1)
    return won


@borrowing
def _count_by_world(words: Array, counts: Ints) -> None:
    """Counts bits in the eight bytes of a word at once, emptying them before they overflow."""
    for block in range(0, len(words), 255):
        some = words[block : block + 255]
        for bit in range(8):
            tally = Bits(0)
            for place in range(len(some)):
                tally += (some[place] >> Bits(bit)) & Bits(0x0101010101010101)
            for lane in range(bit, len(counts), 8):
                counts[lane] += np.int32((tally >> Bits(lane - bit)) & Bits(255))
