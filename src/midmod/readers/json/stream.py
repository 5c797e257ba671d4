"""A JSON file's content as chunks of UTF-8, whatever its compression and encoding."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path

from midmod.errors import InputError
from midmod.readers.compression import CutOff, open_decompressed

CHUNK_BYTES = 2**20
MAX_RECORD_BYTES = 32 * 2**20
"""The largest real pages are a tenth of this. An array of records can be of any size."""


def too_long(file: str, line: int) -> InputError:
    return InputError(
        f"{file}, line {line}: a record is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB. "
        "Save one post or one page of the API per line, or all of them as one array."
    )


def encoding_of(path: Path) -> str:
    return json.detect_encoding(next(_raw_chunks(path, 4)))


def utf8_chunks(path: Path) -> Iterator[bytes]:
    """Raises ``CutOff`` after the last sound byte of a compressed file that ends early."""
    encoding = encoding_of(path)
    chunks = _raw_chunks(path, CHUNK_BYTES)
    if encoding.startswith("utf-8"):
        yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from chunks
    else:
        for text in codecs.iterdecode(chunks, encoding, errors="replace"):
            yield text.encode()


def range_chunks(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        for offset in range(start, end, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, end - offset))


def _raw_chunks(path: Path, size: int) -> Iterator[bytes]:
    """Chunks of exactly this size but for the last, so that every reader cuts alike."""
    with open_decompressed(path) as file:
        pieces: list[bytes] = []
        missing = size
        try:
            while piece := file.read1(missing):  # type: ignore[attr-defined]
                pieces.append(piece)
                if not (missing := missing - len(piece)):
                    yield b"".join(pieces)
                    pieces, missing = [], size
        except CutOff:
            yield b"".join(pieces)
            raise
        yield b"".join(pieces)
