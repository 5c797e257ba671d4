"""Reading files and data frames into a study, all of them or none."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from midmod.errors import InputError
from midmod.readers.enrich import enrich
from midmod.readers.json.planning import LARGE_BYTES, plan_json
from midmod.readers.options import ReadOptions
from midmod.readers.plan import Part, Plan
from midmod.readers.sources import Input, find_inputs
from midmod.readers.tables import check_columns_used, plan_table
from midmod.runtime.clock import time_zone
from midmod.runtime.files import needing_space
from midmod.runtime.progress import say
from midmod.runtime.workers import Workers
from midmod.store.manifest import Manifest, Segment, Source
from midmod.store.schema import TableName, conform
from midmod.store.segments import SEGMENT_ROWS, write_segment
from midmod.store.store import Store

BAD_ROWS_SHOWN = 3
SEGMENT_BYTES = 48 << 20
"""Long posts close a segment before it has its rows."""

Status = Literal["added", "replaced", "unchanged", "passed over"]


@dataclass(frozen=True)
class Imported:
    """What became of one file or data frame."""

    name: str
    status: Status
    format: str = ""
    rows: dict[str, int] = field(default_factory=dict)
    """Rows stored in each table, before duplicates are merged."""
    notes: tuple[str, ...] = ()


@dataclass
class _Written:
    segments: list[Segment] = field(default_factory=list)
    records: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    notes: set[str] = field(default_factory=set)


def import_sources(
    store: Store,
    sources: Iterable[Any],
    options: ReadOptions,
    workers: Workers,
    timezone: str | None = None,
) -> list[Imported]:
    """Add files, folders and data frames to a study in one commit, making it if need be.

    ``timezone`` becomes the study's in the same commit.
    """
    if timezone:
        time_zone(timezone)
    full = (
        f"The disk that holds {store.folder} is full, so nothing was imported and the study is as "
        "it was. Free some space, and import again."
    )
    with needing_space(full), store.transaction() as manifest:
        manifest.timezone = timezone or manifest.timezone
        return import_into(manifest, store, sources, options, workers)


def import_into(
    manifest: Manifest, store: Store, sources: Iterable[Any], options: ReadOptions, workers: Workers
) -> list[Imported]:
    """The same inside an open transaction, whose manifest this changes."""
    inputs, passed_over = find_inputs(sources, store)
    checksums = list(workers.threads(Input.checksum, inputs))
    held = {source.checksum: source for source in manifest.sources}
    recorded = options.as_recorded()
    fresh: dict[str, Input] = {}
    for checksum, item in zip(checksums, inputs, strict=True):
        if checksum not in held or held[checksum].options != recorded:
            fresh.setdefault(checksum, item)
    plans = _plan_all(list(fresh.values()), options, workers)
    if len(fresh) == len(set(checksums)):
        check_columns_used(plans, options)
    names = [item.name for item in fresh.values()]
    if names:
        say(f"Importing {names[0] if len(names) == 1 else f'{len(names):,} files'}.")
    statuses: dict[str, Status] = {}
    written = _write_plans(store.data_folder, plans, workers)
    if len(names) == len(inputs) and all(
        plan.is_table and not result.records for plan, result in zip(plans, written, strict=True)
    ):
        raise InputError(f"{names[0]} has a header but no rows. Check that it was saved in full.")
    for (checksum, item), plan, result in zip(fresh.items(), plans, written, strict=True):
        bad_rows = _bad_rows(item.name, result, store.data_folder)
        skipped = [f"Left out {count:,} {what}." for what, count in sorted(result.skipped.items())]
        notes = (*plan.notes, *sorted(result.notes), *skipped, *bad_rows)
        statuses[checksum] = "replaced" if checksum in held else "added"
        segments = tuple(result.segments)
        held[checksum] = Source(item.name, checksum, plan.format, recorded, segments, notes)
    manifest.sources = list(held.values())
    return [
        _summary(item.name, statuses.pop(checksum, "unchanged"), held[checksum])
        for checksum, item in zip(checksums, inputs, strict=True)
    ] + [Imported(name, "passed over") for name in passed_over]


def _plan_all(inputs: list[Input], options: ReadOptions, workers: Workers) -> list[Plan]:
    sizes = [
        item.content.stat().st_size if isinstance(item.content, Path) else 0 for item in inputs
    ]

    def plan_one(position: int) -> Plan:
        item = inputs[position]
        # Every stripe of a compressed file decompresses all of it, so divide no more than needed.
        share = replace(
            workers, jobs=max(1, round(workers.jobs * sizes[position] / (sum(sizes) or 1)))
        )
        found = plan_json(item.content, share) if isinstance(item.content, Path) else None
        return found or plan_table(item, options)

    plans = list(workers.threads(plan_one, range(len(inputs))))
    # Many small JSON files repay worker processes as one large file does.
    many = (
        sum(size for size, plan in zip(sizes, plans, strict=True) if not plan.is_table)
        >= LARGE_BYTES
    )
    return [replace(plan, holds_gil=True) if many and not plan.is_table else plan for plan in plans]


def _write_plans(folder: Path, plans: list[Plan], workers: Workers) -> list[_Written]:
    """Run the parts of all files together, so that small files also fill the cores."""
    totals = [_Written() for _ in plans]
    for holds_gil in (False, True):
        tasks = [
            (total, part)
            for total, plan in zip(totals, plans, strict=True)
            if plan.holds_gil == holds_gil
            for part in plan.parts
        ]
        if not tasks:
            continue
        parts = [part for _, part in tasks]
        results = workers.map(_write_part, folder.resolve(), parts, holds_gil=holds_gil)
        for (total, _), result in zip(tasks, results, strict=True):
            total.segments += result.segments
            total.records += result.records
            total.skipped += result.skipped
            total.notes |= result.notes
    return totals


def _write_part(folder: Path, part: Part) -> _Written:
    written = _Written()
    waiting: dict[TableName, list[pa.Table]] = defaultdict(list)
    fullness: dict[TableName, float] = defaultdict(float)

    def close_segment(name: TableName) -> None:
        del fullness[name]
        written.segments.append(write_segment(folder, name, pa.concat_tables(waiting.pop(name))))

    for batch in part.read():
        written.records += batch.records
        written.skipped += batch.skipped
        written.notes |= batch.notes
        for name, table in batch.tables.items():
            if not table.num_rows:
                continue
            table = enrich(table) if name == "posts" else conform(name, table)
            waiting[name].append(table)
            fullness[name] += max(table.num_rows / SEGMENT_ROWS, table.nbytes / SEGMENT_BYTES)
            if fullness[name] >= 1:
                close_segment(name)
    for name in list(waiting):
        close_segment(name)
    return written


def _bad_rows(name: str, written: _Written, folder: Path) -> list[str]:
    """Notes on the first rows that were set aside. A file with more bad than good is refused."""
    segments = [segment for segment in written.segments if segment.table == "rejected"]
    if not segments:
        return []
    bad = sum(segment.rows for segment in segments)
    with pq.ParquetFile(folder / segments[0].file) as file:
        rows = next(file.iter_batches(BAD_ROWS_SHOWN)).to_pylist()
    shown = [f"line {row['line']}: {row['reason'].rstrip('.')}." for row in rows]
    if 2 * bad > written.records:
        raise InputError(
            f"{name}, {shown[0]} In all, {bad:,} of its {written.records:,} records cannot be "
            "read, so nothing was imported. Mend the file, or leave it out."
        )
    more = [f"Set aside {bad - len(shown):,} more."] if bad > len(shown) else []
    return [f"Set aside {row}" for row in shown] + more


def _summary(name: str, status: Status, source: Source) -> Imported:
    rows: Counter[str] = Counter()
    for segment in source.segments:
        rows[segment.table] += segment.rows
    return Imported(name, status, source.format, dict(rows), source.notes)
