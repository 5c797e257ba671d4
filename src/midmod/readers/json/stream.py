"""A JSON file's content as chunks of UTF-8, whatever its compression and encoding."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path

from midmod.errors import InputError
from midmod.readers.compression import CHUNK_BYTES, decompressed_chunks

MAX_RECORD_BYTES = 32 * 2**20
"""The largest real pages are a tenth of this. An array of records can be of any size."""


def too_long(file: str, line: int) -> InputError:
    return InputError(
        f"{file}, line {line}: a record is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB. "
        "Save one post or one page of the API per line, or all of them as one array."
    )


def encoding_of(path: Path) -> str:
    return json.detect_encoding(next(decompressed_chunks(path), b""))


def utf8_chunks(path: Path) -> Iterator[bytes]:
    """Raises ``CutOff`` after the last sound byte of a compressed file that ends early."""
    encoding, chunks = encoding_of(path), decompressed_chunks(path)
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
