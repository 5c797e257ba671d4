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
from midmod.cascade.machine import borrowing
from midmod.cascade.network import Network
from midmod.runtime.arrays import Floats, Ints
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
    shares = np.zeros(0)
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


def appeal_levels(appeal: Floats) -> list[tuple[float, float]]:
    """Close multipliers merged into their mean, each with its chance."""
    _, level = np.unique(np.floor(_LEVELS_PER_DOUBLING * np.log2(appeal)), return_inverse=True)
    counts = np.bincount(level)
    return list(zip(np.bincount(level, appeal) / counts, counts / len(appeal), strict=True))


def drawn_share(graph: Reversed, appeal: float) -> Floats:
    """For each root, the share of its sets that have to be drawn."""
    hazards = graph.table.rows["hazard"][:-1].astype(np.float64)
    return np.ones(len(hazards)) if len(graph.followee_starts) else -np.expm1(-appeal * hazards)


def sample_sets(
    network: Network, graph: Reversed, rate: float, deadline: float, generator: np.random.Generator
) -> Sets:
    size, room = network.size, room_for(len(graph.table.edges))
    delays = network.timing("A deadline") if deadline < np.inf else np.zeros(0)
    space = _Space(
        np.zeros(size + 1, np.int64),
        np.zeros(size + 1, np.int64),
        np.empty(size + 1),
        np.empty(room, np.uint32),
        np.empty(room + size),
        np.empty(room + size, np.int64),
        np.empty(_BATCH + size + 1, np.uint32),
    )
    sizes, members, alone = [np.zeros(0, np.int32)], [np.zeros(0, np.uint32)], np.zeros(size)
    stamp = 1
    for appeal, weight in appeal_levels(network.appeal):
        share = drawn_share(graph, appeal)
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
    listed: Ints
    """The stamp of the last set that each account was a member of."""
    reached: Ints
    """The stamp of the last set whose root each account's repost would reach."""
    times: Floats
    fired: Ints
    due: Floats
    waiting: Ints
    members: Ints


@inline
def _enlist(listed: Ints, members: Ints, used: int, account: int, stamp: int) -> int:
    members[Bits(used)] = account
    used += listed[Bits(account)] != stamp
    listed[Bits(account)] = stamp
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
    """Dijkstra's algorithm from each root until the batch is full. Returns the number of sets.

    One number decides both kinds of hop along an edge, so the less likely implies the other.
    A seed that another seed's post would reach is then rightly counted as an author only.
    """
    rows, edges, _ = graph.table
    listed, reached, times, fired, due, waiting, members = space
    outside, exposure = len(rows) - 1, len(graph.followee_starts) > 0
    done = used = 0
    while done < len(roots) and used < _BATCH:
        root, stamp, before = roots[done], first_stamp + done, used
        key = subkey(part_key, stamp)
        waiting[0], size = root, np.int64(1)
        if exposure:
            for edge in range(graph.followee_starts[root], graph.followee_starts[root + 1]):
                waiting[size] = graph.followees[edge]
                size += waiting[size] != root
        for slot in range(size):
            due[slot] = times[waiting[slot]] = 0.0
            reached[waiting[slot]] = stamp
            used = _enlist(listed, members, used, waiting[slot], stamp)
        while size:
            time, node = due[0], waiting[0]
            size = drop_first(due, waiting, size)
            if time > times[node]:
                continue
            own = subkey(key, node)
            if node == root and not exposure:
                count = _fire_some(graph.table, node, appeal, own, fired, np.int64(0))
            else:
                count = fire(graph.table, node, appeal, own, exponential(own), fired, np.int64(0))
            for slot in range(count):
                edge = fired[slot]
                account, arrival = np.int64(edges[edge]["account"]), time
                if len(delays):
                    arrival += quantile(delays, uniform(subkey(own, account)))
                    if arrival > deadline:
                        continue
                writes = reposts = True
                if len(graph.first):
                    bar = uniform(subkey(~own, account))
                    bar *= -math.expm1(-appeal * edges[edge]["hazard"])
                    writes = bar < -math.expm1(-appeal * graph.first[edge])
                    reposts = bar < -math.expm1(-appeal * graph.later[edge])
                if account == outside:
                    pull = appeal * graph.shares[node]
                    end = _fire_some(graph.table, outside, pull, ~own, fired, count)
                    for extra in range(count, end):
                        author = np.int64(edges[fired[extra]]["account"])
                        used = _enlist(listed, members, used, author, stamp)
                elif writes:
                    used = _enlist(listed, members, used, account, stamp)
                if reposts and (reached[account] != stamp or arrival < times[account]):
                    reached[account], times[account] = stamp, arrival
                    size = push(due, waiting, size, arrival, account)
        sizes[done] = used - before
        done += 1
    return done
