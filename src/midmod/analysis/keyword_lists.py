"""Keywords as people type them or keep them in a file."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from midmod.errors import InputError

MOST_KEYWORDS = 5_000
LONGEST_KEYWORD = 200
LARGEST_FILE = 1_000_000
_SEPARATORS = re.compile("[;\t\uff0c\u3001\u060c]")
_HEADING = re.compile(r"(key[ _-]?words?|(search[ _-]?)?terms?|words?):?", re.IGNORECASE)
_NOT_KEYWORDS = re.compile(r"\s*(#+(\s|$)|sep=.?$|```)")
"""A comment, which a hashtag is not, Excel's line that names the separator, or a code fence."""


def split_keywords(given: str | Iterable[str]) -> tuple[str, ...]:
    """Each keyword once. Commas, semicolons, tabs and lines separate them, outside quotes."""
    texts = [given] if isinstance(given, str) else list(given)
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"The keyword {text!r} is not text. Put it in quotes.")
    return _checked(cell for text in texts for row in _rows(text.splitlines()) for cell in row)


def read_keywords(path: Path) -> tuple[str, ...]:
    """A file's keywords. Under a heading such as "keyword", only that column is read."""
    lines = (line for line in _read_text(path).splitlines() if not _NOT_KEYWORDS.match(line))
    rows = _rows(lines)
    # A heading comes first, or after a title. Later on, "terms" is a keyword like any other.
    for at, row in enumerate(rows[:4]):
        column = next((place for place, cell in enumerate(row) if _HEADING.fullmatch(cell)), None)
        if column is None:
            continue
        if row[column].lower().startswith("key") or (at == 0 and len(rows) > 1):
            rows = [below[column : column + 1] for below in rows[at + 1 :]]
            break
    if not (words := _checked(cell for row in rows for cell in row)):
        raise InputError(f"{path} has no keywords. Write one on each line.")
    return words


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"--file {path} cannot be read: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE:,} bytes, the limit for a keyword file.")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError(
            f"{path} is not plain text. Save it as UTF-8, with a keyword on each line."
        )
    return str(text).replace("\ufeff", "")


def _rows(lines: Iterable[str]) -> list[list[str]]:
    texts = [_SEPARATORS.sub(",", line) + "\n" for line in lines]
    unpaired = [text for text in texts if text.count('"') % 2]
    if len(unpaired) % 2:
        raise InputError(f"A quotation mark is not closed in {unpaired[-1].strip()[:60]!r}.")
    try:
        rows = list(csv.reader(texts, skipinitialspace=True))
    except csv.Error:
        rows = [texts]  # A cell is far too long, as the check of its length will say.
    return [cells for row in rows if any(cells := [" ".join(cell.split()) for cell in row])]


def _checked(cells: Iterable[str]) -> tuple[str, ...]:
    words = tuple(dict.fromkeys(filter(None, cells)))
    if len(words) > MOST_KEYWORDS:
        raise InputError(f"{len(words):,} keywords are too many; the limit is {MOST_KEYWORDS:,}.")
    if len(longest := max(words, key=len, default="")) > LONGEST_KEYWORD:
        raise InputError(
            f"The keyword that begins {longest[:30]!r} is over {LONGEST_KEYWORD} characters long. "
            "Separate keywords with commas."
        )
    return words
