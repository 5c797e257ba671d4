"""The word lists of the vaderSentiment package, as arrays for the sentiment kernels.

The kernels read a text with one byte a character. ASCII stands for itself, an emoji is spelt out,
and any other character becomes a stand-in that keeps all that VADER can tell about it.

A word's key is its gear hash (Xia et al. 2014): double, then add the next byte's random number.
The hash of any part of a text follows from those of two of its prefixes.
"""

import hashlib
from functools import cache
from typing import NamedTuple

import numpy as np
from vaderSentiment import vaderSentiment as vader

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel
from midmod.text.characters import CODE_POINTS, LOWER, SPACE, UPPER, case_and_space
from midmod.text.hashing import new_set, slot_of

# A word's traits are these flags, plus its number if a rule or an idiom names it.
NAME = 0xFF
RATED, BOOSTS, NEGATES, SHOUTED = 1 << 8, 1 << 9, 1 << 10, 1 << 11
_RULE_WORDS = "no or nor kind of but least at very never so this without doubt"
NO, OR, NOR, KIND, OF, BUT, LEAST, AT, VERY, NEVER, SO, THIS, WITHOUT, DOUBT = range(1, 15)

_BLANK, _CASELESS, _CAPITAL, _SMALL = ord(" "), 128, 129, 130
APOSTROPHE = 1
# Longer words get an arbitrary key. The lexicon has none.
LONGEST_WORD = 40
_KELVIN_SIGN = "\u212a"  # The one character outside ASCII whose lower case is inside it.


class Alphabet(NamedTuple):
    """How to write a text with one byte a character."""

    spelling_of: Array
    """By code point: the number of its spelling, or zero if a stand-in will do."""
    spellings: Array
    spelling_offsets: Ints
    gears: Array
    """By byte: a random number, the same for both cases of a letter."""
    flags: Array
    """By byte: UPPER, LOWER, SPACE or APOSTROPHE."""


class Lexicon(NamedTuple):
    """The first four arrays are a hash table of words in lower case."""

    keys: Array
    traits: Array
    ratings: Array
    boosts: Array
    phrases: Array
    """Rows of key and value. A key is the words' numbers, a byte each; negative if it boosts."""


@cache
def load() -> tuple[Alphabet, Lexicon]:
    """Read the installed package's lists, once a process."""
    analyzer = vader.SentimentIntensityAnalyzer()
    # VADER looks words up in lower case, so it never finds an entry with a capital.
    ratings = {word: value for word, value in analyzer.lexicon.items() if word == word.lower()}
    rare = sorted({letter for word in ratings if not word.isascii() for letter in word})
    cased = [case for letter in rare if not letter.isascii() for case in (letter, letter.upper())]
    own_bytes = {letter: _SMALL + 1 + i for i, letter in enumerate(dict.fromkeys(cased))}
    alphabet = _alphabet(analyzer.emojis, own_bytes)
    return alphabet, _lexicon(ratings, own_bytes, alphabet.gears)


def _plain_stand_in(cell: int) -> int:
    if cell & SPACE:
        return _BLANK
    return _CAPITAL if cell & UPPER else _SMALL if cell & LOWER else _CASELESS


stand_in = inline(_plain_stand_in)


def _transcribe(text: str, own_bytes: dict[str, int]) -> bytes:
    if text.isascii():
        return text.encode()
    return bytes(
        ord(c) if c.isascii() else own_bytes.get(c, _plain_stand_in(case_and_space(c)))
        for c in text
    )


def _pack(pieces: list[bytes]) -> tuple[Array, Ints]:
    offsets = np.cumsum([0, *map(len, pieces)], dtype=np.int64)
    return np.frombuffer(b"".join(pieces), np.uint8), offsets


def _alphabet(emojis: dict[str, str], own_bytes: dict[str, int]) -> Alphabet:
    # VADER goes character by character, so it never finds an emoji made of several.
    spelt = {emoji: f" {meaning}" for emoji, meaning in emojis.items() if len(emoji) == 1}
    spelt |= {letter: letter for letter in own_bytes} | {_KELVIN_SIGN: "K"}
    spelling_of = np.zeros(CODE_POINTS, np.int16)
    spelling_of[list(map(ord, spelt))] = range(1, len(spelt) + 1)
    spellings = _pack([_transcribe(text, own_bytes) for text in ("", *spelt.values())])

    lowered, flags = np.arange(256, dtype=np.uint8), np.zeros(256, np.int32)
    flags[[_CAPITAL, _SMALL]] = UPPER, LOWER
    for letter, byte in ({chr(byte): byte for byte in range(128)} | own_bytes).items():
        lowered[byte] = _transcribe(letter.lower(), own_bytes)[0]
        flags[byte] = case_and_space(letter)
    flags[ord("'")] = APOSTROPHE
    gears = np.frombuffer(hashlib.shake_128(b"gears").digest(256 * 8), np.uint64)
    return Alphabet(spelling_of, *spellings, gears[lowered], flags)


def _lexicon(ratings: dict[str, float], own_bytes: dict[str, int], gears: Array) -> Lexicon:
    idioms = {text: value for text, value in vader.SPECIAL_CASES.items() if " " in text}
    boosting = {text: value for text, value in vader.BOOSTER_DICT.items() if " " in text}
    named = dict.fromkeys(" ".join([_RULE_WORDS, *idioms, *boosting]).split())
    numbers = {word: number for number, word in enumerate(named, 1)}

    traits = dict.fromkeys(ratings, RATED)
    listed = dict.fromkeys(vader.BOOSTER_DICT, BOOSTS), dict.fromkeys(vader.NEGATE, NEGATES)
    for more in (*listed, numbers):
        traits |= {word: traits.get(word, 0) | trait for word, trait in more.items()}
    keys, slots = _index(*_pack([_transcribe(word, own_bytes) for word in traits]), gears)

    def by_slot(values: dict[str, float] | dict[str, int], dtype: type[np.generic]) -> Array:
        column = np.zeros(len(keys), dtype)
        column[slots] = [values.get(word, 0) for word in traits]
        return column

    def number(phrase: str) -> int:
        return int.from_bytes([numbers[word] for word in phrase.split()])

    return Lexicon(
        keys,
        by_slot(traits, np.int16),
        by_slot(ratings, np.float64),
        by_slot(vader.BOOSTER_DICT, np.float64),
        np.array(
            [(number(phrase), value) for phrase, value in idioms.items()]
            + [(-number(phrase), value) for phrase, value in boosting.items()]
        ),
    )


@kernel
def _index(letters: Array, offsets: Ints, gears: Array) -> tuple[Array, Ints]:
    slots = np.empty(len(offsets) - 1, np.int64)
    # Most look-ups miss, and a sparse table ends them at the first slot.
    keys = new_set(4 * len(slots))
    for word in range(len(slots)):
        rolling = np.uint64(0)
        for at in range(offsets[word], offsets[word + 1]):
            rolling = rolling + rolling + gears[letters[at]]
        key = np.int64(rolling)
        slots[word] = slot_of(keys, key)
        keys[slots[word]] = key
    return keys, slots
