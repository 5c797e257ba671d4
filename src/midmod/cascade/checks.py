"""Turns arguments into the arrays that kernels expect. Kernels check nothing themselves."""

import numpy as np
from numpy.typing import ArrayLike

from midmod.errors import InputError
from midmod.runtime.arrays import Bools, Floats, Ints


def accounts(values: ArrayLike, size: int, name: str) -> Ints:
    array = np.atleast_1d(np.asarray(values))
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"The {name} must be a list of account numbers from 0 to {size - 1}.")
    unknown = array[(array < 0) | (array >= size)]
    if len(unknown):
        raise InputError(
            f"The {name} include {unknown[0]}, but accounts are numbered from 0 to {size - 1}."
        )
    return array.astype(np.int32)


def marked(values: ArrayLike, size: int, name: str) -> Bools:
    """For each account, whether it is among the values."""
    marks = np.zeros(size, dtype=np.bool_)
    marks[accounts(values, size, name)] = True
    return marks


def numbers(
    values: ArrayLike,
    name: str,
    *,
    length: int | None = None,
    least: float = 0.0,
    most: float = 1e30,
) -> Floats:
    """A list of numbers within limits. Given a length, one number stands for that many."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be numbers.") from None
    if array.ndim == 0:
        array = np.full(1 if length is None else length, array)
    if array.ndim != 1 or (len(array) != length if length is not None else not len(array)):
        wanted = "at least one" if length is None else length
        raise InputError(f"The {name} must be a list of {wanted}, not of shape {array.shape}.")
    wrong = np.flatnonzero(~((array >= least) & (array <= most)))
    if len(wrong):
        raise InputError(
            f"The {name} must be from {least:g} to {most:g}, "
            f"but the one at position {wrong[0]} is {array[wrong[0]]:g}."
        )
    return np.ascontiguousarray(array)


def count(value: int, name: str, most: int, limit: str = "the limit") -> int:
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"The {name} must be a whole number of at least 1, not {value}.")
    if value > most:
        raise InputError(f"The {name}, {value:,}, is more than {limit}, {most:,}. Lower it.")
    return int(value)
