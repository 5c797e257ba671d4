"""Telling which format a record has, and reading it. The crawler's envelope is opened here."""

import json
import re

import msgspec

from midmod.readers.json import bluesky, jetstream, mastodon, x_v1, x_v2, x_web
from midmod.readers.json.fields import (
    FAULTS,
    BadRecord,
    Format,
    Items,
    Json,
    Name,
    Record,
    decode_keys,
    decoder,
    has,
    is_array,
    optional_time,
)
from midmod.readers.json.rows import UNKNOWN_ORIGIN, Origin, Rows

CRAWL_VERSION = 1
MAX_VALUES = 1_500_000
"""Tiny values take thirty times their size in memory. Real records reach the size limit first."""
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_REPAIRABLE = re.compile(rb"NaN|Infinity|\\u[dD][89a-fA-F]")
_MAX_REPAIR_BYTES = 8 * 2**20


class Envelope(Record):
    midmod_crawl: int
    platform: Name
    kind: str
    account_id: str | None = None
    server: str | None = None
    fetched_at: str | None = None
    body: msgspec.Raw = msgspec.Raw(b"[]")
    observed_from: str | None = None
    observed_to: str | None = None
    status: str | None = None


_envelope, _items = decoder(Envelope), decoder(Items)


def _read_crawl_line(content: Json, rows: Rows) -> None:
    line = _envelope(content)
    if line.midmod_crawl != CRAWL_VERSION:
        raise BadRecord(f"a crawl of version {line.midmod_crawl}: upgrade midmod")
    if line.kind == "span":
        if not line.account_id:
            raise BadRecord("the span has no account_id")
        since, until = optional_time(line.observed_from), optional_time(line.observed_to)
        rows.add("spans", line.platform, line.account_id, since, until, line.status)
        return
    fetched_at = optional_time(line.fetched_at)
    rows.origin = Origin(fetched_at, True, line.kind, line.account_id, line.server)
    if is_array(line.body):
        rows.each(_items(line.body), _read_any)
    else:
        _read_any(line.body, rows)


def _read_error(content: Json, rows: Rows) -> None:
    rows.skipped["error responses"] += 1


# The first match wins, so formats with more telling keys come before the looser ones.
FORMATS = (
    Format("midmod crawl", has("midmod_crawl"), _read_crawl_line),
    *jetstream.FORMATS,
    *mastodon.FORMATS,
    *x_v1.FORMATS,
    *x_web.FORMATS,
    *x_v2.FORMATS,
    *bluesky.FORMATS,
)
_ERROR = Format("error", has("error"), _read_error)


def _format_of(content: Json) -> Format:
    keys = decode_keys(content)
    for known in FORMATS:
        if known.matches(keys):
            return known
    if keys.keys() <= {"error", "message"} and _ERROR.matches(keys):
        return _ERROR
    names = ", ".join(repr(name[:30]) for name in list(keys)[:6]) + ", ..." * (len(keys) > 6)
    raise BadRecord(f"an object of no known format, with the fields {names or 'absent'}")


def _read_any(content: Json, rows: Rows) -> None:
    _format_of(content).read(content, rows)


def identified(content: Json) -> tuple[Format, Json]:
    """The record's format, and its content as strict JSON. Raises one of ``FAULTS``."""
    if len(content) > MAX_VALUES and bytes(content).count(b",") > MAX_VALUES:
        raise BadRecord(f"more than {MAX_VALUES:,} values in one record, which is the limit")
    try:
        return _format_of(content), content
    except msgspec.DecodeError:
        if (strict := _repaired(content)) is None:
            raise
        return _format_of(strict), strict


def _repaired(content: Json) -> bytes | None:
    """Strict JSON for what Python and JavaScript also write: NaN, and half of an emoji."""
    if len(content) > _MAX_REPAIR_BYTES or not _REPAIRABLE.search(content):
        return None
    try:
        value = json.loads(bytes(content), parse_constant=lambda constant: None)
        return _LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()
    except (ValueError, RecursionError):
        return None


class RecordReader:
    """Reads records one by one. Most files hold one kind, so the last kind is tried first."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._likely: Format | None = None

    def read(self, content: Json) -> Exception | None:
        """Add the record's rows, or return why that cannot be done."""
        rows = self._rows
        rows.origin = UNKNOWN_ORIGIN
        if self._likely:
            try:
                return self._likely.read(content, rows)
            except FAULTS:
                rows.origin = UNKNOWN_ORIGIN
        try:
            known, content = identified(content)
            self._likely = known if known.self_checking else None
            known.read(content, rows)
        except FAULTS as fault:
            return fault
        return None
