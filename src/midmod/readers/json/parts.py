"""The shares in which a JSON file is read. Each knows the true line of every record."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from midmod.readers.compression import CutOff
from midmod.readers.json.faults import is_about_layout, reason_for
from midmod.readers.json.records import RecordReader
from midmod.readers.json.rows import Rows
from midmod.readers.json.stream import MAX_RECORD_BYTES, range_chunks, too_long, utf8_chunks
from midmod.readers.plan import Batch

if TYPE_CHECKING:
    from midmod.readers.json.scanner import Scanner

TURN_CHUNKS = 32
"""Stripes take turns of this many chunks: neighbouring lines share profiles and originals."""
RECORD_START = b"\n{"
_BLANK_LINES = re.compile(rb"\s*\n")
_CUT_OFF = "the compressed file is cut off here, and whatever followed is lost"


@dataclass(frozen=True)
class Stripe:
    """A compressed file has no middle to start from, so each worker passes over all of it."""

    index: int = 0
    count: int = 1

    def has(self, chunk_number: int) -> bool:
        return chunk_number // TURN_CHUNKS % self.count == self.index


@dataclass(frozen=True)
class LineRange:
    """The lines of a plain UTF-8 file between its last two offsets."""

    path: Path
    offsets: tuple[int, ...]

    def read(self) -> Iterator[Batch]:
        rows = Rows(str(self.path), cache(self._lines_before))
        yield from _read_lines(range_chunks(self.path, *self.offsets[-2:]), Stripe(), rows)

    def _lines_before(self) -> int:
        """Counted only when a line is rejected, and by each process only once."""
        changed = self.path.stat().st_mtime_ns
        earlier = zip(self.offsets[:-2], self.offsets[1:-1], strict=True)
        return sum(_lines_between(self.path, changed, start, end) for start, end in earlier)


@dataclass(frozen=True)
class LineStripe:
    """Some of the lines of a compressed or UTF-16 file."""

    path: Path
    stripe: Stripe

    def read(self) -> Iterator[Batch]:
        yield from _read_lines(utf8_chunks(self.path), self.stripe, Rows(str(self.path)))


@dataclass(frozen=True)
class DocumentStripe:
    """Some of the records of a file that does not have one on each line."""

    path: Path
    stripe: Stripe

    def read(self) -> Iterator[Batch]:
        rows = Rows(str(self.path))
        reader, scanner = RecordReader(rows), new_scanner(1)
        try:
            for number, chunk in enumerate(utf8_chunks(self.path)):
                records = scan(scanner, chunk, rows.file)
                mine = self.stripe.has(number)
                _read_records((record for record in records if mine), reader, rows)
                if rows.is_full():
                    yield rows.take(last=False)
            if self.stripe.index == 0:
                _finish(scanner, b"", reader, rows)
        except CutOff:
            if self.stripe.index == 0:
                _reject(rows, scanner.line, _CUT_OFF, scanner.pending)
        yield rows.take(last=True)


def new_scanner(first_line: int) -> "Scanner":
    from midmod.readers.json.scanner import Scanner  # Sound lines never need numba.

    return Scanner(first_line)


def scan(scanner: "Scanner", more: bytes, name: str) -> Iterator[tuple[int, bytes]]:
    for line, content in scanner.feed(more, last=False):
        if len(content) > MAX_RECORD_BYTES:
            raise too_long(name, line)
        yield line, content
    if len(scanner.pending) > MAX_RECORD_BYTES:
        raise too_long(name, scanner.line)


def _read_lines(chunks: Iterable[bytes], stripe: Stripe, rows: Rows) -> Iterator[Batch]:
    """Each chunk is cut before its last record, which is carried into the next."""
    reader, line, carried = RecordReader(rows), 1, b""
    ending = None
    try:
        for number, chunk in enumerate(chunks):
            cut = chunk.rfind(RECORD_START) + 1
            if not cut and not (carried.endswith(b"\n") and chunk.startswith(b"{")):
                carried += chunk
                if len(carried) > MAX_RECORD_BYTES:
                    raise too_long(rows.file, line)
                continue
            if stripe.has(number):
                first = chunk.find(RECORD_START) + 1
                carried += chunk[:first]
                line = _read_block(carried, 0, len(carried), line, reader, rows)
                line = _read_block(chunk, first, cut, line, reader, rows)
                if rows.is_full():
                    yield rows.take(last=False)
            else:
                line += _line_ends(carried) + _line_ends(memoryview(chunk)[:cut])
            carried = chunk[cut:]
    except CutOff:
        carried, newline, ending = carried.rpartition(b"\n")
        carried += newline
    if stripe.index == 0:
        line = _read_block(carried, 0, len(carried), line, reader, rows)
        if ending is not None:
            _reject(rows, line, _CUT_OFF, ending)
    yield rows.take(last=True)


def _read_block(
    block: bytes, start: int, stop: int, line: int, reader: RecordReader, rows: Rows
) -> int:
    """Read whole lines, and return the number of the next.

    A line that is not exactly one object goes to the scanner, with all up to the next record.
    """
    view = memoryview(block)
    while start < stop:
        end = block.find(b"\n", start, stop) + 1 or stop
        if end - start > MAX_RECORD_BYTES:
            raise too_long(rows.file, line)
        rows.line = line
        if (fault := reader.read(view[start:end])) is None:
            rows.records += 1
        elif not is_about_layout(fault, content := block[start:end]):
            _reject(rows, line, reason_for(fault, content), content)
        elif blank := _BLANK_LINES.match(block, start, stop):
            end = blank.end()
            line += block.count(b"\n", start, end) - 1
        else:
            end = block.find(RECORD_START, start, stop) + 1 or stop
            _finish(new_scanner(line), block[start:end], reader, rows)
            line += block.count(b"\n", start, end) - 1
        start, line = end, line + 1
    return line


def _read_records(records: Iterable[tuple[int, bytes]], reader: RecordReader, rows: Rows) -> None:
    for rows.line, content in records:
        if fault := reader.read(content):
            _reject(rows, rows.line, reason_for(fault, content), content)
        else:
            rows.records += 1


def _finish(scanner: "Scanner", rest: bytes, reader: RecordReader, rows: Rows) -> None:
    _read_records(scanner.feed(rest, last=True), reader, rows)
    if scanner.is_in_array:
        _reject(rows, scanner.line, "cut off: the array is never closed", b"")


def _reject(rows: Rows, line: int, reason: str, content: bytes) -> None:
    rows.line = line
    rows.records += 1
    rows.reject(reason, content)


def _line_ends(content: bytes | memoryview) -> int:
    """Several times faster than ``bytes.count``."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


@lru_cache(maxsize=4096)
def _lines_between(path: Path, changed_at: int, start: int, end: int) -> int:
    return sum(map(_line_ends, range_chunks(path, start, end)))
