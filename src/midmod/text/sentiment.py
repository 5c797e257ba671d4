"""VADER's compound score, compiled.

Hutto and Gilbert (2014), "VADER: a parsimonious rule-based model for sentiment analysis of social
media text". The scores equal those of vaderSentiment 3.3.2, so its oddities are kept on purpose.
"""

import math
import string
import sys

import numpy as np
import pyarrow as pa
from vaderSentiment.vaderSentiment import C_INCR as SHOUT_GAIN
from vaderSentiment.vaderSentiment import N_SCALAR as NEGATION

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel
from midmod.text import lexicon as lx
from midmod.text.batches import Texts, batches, column_like, joined
from midmod.text.characters import LOWER, SPACE, UPPER, character_table, decode, wide_starts
from midmod.text.hashing import EMPTY_HASH, extend_hash, new_set, slot_of
from midmod.text.lexicon import BOOSTS, NAME, NEGATES, RATED, SHOUTED, Alphabet, Lexicon

_PUNCTUATION = np.array([chr(byte) in string.punctuation for byte in range(256)])
_BLANK, _EXCLAMATION, _QUESTION, _APOSTROPHE, _N, _T = b" !?'nt"
_SPACE_BIT = SPACE.bit_length() - 1
# VADER adds with ``sum``, which corrects rounding errors from Python 3.12 on. That decides whether
# ratings that cancel out come to zero, and so whether exclamation marks count.
_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
# Blank words around a text's words spare the rules from checking for its ends.
_MARGIN = 3


def compound_scores(texts: Texts) -> pa.Array:
    """Each text's sentiment from -1 to 1, as float32, and null for null."""
    alphabet, lexicon = lx.load()
    parts = []
    for data, offsets in batches(texts):
        wide = wide_starts(data)
        letters, bounds = _transcribe(data, offsets, wide, character_table(data, wide), alphabet)
        parts.append(_score(letters, bounds, int(np.diff(bounds).max()), alphabet, lexicon))
    return column_like(texts, pa.float32(), pa.py_buffer(joined(parts, np.float32)))


@kernel
def _transcribe(
    data: Array, offsets: Ints, wide: Ints, table: Array, alphabet: Alphabet
) -> tuple[Array, Ints]:
    """The texts with one byte a character and emoji spelt out, each followed by a blank."""
    spelling_of, spellings, starts = alphabet[:3]
    size = len(data) + len(offsets)
    for start in wide:
        spelling = spelling_of[decode(data, start)[0]]
        size += starts[spelling + 1] - starts[spelling]
    letters, bounds = np.empty(size, np.uint8), np.zeros(len(offsets), np.int64)
    used = next_wide = 0
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        while next_wide < len(wide) and wide[next_wide] < end:
            used = _copy(data, at, wide[next_wide], letters, used)
            code, width = decode(data, wide[next_wide])
            spelling = spelling_of[code]
            if spelling:
                used = _copy(spellings, starts[spelling], starts[spelling + 1], letters, used)
            else:
                letters[used] = lx.stand_in(table[code, 0])
                used += 1
            at = wide[next_wide] + width
            next_wide += 1
        used = _copy(data, at, end, letters, used) + 1
        letters[used - 1] = _BLANK
        bounds[row + 1] = used
    return letters, bounds


@inline
def _copy(source: Array, start: int, stop: int, target: Array, used: int) -> int:
    for step in range(stop - start):
        target[np.uint64(used + step)] = source[np.uint64(start + step)]
    return used + max(stop - start, 0)


@kernel
def _score(
    letters: Array, bounds: Ints, longest: int, alphabet: Alphabet, lexicon: Lexicon
) -> Array:
    scores = np.zeros(len(bounds) - 1, np.float32)
    room = longest // 2 + 2 * _MARGIN + 1
    words, slots, values = np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room)
    hashes, pieces = np.empty(longest, np.uint64), np.empty(longest, np.int64)
    gears, flags = alphabet.gears, alphabet.flags
    keys, traits, ratings, boosts, phrases = lexicon
    for row in range(len(scores)):
        text = letters[bounds[row] : bounds[row + 1]]
        found = _split(text, gears, flags, hashes, pieces)
        end = _read_words(text, hashes, pieces[:found], keys, traits, words, slots)
        count, before_but = 0, end
        for at in range(_MARGIN, end):
            name = words[at] & NAME
            if name == lx.BUT:
                before_but = min(before_but, count)
            kind_of = name == lx.KIND and words[at + 1] & NAME == lx.OF
            if words[at] & (RATED | BOOSTS) == RATED and not kind_of:
                values[count] = _valence(words, slots, at, ratings, boosts, phrases)
                count += 1
        if count:
            if before_but < end:
                _weigh_contrast(values[:count], before_but)
            scores[row] = _compound(values[:count], text)
    return scores


@kernel
def _split(text: Array, gears: Array, flags: Array, hashes: Array, pieces: Ints) -> int:
    """Write the hash of each prefix, and the end and flags of each piece between blanks.

    Every byte overwrites its piece's row, because a branch at each word's end costs more.
    """
    count, seen, rolling = 0, 0, np.uint64(0)
    for at in range(len(text)):
        byte = text[at]
        hashes[at] = rolling
        rolling = rolling + rolling + gears[byte]
        pieces[np.uint64(count)] = at << 32 | seen
        blank = flags[byte] >> _SPACE_BIT & 1
        seen = (seen | flags[byte]) & (blank - 1)
        count += blank
    return count


@inline
def _trim(text: Array, start: int, stop: int) -> tuple[int, int]:
    """A word without the punctuation around it, unless so little is left that it is an emoticon."""
    first = start + _PUNCTUATION[text[np.uint64(start)]]
    last = stop - _PUNCTUATION[text[np.uint64(stop - 1)]]
    while _PUNCTUATION[text[np.uint64(first)]]:
        first += 1
    while (last > first) & _PUNCTUATION[text[last - 1]]:
        last -= 1
    if (last - first <= 2) & (last - first != stop - start):
        return start, stop
    return first, last


@kernel
def _has_contraction(text: Array, start: int, stop: int) -> bool:
    found = False
    for at in range(start + 1, stop - 1):
        found |= text[at] == _APOSTROPHE and text[at - 1] | 32 == _N and text[at + 1] | 32 == _T
    return found


@kernel
def _read_words(
    text: Array, hashes: Array, pieces: Ints, keys: Array, traits: Array, words: Ints, slots: Ints
) -> int:
    """Write each word's traits and slot in the lexicon, from _MARGIN on. Return where they end."""
    end, shouted, stop = _MARGIN, 0, -1
    for piece in pieces:
        start, stop = stop + 1, piece >> 32
        if start == stop:
            continue
        first, last = _trim(text, start, stop)
        length = np.uint64(min(last - first, lx.LONGEST_WORD))
        key = hashes[np.uint64(last)] - (hashes[np.uint64(first)] << length)
        slot = slot_of(keys, np.int64(key))
        shouts = piece & (UPPER | LOWER) == UPPER
        word = traits[np.uint64(slot)] | SHOUTED * shouts
        if piece & lx.APOSTROPHE and _has_contraction(text, start, stop):
            word |= NEGATES
        words[np.uint64(end)], slots[np.uint64(end)] = word, slot
        shouted += shouts
        end += 1
    if shouted == end - _MARGIN:
        for at in range(_MARGIN, end):
            words[at] &= ~SHOUTED
    words[end] = words[end + 1] = 0
    return end


@kernel
def _valence(
    words: Ints, slots: Ints, at: int, ratings: Array, boosts: Array, phrases: Array
) -> float:
    """The rating of a word, changed by the words around it."""
    one, two, three = words[at - 1] & NAME, words[at - 2] & NAME, words[at - 3] & NAME
    value: float = ratings[slots[at]]
    if one == lx.NO or two == lx.NO or (three == lx.NO and one in (lx.OR, lx.NOR)):
        value *= NEGATION
    elif words[at] & NAME == lx.NO and words[at + 1] & RATED:
        value = 0.0
    if words[at] & SHOUTED:
        value += SHOUT_GAIN if value > 0 else -SHOUT_GAIN
    for distance in range(1, min(3, at - _MARGIN) + 1):
        earlier = words[at - distance]
        if earlier & RATED:
            continue
        if earlier & BOOSTS:
            boost = boosts[slots[at - distance]] * (-1 if value < 0 else 1)
            if earlier & SHOUTED:
                boost += SHOUT_GAIN if value > 0 else -SHOUT_GAIN
            value += boost * (1.0, 0.95, 0.9)[distance - 1]
        value *= _negation(earlier, distance, one, two)
        if distance == 3 and (two or words[at] & NAME):
            value = _apply_phrases(value, words, at, phrases)
    if words[at - 1] & (NAME | RATED) == lx.LEAST and two not in (lx.AT, lx.VERY):
        value *= NEGATION
    return value


@inline
def _negation(earlier: int, distance: int, one: int, two: int) -> float:
    """The factor due to an earlier word. ``one`` and ``two`` name the words that far back."""
    name = earlier & NAME
    if distance > 1:
        between = one if distance == 2 else two
        never_so = name == lx.NEVER and between in (lx.SO, lx.THIS)
        if never_so or (distance == 3 and one in (lx.SO, lx.THIS)):
            return 1.25
        if name == lx.WITHOUT and lx.DOUBT in (one, between):
            return 1.0
    return NEGATION if earlier & NEGATES else 1.0


@kernel
def _apply_phrases(value: float, words: Ints, at: int, phrases: Array) -> float:
    """An idiom near the word replaces its value, and then a phrase like "sort of" adds to it."""
    # First and last word, and -1 for a boosting phrase. A later idiom overrides an earlier one.
    for first, last, sign in (
        (-3, -2, 1), (-3, -1, 1), (-2, -1, 1), (-2, 0, 1), (-1, 0, 1), (0, 1, 1), (0, 2, 1),
        (-3, -1, -1), (-3, -2, -1), (-2, -1, -1),
    ):  # fmt: skip
        if not words[at + first] & NAME:
            continue
        phrase = 0
        for word in range(at + first, at + last + 1):
            phrase = phrase << 8 | words[word] & NAME
        for known in range(len(phrases)):
            if phrases[known, 0] == sign * phrase:
                value = phrases[known, 1] if sign > 0 else value + phrases[known, 1]
    return value


@kernel
def _weigh_contrast(values: Array, before_but: int) -> None:
    """Halve the values before "but" and raise the rest by half, as VADER does.

    For each value in turn VADER scales the first equal one, which may have been scaled already.
    A heap of positions for each distinct value finds it without searching the text.
    """
    bits = values.view(np.int64)
    keys = new_set(2 * len(values))
    # Positions count from one, so that zero is the empty heap.
    heaps, children = np.zeros(len(keys), np.int64), np.zeros((len(values) + 1, 2), np.int64)
    for at in range(len(values)):
        if values[at] == 0:
            continue
        slot = slot_of(keys, extend_hash(EMPTY_HASH, bits[at]))
        first = at + 1
        if heaps[slot]:
            first = heaps[slot]
            rest = _merge_heaps(children, children[first, 0], children[first, 1])
            heaps[slot] = _merge_heaps(children, rest, at + 1)
            children[first, 0] = children[first, 1] = 0
        values[first - 1] *= 0.5 if first <= before_but else 1.5
        key = extend_hash(EMPTY_HASH, bits[first - 1])
        slot = slot_of(keys, key)
        keys[slot] = key
        heaps[slot] = _merge_heaps(children, heaps[slot], first)


@kernel
def _merge_heaps(children: Ints, one: int, other: int) -> int:
    """The root of two skew heaps merged (Sleator and Tarjan 1986). Row zero is scratch."""
    parent = 0
    while one and other:
        smaller, other = min(one, other), max(one, other)
        one = children[smaller, 1]
        children[smaller, 1] = children[smaller, 0]
        children[parent, 0] = smaller
        parent = smaller
    children[parent, 0] = one + other
    return int(children[0, 0])


@kernel
def _compound(values: Array, text: Array) -> float:
    total = error = 0.0
    for value in values:
        rounded = total + value
        error += total - rounded + value if abs(total) >= abs(value) else value - rounded + total
        total = rounded
    if _SUM_IS_COMPENSATED:
        total += error
    if total == 0:
        return 0.0
    exclamations = questions = 0
    for at in range(len(text)):
        exclamations += text[at] == _EXCLAMATION
        questions += text[at] == _QUESTION
    doubt = 0.0 if questions < 2 else questions * 0.18 if questions < 4 else 0.96
    total += math.copysign(min(exclamations, 4) * 0.292 + doubt, total)
    return float(np.rint(total / math.sqrt(total * total + 15) * 10_000) / 10_000)
