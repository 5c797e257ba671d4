"""Passes over all of a study's posts or reactions, in memory that does not grow with them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from midmod.runtime.arrays import Array, Bools, Ints
from midmod.runtime.mapping import spilling_zeros
from midmod.runtime.workers import Workers

Output = TypeVar("Output")

RUN_ROWS = 400_000


def runs_of(rows: slice, length: int) -> list[slice]:
    """With no rows, one empty run."""
    starts = range(rows.start, max(rows.stop, rows.start + 1), length)
    return [slice(start, min(start + length, rows.stop)) for start in starts]


@dataclass(frozen=True)
class Passes:
    workers: Workers
    folder: Path

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
        """For an array that grows with the posts: beyond the memory, it is in the folder."""
        return spilling_zeros(shape, dtype, self.folder)

    def in_runs(self, rows: slice, work: Callable[[slice], Output]) -> Iterator[Output]:
        """``work`` on a run of the rows at a time, on all cores."""
        runs = runs_of(rows, RUN_ROWS)
        return map(work, runs) if len(runs) == 1 else self.workers.threads(work, runs)

    def gathered(
        self, rows: slice, work: Callable[[slice], Sequence[Array]], most: int | None = None
    ) -> list[Array]:
        """The arrays of ``in_runs`` end to end. ``most`` bounds them, if the rows do not."""
        pieces = self.in_runs(rows, work)
        first = list(next(pieces))
        if rows.stop - rows.start <= RUN_ROWS:
            return first
        length = rows.stop - rows.start if most is None else most
        joined, used = [self.zeros(length, array.dtype) for array in first], 0
        for arrays in chain([first], pieces):
            for whole, array in zip(joined, arrays, strict=True):
                whole[used : used + len(array)] = array
            used += len(arrays[0])
        return [whole[:used] for whole in joined]

    def where(self, rows: slice, wanted: Callable[[slice], Bools]) -> Ints:
        """The numbers of the rows that are wanted."""

        def found(run: slice) -> tuple[Ints]:
            return (np.flatnonzero(wanted(run)).astype(np.int32) + np.int32(run.start),)

        return self.gathered(rows, found)[0]

    def take(self, column: Array, rows: Ints) -> Array:
        """``column[rows]``, for as many rows as there are posts."""
        return self.gathered(slice(0, len(rows)), lambda run: [column[rows[run]]])[0]
