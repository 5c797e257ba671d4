"""What the early warning is asked: a size to reach, and how much of the beginning it may see."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from midmod.errors import InputError
from midmod.features.cascades import Cascades, Snapshots
from midmod.runtime.arrays import Ints
from midmod.runtime.clock import MINUTE

_LARGEST = 10**9
_MOST_MINUTES = 365 * 24 * 60
_ROUND_SIZES = (3, 5, *(step * 10**power for power in range(1, 7) for step in (1, 2, 3, 5)))
_ENOUGH_CASCADES, _ENOUGH_SHARE = 120, 0.01


@dataclass(frozen=True)
class Question:
    """Will a post reach ``size`` reposts, from its ``first`` reposts or its first ``minutes``?"""

    size: int
    first: int | None
    minutes: float | None

    @classmethod
    def choose(
        cls, sizes: Ints, size: int | None, first: int | None, minutes: float | None
    ) -> "Question":
        """What is not given comes from the ``sizes`` of finished cascades."""
        if size is None:
            enough = max(_ENOUGH_CASCADES, _ENOUGH_SHARE * len(sizes))
            common = [size for size in _ROUND_SIZES if (sizes >= size).sum() >= enough]
            size = max(_ROUND_SIZES[0], 2 * (first or 0), *common)
        if minutes is not None:
            return cls(int(size), None, float(minutes))
        return cls(int(size), int(first or round(math.sqrt(size))), None)

    def beginnings(self, cascades: Cascades) -> Snapshots:
        """Each cascade at the moment when the question is asked of it."""
        if self.minutes is None:
            return cascades.at_repost(self.first or 1)
        return cascades.at(np.arange(len(cascades)), cascades.posted + round(self.minutes * MINUTE))

    @property
    def evidence(self) -> str:
        if self.minutes is not None:
            return "first minute" if self.minutes == 1 else f"first {self.minutes:g} minutes"
        return "first repost" if self.first == 1 else f"first {self.first:,} reposts"

    @property
    def baseline(self) -> str:
        if self.minutes is not None:
            return f"reposts in the {self.evidence}"
        return f"time to repost {self.first:,}"


def check_question(size: int | None, first: int | None, minutes: float | None) -> None:
    if first is not None and minutes is not None:
        raise InputError("Give --first or --minutes, not both.")
    for option, value, least in (("--size", size, 2), ("--first", first, 1)):
        if value is not None and not (isinstance(value, Integral) and least <= value <= _LARGEST):
            raise InputError(
                f"{option} is a whole number of reposts from {least} to {_LARGEST:,}, "
                f"not {value!r}."
            )
    if minutes is not None and not (isinstance(minutes, Real) and 0 < minutes <= _MOST_MINUTES):
        raise InputError(
            f"--minutes must be above 0 and at most {_MOST_MINUTES:,}, not {minutes!r}."
        )
    if size is not None and first is not None and first >= size:
        raise InputError(
            f"--size must be above --first: a post with {first:,} reposts has reached {size:,}."
        )
