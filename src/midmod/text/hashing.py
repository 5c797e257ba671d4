"""A 64-bit hash that is the same on every machine, and a table of such keys, for kernels.

A table is an array whose length is a power of two, with zero in its free slots.
"""

from typing import Any

import numpy as np

from midmod.runtime.arrays import Array
from midmod.runtime.kernels import inline, kernel

EMPTY_HASH = 0x2545F4914F6CDD1D
_MULTIPLIER = np.uint64(0x5851F42D4C957F2D)


@inline
def extend_hash(key: int, code: int) -> int:
    """The hash of a sequence with one more item. The high bits are the well-mixed ones."""
    # Only unsigned products may overflow: the compiler assumes that signed ones never do.
    return np.int64(np.uint64(key ^ code) * _MULTIPLIER)  # type: ignore[return-value]


@kernel
def new_set(capacity: int) -> Array:
    """A table that stays under half full with this many keys."""
    size = 8
    while size <= 2 * capacity:
        size *= 2
    return np.zeros(size, np.int64)


@inline
def slot_of(table: Array, key: Any) -> int:
    """The slot that holds the key, or else the free slot where it belongs."""
    slot: int = (key >> 32) & (len(table) - 1)
    while (table[slot] != 0) & (table[slot] != key):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def is_new(table: Array, key: int) -> bool:
    """Add the key, and tell whether it was missing."""
    slot = slot_of(table, key)
    missing: bool = table[slot] == 0
    table[slot] = key
    return missing
