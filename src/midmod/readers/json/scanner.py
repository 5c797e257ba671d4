"""Finding the records in JSON of any layout: in arrays, pretty-printed, or run together."""

from collections.abc import Iterator

import numpy as np

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel

_NEWLINE, _QUOTE, _BACKSLASH, _COMMA = b'\n"\\,'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{}[]"
_SPACE = 32
_NULL = np.frombuffer(b"null", np.uint8)
_SPANS_PER_CALL = 4096

# The scanner's state.
_LINE, _INDENT, _FRESH_LINE, _OPEN_ARRAYS = range(4)


class Scanner:
    """Cuts a stream of bytes into objects. Arrays around them are seen through.

    Nothing is validated here. Whatever is not an object comes out line by line, and an object
    that is never closed ends where the next begins, so that one fault costs one record.
    """

    def __init__(self, first_line: int = 1) -> None:
        self._state = np.array([first_line, 0, 1, 0], dtype=np.int64)
        self.pending = b""
        """The start of a record whose end has not come yet."""

    @property
    def line(self) -> int:
        return int(self._state[_LINE])

    @property
    def is_in_array(self) -> bool:
        return bool(self._state[_OPEN_ARRAYS])

    def feed(self, more: bytes, last: bool) -> Iterator[tuple[int, bytes]]:
        """Yield the first line and the content of each record that is now complete."""
        data, position = self.pending + more, 0
        spans = np.empty((_SPANS_PER_CALL, 3), dtype=np.int64)
        found = len(spans)
        while found == len(spans):
            view = np.frombuffer(data, np.uint8)
            found, position = _scan(view, position, last, self._state, spans)
            for line, start, end in spans[:found].tolist():
                yield line, data[start:end]
        self.pending = data[position:]


@kernel
def _scan(data: Array, at: int, last: bool, state: Ints, spans: Ints) -> tuple[int, int]:
    """Fill ``spans`` with (line, start, end). Returns their number and where to go on."""
    found = 0
    while at < len(data) and found < len(spans):
        byte, end = data[at], at + 1
        if byte == _NEWLINE:
            state[_LINE] += 1
            state[_INDENT], state[_FRESH_LINE] = 0, 1
            at = end
            continue
        if byte <= _SPACE:
            state[_INDENT] += state[_FRESH_LINE]
            at = end
            continue
        if byte == _OPEN_ARRAY:
            # At the very start of a line, an array follows one that was cut off, if any.
            restarts = state[_FRESH_LINE] == 1 and state[_INDENT] == 0
            state[_OPEN_ARRAYS] = 1 if restarts else state[_OPEN_ARRAYS] + 1
        elif byte == _CLOSE_ARRAY:
            state[_OPEN_ARRAYS] = max(0, state[_OPEN_ARRAYS] - 1)
        elif byte == _NULL[0] and _is_null(data, at):
            end = at + len(_NULL)
        elif byte != _COMMA:
            if byte == _OPEN_OBJECT:
                end, lines, indent = _end_of_object(data, at, state[_INDENT])
            else:
                end, lines, indent = _end_of_line(data, at), 0, state[_INDENT]
            if end < 0 and not last:
                break
            if end < 0:  # The record's own fault tells that the file is cut off.
                end, state[_OPEN_ARRAYS] = len(data), 0
            spans[found, 0], spans[found, 1], spans[found, 2] = state[_LINE], at, end
            found += 1
            state[_LINE] += lines
            state[_INDENT] = indent
        state[_FRESH_LINE] = 0
        at = end
    return found, at


@inline
def _is_null(data: Array, at: int) -> bool:
    for offset in range(len(_NULL)):
        if at + offset >= len(data) or data[at + offset] != _NULL[offset]:
            return False
    return True


@inline
def _end_of_line(data: Array, at: int) -> int:
    while at < len(data) and data[at] != _NEWLINE:
        at += 1
    return at if at < len(data) else -1


@inline
def _end_of_object(data: Array, at: int, indent: int) -> tuple[int, int, int]:
    """Where the object ends (-1 if beyond the data), its line ends, and its last line's indent.

    A line that opens a value and is indented no more than the object must be the next record,
    unless the object is printed without any indentation.
    """
    depth = lines = 0
    line_indent, size = indent, len(data)
    broken = unindented = False
    while at < size:
        byte = data[at]
        at += 1
        if byte == _QUOTE:
            while at < size and data[at] != _QUOTE and data[at] != _NEWLINE:
                escapes = data[at] == _BACKSLASH and at + 1 < size and data[at + 1] != _NEWLINE
                at += 2 if escapes else 1
            if at < size and data[at] == _NEWLINE:
                broken = True
            else:
                at += 1
        elif byte == _OPEN_OBJECT:
            depth += 1
        elif byte == _CLOSE_OBJECT:
            depth -= 1
            if depth == 0 and not broken:
                return at, lines, line_indent
        elif byte == _NEWLINE:
            line_start = at
            while at < size and data[at] <= _SPACE and data[at] != _NEWLINE:
                at += 1
            line_indent = at - line_start
            if at < size and line_indent <= indent:
                opens = data[at] == _OPEN_OBJECT or data[at] == _OPEN_ARRAY
                if opens and (broken or not unindented):
                    return line_start - 1, lines, line_indent
                unindented = unindented or (lines == 0 and data[at] == _QUOTE)
            lines += 1
    return -1, lines, line_indent
