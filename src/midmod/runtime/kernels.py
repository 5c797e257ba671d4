"""The one way in which midmod compiles a function."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import ismodule
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.core import event
from numba.extending import is_jitted

from midmod.runtime.progress import say

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk, in the user's cache if the install is read-only.

    Kernels release the GIL and start no threads: ``Workers`` decides what runs in parallel.
    """
    # Numba names the cached code after this, and by itself notices changes to one file only.
    function.__qualname__ += "_" + _imports_digest(function.__module__)
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles.
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A small function that is pasted into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@cache
def _imports_digest(module: str) -> str:
    """Of a module's numbers, and of the files of the compiled functions that it imports."""
    digest = xxhash.xxh3_64()
    for name, value in sorted(vars(sys.modules[module]).items()):
        home = value.__name__ if ismodule(value) else getattr(value, "__module__", None)
        if isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
        elif (ismodule(value) or is_jitted(value)) and home != module and "midmod" in str(home):
            source = Path(str(sys.modules[str(home)].__file__)).read_bytes()
            digest.update(source + _imports_digest(home).encode())
    return digest.hexdigest()


class _AnnounceCompilation(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced:
            self.announced = True
            say("Compiling kernels. This happens once; later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _AnnounceCompilation())
