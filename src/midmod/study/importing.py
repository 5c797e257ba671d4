"""Getting data in and out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from midmod.corpus.scope import Scope
from midmod.errors import InputError
from midmod.readers.options import DateOrder, ReadOptions
from midmod.runtime.clock import time_zone
from midmod.study.spread import Spread

if TYPE_CHECKING:
    from midmod.analysis.import_summary import ImportSummary
    from midmod.analysis.overview import Overview
    from midmod.analysis.result import Result

EXPORTS = ("posts", "accounts", "follows", "likes", "graph", "rejected", "edges", "cascades")


class Importing(Spread):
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

    def info(self, *, timezone: str | None = None) -> Overview:
        """Counts, time span and coverage, and what about the data would mislead."""
        from midmod.analysis.overview import describe

        return describe(self._whole_scope(timezone))

    def export(self, what: str, *, pseudonymise: bool = False, **options: Any) -> Result:
        """One of the study's tables, to ``save`` or convert.

        ``what`` is posts, accounts, follows, likes, graph, rejected, edges or cascades. The last
        two take the options of ``edge_probabilities`` and ``cascades``. ``pseudonymise`` replaces
        ids by a hash whose key stays in the study's folder, and drops text, names and handles.
        """
        from midmod.analysis import export
        from midmod.analysis.export_graph import export_graph
        from midmod.analysis.pseudonyms import Pseudonyms

        if what not in EXPORTS:
            raise InputError(f"{what!r} cannot be exported. Choose from {', '.join(EXPORTS)}.")
        if what in ("edges", "cascades"):
            method = self.edge_probabilities if what == "edges" else self.cascades
            result: Result = method(**options)
            if not pseudonymise:
                return result
            table = export.as_export(what, result)
        elif options:
            raise InputError(
                f"--{next(iter(options)).replace('_', '-')} applies to edges and cascades. "
                f"An export of {what} holds the whole study."
            )
        elif what == "graph":
            table = export_graph(self._whole_scope())
        else:
            table = export.TABLES[what](self._corpus())
        return table.under(Pseudonyms.of(self._store)) if pseudonymise else table

    def _whole_scope(self, timezone: str | None = None) -> Scope:
        corpus = self._corpus()
        zone = time_zone(timezone or corpus.manifest.timezone).key
        return Scope(corpus, corpus.facts.end, timezone=zone)


def _flattened(sources: Any) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, list | tuple | GeneratorType | map):
            yield from _flattened(source)
        else:
            yield source
