"""The one way in which midmod compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from midmod.runtime.progress import say

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk, in the user's cache if the install is read-only.

    Kernels release the GIL and start no threads: ``Workers`` decides what runs in parallel.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A small function that is pasted into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


class _AnnounceCompilation(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced:
            self.announced = True
            say("Compiling kernels. This happens once; later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _AnnounceCompilation())
