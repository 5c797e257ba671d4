"""CSV, TSV and other delimited text, plain or compressed."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from midmod.errors import InputError
from midmod.readers.compression import CutOff, compression_of, decompressed_chunks
from midmod.readers.tables.grid import (
    BATCH_ROWS,
    COMMENTS,
    HEADER_SEARCH_ROWS,
    SURE_NAMES,
    BadRow,
    Grid,
    Piece,
    Rows,
    find_header,
    first_bytes,
    header_of,
)
from midmod.readers.tables.records import FILLED, LINE, UNCLOSED, WIDTH, Records, split_records
from midmod.runtime.arrays import Bools, Ints

MAX_RECORD_BYTES = 16 << 20
MAX_COLUMNS = 16_384
BLOCK_BYTES = 8 << 20
PIECE_BYTES = 32 << 20
HEAD_BYTES = 1 << 20
SEPARATORS = ",\t;| "


@dataclass(frozen=True)
class _Text:
    """A run of whole records in a file."""

    name: str
    path: Path
    encoding: str
    separator: str
    width: int
    """Cells in the header, without the empty ones at its end."""
    least_width: int
    first_row_line: int
    start: int = 0
    end: int | None = None
    """None for a file that can be read only from its start."""
    start_line: int = 1

    def rows(self, columns: Sequence[int]) -> Iterator[Rows]:
        slots = np.full(max(columns) + 1, -1, np.int64)
        slots[list(columns)] = range(len(columns))
        next_line = self.start_line
        try:
            for records, _, line in self._records(slots):
                next_line = line + records.lines
                yield self._rows_of(records, line, len(columns))
        except CutOff:
            reason = "the compressed file is cut off here, and the rest is lost"
            nothing = [pa.nulls(0, pa.string())] * len(columns)
            yield Rows(nothing, np.empty(0, np.int64), [BadRow(next_line, reason, "")])

    def _rows_of(self, records: Records, first_line: int, columns: int) -> Rows:
        lines = records.facts[:, LINE].astype(np.int64) + first_line
        sound = lines >= self.first_row_line
        faults = self._faults(records, sound)
        sound[list(faults)] = False
        try:
            cells = _cells(records, np.flatnonzero(sound), columns)
        except pa.ArrowInvalid:
            faults |= _undecodable(records, np.flatnonzero(sound), columns)
            sound[list(faults)] = False
            cells = _cells(records, np.flatnonzero(sound), columns)
        bad = [
            BadRow(int(lines[record]), reason, records.text(record))
            for record, reason in faults.items()
            if reason
        ]
        return Rows(cells, lines[sound], bad)

    def split(self) -> list[Piece]:
        """Pieces that start at records. Finding those takes one quick pass."""
        if (self.end or 0) <= PIECE_BYTES:
            return [self]
        pieces = [self]
        for _, offset, line in self._records(np.empty(0, np.int64)):
            if offset - pieces[-1].start >= PIECE_BYTES:
                pieces[-1] = replace(pieces[-1], end=offset)
                pieces.append(replace(self, start=offset, start_line=line))
        return list(pieces)

    def _faults(self, records: Records, among: Bools) -> dict[int, str]:
        """Why each misshapen record is bad. Comments have no reason."""
        facts = records.facts
        misshapen = (facts[:, FILLED] > self.width) | (facts[:, WIDTH] < self.least_width)
        # In tab-separated text, a post may simply start with a quotation mark.
        unclosed = (facts[:, UNCLOSED] == 1) & (self.separator != "\t")
        faults = {}
        for record in np.flatnonzero(among & (misshapen | unclosed)).tolist():
            cells = facts[record, WIDTH]
            if unclosed[record]:
                faults[record] = "a quotation mark is never closed, so the row may be cut off"
            elif records.text(record).startswith(COMMENTS) and cells < self.width:
                faults[record] = ""
            else:
                hint = "is cut off" if cells < self.width else "has a separator in an unquoted cell"
                faults[record] = f"{cells} cells under {self.width} column names: the row {hint}"
        return faults

    def _records(self, slots: Ints) -> Iterator[tuple[Records, int, int]]:
        """Batches of records, each with the offset and the line at which it starts."""
        pending, offset, line = b"", self.start, self.start_line
        for block, is_last in self._blocks():
            pending += block
            while pending:
                # No cell is that long, so its quotation mark is a stray one.
                overlong = len(pending) > MAX_RECORD_BYTES + BLOCK_BYTES
                most = 1 if overlong else min(BATCH_ROWS, len(pending))
                records = split_records(
                    pending,
                    self.separator,
                    slots,
                    (self.least_width, self.width),
                    final=overlong or is_last,
                    most=most,
                )
                if overlong and records.used > MAX_RECORD_BYTES:
                    raise InputError(
                        f"{self.name}, line {line}: the row is longer than the limit of "
                        f"{MAX_RECORD_BYTES >> 20} MiB. Check that the file is a table."
                    )
                if records.used:
                    yield records, offset, line
                pending = pending[records.used :]
                offset, line = offset + records.used, line + records.lines
                if not is_last and len(records.facts) < most:
                    break

    def _blocks(self) -> Iterator[tuple[bytes, bool]]:
        """The text as UTF-8, and whether each block is the last."""
        if self.end is not None:
            with self.path.open("rb") as file:
                file.seek(self.start)
                while block := file.read(min(BLOCK_BYTES, self.end - file.tell())):
                    yield block, file.tell() == self.end
            return
        chunks: Iterator[bytes] = decompressed_chunks(self.path)
        if self.encoding != "utf-8":
            chunks = map(str.encode, codecs.iterdecode(chunks, self.encoding, "replace"))
        gathered = bytearray(next(chunks, b"").removeprefix(codecs.BOM_UTF8))
        try:
            for chunk in chunks:
                if len(gathered) >= BLOCK_BYTES:
                    yield bytes(gathered), False
                    gathered.clear()
                gathered += chunk
        except CutOff:
            yield bytes(gathered), False
            raise
        yield bytes(gathered), True


def open_delimited(name: str, path: Path, known: Collection[str], encoding: str | None) -> Grid:
    head = first_bytes(path, HEAD_BYTES)
    encoding = codecs.lookup(encoding or _encoding_of(name, head)).name
    text = head.decode(encoding, errors="replace").lstrip("\ufeff")
    separator = _separator(text, known)
    rows, starts = _first_rows(text, separator)
    guess = find_header(rows, known)
    if not guess.known_names and "\0" in text:
        raise InputError(_UNKNOWN_FORMAT.format(name))
    header = header_of(guess, rows)
    while header and not header[-1]:
        header.pop()
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")
    first = guess.row + (guess.names is not None) if header else 0
    least = _least_width(rows[first:], len(header))
    whole = _Text(name, path, encoding, separator, len(header), least, starts[first])
    pieces: list[Piece] = [whole]
    if encoding == "utf-8" and not compression_of(path):
        start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
        pieces = replace(whole, start=start, end=path.stat().st_size).split()
    notes = () if encoding.startswith("utf") else (_ENCODING_NOTE.format(encoding),)
    return Grid("TSV" if separator == "\t" else "CSV", header, pieces, notes)


def _separator(text: str, known: Collection[str]) -> str:
    if stated := re.match(r'"?sep=([,;|\t])', text):
        return stated[1]

    merits = {}
    for separator in SEPARATORS:
        known_names, regular_rows, *_ = find_header(_first_rows(text, separator)[0], known)
        if separator == " ":
            # Spaces also separate the words of titles and posts, so they need more to win.
            merits[separator] = (0, regular_rows * (regular_rows > 1), known_names)
        elif known_names >= SURE_NAMES:
            return separator
        else:
            merits[separator] = (known_names, regular_rows, known_names)
    return max(merits, key=merits.__getitem__)


def _least_width(rows: list[list[str]], width: int) -> int:
    """A short row is cut off, unless the file's habit is to leave out a row's last empty cells."""
    rows = [row for row in rows if not row[0].startswith(COMMENTS)]
    short = sum(len(row) < width for row in rows)
    return 1 if short > 1 and all(row[-1].strip() for row in rows) else width


_UNKNOWN_FORMAT = (
    "{} is not in a format that midmod reads: JSON, CSV, TSV, Parquet or xlsx, plain or as gz, "
    "bz2, xz or zstd. If it is text, name its encoding with --encoding."
)
_ENCODING_NOTE = "Read as {} text. If letters look wrong, import it again with --encoding."


def _encoding_of(name: str, head: bytes) -> str:
    # A few corrupt bytes must cost their own rows, and not every accent and emoji in the file.
    as_utf8 = head.decode(errors="replace")
    beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if beyond_ascii > 2 * as_utf8.count("\ufffd") and "\0" not in as_utf8:
        return "utf_8"
    from charset_normalizer import from_bytes

    # A head that stops in the middle of a character would fit no Unicode encoding.
    end = len(head)
    if not head.endswith((b"\n", b"\n\0")):
        ends = range(end // 4 * 4, 0, -4)
        end = next((end for end in ends if head[end - 4 : end].isascii()), end)
    # The library's ranking prefers Windows-1252 too readily, so ours counts.
    encodings = ["utf_8", "utf_32", "utf_16", "cp1252"]
    fits = from_bytes(head[:end], cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    if not fits:
        raise InputError(_UNKNOWN_FORMAT.format(name))
    return min((fit.encoding for fit in fits), key=encodings.index)


def _first_rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows that are not blank, and the lines on which they and the next one start."""
    lines = io.StringIO(text[: csv.field_size_limit()], newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [1]
    for row in islice(reader, 20 * HEADER_SEARCH_ROWS):
        if any(cell.strip() for cell in row):
            rows.append(row)
            starts.append(0)
        starts[-1] = reader.line_num + 1
        if len(rows) == HEADER_SEARCH_ROWS:
            break
    return rows, starts


def _cells(records: Records, chosen: Ints, count: int) -> list[pa.Array]:
    return [records.column(slot, chosen).cast(pa.string()) for slot in range(count)]


def _undecodable(records: Records, chosen: Ints, count: int) -> dict[int, str]:
    reason = "the text is not UTF-8, unlike the rest of the file; --encoding names another"
    return {
        record: reason
        for slot in range(count)
        for record, cell in zip(
            chosen.tolist(), records.column(slot, chosen).to_pylist(), strict=True
        )
        if cell.decode(errors="ignore").encode() != cell
    }
