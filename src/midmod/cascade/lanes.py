"""Final sizes, 64 worlds at a time: bit i of an account's word is world i.

Working on many worlds gives the processor long runs of independent steps without branches, even
when cascades are small. When they are large, one pass over a row also serves several worlds.
"""

import math
from typing import NamedTuple

import numpy as np

from midmod.cascade.chance import STEP, Bits, exponential, mix, subkey
from midmod.cascade.firing import Table, aim, land
from midmod.cascade.machine import borrowing, prefetch, signed
from midmod.cascade.network import Network
from midmod.cascade.scenario import Start
from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.kernels import inline, kernel

_LANES = 64
_ALL = Bits(2**64 - 1)
_TURNS = 128
_SORT_FROM = 32
"""A queue that holds one in this many accounts is sorted, so that rows are read in order."""
_POINTS_PER_COIN = 1.0
_COINS_PER_WORD = 4
"""Tossing a word of coins at once costs as much as this many single ones."""
_CLOCK = np.dtype([("start", "u4"), ("degree", "u4"), ("left", "f8"), ("world", "u8")])
_TURN = np.dtype(
    [("worlds", "u8"), ("hazard", "f4")]
    + [(name, "u4") for name in ("start", "degree", "first", "end", "whole")]
)
_BRUIJN = 0x03F79D71B4CB0A89
_BIT_NUMBER = np.argsort([(_BRUIJN << bit) % 2**64 >> 58 for bit in range(64)])


class _Space(NamedTuple):
    words: Array
    """Per account, the worlds in which it is active, and those in which it has yet to fire."""
    queue: Ints
    """A ring of the accounts that have yet to fire. Its length is a power of two."""
    touched: Ints
    turns: Array
    """Rows just taken from the queue, with the range of edges for which to toss coins."""
    clocks: Array
    """Rows whose points are being scattered, each in one world."""
    targets: Ints
    gathered: Array


def final_sizes(
    network: Network, start: Start, appeals: Floats, key: Bits, exposed_at_start: Bools | None
) -> tuple[Ints, Ints, Ints]:
    """The newly active and the newly exposed per run, and each account's reposts."""
    size = network.size
    space = _Space(
        np.zeros(size, [("active", Bits), ("fresh", Bits)]),
        np.empty(1 << size.bit_length(), np.uint32),
        np.empty(size + 1, np.uint32),
        np.empty(_TURNS, _TURN),
        np.empty(_TURNS * (_LANES + 1), _CLOCK),
        np.empty(_TURNS * (_LANES + 1), np.uint32),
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
            account = signed(touched[place])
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
    words, queue, touched, turns, clocks, targets, _ = space
    alike = True
    for lane in range(len(appeals)):
        alike &= appeals[lane] == appeals[0]
    tail = count = 0
    for phase in range(2):
        rows, edges, strong = tables[phase]
        head = live = in_order = 0
        while live or head < (tail if phase else len(rows)):
            if phase and head >= in_order and (tail - head) * _SORT_FROM > len(words):
                _sort_queue(words, queue, head)
                in_order = tail
            taken = min((tail if phase else len(rows)) - head, _TURNS) * (live < _TURNS)
            for place in range(taken):
                number, fresh = np.uint32(head + place), _ALL >> Bits(_LANES - len(appeals))
                if phase:
                    number = queue[Bits((head + place) & (len(queue) - 1))]
                    fresh, words[number]["fresh"] = words[number]["fresh"], 0
                    touched[Bits(count)] = number
                    count += words[number]["active"] == fresh
                    hits[number] += _count_bits(fresh)
                _set_turn(turns[place], rows[number], fresh)
                prefetch(strong, rows[number]["strong_start"])
            head += taken
            live, tossers = _wind(turns, taken, appeals, alike, clocks, live)
            for place in range(tossers):
                turn, key = turns[place], key + STEP
                tossed = edges if turn["whole"] else strong
                tail = _toss_all(turn, tossed, appeals, alike, mix(key), words, queue, tail)
            live = _tick(clocks, live, subkey(key, signed(0)))
            _land_all(edges, clocks, live, subkey(key, signed(1)), targets, words)
            key = subkey(key, signed(2))
            for place in range(live):
                prefetch(tables[1].rows, targets[place])
                tail = _activate(words, queue, tail, targets[place], clocks[place]["world"])
    return count


@inline
def _set_turn(turn: Array, row: Array, worlds: Bits) -> None:
    turn["start"], turn["degree"], turn["hazard"] = row["start"], row["degree"], row["hazard"]
    turn["first"], turn["end"], turn["worlds"] = row["strong_start"], row["strong_end"], worlds


@inline
def _wind(
    turns: Array, taken: int, appeals: Floats, alike: bool, clocks: Array, live: int
) -> tuple[int, int]:
    """Start a clock per row and world, and move the turns that have coins to toss to the front.

    Returns the numbers of clocks and of those turns.
    """
    tossers, most_coins = 0, _COINS_PER_WORD if alike else _LANES
    for place in range(taken):
        turn, before, points = turns[place], live, 0.0
        worlds = turn["worlds"]
        while worlds:
            clock = clocks[Bits(live)]
            clock["start"], clock["degree"] = turn["start"], turn["degree"]
            clock["world"] = worlds & (~worlds + Bits(1))
            clock["left"] = left = turn["hazard"] * appeals[_lowest_bit(worlds)]
            points += left
            worlds &= worlds - Bits(1)
            live += 1
        turn["whole"] = points > _POINTS_PER_COIN * turn["degree"] * min(live - before, most_coins)
        if turn["whole"]:
            live, turn["first"], turn["end"] = before, turn["start"], turn["start"] + turn["degree"]
        turns[Bits(tossers)] = turn
        tossers += turn["first"] < turn["end"]
    return live, tossers


@inline
def _toss_all(
    turn: Array,
    edges: Array,
    appeals: Floats,
    alike: bool,
    key: Bits,
    words: Array,
    queue: Ints,
    tail: int,
) -> int:
    for edge in range(turn["first"], turn["end"]):
        account, hazard = edges[Bits(edge)]["account"], edges[Bits(edge)]["hazard"]
        won = turn["worlds"] & ~words[account]["active"]
        if hazard < np.inf and won:
            won = _toss(won, hazard, appeals, alike, subkey(key, signed(edge)))
        tail = _activate(words, queue, tail, account, won)
    return tail


@inline
def _tick(clocks: Array, live: int, key: Bits) -> int:
    """Move each clock to its next point, and keep those that have not run out."""
    if live < _TURNS // 2:
        # A clock gives one point per round. Two with half the time give the same points sooner.
        for place in range(live):
            halved = clocks[place]["left"] > 2
            clocks[place]["left"] /= 1 + halved
            clocks[Bits(live)] = clocks[place]
            live += halved
    kept = 0
    for place in range(live):
        key += STEP
        left = clocks[place]["left"] - exponential(mix(key))
        clocks[Bits(kept)] = clocks[place]
        clocks[Bits(kept)]["left"] = left
        kept += left > 0
    return kept


@inline
def _land_all(
    edges: Array, clocks: Array, live: int, key: Bits, targets: Ints, words: Array
) -> None:
    """Find the account that each clock's point falls on, in passes that each wait for one load."""
    for place in range(live):
        targets[place] = slot = aim(clocks[place], subkey(key, place))
        prefetch(edges, slot)
    for place in range(live):
        targets[place] = edge = land(edges, Bits(targets[place]), subkey(key, place))
        prefetch(edges, edge)
    for place in range(live):
        targets[place] = account = edges[targets[place]]["account"]
        prefetch(words, account)


@inline
def _sort_queue(words: Array, queue: Ints, head: int) -> None:
    for account in range(len(words)):
        queue[Bits(head & (len(queue) - 1))] = account
        head += words[account]["fresh"] != 0


@inline
def _activate(words: Array, queue: Ints, tail: int, account: int, worlds: Bits) -> int:
    word = words[account]
    new = worlds & ~word["active"]
    queue[Bits(tail & (len(queue) - 1))] = account
    tail += bool((new != 0) & (word["fresh"] == 0))
    word["active"] |= new
    word["fresh"] |= new
    return tail


@kernel
def _lowest_bit(word: Bits) -> Bits:
    """Its position, by a de Bruijn multiplication."""
    return Bits(_BIT_NUMBER[((word & (~word + Bits(1))) * Bits(_BRUIJN)) >> Bits(58)])


@kernel
def _count_bits(word: Bits) -> int:
    count = 0
    while word:
        word &= word - Bits(1)
        count += 1
    return count


@borrowing
def _toss(worlds: Bits, hazard: float, appeals: Floats, alike: bool, key: Bits) -> Bits:
    """The worlds in which an edge is live."""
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
