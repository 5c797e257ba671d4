"""Samples worlds: the live edges that a cascade can reach, and when it reaches each account.

Whether an edge is live, and its delay, depend only on the world's key and the edge. Scenarios
that are run with the same keys therefore differ only by what was changed.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from midmod.cascade.chance import (
    Bits,
    Purpose,
    exponential,
    new_key,
    quantile,
    stream,
    subkey,
    uniform,
)
from midmod.cascade.firing import Table, fire, room_for
from midmod.cascade.heap import drop_first, push
from midmod.cascade.machine import borrowing, prefetch, signed
from midmod.cascade.network import Network
from midmod.cascade.scenario import Opening, Start
from midmod.runtime.arrays import Bools, Floats, Ints

_BATCH = 1 << 16
_CLOSED = np.uint32(2**32 - 1)
_AHEAD = 4
_MOST_PARTS = 16
_LEAST_RUNS = 128


class Part(NamedTuple):
    """Runs that share a draw of the probabilities and a random stream."""

    number: int
    runs: int


class Worlds(NamedTuple):
    """Graphs laid end to end. The first node of each, its root, stands for all who start."""

    roots: Ints
    """Each world's first node, and then the number of nodes."""
    accounts: Ints
    """Each node's account. A root has the network's size."""
    starts: Ints
    """Each node's first edge, and then the number of edges."""
    heads: Ints
    """The node that each edge leads to."""


def split(network: Network, runs: int) -> list[Part]:
    """Cut runs into parts, one per draw if the network has draws."""
    if len(network.draws):
        parts = min(len(network.draws), runs)
        return [Part(number, (runs + number) // parts) for number in range(parts)]
    each = _LEAST_RUNS * math.ceil(runs / (_LEAST_RUNS * _MOST_PARTS))
    return [Part(n, min(each, runs - done)) for n, done in enumerate(range(0, runs, each))]


def luck(
    network: Network, start: Start, part: Part, random_state: int, purpose: Purpose
) -> tuple[Floats, Bits]:
    """The appeal of each of a part's runs, and the key to all else that is random in them."""
    generator = stream(random_state, purpose, part.number)
    key = new_key(generator)
    if len(network.appeal) == 1:
        return np.full(part.runs, network.appeal[0]), key
    return generator.choice(network.appeal, part.runs, p=start.appeal_weights), key


def sample_worlds(
    network: Network, start: Start, part: Part, random_state: int, purpose: Purpose, timed: bool
) -> Iterator[tuple[Worlds, Floats]]:
    """Batches of worlds, with each node's time if ``timed``. A batch overwrites the one before."""
    network = network.drawn(part.number)
    appeals, key = luck(network, start, part, random_state, purpose)
    opening = start.opening(network)
    nodes = _BATCH + network.size + 3
    edges = _BATCH + room_for(len(network.followers) + len(opening.row_of))
    space = Worlds(*(np.empty(length, np.uint32) for length in (_BATCH + 2, nodes, nodes, edges)))
    fired = np.empty(edges, np.uint32)
    node_of = np.append(start.closed(), False) * _CLOSED
    done = 0
    while done < part.runs:
        count = _grow(network.table, opening, appeals, key, done, node_of, space, fired)
        end = space.roots[count]
        worlds = Worlds(
            space.roots[: count + 1],
            space.accounts[:end],
            space.starts[: end + 1],
            space.heads[: space.starts[end]],
        )
        node_of[worlds.accounts] = 0
        times = np.full(end if timed else 0, np.inf)
        if timed:
            heap = np.empty(len(worlds.heads) + 1), np.empty(len(worlds.heads) + 1, np.int64)
            block = start.blocked, start.blocked_at
            _arrive(worlds, fired, opening, network.timing("Time"), block, key, done, heap, times)
        yield worlds, times
        done += count


@borrowing
def _grow(
    table: Table,
    opening: Opening,
    appeals: Floats,
    part_key: Bits,
    done: int,
    node_of: Ints,
    worlds: Worlds,
    fired: Ints,
) -> int:
    """Search breadth first until the batch is full, and return the number of worlds."""
    roots, accounts, starts, heads = worlds
    rows, edges, _ = table
    first_rows, first_edges, _ = opening.table
    run, nodes, used = done, 0, 0
    while run < len(appeals) and max(nodes, used) < _BATCH:
        key, appeal, root, linked = subkey(part_key, run), appeals[run], nodes, used
        roots[run - done], accounts[root], starts[root] = root, len(rows), used
        for row in range(len(first_rows)):
            own = subkey(key, opening.accounts[row])
            before = used
            used = fire(opening.table, row, appeal, own, exponential(own), fired, used)
            for slot in range(before, used):
                edge = first_edges[fired[slot]]
                heads[slot] = edge["account"]
                if opening.passed[row] > 0:
                    chance = -math.expm1(-appeal * edge["hazard"])
                    to_come = (1 - opening.passed[row]) / (1 - chance * opening.passed[row])
                    if not uniform(subkey(~own, signed(edge["account"]))) < to_come:
                        heads[slot] = opening.accounts[0]  # Closed, so it leads nowhere.
        nodes = expanded = root + 1
        while linked < used:
            # A level at a time and without branches, so that the cache misses overlap.
            for slot in range(linked, used):
                account = heads[Bits(slot)]
                known = signed(node_of[account])
                new = known <= root
                accounts[Bits(nodes)] = account
                node_of[account] = known = nodes if new else known
                heads[Bits(slot)] = root if known == _CLOSED else known
                nodes += new
                prefetch(rows, account)
            linked = used
            for node in range(expanded, nodes):
                prefetch(edges, rows[accounts[Bits(min(node + _AHEAD, nodes - 1))]]["start"])
                account = accounts[Bits(node)]
                own = subkey(key, signed(account))
                starts[Bits(node)] = used
                used = fire(table, account, appeal, own, exponential(own), fired, used)
            expanded = nodes
            for slot in range(linked, used):
                heads[Bits(slot)] = edges[fired[Bits(slot)]]["account"]
        run += 1
    roots[run - done], starts[nodes] = nodes, used
    return run - done


@borrowing
def _arrive(
    worlds: Worlds,
    fired: Ints,
    opening: Opening,
    delays: Floats,
    block: tuple[Bools, float],
    part_key: Bits,
    done: int,
    heap: tuple[Floats, Ints],
    times: Floats,
) -> None:
    """Dijkstra's algorithm. Nodes that a late block cuts off keep an infinite time."""
    roots, accounts, starts, heads = worlds
    blocked, blocked_at = block
    due, waiting = heap
    for world in range(len(roots) - 1):
        key, root = subkey(part_key, done + world), signed(roots[world])
        times[root] = due[0] = -np.inf
        waiting[0], size = root, signed(1)
        while size:
            time, node = due[0], waiting[0]
            size = drop_first(due, waiting, size)
            if time > times[node]:
                continue
            followee, passed = signed(accounts[node]), 0.0
            for slot in range(starts[node], starts[node + 1]):
                head = signed(heads[slot])
                if head == root:
                    continue
                if node == root:
                    row = opening.row_of[fired[slot]]
                    followee, time = opening.accounts[row], opening.since[row]
                    passed = opening.passed[row]
                share = uniform(subkey(subkey(key, followee), signed(accounts[head])))
                arrival = time + quantile(delays, passed + share * (1 - passed))
                stopped = blocked[accounts[head]] and arrival >= blocked_at
                if arrival < times[head] and not stopped:
                    times[head] = arrival
                    size = push(due, waiting, size, arrival, head)
