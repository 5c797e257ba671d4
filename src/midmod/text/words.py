"""Texts as keywords and tokens see them: folded, and with their word boundaries marked.

A text becomes a run of *units*, each a folded code point with flags. Whitespace, a hyphen or an
underscore between words, and the "#" or "@" of a span all become one blank. A link becomes one
unit that is no character. Every text ends with such a unit too.
"""

from typing import NamedTuple

import numpy as np

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel
from midmod.text.batches import Batch
from midmod.text.characters import (
    CODE,
    DIGIT,
    LETTER,
    LOWER,
    MARK,
    SPACE,
    UNSPACED,
    UPPER,
    WORD,
    cells_of,
)
from midmod.text.spans import HASHTAG, KIND, LINK, START, STOP, find_spans

# A unit keeps the cell's LETTER, DIGIT, MARK and UNSPACED, and has these besides.
BREAK = 1 << 25  # A word may start here, or end just before.
PART = 1 << 26  # So may a capitalised part of a hashtag.
IN_HASHTAG = 1 << 27
IN_HANDLE = 1 << 28
IN_SPAN = IN_HASHTAG | IN_HANDLE
_KEPT = CODE | WORD | UNSPACED

BLANK, _HYPHEN, _UNDERSCORE, _APOSTROPHE, _N, _T = b" -_'nt"
_FIRST_FLAG_LETTER, _LAST_FLAG_LETTER = 0x1F1E6, 0x1F1FF


class Words(NamedTuple):
    """Text ``i`` is ``units[offsets[i]:offsets[i + 1]]``."""

    units: Array
    offsets: Ints
    origins: Array
    """The byte of the batch that each unit came from."""


def split_words(batch: Batch) -> Words:
    """Fold the texts and mark their words."""
    cells = cells_of(batch.data)
    return Words(*_split(cells, batch.offsets, find_spans(batch.data, cells, batch.offsets)))


@kernel
def _split(cells: Array, offsets: Ints, spans: Ints) -> tuple[Array, Ints, Array]:
    units = np.empty(len(cells) + len(offsets), np.uint32)
    origins = np.empty(len(units), np.uint32)
    bounds = np.zeros(len(offsets), np.int64)
    used = span = 0
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        while at < end:
            stop, zone = end, 0
            if span < len(spans) and spans[span, START] > at:
                stop = min(end, spans[span, START])
            elif span < len(spans):
                kind, stop = spans[span, KIND], spans[span, STOP]
                span += 1
                if kind == LINK or used == bounds[row] or units[used - 1] & CODE != BLANK:
                    units[used] = BREAK | (0 if kind == LINK else BLANK)
                    used += 1
                origins[used - 1] = at
                zone = IN_HASHTAG if kind == HASHTAG else IN_HANDLE
                at = stop if kind == LINK else at + 1
            used = _fold(cells, at, stop, zone, units, origins, used)
            at = stop
        units[used], origins[used] = BREAK, end
        used += 1
        bounds[row + 1] = used
    return units[:used], bounds, origins


@kernel
def _fold(
    cells: Array, start: int, stop: int, zone: int, units: Array, origins: Array, used: int
) -> int:
    """Append the units of a stretch of prose, a hashtag or a handle."""
    before = 0
    for at in range(start, stop):
        cell = int(cells[np.uint64(at)])
        # One test for all the rare cases, so that plain words run without a branch.
        if (
            (cell & CODE == 0)
            | (cell & (LETTER | DIGIT | SPACE) == 0)
            | (cell & before & SPACE != 0)
        ):
            if cell & CODE == 0 or cell & CODE == before & CODE == BLANK:
                continue
            cell = _read_sign(before, cell, _following(cells, at, stop), zone)
        in_word = (cell & WORD != 0) & (before & WORD != 0) & ((cell | before) & UNSPACED == 0)
        continues = in_word | (cell & MARK != 0) & (before != 0)
        unit = cell & _KEPT | zone | BREAK * (not continues)
        if zone == IN_HASHTAG and _starts_part(before, cell, _following(cells, at, stop)):
            unit |= PART
        units[np.uint64(used)], origins[np.uint64(used)] = unit, at
        used += 1
        before = cell
    return used


@inline
def _following(cells: Array, at: int, stop: int) -> int:
    """The next cell that has a code point, or zero."""
    at += 1
    while at < stop and not cells[at] & CODE:
        at += 1
    return int(cells[at]) if at < stop else 0


@inline
def _read_sign(before: int, cell: int, after: int, zone: int) -> int:
    """The cell that punctuation or a symbol counts as, between these two."""
    code = cell & CODE
    if code == _UNDERSCORE and zone == IN_HANDLE:
        return cell | LETTER
    if code in (_HYPHEN, _UNDERSCORE) and zone != IN_HANDLE and before & WORD and after & WORD:
        return BLANK | SPACE
    # "women's" has the word "women", but "won't" does not have "won".
    if code == _APOSTROPHE and before & CODE == _N and after & CODE == _T:
        return cell | LETTER
    # A country's flag is two code points, and flags in a row must not be paired anew.
    opens_flag = _FIRST_FLAG_LETTER <= before & CODE <= _LAST_FLAG_LETTER and not before & MARK
    return cell | MARK if opens_flag and _FIRST_FLAG_LETTER <= code <= _LAST_FLAG_LETTER else cell


@inline
def _starts_part(before: int, cell: int, after: int) -> bool:
    """As at the bars of "End|The|GOP|Shutdown|2013"."""
    if cell & MARK:
        return False
    if (before ^ cell) & DIGIT:
        return True
    return bool(cell & UPPER) and (not before & UPPER or bool(after & LOWER))
