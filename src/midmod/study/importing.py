"""Getting data in and out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from midmod.readers.options import DateOrder, ReadOptions
from midmod.study.base import StudyBase

if TYPE_CHECKING:
    from midmod.analysis.import_summary import ImportSummary


class Importing(StudyBase):
    def add(
        self,
        *sources: Any,
        columns: Mapping[str, str] | None = None,
        platform: str | None = None,
        timezone: str | None = None,
        assume_timezone: str = "UTC",
        date_order: DateOrder | None = None,
        encoding: str | None = None,
    ) -> ImportSummary:
        """Import files, folders, pandas or Polars frames and Arrow tables: all of them, or none.

        Formats are told by content. ``columns`` maps midmod's names to a table's own, as in
        ``{"author_id": "who"}``. ``timezone`` becomes the study's zone, and ``assume_timezone`` is
        that of times without an offset. ``date_order`` is "dmy" or "mdy".
        """
        from midmod.analysis.import_summary import summarise
        from midmod.readers.importer import import_sources

        named = {ours: str(theirs) for ours, theirs in (columns or {}).items()}
        options = ReadOptions(named, platform, assume_timezone, date_order, encoding)
        return summarise(
            import_sources(self._store, _flattened(sources), options, self._workers, timezone)
        )


def _flattened(sources: Any) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple | GeneratorType | map):
            yield from _flattened(source)
        else:
            yield source
