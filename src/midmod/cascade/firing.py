"""Draws which of an account's edges are live, in time that grows with the live ones only.

An edge of probability p has the hazard -log(1 - p). Scatter Poisson points over a row of edges
in proportion to their hazards: the edges hit are live, independently and with the right chances.
Multiplying the rate by a post's appeal gives 1 - (1 - p) ** appeal at no cost. Each point finds
its edge in an alias table (Walker, 1977). Strong edges would be hit many times over, so each
tosses a coin instead, as do all the edges of a row in which many are live.
"""

from typing import NamedTuple

import numpy as np

from midmod.cascade.chance import STEP, Bits, exponential, mix
from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.kernels import inline, kernel

ROW = np.dtype(
    [
        ("start", "u4"),
        ("degree", "u4"),
        ("hazard", "f4"),
        ("strong_start", "u4"),
        ("strong_end", "u4"),
    ]
)
EDGE = np.dtype([("account", "u4"), ("alias", "u4"), ("keep", "f4"), ("hazard", "f4")])
COINS_FROM = 0.5
"""The points per edge at which coins become cheaper."""
_STRONG_FROM = 1.5


class Table(NamedTuple):
    rows: Array
    """A row's hazard is that of its points, which leaves out the strong edges."""
    edges: Array
    strong: Array
    """Copies of the strong edges. The alias of each is its place in ``edges``."""


def hazard_of(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return (-np.log1p(-probabilities)).astype(np.float32)


def row_starts(lengths: Ints | Bools) -> Ints:
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def positions(starts: Ints, rows: Ints) -> Ints:
    """The positions of all the edges of some rows."""
    lengths = starts[rows + 1] - starts[rows]
    offsets = row_starts(lengths)
    return np.repeat(starts[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])


def tabulate(
    starts: Ints, accounts: Ints, hazards: Floats, strong_from: float = _STRONG_FROM
) -> Table:
    strong = np.flatnonzero(hazards > strong_from)
    table = Table(
        np.empty(len(starts) - 1, ROW), np.empty(len(accounts), EDGE), np.zeros(len(strong), EDGE)
    )
    bounds = np.searchsorted(strong, starts)
    table.rows["strong_start"], table.rows["strong_end"] = bounds[:-1], bounds[1:]
    table.strong["account"], table.strong["alias"] = accounts[strong], strong
    table.rows["start"] = starts[:-1]
    table.rows["degree"] = degrees = np.diff(starts)
    table.edges["account"] = accounts
    table.edges["hazard"] = hazards
    table.edges["hazard"][strong] = 0
    widest = degrees.max(initial=0) + 1
    _fill_aliases(table.rows, table.edges, np.empty(widest), np.empty(widest, np.int64))
    table.edges["hazard"][strong] = table.strong["hazard"] = hazards[strong]
    return table


def room_for(edges: int) -> int:
    """Space for what ``fire`` writes for so many edges. The chance of more is below 1e-40."""
    return 3 * edges + 64


@kernel
def _fill_aliases(rows: Array, edges: Array, shares: Floats, stacks: Ints) -> None:
    """Vose's method, with the light edges stacked from the left and the heavy from the right."""
    for row in rows:
        start, degree = np.int64(row["start"]), np.int64(row["degree"])
        total = 0.0
        for edge in range(start, start + degree):
            total += edges[edge]["hazard"]
            edges[edge]["alias"], edges[edge]["keep"] = edge, 1.0
        row["hazard"] = total
        if not 0 < total < np.inf:
            continue
        light, heavy = 0, degree
        for slot in range(degree):
            shares[slot] = edges[start + slot]["hazard"] * (degree / total)
            stacks[light] = stacks[heavy - 1] = slot
            light += shares[slot] < 1
            heavy -= shares[slot] >= 1
        while light > 0 and heavy < degree:
            taker, giver = stacks[light - 1], stacks[heavy]
            edges[start + taker]["alias"] = start + giver
            edges[start + taker]["keep"] = shares[taker]
            shares[giver] -= 1 - shares[taker]
            if shares[giver] < 1:
                stacks[light - 1] = giver
                heavy += 1
            else:
                light -= 1


@inline
def aim(row: Array, bits: Bits) -> Bits:
    """The slot of the alias table on which a point falls."""
    return Bits(row["start"] + (((bits >> Bits(32)) * row["degree"]) >> Bits(32)))


@inline
def land(edges: Array, slot: Bits, bits: Bits) -> Bits:
    """The edge that gets the point."""
    # Truncation, since a comparison would be compiled to a branch that cannot be predicted.
    moved = np.uint32(1 + np.uint32(bits) * 2.0**-32 - edges[slot]["keep"])
    return Bits(slot ^ (slot ^ edges[slot]["alias"]) * moved)


@inline
def fire(
    table: Table, number: int, appeal: float, key: Bits, clock: float, out: Ints, used: int
) -> int:
    """Write the row's live edges, some twice, from ``out[used]``, and return the new ``used``.

    ``clock`` is the position of the first point: a standard exponential.
    """
    row, edges = table.rows[Bits(number)], table.edges
    total = row["hazard"] * appeal
    if total > COINS_FROM * row["degree"]:
        for edge in range(row["start"], row["start"] + row["degree"]):
            key += STEP
            out[Bits(used)] = edge
            used += exponential(mix(key)) < edges[Bits(edge)]["hazard"] * appeal
    else:
        for place in range(row["strong_start"], row["strong_end"]):
            key += STEP
            out[Bits(used)] = table.strong[Bits(place)]["alias"]
            used += exponential(mix(key)) < table.strong[Bits(place)]["hazard"] * appeal
        while clock < total:
            key += STEP
            out[Bits(used)] = land(edges, aim(row, mix(key)), mix(key))
            used += 1
            key += STEP
            clock += exponential(mix(key))
    return used
