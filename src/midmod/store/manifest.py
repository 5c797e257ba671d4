"""The manifest: the one file that says what a study holds."""

from typing import Literal

import msgspec

FORMAT_VERSION = 1

EventType = Literal["informative", "trending"]


class Segment(msgspec.Struct, frozen=True):
    """One Parquet file of one table. It never changes."""

    table: str
    file: str
    rows: int
    plain_id_platforms: tuple[str, ...] = ()
    """Platforms here whose ids, unlike DIDs and URLs, could be another platform's too."""


class Source(msgspec.Struct, frozen=True):
    """One imported file or data frame."""

    name: str
    checksum: str
    """Of the content, as ``algorithm:hex``."""
    format: str
    options: dict[str, str]
    """How it was read. The same content with other options replaces this source."""
    segments: tuple[Segment, ...]
    notes: tuple[str, ...] = ()
    """What the reader skipped or assumed."""


class Topic(msgspec.Struct, frozen=True):
    words: tuple[str, ...]
    exclude: tuple[str, ...] = ()
    type: EventType | None = None
    """The user's choice. Without one, the posting rate decides."""


class Manifest(msgspec.Struct):
    format_version: int = FORMAT_VERSION
    timezone: str = "UTC"
    synthetic: bool = False
    topics: dict[str, Topic] = {}
    sources: list[Source] = []

    def segments(self, table: str | None = None) -> list[Segment]:
        """The segments of one table, or of all, in an order that ignores the order of import."""
        return [
            segment
            for source in sorted(self.sources, key=lambda source: source.checksum)
            for segment in source.segments
            if table in (None, segment.table)
        ]
