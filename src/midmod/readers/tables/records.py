"""Cutting delimited bytes into records and cells.

Arrow's and DuckDB's readers do not know on which line a record with line breaks starts, and let
one stray quotation mark swallow the rows after it. Here such a mark costs one line at most.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel

_LF, _CR, _SPACE, _QUOTE, _BACKSLASH = b'\n\r "\\'

# The columns of Records.facts. FILLED counts cells up to the last that is not empty.
START, END, LINE, WIDTH, FILLED, UNCLOSED = range(6)


@dataclass(frozen=True)
class Records:
    data: Array
    facts: Ints
    spans: Ints
    """For each record and wanted column: start, end, and the escape character inside or 0."""
    used: int
    """How many bytes the complete records take."""
    lines: int

    def column(self, slot: int, chosen: Ints) -> pa.Array:
        """One wanted column of the chosen records, as bytes."""
        offsets, values = _gather(self.data, self.spans, slot, chosen)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values)]
        return pa.Array.from_buffers(pa.binary(), len(chosen), buffers)

    def text(self, record: int) -> str:
        start, end = self.facts[record, [START, END]]
        return self.data[start : min(end, start + 2000)].tobytes().decode(errors="replace").strip()


def split_records(
    block: bytes, separator: str, slots: Ints, widths: tuple[int, int], *, final: bool, most: int
) -> Records:
    """Up to ``most`` complete records, without blank ones.

    ``slots`` gives each column's place among the wanted ones, or -1. ``widths`` are the fewest and
    most cells expected. ``final`` says that no bytes follow.
    """
    data = np.frombuffer(block, np.uint8)
    facts = np.empty((most, 6), np.int32)
    spans = np.zeros((most, int(slots.max(initial=-1)) + 1, 3), np.int32)
    count, used, lines = _split(data, ord(separator), slots, widths, final, facts, spans)
    return Records(data, facts[:count], spans, used, lines)


@inline
def _ends_cell(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == _LF) | (byte == _CR)


@kernel
def _quoted_cell(data: Array, opening: int, separator: int) -> tuple[int, int, int, int]:
    """The closing mark (-1 if misplaced), the cell's end, the escape used, and line breaks."""
    size, at = len(data), opening + 1
    escape = breaks = 0
    while at < size:
        byte = data[np.uint64(at)]
        at += 1
        if byte > _QUOTE or byte == _SPACE:
            continue
        following = data[at] if at < size else _LF
        if byte != _QUOTE:
            breaks += byte == _LF or (byte == _CR and following != _LF)
            continue
        end = at
        while end < size and data[end] == _SPACE and separator != _SPACE:
            end += 1
        closes = end == size or _ends_cell(data[end], separator)
        # R and Spark write \" for a quotation mark, where others write "".
        if data[at - 2] == _BACKSLASH and (
            escape == _BACKSLASH or not (escape or closes or following == _QUOTE)
        ):
            escape = _BACKSLASH
        elif following == _QUOTE:
            escape = _QUOTE
            at += 1
        else:
            return (at - 1 if closes else -1), end, escape, breaks
    return size, size, escape, breaks


@kernel
def _split(
    data: Array,
    separator: int,
    slots: Ints,
    widths: tuple[int, int],
    final: bool,
    facts: Ints,
    spans: Ints,
) -> tuple[int, int, int]:
    size = len(data)
    count = start = line = 0
    one_line = False
    while start < size and count < len(facts):
        at = start - 1
        cells = filled = breaks = unclosed = 0
        while True:
            first = at = at + 1
            while at < size and data[at] == _SPACE:
                at += 1
            opening, last, escape = at, -1, 0
            if at < size and data[at] == _QUOTE:
                last, end, escape, inside = _quoted_cell(data, at, separator)
                if last == size and not final:
                    return count, start, line
                if last == size or (inside and (one_line or last < 0)):
                    last, unclosed = -1, 1
                if last >= 0:
                    first, opening, at, breaks = at + 1, at + 1, end, breaks + inside
            if last < 0:
                while at < size and not _ends_cell(data[np.uint64(at)], separator):
                    at += 1
                last, escape = at, 0
            slot = slots[cells] if cells < len(slots) else -1
            if slot >= 0:
                spans[count, slot, 0], spans[count, slot, 1] = first, last
                spans[count, slot, 2] = escape
            cells += 1
            filled = cells if last > opening else filled
            if at == size or data[at] != separator:
                break
        if at + 1 >= size and not final:
            break
        # A record of several lines with the wrong width began with a stray mark. Read it again.
        one_line = breaks > 0 and (cells < widths[0] or filled > widths[1])
        if one_line or not filled:
            spans[count] = 0
        else:
            for fact, value in enumerate((start, at, line, cells, filled, unclosed)):
                facts[count, fact] = value
            count += 1
        if not one_line:
            line += breaks + 1
            start = at + (2 if at + 1 < size and data[at] == _CR and data[at + 1] == _LF else 1)
    return count, min(start, size), line


@kernel
def _gather(data: Array, spans: Ints, slot: int, chosen: Ints) -> tuple[Array, Array]:
    size = 0
    for record in chosen:
        size += spans[record, slot, 1] - spans[record, slot, 0]
    offsets = np.zeros(len(chosen) + 1, np.int32)
    values = np.empty(size, np.uint8)
    size = 0
    for row, record in enumerate(chosen):
        start, end, escape = spans[record, slot, 0], spans[record, slot, 1], spans[record, slot, 2]
        if not escape:
            for step in range(end - start):
                values[np.uint64(size + step)] = data[np.uint64(start + step)]
            size += end - start
        while escape and start < end:
            start += data[start] == escape and start + 1 < end and data[start + 1] == _QUOTE
            values[size] = data[start]
            size, start = size + 1, start + 1
        offsets[row + 1] = size
    return offsets, values
