"""Saving a table as CSV, Parquet or xlsx, so that no user's text runs as a formula."""

import codecs
import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from midmod.errors import InputError
from midmod.readers.formulas import guard
from midmod.runtime.files import needing_space, replacing
from midmod.runtime.progress import say

SHEET_ROWS = 1_048_575
CELL_CHARACTERS = 32_767

_SURELY_ASCII_ROWS = 10_000


def save_table(batches: pa.RecordBatchReader, path: Path) -> None:
    """Write by the extension. The file appears whole or not at all."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_workbook}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path} must end in .csv, .parquet or .xlsx.")
    with saving(path) as draft:
        writers[path.suffix.lower()](batches, draft)


@contextmanager
def saving(path: Path) -> Iterator[Path]:
    """``replacing`` for a user's file, with plain words for what may go wrong."""
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: the folder {path.parent} does not exist.")
    full = f"{path} was not written: the disk is full. Free some space."
    with needing_space(full), replacing(path) as draft:
        yield draft


def _write_parquet(batches: pa.RecordBatchReader, path: Path) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(path, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_csv(batches: pa.RecordBatchReader, path: Path) -> None:
    from pyarrow import csv

    with path.open("wb") as file:
        for batch in batches:
            if not batch.num_rows:
                continue
            table = pa.table([_csv_column(column) for column in batch.columns], batch.schema.names)
            is_first = not file.tell()
            if is_first:
                file.write(codecs.BOM_UTF8 if _may_need_mark(table) else b"")
                _advise_on_long_ids(table)
            csv.write_csv(table, file, csv.WriteOptions(include_header=is_first))
        if not file.tell():
            csv.write_csv(pa.table({name: pa.nulls(0) for name in batches.schema.names}), file)


def _csv_column(column: pa.Array) -> pa.Array:
    column = _flat(column)
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+(Z|[-+]\d+|)$", r"\1")
        return pc.replace_substring(text, " ", "T")
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_string(column.type):
        return guard(column)
    return column


def _flat(column: pa.Array) -> pa.Array:
    """Lists as words with spaces between, and every kind of text as plain strings."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.string())), " ")
    is_text = pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type)
    return column.cast(pa.string()) if is_text else column


def _may_need_mark(first: pa.Table) -> bool:
    """Excel garbles UTF-8 without a byte-order mark, but some scripts trip over one."""
    texts = [column for column in first.columns if pa.types.is_string(column.type)]
    has_prose = bool({"text", "name", "description", "content"} & set(first.column_names))
    return (has_prose and first.num_rows >= _SURELY_ASCII_ROWS) or any(
        pc.all(pc.string_is_ascii(column)).as_py() is False for column in texts
    )


def _advise_on_long_ids(first: pa.Table) -> None:
    for name in first.column_names:
        is_id = name.endswith("_id") and pa.types.is_string(first[name].type)
        if is_id and pc.any(pc.match_substring_regex(first[name], r"^\d{16,}$")).as_py():
            say(f"For Excel, save as .xlsx: it rounds a long {name} when it opens a CSV file.")
            return


def _write_workbook(batches: pa.RecordBatchReader, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    pieces = _within_sheet_limits(batches)
    packed = io.BytesIO()  # On a full disk, the library would leave its archive open.
    try:
        with Workbook(packed, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            bold = book.add_format({"bold": True})
            writers = [_cell_writer(book, sheet, field.type) for field in batches.schema]
            for at, name in enumerate(batches.schema.names):
                sheet.set_column(at, at, max(22, len(name) + 2))
                sheet.write_string(0, at, name, bold)
            rows = (
                cells
                for piece in pieces
                for cells in zip(*(_sheet_values(column) for column in piece.columns), strict=True)
            )
            for row, cells in enumerate(rows, 1):
                for at, cell in enumerate(cells):
                    if cell is not None and (not isinstance(cell, float) or math.isfinite(cell)):
                        writers[at](row, at, cell)
    except FileCreateError as error:
        raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _within_sheet_limits(batches: pa.RecordBatchReader) -> list[pa.RecordBatch]:
    """All rows, flattened. Reading them first makes the refusal of too many quick."""
    pieces, rows = [], 0
    for batch in batches:
        if (rows := rows + batch.num_rows) > SHEET_ROWS:
            raise InputError(
                f"A sheet holds {SHEET_ROWS:,} rows, and this table has more. "
                "Save it as .csv or .parquet."
            )
        pieces.append(
            pa.record_batch([_flat(column) for column in batch.columns], batch.schema.names)
        )
        for name, column in zip(batch.schema.names, pieces[-1].columns, strict=True):
            is_text = pa.types.is_string(column.type)
            if is_text and (pc.max(pc.utf8_length(column)).as_py() or 0) > CELL_CHARACTERS:
                raise InputError(
                    f"A cell holds {CELL_CHARACTERS:,} characters, and a value of {name} has more. "
                    "Save the table as .csv or .parquet."
                )
    return pieces


def _sheet_values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)
    values: list[Any] = column.to_pylist()
    return values


def _cell_writer(book: Any, sheet: Any, kind: pa.DataType) -> Callable[[int, int, Any], object]:
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        clock = " hh:mm:ss" + ' "UTC"' * bool(kind.tz) if pa.types.is_timestamp(kind) else ""
        dated = book.add_format({"num_format": f"yyyy-mm-dd{clock}"})

        def write_date(row: int, column: int, value: date) -> object:
            return sheet.write_datetime(row, column, value, dated)

        return write_date
    if pa.types.is_boolean(kind):
        return lambda row, column, value: sheet.write_boolean(row, column, value)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return lambda row, column, value: sheet.write_number(row, column, value)
    # The text format keeps a cell text when someone edits it.
    text = book.add_format({"num_format": "@"})
    return lambda row, column, value: sheet.write_string(row, column, str(value), text)
