"""Opening a file that may be compressed. Its first bytes tell, whatever its name."""

import bz2
import lzma
import re
import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip_lib

from midmod.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 2**19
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
_READ_BYTES = 2**17


class CutOff(InputError):
    """A compressed file ends in mid-stream. What was read before this error is sound."""


def compression_of(path: Path) -> str | None:
    """``gzip``, ``bzip2``, ``xz``, ``zstd``, or None for a plain file."""
    with path.open("rb") as file:
        match = _MAGIC.match(file.read(10))
    return match.lastgroup if match else None


def decompressed_chunks(path: Path) -> Generator[bytes, None, None]:
    """The file's content through all its members, in chunks that are cut alike every time.

    Raises ``CutOff`` at a premature end, and ``InputError`` on damage or past the limit.
    """
    codec, given = compression_of(path), 0
    with path.open("rb") as file:
        if codec is None:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
            return
        try:
            for chunk in _expand(file, _DECOMPRESSORS[codec]):
                given += len(chunk)
                if given > max(FREE_BYTES, MAX_RATIO * file.tell()):
                    raise InputError(
                        f"{path} expands to more than {MAX_RATIO} times its size, which is the "
                        "limit. If you trust it, decompress it and import the result."
                    )
                yield chunk
        except EOFError:
            raise CutOff(
                f"{path} is cut off: its {codec} data end early. Copy or download it again."
            ) from None
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged ({codec}: {error}). Copy or download it again, "
                f"or import what `{codec} -dc` can recover."
            ) from None


def _expand(file: BinaryIO, new_member: Callable[[], Any]) -> Iterator[bytes]:
    """Drives the decompressors directly: isal's file object drops the data just before a cut."""
    member = new_member()
    while True:
        packed, exhausted = b"", False
        if member.eof:
            packed = member.unused_data.lstrip(b"\0")  # Members may be padded.
            while not packed and (more := file.read(_READ_BYTES)):
                packed = more.lstrip(b"\0")
            if not packed:
                return
            member = new_member()
        elif member.needs_input:
            packed = file.read(_READ_BYTES)
            exhausted = not packed
        if chunk := member.decompress(packed, CHUNK_BYTES):
            yield chunk
        elif exhausted and not member.eof:
            raise EOFError
