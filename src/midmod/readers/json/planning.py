"""Deciding whether a file is JSON, of which format, and in which shares to read it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from midmod.errors import InputError
from midmod.readers.compression import CHUNK_BYTES, CutOff, compression_of
from midmod.readers.json.faults import reason_for
from midmod.readers.json.fields import FAULTS, BadRecord
from midmod.readers.json.parts import (
    RECORD_START,
    DocumentStripe,
    LineRange,
    LineStripe,
    Stripe,
    new_scanner,
    scan,
)
from midmod.readers.json.records import identified
from midmod.readers.json.stream import encoding_of, range_chunks, utf8_chunks
from midmod.readers.plan import Part, Plan
from midmod.runtime.workers import Workers

LARGE_BYTES = 48 * 2**20
"""From about this much JSON, worker processes repay their start."""
LARGEST_RANGE_BYTES = 2**29
MOST_STRIPES = 8
"""Beyond this, decompressing is all that is left of the time."""
_USUAL_EXPANSION = 8
_SAMPLED_RECORDS = 1000
_PREAMBLE = re.compile(rb"(?:\s*(?://|```).*\n)*")
_OPENING = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*["}]|\[\s*\]\s*(?:[\[{]|\Z))|\s*\[\s*(?:\[\s*){3}')
_OTHER_DATA = (
    "It reads the JSON of X (API v1.1 and v2, twarc, Zeeschuimer), Bluesky (API, Jetstream) and "
    "Mastodon (API). Save other data as a table with the columns post_id, author_id, created_at "
    "and repost_of_id. If it is not data, leave it out."
)


def plan_json(path: Path, workers: Workers) -> Plan | None:
    """How to read the file, or None if it is not JSON.

    Raises ``InputError`` if it is JSON of no known format.
    """
    head = _head(path)
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise InputError(f"{path} is a tar archive. Unpack it, and import the folder.")
    lines = [line for line in head.split(b"\n", _SAMPLED_RECORDS)[:-1] if line.strip()]
    objects = [line for line in lines if line.startswith(b"{") and line.rstrip().endswith(b"}")]
    by_line = 2 * len(objects) > len(lines)
    if not by_line and not _OPENING.match(_PREAMBLE.sub(b"", head, count=1)):
        return None
    name = (by_line and _format_names(objects)) or _scanned_format(path)
    is_plain = compression_of(path) is None
    size = path.stat().st_size * (1 if is_plain else _USUAL_EXPANSION)
    is_large = size >= LARGE_BYTES
    count = min(workers.jobs, MOST_STRIPES) if is_large else 1
    parts: list[Part]
    if by_line and is_plain and encoding_of(path).startswith("utf-8"):
        offsets = _range_offsets(path, size if is_large else 0, workers.jobs)
        parts = [LineRange(path, offsets[:end]) for end in range(2, len(offsets) + 1)]
    else:
        kind = LineStripe if by_line else DocumentStripe
        parts = [kind(path, Stripe(index, count)) for index in range(count)]
    return Plan(name, parts, holds_gil=is_large)


def _head(path: Path) -> bytes:
    """The first chunk, or the first few if one page fills it."""
    head = b""
    with suppress(CutOff):
        for chunk in utf8_chunks(path):
            head += chunk
            if len(head) >= CHUNK_BYTES * (1 if b"\n" in head or head[:1] != b"{" else 16):
                break
    return head


def _format_names(records: Iterable[bytes]) -> str:
    """The formats of the first records that have one."""
    names: list[str] = []
    for content in records:
        with suppress(*FAULTS):
            names.append(identified(content)[0].name)
        if len(names) == 10:
            break
    return " and ".join(dict.fromkeys(names))


def _scanned_format(path: Path) -> str:
    if name := _format_names(content for _, content in _first_records(path)):
        return name
    for line, content in _first_records(path):
        try:
            identified(content)
        except FAULTS as fault:
            fix = _OTHER_DATA if isinstance(fault, BadRecord) else "Mend it, or save it again."
            raise InputError(
                f"{path} is JSON that midmod cannot read. Line {line}: "
                f"{reason_for(fault, content)}. {fix}"
            ) from None
    return "JSON without records"


def _first_records(path: Path) -> Iterator[tuple[int, bytes]]:
    def records() -> Iterator[tuple[int, bytes]]:
        scanner = new_scanner(1)
        with suppress(CutOff):
            for chunk in utf8_chunks(path):
                yield from scan(scanner, chunk, str(path))
        yield from scanner.feed(b"", last=True)

    return islice(records(), _SAMPLED_RECORDS)


def _range_offsets(path: Path, divided: int, jobs: int) -> tuple[int, ...]:
    """Where the ranges begin and end: each at the start of a record."""
    size = path.stat().st_size
    has_mark = encoding_of(path) == "utf-8-sig"
    offsets = [len(codecs.BOM_UTF8) * has_mark]
    step = max(min(divided // (2 * jobs), LARGEST_RANGE_BYTES), LARGE_BYTES // 2)
    for target in range(step, divided - step // 2, step):
        nearby = b"".join(range_chunks(path, target, target + min(8 * CHUNK_BYTES, step)))
        if (found := nearby.find(RECORD_START)) >= 0:
            offsets.append(target + found + 1)
    return (*offsets, size)
