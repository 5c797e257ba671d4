"""Checks on the arrays that models and metrics take."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from midmod.errors import InputError
from midmod.runtime.arrays import Array, Bools, Floats

_BLOCK_VALUES = 2048 * 56
"""So many stay in the processor's cache between the steps of one pass."""


def blocks(x: Array) -> Iterator[slice]:
    """The rows of a table of features, a few at a time."""
    rows = _BLOCK_VALUES // max(x.shape[1] + 1, 8)
    return (slice(first, first + rows) for first in range(0, len(x), rows))


def as_features(x: Array, columns: int | None = None) -> Floats:
    """A table of floats. Single precision is kept, so that a large table is not copied."""
    x = np.asarray(x)
    if x.ndim != 2 or columns not in (None, x.shape[1]):
        wanted = "one column per feature" if columns is None else f"{columns} columns"
        raise InputError(f"The features need one row per case and {wanted}, not shape {x.shape}.")
    return x if x.dtype == np.float32 else x.astype(np.float64, copy=False)


def as_labels(y: Array, rows: int | None = None) -> Bools:
    y = np.asarray(y)
    _check_length(y, y.size if rows is None else rows, "labels")
    labels = y.astype(np.bool_, copy=False)
    if labels is not y and (labels != y).any():
        raise InputError(f"Labels must be 0 or 1, not {y[labels != y][0]}.")
    return labels


def as_numbers(values: Array, rows: int, name: str) -> Floats:
    values = np.asarray(values, dtype=np.float64)
    _check_length(values, rows, name)
    if not np.isfinite(values).all():
        raise InputError(f"The {name} must be finite, not {values[~np.isfinite(values)][0]}.")
    return values


def as_weights(weights: Array | None, rows: int) -> Floats:
    """How many cases each row stands for."""
    if weights is None:
        return np.ones(rows)
    weights = as_numbers(weights, rows, "weights")
    if (weights < 0).any():
        raise InputError(f"Weights must be at least 0, not {weights.min()}.")
    return weights


def tail_of(level: float) -> float:
    """The probability on each side of a central interval."""
    if not 0 < level < 1:
        raise InputError(f"An interval's level must be between 0 and 1, such as 0.9, not {level}.")
    return (1 - level) / 2


def standard_errors(level: float) -> float:
    """Half the width of a standard normal's central interval."""
    return -NormalDist().inv_cdf(tail_of(level))


def _check_length(values: Array, rows: int, name: str) -> None:
    if values.shape != (rows,):
        raise InputError(f"The {name} need one value for each of {rows} rows, not {values.shape}.")
