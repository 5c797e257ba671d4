"""Random numbers as pure functions of a key, so that a world is the same however it is explored.

The mixer is SplitMix64's (Steele, Lea and Flood, 2014).
"""

import math
from enum import IntEnum

import numpy as np

from midmod.errors import InputError
from midmod.runtime.arrays import Floats
from midmod.runtime.kernels import kernel

Bits = np.uint64
STEP = Bits(0x9E3779B97F4A7C15)
_TAIL = 7.69711747013105


class Purpose(IntEnum):
    """Each has its own streams: a choice is never judged in the worlds that it was made in."""

    SIMULATE = 0
    CHOOSE = 1
    CONFIRM = 2
    PILOT = 3


def stream(random_state: int, purpose: Purpose, *part: int) -> np.random.Generator:
    if not isinstance(random_state, int | np.integer) or random_state < 0:
        raise InputError(f"The random state must be a whole number from 0, not {random_state}.")
    return np.random.default_rng(np.random.SeedSequence(random_state, spawn_key=(purpose, *part)))


def new_key(generator: np.random.Generator) -> Bits:
    return generator.integers(2**64, dtype=Bits)


@kernel
def mix(bits: Bits) -> Bits:
    bits = (bits ^ (bits >> Bits(30))) * Bits(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> Bits(27))) * Bits(0x94D049BB133111EB)
    return bits ^ (bits >> Bits(31))


@kernel
def subkey(key: Bits, number: int) -> Bits:
    return mix(key + Bits(number + 1) * Bits(0xD1B54A32D192ED03))


@kernel
def uniform(bits: Bits) -> float:
    """From 0 up to, but not including, 1."""
    return np.int64(bits >> Bits(11)) * 2.0**-53


def _ziggurat() -> tuple[Floats, Floats]:
    """The widths and heights of 256 layers of equal area that cover exp(-x)."""
    area = (_TAIL + 1) * math.exp(-_TAIL)
    widths = [_TAIL + 1, _TAIL]
    while len(widths) < 256:
        widths.append(-math.log(area / widths[-1] + math.exp(-widths[-1])))
    edges = np.array([*widths, 0.0])
    return edges, np.exp(-edges)


_WIDTHS, _HEIGHTS = _ziggurat()


@kernel
def exponential(bits: Bits) -> float:
    """A standard exponential, by the ziggurat method (Marsaglia and Tsang, 2000).

    A rejected try falls back on the logarithm. Without a loop this is small enough for LLVM to
    inline, and numba then drops the atomic reference counts around it.
    """
    layer = bits & Bits(255)
    value: float = uniform(bits) * _WIDTHS[layer]
    if value < _WIDTHS[layer + Bits(1)]:
        return value
    bits = mix(bits)
    low, high = _HEIGHTS[layer], _HEIGHTS[layer + Bits(1)]
    if layer and low + uniform(bits) * (high - low) < math.exp(-value):
        return value
    return (0.0 if layer else _TAIL) - math.log(1 - uniform(mix(bits)))


@kernel
def quantile(table: Floats, share: float) -> float:
    """Interpolates a table of evenly spaced quantiles."""
    position = share * (len(table) - 1)
    below = min(int(position), len(table) - 2)
    return float(table[below] + (position - below) * (table[below + 1] - table[below]))
