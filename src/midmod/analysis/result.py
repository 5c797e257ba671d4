"""What every answer can do: print, show in a notebook, convert and save."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from midmod.analysis import display
from midmod.corpus.scope import Scope
from midmod.runtime.clock import NEVER, show, to_datetime

if TYPE_CHECKING:
    import pandas
    import polars

    from midmod.charts import Chart

JSON_ROWS = 100_000
"""``to_dict`` and ``--json`` give at most this many rows. Saving gives all."""


@dataclass(frozen=True)
class Context:
    """What a result was computed from."""

    cutoff: int
    since: int | None
    topic: str
    timezone: str
    synthetic: bool

    @classmethod
    def of(cls, scope: Scope) -> Self:
        since = None if scope.since == -NEVER else scope.since
        synthetic = scope.corpus.manifest.synthetic
        return cls(scope.cutoff, since, scope.subject.name, scope.timezone, synthetic)

    def __str__(self) -> str:
        since = "" if self.since is None else f"Since {show(self.since, self.timezone)}. "
        synthetic = " The data is synthetic." if self.synthetic else ""
        return f"Topic: {self.topic}. {since}Cutoff: {show(self.cutoff, self.timezone)}.{synthetic}"

    def to_dict(self) -> dict[str, Any]:
        since = None if self.since is None else to_datetime(self.since).isoformat()
        cutoff = to_datetime(self.cutoff).isoformat()
        return dataclasses.asdict(self) | {"cutoff": cutoff, "since": since}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """An answer with one main table. Each field of a subclass is a key of its JSON."""

    context: Context | None = None
    notes: tuple[str, ...] = ()
    """What the reader must know before relying on it, in whole sentences."""

    def headline(self) -> str:
        """The answer in a plain sentence or two."""
        raise NotImplementedError

    def batches(self) -> pa.RecordBatchReader:
        """The whole main table, in pieces."""
        raise NotImplementedError

    def tables(self) -> dict[str, pa.Table]:
        """What a summary shows, by title."""
        raise NotImplementedError

    def charts(self) -> dict[str, Chart]:
        return {}

    def to_arrow(self) -> pa.Table:
        return self.batches().read_all()

    def to_pandas(self) -> pandas.DataFrame:
        return self.to_arrow().to_pandas()

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON's types."""
        values = {
            item.name: _plain(getattr(self, item.name))
            for item in dataclasses.fields(self)
            if item.name != "context" and item.repr
        }
        rows, count = self._first_rows()
        if count > rows.num_rows:
            values["notes"].append(
                f"Only the first {rows.num_rows:,} of {count:,} rows are here. Save all with -o."
            )
        context = self.context.to_dict() if self.context else {}
        table = {"row_count": count, "table": _plain(rows)}
        return {"headline": self.headline(), **context, **values, **table}

    def _first_rows(self) -> tuple[pa.Table, int]:
        table = self.to_arrow()
        return table.slice(0, JSON_ROWS), table.num_rows

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole main table as CSV, Parquet or xlsx, by the extension."""
        from midmod.analysis.tablefiles import save_table

        save_table(self.batches(), Path(path))

    def _parts(self) -> display.Parts:
        context = [str(self.context)] if self.context else []
        zone = self.context.timezone if self.context else "UTC"
        return display.Parts([self.headline(), *context], self.tables(), self.notes, zone)

    def __repr__(self) -> str:
        return display.as_text(self._parts())

    def _repr_html_(self) -> str:
        return display.as_html(self._parts())


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TableResult(Result):
    """A result that fits in memory, and so can be cached."""

    table: pa.Table = field(repr=False)

    def batches(self) -> pa.RecordBatchReader:
        return self.table.to_reader()

    def tables(self) -> dict[str, pa.Table]:
        return {"": self.table}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StreamedResult(Result):
    """A result whose rows are computed as they are read, since they may not fit in memory."""

    preview: pa.Table = field(repr=False)
    """The rows that a summary shows. It has the whole table's schema."""
    row_count: int
    stream: Callable[[], Iterator[pa.Table]] = field(repr=False)

    @property
    def table(self) -> pa.Table:
        return self.to_arrow()

    def batches(self) -> pa.RecordBatchReader:
        pieces = (batch for table in self.stream() for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(self.preview.schema, pieces)

    def tables(self) -> dict[str, pa.Table]:
        return {"": self.preview}

    def _first_rows(self) -> tuple[pa.Table, int]:
        rows = self.preview.slice(0, 0)
        for table in self.stream():
            rows = pa.concat_tables([rows, table]).slice(0, JSON_ROWS)
            if rows.num_rows == JSON_ROWS:
                break
        return rows, self.row_count


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, pa.Table):
        return _plain(value.to_pylist())
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Result | Context):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        return {item.name: _plain(getattr(value, item.name)) for item in dataclasses.fields(value)}
    return str(value)
