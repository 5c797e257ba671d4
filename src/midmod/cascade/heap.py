"""A binary heap of (time, node) in two arrays, for Dijkstra's algorithm inside kernels."""

from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.kernels import kernel


@kernel
def push(times: Floats, nodes: Ints, size: int, time: float, node: int) -> int:
    """Add a node, and return the new size."""
    slot = size
    while slot > 0 and times[(slot - 1) >> 1] > time:
        parent = (slot - 1) >> 1
        times[slot], nodes[slot] = times[parent], nodes[parent]
        slot = parent
    times[slot], nodes[slot] = time, node
    return size + 1


@kernel
def drop_first(times: Floats, nodes: Ints, size: int) -> int:
    """Remove the earliest node, which is at position 0, and return the new size."""
    size -= 1
    slot, child = 0, 1
    while child < size:
        child += times[child + 1] < times[child]
        if times[child] >= times[size]:
            break
        times[slot], nodes[slot] = times[child], nodes[child]
        slot, child = child, 2 * child + 1
    times[slot], nodes[slot] = times[size], nodes[size]
    return size
