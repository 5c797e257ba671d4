"""Computed values on disk, keyed by everything that they depend on."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import xxhash

from midmod.runtime.files import replacing
from midmod.store.codec import Value, pack, read_mapped, write_mappable

PACKAGE = Path(__file__).parents[1]
LEAST_ROOM = 10**9
_LONGEST_WRITE_SECONDS = 3600
_SMALL_BYTES = 2**21
"""Fitted models and most answers, which are the dearest to compute, are smaller and always stay."""


def digest(key: object) -> str:
    return xxhash.xxh3_128_hexdigest(pack(key))


@cache
def code_version(*patterns: str) -> str:
    """A digest of midmod's source, so that no value outlives the code that computed it."""
    paths = [path for pattern in patterns for path in sorted(PACKAGE.glob(pattern))]
    return digest([path.read_bytes() for path in paths])


@dataclass(frozen=True)
class Cache:
    folder: Path
    code: str = "**/*.py"
    """The source files on which the values depend."""
    most_bytes: int = LEAST_ROOM

    def get(self, name: str, key: object, kind: type[Value], compute: Callable[[], Value]) -> Value:
        """The stored value for this name and key, or ``compute()``, which is then stored.

        Its arrays may be mapped from the disk, so they must not be changed.
        """
        path = self.folder / f"{name}-{digest([code_version(self.code), key])}"
        with suppress(FileNotFoundError, msgspec.DecodeError):
            value = read_mapped(path, kind)
            with suppress(OSError):
                os.utime(path)
            return value
        value = compute()
        # A full disk must not cost the user an answer that is already computed.
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                write_mappable(draft, value)
            if path.stat().st_size > _SMALL_BYTES:
                value = read_mapped(path, kind)  # Its arrays then leave the memory.
                self._prune()
        return value

    def _prune(self) -> None:
        """Delete what killed commands left and, beyond the limit, the stalest large values."""
        entries = []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                entries.append((path.stat(), path))
        total = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            if path.name.startswith("."):
                is_stale = time.time() - status.st_mtime > _LONGEST_WRITE_SECONDS
            else:
                is_stale = total > self.most_bytes and status.st_size > _SMALL_BYTES
                total += status.st_size
            if is_stale:
                with suppress(OSError):  # Windows keeps a file that is mapped.
                    path.unlink()
