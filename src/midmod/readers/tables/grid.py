"""What every container of a table offers: a header, and rows in pieces."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import pyarrow as pa

from midmod.readers.compression import CutOff, decompressed_chunks
from midmod.runtime.arrays import Ints

BATCH_ROWS = 65_536
HEADER_SEARCH_ROWS = 50
"""A header is looked for this far down, below titles and comments."""

SURE_NAMES = 4
"""A row with this many known column names is the header."""
COMMENTS = ("#", "%", "```", "\x1a")

_PUNCTUATION = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


class BadRow(NamedTuple):
    line: int
    reason: str
    content: str


@dataclass(frozen=True)
class Rows:
    """The wanted columns of some rows, and the line on which each row starts."""

    columns: list[pa.Array]
    lines: Ints
    bad: list[BadRow] = field(default_factory=list)


class Piece(Protocol):
    """A picklable share of a grid."""

    def rows(self, columns: Sequence[int]) -> Iterator[Rows]: ...


@dataclass(frozen=True)
class Grid:
    container: str
    header: list[str]
    """A table without a header has "1", "2" and so on."""
    pieces: list[Piece]
    notes: tuple[str, ...] = ()


def first_bytes(path: Path, size: int) -> bytes:
    head = b""
    with suppress(CutOff):
        for chunk in decompressed_chunks(path):
            if len(head := head + chunk) >= size:
                break
    return head[:size]


def column_key(name: str) -> str:
    """The same for "post_id", "Post ID" and "postId"."""
    return _PUNCTUATION.sub("", name).casefold()


class HeaderGuess(NamedTuple):
    """Better guesses compare greater."""

    known_names: int
    regular_rows: int
    row: int
    """The header's position, or that of the first row of data if there is no header."""
    names: list[str] | None


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> HeaderGuess:
    """The first row with most known column names, or else the first of the usual width."""
    rows = rows[:HEADER_SEARCH_ROWS]
    widths = [0 if row[0].startswith(COMMENTS) else _filled_width(row) for row in rows]
    usual = max(widths, key=lambda width: (width > 1, widths.count(width), width), default=0)
    regular = widths.count(usual) if usual > 1 else 0
    names = {key for key in known if not key.isdecimal()}
    scores = []
    for row in rows:
        scores.append(len(names.intersection(map(column_key, row))))
        if scores[-1] >= SURE_NAMES:
            break
    # One known word alone may be a title, or a post's whole text.
    if max(scores, default=0) >= 2:
        at = scores.index(max(scores))
        return HeaderGuess(scores[at], regular, at, list(rows[at]))
    if not usual:
        return HeaderGuess(0, 0, 0, [])
    at = next(at for at, width in enumerate(widths) if width >= usual)
    numeric = [any(_NUMBER.fullmatch(cell.strip()) for cell in row) for row in rows[at : at + 2]]
    # A user who names columns by position has no header, unless words stand above numbers.
    by_position = len(names) < len(known) and not scores[at] and not numeric[-1]
    return HeaderGuess(0, regular, at, None if numeric[0] or by_position else list(rows[at]))


def _filled_width(row: Sequence[str]) -> int:
    return next((width for width in range(len(row), 0, -1) if row[width - 1].strip()), 0)


def header_of(guess: HeaderGuess, rows: Sequence[Sequence[str]]) -> list[str]:
    if guess.names is None:
        return [str(position + 1) for position in range(len(rows[guess.row]))]
    return [name.strip() for name in guess.names]
