"""What an import did."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from midmod.analysis.result import TableResult
from midmod.store.manifest import Source

if TYPE_CHECKING:
    from midmod.readers.importer import Imported

_COUNTED = ("posts", "accounts", "follows", "likes", "rejected")
_NAMES_SHOWN = 5
_NOTES_SHOWN = 20


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImportSummary(TableResult):
    """One row a file, with the rows that it gave before duplicates were merged."""

    added: int
    replaced: int
    unchanged: int
    rejected: int
    """Lines and rows that this import set aside."""

    def headline(self) -> str:
        read = self.added + self.replaced
        if not read:
            return "Nothing new: the study already holds this content."
        replaced = f", {self.replaced:,} in place of an earlier reading" * bool(self.replaced)
        unchanged = f" Already in the study: {self.unchanged:,}." * bool(self.unchanged)
        rejected = f" Rows set aside: {self.rejected:,}. `midmod export STUDY rejected` lists them."
        imported = f"Imported {read:,} file{'s' * (read > 1)}{replaced}."
        return imported + unchanged + rejected * bool(self.rejected)

    def tables(self) -> dict[str, pa.Table]:
        return {"Rows read, with embedded posts and before duplicates are merged": self.table}


def summarise(sources: Sequence[Imported]) -> ImportSummary:
    statuses = Counter(source.status for source in sources)
    data = [source for source in sources if source.status != "passed over"]
    read = [source for source in data if source.status != "unchanged"]
    notes = notes_by_file(read)
    if passed_over := [source.name for source in sources if source.status == "passed over"]:
        notes.append(f"Passed over as empty or not data: {_listed(passed_over)}.")
    table = pa.Table.from_pylist(
        [
            {"file": source.name, "status": source.status, "format": source.format}
            | {name: source.rows.get(name, 0) for name in _COUNTED}
            for source in data
        ]
    )
    return ImportSummary(
        table=table,
        notes=tuple(notes),
        added=statuses["added"],
        replaced=statuses["replaced"],
        unchanged=statuses["unchanged"],
        rejected=sum(source.rows.get("rejected", 0) for source in read),
    )


def notes_by_file(sources: Iterable[Imported | Source]) -> list[str]:
    """Each of the readers' notes once, after the files that it concerns."""
    files = defaultdict(list)
    for source in sources:
        for note in source.notes:
            files[note].append(Path(source.name).name)
    notes = [f"{_listed(names)}: {note}" for note, names in files.items()]
    if len(notes) > _NOTES_SHOWN:
        notes[_NOTES_SHOWN:] = [
            f"{len(notes) - _NOTES_SHOWN:,} more are in the study's midmod.json."
        ]
    return notes


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)
