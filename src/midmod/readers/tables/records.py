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
def _ends_cell(data: Array, at: int, separator: int) -> bool:
    return bool(at >= len(data) or data[at] == separator or data[at] == _LF or data[at] == _CR)


@inline
def _past_spaces(data: Array, at: int) -> int:
    while at < len(data) and data[at] == _SPACE:
        at += 1
    return at


@kernel
def _closing_quote(data: Array, at: int, separator: int) -> tuple[int, int, int]:
    """The mark that ends a quoted cell (-1 if misplaced), the escape used, and line breaks."""
    escape = breaks = 0
    while at < len(data):
        byte = data[at]
        if byte == _QUOTE:
            closes = _ends_cell(data, at + 1, separator) or (
                _ends_cell(data, _past_spaces(data, at + 1), separator) and escape != _BACKSLASH
            )
            doubled = at + 1 < len(data) and data[at + 1] == _QUOTE
            # R and Spark write \" for a quotation mark, where others write "".
            if data[at - 1] == _BACKSLASH and escape != _QUOTE and not closes and not doubled:
                escape = _BACKSLASH
            elif data[at - 1] == _BACKSLASH and escape == _BACKSLASH:
                pass
            elif doubled:
                escape = _QUOTE
                at += 1
            else:
                return (at if closes else -1), escape, breaks
        elif byte == _LF or (byte == _CR and (at + 1 == len(data) or data[at + 1] != _LF)):
            breaks += 1
        at += 1
    return len(data), escape, breaks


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
    count = start = line = 0
    one_line = False
    while start < len(data) and count < len(facts):
        at = start
        cells = filled = breaks = unclosed = 0
        spans[count] = 0
        while True:
            first = _past_spaces(data, at) if separator == _SPACE else at
            opening = _past_spaces(data, at)
            last, escape, inside = -1, 0, 0
            if opening < len(data) and data[opening] == _QUOTE:
                last, escape, inside = _closing_quote(data, opening + 1, separator)
                if last == len(data) and not final:
                    return count, start, line
                if last == len(data) or (inside and (one_line or last < 0)):
                    last, unclosed = -1, 1
            if last >= 0:
                first, breaks = opening + 1, breaks + inside
                at = last + 1 if separator == _SPACE else _past_spaces(data, last + 1)
            else:
                at, escape = first, 0
                while not _ends_cell(data, at, separator):
                    at += 1
                last = at
            if cells < len(slots) and slots[cells] >= 0:
                spans[count, slots[cells], 0] = first
                spans[count, slots[cells], 1] = last
                spans[count, slots[cells], 2] = escape
            cells += 1
            if last > opening:
                filled = cells
            if at >= len(data) or data[at] != separator:
                break
            at += 1
        if at + 1 >= len(data) and not final:
            break
        # A record of several lines with the wrong width began with a stray mark. Read it again.
        one_line = breaks > 0 and (cells < widths[0] or filled > widths[1])
        if one_line:
            continue
        if filled:
            for fact, value in enumerate((start, at, line, cells, filled, unclosed)):
                facts[count, fact] = value
            count += 1
        line += breaks + 1
        start = at + (2 if at + 1 < len(data) and data[at] == _CR and data[at + 1] == _LF else 1)
    return count, min(start, len(data)), line


@kernel
def _gather(data: Array, spans: Ints, slot: int, chosen: Ints) -> tuple[Array, Array]:
    size = 0
    for record in chosen:
        size += spans[record, slot, 1] - spans[record, slot, 0]
    offsets = np.zeros(len(chosen) + 1, np.int32)
    values = np.empty(size, np.uint8)
    size = 0
    for row, record in enumerate(chosen):
        at, end, escape = spans[record, slot, 0], spans[record, slot, 1], spans[record, slot, 2]
        while at < end:
            if escape and data[at] == escape and at + 1 < end and data[at + 1] == _QUOTE:
                at += 1
            values[size] = data[at]
            size += 1
            at += 1
        offsets[row + 1] = size
    return offsets, values
