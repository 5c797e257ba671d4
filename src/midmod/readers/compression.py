"""Opening a file that may be compressed. Its first bytes tell, whatever its name."""

import bz2
import io
import lzma
import re
import sys
from pathlib import Path
from typing import Any, BinaryIO, cast

from isal import igzip, isal_zlib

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
# Archives of posts are often made with zstd --long=31.
_ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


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
    def __init__(self, path: Path, codec: str) -> None:
        self._path, self._codec, self._given = path, codec, 0
        self._file = path.open("rb")
        self._stream = _decompressor(self._file, codec)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto1(buffer)
        except EOFError:
            raise CutOff(
                f"{self._path} is cut off: its {self._codec} data end early. "
                "Copy or download it again."
            ) from None
        except (OSError, lzma.LZMAError, isal_zlib.error, zstd.ZstdError) as error:
            raise InputError(
                f"{self._path} is damaged ({self._codec}: {error}). Copy or download it again, "
                f"or import what `{self._codec} -dc` can recover."
            ) from None
        self._given += size
        if self._given > max(FREE_BYTES, MAX_RATIO * self._file.tell()):
            raise InputError(
                f"{self._path} expands to more than {MAX_RATIO} times its size, which is the "
                "limit. If you trust it, decompress it and import the result."
            )
        return size

    def close(self) -> None:
        self._stream.close()
        self._file.close()
        super().close()


def _decompressor(file: BinaryIO, codec: str) -> io.BufferedIOBase:
    if codec == "gzip":
        return igzip.IGzipFile(fileobj=file, mode="rb")
    if codec == "zstd":
        return zstd.ZstdFile(file, options=_ZSTD_OPTIONS)
    return bz2.BZ2File(file) if codec == "bzip2" else lzma.LZMAFile(file)
