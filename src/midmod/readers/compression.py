"""Opening a file that may be compressed. Its first bytes tell, whatever its name."""

import bz2
import io
import lzma
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, cast

from isal import igzip_lib

from midmod.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RATIO = 500
"""Posts shrink 5 to 30 times. A file that expands more than this is refused..."""
FREE_BYTES = 256 * 2**20
"""...once it has given this much."""

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP),
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    # Archives of posts are often made with zstd --long=31.
    "zstd": lambda: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31}),
}
_DAMAGE: tuple[Any, ...] = (OSError, lzma.LZMAError, igzip_lib.IsalError, zstd.ZstdError)
_READ_BYTES = 2**16


class CutOff(InputError):
    """A compressed file ends in mid-stream. What was read before this error is sound."""


def compression_of(path: Path) -> str | None:
    """``gzip``, ``bzip2``, ``xz``, ``zstd``, or None for a plain file."""
    with path.open("rb") as file:
        match = _MAGIC.match(file.read(10))
    return match.lastgroup if match else None


def open_decompressed(path: Path) -> BinaryIO:
    """The file's content, through all its members. Only a plain file can seek.

    Reading raises ``CutOff`` at a premature end, and ``InputError`` on damage or past the limit.
    """
    codec = compression_of(path)
    if codec is None:
        return path.open("rb")
    return cast(BinaryIO, io.BufferedReader(_Expanding(path, codec)))


class _Expanding(io.RawIOBase):
    """Drives the decompressors directly: isal's file object drops the data just before a cut."""

    def __init__(self, path: Path, codec: str) -> None:
        self._path, self._codec, self._given = path, codec, 0
        self._file = path.open("rb")
        self._member = _DECOMPRESSORS[codec]()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._next(len(buffer))
        except _DAMAGE as error:
            raise InputError(
                f"{self._path} is damaged ({self._codec}: {error}). Copy or download it again, "
                f"or import what `{self._codec} -dc` can recover."
            ) from None
        self._given += len(data)
        if self._given > max(FREE_BYTES, MAX_RATIO * self._file.tell()):
            raise InputError(
                f"{self._path} expands to more than {MAX_RATIO} times its size, which is the "
                "limit. If you trust it, decompress it and import the result."
            )
        buffer[: len(data)] = data
        return len(data)

    def _next(self, most: int) -> bytes:
        while True:
            packed, exhausted = b"", False
            if self._member.eof:
                packed = self._member.unused_data.lstrip(b"\0")  # Members may be padded.
                while not packed and (more := self._file.read(_READ_BYTES)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    return b""
                self._member = _DECOMPRESSORS[self._codec]()
            elif self._member.needs_input:
                packed = self._file.read(_READ_BYTES)
                exhausted = not packed
            data: bytes = self._member.decompress(packed, most)
            if data:
                return data
            if exhausted and not self._member.eof:
                raise CutOff(
                    f"{self._path} is cut off: its {self._codec} data end early. "
                    "Copy or download it again."
                )

    def close(self) -> None:
        self._file.close()
        super().close()
