"""Reverse-reachable sets: the accounts whose post would reach a given one (Borgs et al., 2014).

Every account is the root of ``rate`` sets on average, so a set that seeds cover is worth
1 / ``rate`` accounts. With small probabilities nearly every set holds only its root. Those are
counted exactly and never drawn, so all the work goes to the sets that tell seeds apart.
"""

import math
from typing import NamedTuple

import numpy as np

from midmod.cascade.chance import Bits, exponential, mix, new_key, quantile, subkey, uniform
from midmod.cascade.firing import Table, fire, hazard_of, room_for, row_starts, tabulate
from midmod.cascade.heap import drop_first, push
from midmod.cascade.machine import borrowing, prefetch, signed
from midmod.cascade.network import Network
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.runtime.kernels import inline

_BATCH = 1 << 20
_LEVELS_PER_DOUBLING = 3


class Reversed(NamedTuple):
    """Edges by follower. The background is one more account, whose row holds the authors."""

    table: Table
    """Fires at the larger of an edge's two hazards. Each kind of hop keeps its share of that."""
    first: Floats
    later: Floats
    """Both are empty if they would be the same."""
    shares: Floats
    followee_starts: Ints
    followees: Ints
    """The real follows, if it is exposure that counts."""


class Sets(NamedTuple):
    sizes: Ints
    members: Ints
    alone: Floats
    """For each account, the chance that its set holds nothing else and so was not drawn."""


def reverse(network: Network, exposure: bool) -> Reversed:
    size, followees, followers = network.size, network.followees, network.followers
    first, later, follows = hazard_of(network.first), hazard_of(network.later), network.follows
    shares: Floats = np.zeros(0)
    if network.background is not None:
        rates, shares = network.background
        everyone, outside = np.arange(size), np.full(size, size)
        followees = np.concatenate((followees, outside, everyone))
        followers = np.concatenate((followers, everyone, outside))
        first = np.concatenate((first, shares * rates.sum(), rates), dtype=np.float32)
        later, follows = np.pad(later, (0, 2 * size)), np.pad(follows, (0, 2 * size))
    order = np.sort(followers.astype(np.int64) << 32 | np.arange(len(followers))) & 0xFFFFFFFF
    starts = row_starts(np.bincount(followers, minlength=size + 1))
    followees = followees[order].astype(np.int32)
    table = tabulate(starts, followees, np.maximum(first, later)[order], strong_from=np.inf)
    kinds = order[:0] if np.array_equal(first, later) else order
    seen = (starts[:0], followees[:0])
    if exposure:
        seen = row_starts(follows[order])[starts], followees[follows[order]]
    return Reversed(table, first[kinds], later[kinds], shares, *seen)


def _appeal_levels(appeal: Floats) -> list[tuple[float, float]]:
    """Close multipliers merged into their mean, each with its chance."""
    _, level = np.unique(np.floor(_LEVELS_PER_DOUBLING * np.log2(appeal)), return_inverse=True)
    counts = np.bincount(level)
    return list(zip(np.bincount(level, appeal) / counts, counts / len(appeal), strict=True))


def _drawn_share(graph: Reversed, appeal: float) -> Floats:
    """For each root, the share of its sets that have to be drawn."""
    hazards = graph.table.rows["hazard"][:-1].astype(np.float64)
    return np.ones(len(hazards)) if len(graph.followee_starts) else -np.expm1(-appeal * hazards)


def sample_sets(
    network: Network, graph: Reversed, rate: float, deadline: float, generator: np.random.Generator
) -> Sets:
    size, room = network.size, room_for(len(graph.table.edges))
    delays = network.timing("A deadline") if deadline < np.inf else np.zeros(0)
    space = _Space(
        np.zeros(size + 1, [("listed", "i4"), ("reached", "i4"), ("time", "f8")]),
        np.empty(2 * room, np.uint32),
        np.empty(room, np.uint32),
        np.empty(room + size),
        np.empty(room + size, np.int64),
        np.empty(_BATCH + size + 1, np.uint32),
    )
    sizes: list[Ints] = [np.zeros(0, np.int32)]
    members: list[Ints] = [np.zeros(0, np.uint32)]
    alone, stamp = np.zeros(size), 1
    for appeal, weight in _appeal_levels(network.appeal):
        share = _drawn_share(graph, appeal)
        alone += weight * (1 - share)
        # Rounding at random is unbiased, and less noisy than drawing the roots.
        counts = (rate * weight * share + generator.random(size)).astype(np.int64)
        roots, key = np.repeat(np.arange(size), counts), new_key(generator)
        while len(roots):
            lengths = np.empty(len(roots), np.int32)
            done = _search(graph, roots, appeal, delays, deadline, key, stamp, space, lengths)
            sizes.append(lengths[:done].copy())
            members.append(space.members[: sizes[-1].sum()].copy())
            roots, stamp = roots[done:], stamp + done
    return Sets(np.concatenate(sizes), np.concatenate(members), alone)


class _Space(NamedTuple):
    marks: Array
    """Per account: the last set that listed it, the last whose root its repost would reach, and
    how long that would take. Sets are known by their stamps."""
    fired: Ints
    fired_by: Ints
    due: Floats
    waiting: Ints
    """A heap if there is a deadline, and otherwise a queue."""
    members: Ints


@borrowing
def _search(
    graph: Reversed,
    roots: Ints,
    appeal: float,
    delays: Floats,
    deadline: float,
    part_key: Bits,
    first_stamp: int,
    space: _Space,
    sizes: Ints,
) -> int:
    """Search from each root until the batch is full, and return the number of sets."""
    rows, edges, _ = graph.table
    marks, fired, fired_by, due, waiting, members = space
    outside, timed = len(rows) - 1, len(delays) > 0
    done = used = 0
    while done < len(roots) and used < _BATCH:
        root, stamp, before = roots[done], first_stamp + done, used
        key = subkey(part_key, stamp)
        size, used = _begin(graph, root, stamp, space, used)
        while size:
            count, size = _fire_next(graph, root, appeal, key, timed, space, size)
            for slot in range(count):
                edge, node = fired[slot], signed(fired_by[slot])
                account, own, time = signed(edges[edge]["account"]), subkey(key, node), 0.0
                if timed:
                    time = marks[node]["time"] + quantile(delays, uniform(subkey(own, account)))
                    if time > deadline:
                        continue
                writes, reposts = _kinds(graph, edge, appeal, subkey(~own, account))
                if account == outside:
                    pull = appeal * graph.shares[node]
                    for extra in range(
                        count, _fire_some(graph.table, outside, pull, ~own, fired, count)
                    ):
                        used = _enlist(marks, members, used, edges[fired[extra]]["account"], stamp)
                elif writes:
                    used = _enlist(marks, members, used, account, stamp)
                mark = marks[Bits(account)]
                if reposts and (mark["reached"] != stamp or time < mark["time"]):
                    mark["reached"], mark["time"] = stamp, time
                    size = push(due, waiting, size, time, account)
        sizes[done] = used - before
        done += 1
    return done


@inline
def _begin(graph: Reversed, root: int, stamp: int, space: _Space, used: int) -> tuple[int, int]:
    """Start from the root and, for exposure, its followees. Returns the waiting and the members."""
    marks, _, _, due, waiting, members = space
    waiting[0], size = root, signed(1)
    if len(graph.followee_starts):
        for edge in range(graph.followee_starts[root], graph.followee_starts[root + 1]):
            waiting[size] = graph.followees[edge]
            size += waiting[size] != root
    for slot in range(size):
        due[slot] = marks[waiting[slot]]["time"] = 0.0
        marks[waiting[slot]]["reached"] = stamp
        used = _enlist(marks, members, used, waiting[slot], stamp)
    return size, used


@inline
def _fire_next(
    graph: Reversed, root: int, appeal: float, key: Bits, timed: bool, space: _Space, size: int
) -> tuple[int, int]:
    """Fire the earliest waiting account or, if time does not matter, all of them.

    Returns the numbers of edges fired and of accounts left waiting.
    """
    marks, fired, fired_by, due, waiting, _ = space
    rows, edges, _ = graph.table
    count = signed(0)
    for place in range(1 if timed else size):
        node, before = waiting[place], count
        own = subkey(key, node)
        if timed and due[0] > marks[node]["time"]:
            break
        if node == root and not len(graph.followee_starts):
            count = _fire_some(graph.table, node, appeal, own, fired, count)
        else:
            count = fire(graph.table, node, appeal, own, exponential(own), fired, count)
        for slot in range(before, count):
            fired_by[Bits(slot)] = node
    for slot in range(count):
        prefetch(rows, edges[fired[slot]]["account"])
        prefetch(marks, edges[fired[slot]]["account"])
    return count, drop_first(due, waiting, size) if timed else 0


@inline
def _kinds(graph: Reversed, edge: int, appeal: float, bits: Bits) -> tuple[bool, bool]:
    """Whether an edge that fired is live as a first hop, and as a later one.

    One number decides both, so the less likely implies the other. A seed that another seed's post
    would reach is then rightly counted as an author only, unless its later hops are the likelier.
    """
    if not len(graph.first):
        return True, True
    bar = uniform(bits) * -math.expm1(-appeal * graph.table.edges[edge]["hazard"])
    first, later = graph.first[edge], graph.later[edge]
    return bar < -math.expm1(-appeal * first), bar < -math.expm1(-appeal * later)


@inline
def _enlist(marks: Array, members: Ints, used: int, account: int, stamp: int) -> int:
    members[Bits(used)] = account
    used += bool(marks[Bits(account)]["listed"] != stamp)
    marks[Bits(account)]["listed"] = stamp
    return used


@borrowing
def _fire_some(table: Table, row: int, appeal: float, key: Bits, out: Ints, used: int) -> int:
    """As ``fire``, given that at least one edge is live."""
    before = used
    while used == before:
        key = mix(~key)
        total = table.rows[row]["hazard"] * appeal
        clock = -math.log1p(uniform(key) * math.expm1(-total))
        used = fire(table, row, appeal, key, clock, out, used)
    return used
