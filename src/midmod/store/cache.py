"""Computed values on disk, keyed by everything that they depend on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import xxhash

from midmod.runtime.files import replacing
from midmod.store.codec import Value, pack, unpack

PACKAGE = Path(__file__).parents[1]


def digest(key: object) -> str:
    return xxhash.xxh3_128_hexdigest(pack(key))


@cache
def code_version(pattern: str = "**/*.py") -> str:
    """A digest of midmod's source, so that no value outlives the code that computed it."""
    return digest([path.read_bytes() for path in sorted(PACKAGE.glob(pattern))])


@dataclass(frozen=True)
class Cache:
    folder: Path
    code: str = "**/*.py"
    """The source files on which the values depend."""

    def get(self, name: str, key: object, kind: type[Value], compute: Callable[[], Value]) -> Value:
        """The stored value for this name and key, or ``compute()``, which is then stored."""
        path = self.folder / f"{name}-{digest([code_version(self.code), key])}.msgpack"
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return unpack(path.read_bytes(), kind)
        value = compute()
        # A full disk must not cost the user an answer that is already computed.
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(pack(value))
        return value
