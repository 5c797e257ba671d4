"""Keeping large arrays in files, and only as much of them in memory as the user allows."""

import ctypes
import math
import mmap
import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from midmod.runtime.arrays import Array
from midmod.runtime.files import needing_space, room_in
from midmod.runtime.workers import DEFAULT_MEMORY

_LEAST_MAPPED = 2**18
"""A map holds its file open, so anything smaller stays in memory."""
_HELD_SHARE = 0.2
"""Of the memory, for arrays that could be in files. The rest is for those that pass quickly."""
_FULL_SHARE = 0.7
_LEAST_GROWTH = 0.15
_SECONDS_BETWEEN_LOOKS = 0.01


class _Pages:
    """Every mapped file of the process. The system counts the pages that were read as memory."""

    def __init__(self) -> None:
        self.memory = DEFAULT_MEMORY
        self._maps: WeakValueDictionary[int, mmap.mmap] = WeakValueDictionary()
        self._forget_threads()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_threads)

    def _forget_threads(self) -> None:
        self._lock = threading.Lock()
        self._watcher: threading.Thread | None = None

    def map(self, file: IO[bytes], access: int) -> mmap.mmap:
        mapped = mmap.mmap(file.fileno(), 0, access=access)
        with self._lock:
            self._maps[id(mapped)] = mapped
            if not self._watcher and self._are_many() and hasattr(mmap, "MADV_DONTNEED"):
                self._watcher = threading.Thread(target=self._watch, daemon=True)
                self._watcher.start()
        return mapped

    def _are_many(self) -> bool:
        return sum(map(len, self._maps.values())) > _LEAST_GROWTH * self.memory

    def _watch(self) -> None:
        """Hand the pages back whenever the process nears its memory. They stay readable."""
        import psutil

        process, lowest = psutil.Process(), 0
        while True:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            used = process.memory_info().rss
            lowest = min(lowest, used)
            with self._lock:
                if not self._are_many():
                    self._watcher = None
                    return
                # Without some room to grow, the same pages would go and come back without end.
                if used > max(_FULL_SHARE * self.memory, lowest + _LEAST_GROWTH * self.memory):
                    self._release()
                    lowest = process.memory_info().rss

    def _release(self) -> None:
        for mapped in self._maps.values():
            mapped.madvise(mmap.MADV_DONTNEED)
        # The allocators keep hundreds of megabytes that were freed.
        pa.default_memory_pool().release_unused()
        with suppress(AttributeError):  # Only glibc has it.
            ctypes.CDLL(None).malloc_trim(0)


_PAGES = _Pages()
_HELD: WeakValueDictionary[int, Array] = WeakValueDictionary()


def keep_within(memory: int) -> None:
    """Set the bytes that the whole process should stay within."""
    _PAGES.memory = memory


def map_file(path: Path) -> mmap.mmap | bytearray:
    """The file's content, which must be left as it is.

    It is writable only because numba would compile each kernel again for read-only arrays.
    """
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size < _LEAST_MAPPED:
            return bytearray(file.read())
        return _PAGES.map(file, mmap.ACCESS_COPY)


def spilling_zeros(shape: int | tuple[int, ...], dtype: DTypeLike, folder: Path) -> Array:
    """Zeros in memory while there is room, and else in a temporary file of the folder."""
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    if size < _LEAST_MAPPED:
        return np.zeros(shape, dtype)
    held: list[Any] = [reference() for reference in _HELD.valuerefs()]
    if size + sum(one.nbytes for one in held if one is not None) <= _HELD_SHARE * _PAGES.memory:
        array = np.zeros(shape, dtype)
        _HELD[id(array)] = array
        return array
    room = room_in(folder)
    full = f"The disk that holds {room} is full. Free some space, or raise --memory."
    with needing_space(full), tempfile.TemporaryFile(dir=room) as file:
        # Written out, since a full disk would kill a process that wrote to a hole in a map.
        block = memoryview(bytes(2**22))
        for start in range(0, size, len(block)):
            file.write(block[: size - start])
        file.flush()
        return np.ndarray(shape, dtype, _PAGES.map(file, mmap.ACCESS_WRITE))
