"""Names for the array types in signatures, and what NumPy lacks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Zeros = Callable[[Any, Any], Array]
"""Makes an array from a shape and a type, as ``np.zeros`` does."""


def ranges(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """All the numbers of some ranges, end to end: which range each is from, and the number."""
    sizes = stop - first
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (stop - np.cumsum(sizes))[which]


def run_starts(values: Array) -> Ints:
    """Where each run of equal values begins."""
    opens = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=opens[1:])
    return np.flatnonzero(opens)
