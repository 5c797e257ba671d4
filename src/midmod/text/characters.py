"""What each character is, and what it becomes when case and accents are ignored.

Every byte of a text gets a 32-bit *cell*: the flags of the character it belongs to, and one code
point of that character's folded form, or zero. "ß" has two bytes, so its cells spell "ss".
Describing all of Unicode would take seconds, so a character is described when first met.
"""

import threading
import unicodedata

import numpy as np

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import inline, kernel

CODE_POINTS = 0x110000
CODE = (1 << 21) - 1
LETTER = 1 << 21
DIGIT = 1 << 22
MARK = 1 << 23  # Cannot be parted from the character before it.
UNSPACED = 1 << 24  # Of a script in which spaces do not delimit words.
UPPER = 1 << 25
LOWER = 1 << 26
SPACE = 1 << 27
JOINER = 1 << 28  # Not a letter, but allowed between the letters of a hashtag.
_DESCRIBED = 1 << 29
WORD = LETTER | DIGIT | MARK

# Thai and Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Han, kana and Yi. Korean has spaces, but
# glues particles to its words, so it is searched in the same way.
_UNSPACED_BLOCKS = (
    (0x0E00, 0x109F), (0x1100, 0x11FF), (0x1780, 0x17FF), (0x1950, 0x19DF), (0x1A20, 0x1AAF),
    (0x2E80, 0xA4CF), (0xF900, 0xFAFF), (0x1B000, 0x1B16F), (0x20000, 0x3FFFF),
)  # fmt: skip
# Accents, optional Hebrew and Arabic vowels, variation selectors and skin tones. Other marks, such
# as the vowels of Indian scripts, tell words apart.
_IGNORED_BLOCKS = (
    (0x0300, 0x036F), (0x0591, 0x05BD), (0x05BF, 0x05C2), (0x0640, 0x0640), (0x064B, 0x065F),
    (0x0670, 0x0670), (0x1AB0, 0x1AFF), (0x1DC0, 0x1DFF), (0xFE00, 0xFE0F), (0xFE20, 0xFE2F),
    (0x1F3FB, 0x1F3FF), (0xE0100, 0xE01EF),
)  # fmt: skip
_HANGUL_SYLLABLE_ENDINGS = ((0x1160, 0x11FF),)
_JOINERS = "\u200c\u200d\u00b7\u30fb\u05be\u05f3\u05f4\u0f0b"
# Equivalents that Unicode's decompositions leave out.
_PLAIN_FORMS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "\u200b": " "}
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("‐־", "-")
)

# The system hands out zeroed pages only when they are touched, so this costs next to nothing.
_table = np.zeros((CODE_POINTS, 4), np.uint32)
_table_lock = threading.Lock()


def wide_starts(data: Array) -> Ints:
    """Where the characters outside ASCII start."""
    return np.flatnonzero(data >= 0xC0)


def character_table(data: Array, wide: Ints) -> Array:
    """The cells of each code point's bytes, filled in for at least the characters of ``data``."""
    with _table_lock:
        if not _table[0, 0]:
            _table[:128] = [_describe(chr(code)) for code in range(128)]
        for code in set(_undescribed(data, wide, _table).tolist()):
            _table[code] = _describe(chr(code))
    return _table


def cells_of(data: Array) -> Array:
    """The cell of each byte."""
    wide = wide_starts(data)
    return _look_up(data, wide, character_table(data, wide))


def case_and_space(character: str) -> int:
    """The flags by which ``str.isupper`` and ``str.split`` go."""
    if character.isupper():
        return UPPER
    if character.islower() or character.istitle():
        return LOWER
    return SPACE if character.isspace() else 0


def _within(character: str, blocks: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= ord(character) <= last for first, last in blocks)


def _word_flags(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Nd":
        return DIGIT
    unspaced = UNSPACED if _within(character, _UNSPACED_BLOCKS) else 0
    if category in ("Mn", "Mc") or _within(character, _HANGUL_SYLLABLE_ENDINGS):
        return 0 if "\ufe00" <= character <= "\ufe0f" else MARK | unspaced
    return LETTER | unspaced if category[0] == "L" or category == "Nl" else 0


def _folded(character: str) -> str:
    if character.isspace():
        return " "
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    # "™" and "²" must not become part of the word before them.
    becomes_word = not _word_flags(character) and any(map(str.isalnum, plain))
    if becomes_word or len(plain) > len(character.encode(errors="replace")) or " " in plain:
        plain = character
    return "".join(
        part
        for part in plain.translate(_PLAIN_FORMS)
        if not _within(part, _IGNORED_BLOCKS) and unicodedata.category(part) != "Cf"
    )


def _describe(character: str) -> list[int]:
    flags = _DESCRIBED | case_and_space(character) | (JOINER if character in _JOINERS else 0)
    cells = [flags | _word_flags(part) | ord(part) for part in _folded(character)]
    # No word starts or ends between the two letters that "æ" becomes.
    cells[1:] = [cell | MARK if cell & LETTER else cell for cell in cells[1:]]
    filler = cells[-1] & ~CODE if cells else flags | _word_flags(character)
    return [*cells, filler, filler, filler, filler][:4]


@inline
def decode(data: Array, at: int) -> tuple[int, int]:
    """The code point and the width of a character outside ASCII. Never reads past the data."""
    lead = int(data[at])
    width = min(2 + (lead >= 0xE0) + (lead >= 0xF0), len(data) - at)
    code = lead & (0x7F >> width)
    for following in range(at + 1, at + width):
        code = code << 6 | data[following] & 0x3F
    return min(code, CODE_POINTS - 1), width


@kernel
def _undescribed(data: Array, wide: Ints, table: Array) -> Ints:
    codes = np.empty(len(wide), np.int64)
    count = 0
    for at in wide:
        codes[count] = decode(data, at)[0]
        count += table[codes[count], 0] == 0
    return codes[:count]


@kernel
def _look_up(data: Array, wide: Ints, table: Array) -> Array:
    cells = np.empty(len(data), np.uint32)
    for at in range(len(data)):
        cells[at] = table[data[at], 0]
    for at in wide:
        code, width = decode(data, at)
        for byte in range(width):
            cells[at + byte] = table[code, byte]
    return cells
