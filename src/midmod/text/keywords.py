"""Which posts are on a topic."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from midmod.errors import InputError
from midmod.runtime.arrays import Array, Bools, Ints
from midmod.runtime.kernels import inline, kernel
from midmod.text.batches import Batch, Texts, batch_of, batches, joined, offsets_of
from midmod.text.characters import CODE, DIGIT, LETTER, MARK, WORD
from midmod.text.words import BLANK, BREAK, IN_HANDLE, IN_HASHTAG, IN_SPAN, PART, Words, split_words

LETTERS_TO_MATCH_INSIDE_HASHTAG = 6

# A spelling's rule is these flags, and IN_HASHTAG or IN_HANDLE if it was typed with "#" or "@".
_PREFIX, _LONG, _RUN_TOGETHER = 1, 2, 4
_QUOTED = re.compile(r"""["“„«'‘](.*)["”“»'’]""", re.DOTALL)


class _Trie(NamedTuple):
    """State 0 is the dead end and state 1 the root, as column 0 is any letter of no keyword."""

    columns: Array
    moves: Array
    rule_offsets: Ints
    rules: Ints


class Keywords:
    """A topic: the posts that have one of ``words`` and none of ``exclude``.

    - A keyword or phrase matches whole words, whatever the case or accents, but not in links.
      A hyphen between words counts as a space. Other signs and emoji match themselves.
    - ``word*`` is a prefix. Scripts written without spaces match anywhere.
    - Inside a hashtag it matches capitalised parts or, from six letters, anywhere. There a phrase
      also matches run together.
    - ``#tag`` matches only that hashtag, and ``@name`` only that handle. A plain keyword matches a
      handle only if it is the name: "nasa" matches "@NASA" but not "@NASA_Mars".
    """

    def __init__(self, words: Iterable[str], exclude: Iterable[str] = ()) -> None:
        self.words = (words,) if isinstance(words, str) else tuple(words)
        self.exclude = (exclude,) if isinstance(exclude, str) else tuple(exclude)
        if not self.words:
            raise InputError("a topic needs at least one keyword")
        self._wanted = _build_trie(self.words)
        self._unwanted = _build_trie(self.exclude) if self.exclude else None

    def __repr__(self) -> str:
        return f"Keywords({self.words!r}, exclude={self.exclude!r})"

    def match(self, texts: Texts) -> Bools:
        """Whether each text is on topic. A null is not."""
        return joined((on_topic for _, _, on_topic in self._search(texts)), np.bool_)

    def matched_forms(self, texts: Texts) -> Counter[str]:
        """How many on-topic texts have each word, phrase or hashtag that matched, as written."""
        forms: Counter[str] = Counter()
        for batch, hits, on_topic in self._search(texts):
            data = batch.data.tobytes()
            found = dict.fromkeys(
                (row, " ".join(data[start:stop].decode(errors="ignore").split()))
                for row, start, stop in hits[on_topic[hits[:, 0]]].tolist()
            )
            forms.update(form for _, form in found)
        return forms

    def _search(self, texts: Texts) -> Iterator[tuple[Batch, Ints, Bools]]:
        for batch in batches(texts):
            words = split_words(batch)
            on_topic = np.zeros(len(batch.offsets) - 1, np.bool_)
            hits = _find(words, ~on_topic, self._wanted)
            on_topic[hits[:, 0]] = True
            if self._unwanted:
                on_topic[_find(words, on_topic, self._unwanted)[:, 0]] = False
            yield batch, hits, on_topic


def _spellings(keyword: str) -> Iterator[tuple[list[int], int]]:
    """The code points to look for, each with its rule."""
    if not isinstance(keyword, str):
        raise InputError(f"the keyword {keyword!r} is not text: put it in quotes")
    text = keyword.strip()
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].strip()
    rule = _PREFIX if text.endswith("*") else 0
    units = _units_of(text.removesuffix("*"), keyword)
    rule |= units[0] & IN_SPAN
    letters = [unit for unit in units if unit & WORD and unit & CODE != ord("'")]
    # An Indian vowel sign is a letter to its readers.
    if len(letters) >= LETTERS_TO_MATCH_INSIDE_HASHTAG:
        rule |= _LONG
    yield [unit & CODE for unit in units], rule
    # Without its signs "C++" would be another word, unlike "AT&T" or "women's march".
    if len(letters) < len(units) and units[0] & WORD and units[-1] & WORD and not rule & IN_SPAN:
        yield [unit & CODE for unit in letters], rule | _RUN_TOGETHER


def _units_of(text: str, keyword: str) -> list[int]:
    if "*" in text:
        raise InputError(f"in the keyword {keyword!r}, * can only come last, as in 'vaccin*'")
    if any(unicodedata.category(character) == "Cs" for character in text):
        raise InputError(f"the keyword {keyword!r} is not valid text: type it again, in UTF-8")
    units: list[int] = split_words(batch_of([text])).units[:-1].tolist()
    if not all(unit & CODE for unit in units):
        raise InputError(f"the keyword {keyword!r} has a link, but links are not searched: drop it")
    while units and units[0] & CODE == BLANK:
        del units[0]
    while units and units[-1] & CODE == BLANK:
        del units[-1]
    if not any(
        unit & (LETTER | DIGIT) or unicodedata.category(chr(unit & CODE)) in ("So", "Sc")
        for unit in units
    ):
        raise InputError(f"the keyword {keyword!r} has no letter, digit or emoji: drop it")
    return units


def _build_trie(keywords: tuple[str, ...]) -> _Trie:
    column_of: dict[int, int] = {}
    edges: dict[tuple[int, int], int] = {}
    endings: set[tuple[int, int]] = set()
    for keyword in keywords:
        for codes, rule in _spellings(keyword):
            state = 1
            for code in codes:
                column = column_of.setdefault(code, len(column_of) + 1)
                state = edges.setdefault((state, column), len(edges) + 2)
            endings.add((state, rule))
    columns = np.zeros(max(column_of) + 2, np.uint32)
    columns[list(column_of)] = list(column_of.values())
    moves = np.zeros((len(edges) + 2, len(column_of) + 1), np.uint32)
    moves[tuple(np.array(list(edges)).T)] = list(edges.values())
    states, rules = np.array(sorted(endings), np.int64).T.copy()
    return _Trie(columns, moves, offsets_of(np.bincount(states, minlength=len(moves))), rules)


@kernel
def _find(words: Words, searched: Bools, trie: _Trie) -> Ints:
    """The row, first byte and end of each match, widened to whole words, hashtags and handles."""
    units, offsets, origins = words
    columns, moves, rule_offsets, rules = trie
    hits = np.empty((len(units), 3), np.uint32)
    starts = np.empty(len(units), np.uint32)
    count = 0
    for row in range(len(searched)):
        if not searched[row]:
            continue
        candidates = _list_starts(units, offsets[row], offsets[row + 1] - 1, trie, starts)
        covered = offsets[row]
        for candidate in range(candidates):
            start = int(starts[candidate])
            state, at, stop = 1, start, 0
            while state and start >= covered:
                state = moves[np.uint64(state), _column(columns, units[np.uint64(at)])]
                at += 1
                for rule in range(rule_offsets[state], rule_offsets[state + 1]):
                    stop = at if _fits(units, start, at, rules[rule]) else stop
            if stop:
                start, covered = _widen(units, start, stop)
                # The sign of a hashtag or handle is in no unit of it, but in the blank before.
                hits[count, 0], hits[count, 2] = row, origins[covered]
                hits[count, 1] = origins[start - (units[start] & IN_SPAN != 0)]
                count += 1
    return hits[:count]


@kernel
def _list_starts(units: Array, first: int, end: int, trie: _Trie, starts: Array) -> int:
    """Write where a keyword may start, going by two letters, and return how many places there are.

    Nothing here branches, so the processor does not guess wrong at every word.
    """
    columns, moves, rule_offsets, _ = trie
    boundaries = count = 0
    for at in range(first, end):
        starts[np.uint64(boundaries)] = at
        boundaries += units[np.uint64(at)] & (BREAK | IN_HASHTAG) != 0
    for boundary in range(boundaries):
        start = starts[np.uint64(count)] = starts[boundary]
        state = moves[1, _column(columns, units[start])]
        complete = rule_offsets[state] != rule_offsets[state + 1]
        count += complete | (moves[state, _column(columns, units[start + 1])] != 0)
    return count


@inline
def _column(columns: Array, unit: int) -> Any:
    return columns[np.uint64(min(unit & CODE, len(columns) - 1))]


@kernel
def _fits(units: Array, start: int, stop: int, rule: int) -> bool:
    """Whether a spelling found here begins and ends where its rule allows."""
    first, after = units[start], units[stop]
    if after & MARK and not rule & _PREFIX:
        return False
    opens_span = first & IN_SPAN and not units[start - 1] & IN_SPAN
    if rule & IN_SPAN:
        ends = not after & IN_SPAN and after & BREAK
        return bool(opens_span and first & rule & IN_SPAN and (ends or rule & _PREFIX))
    if first & IN_HANDLE and not opens_span:
        return False
    in_hashtag = IN_HASHTAG
    for at in range(start, stop):
        in_hashtag &= units[at]
    if in_hashtag and rule & _LONG:
        return True
    if rule & _RUN_TOGETHER and not in_hashtag:
        return False
    return bool(first & (BREAK | PART) and (after & (BREAK | PART) or rule & _PREFIX))


@inline
def _widen(units: Array, start: int, stop: int) -> tuple[int, int]:
    while units[start] & units[start - 1] & IN_SPAN:
        start -= 1
    while units[stop] & IN_SPAN & units[stop - 1] or not units[stop] & BREAK:
        stop += 1
    return start, stop
