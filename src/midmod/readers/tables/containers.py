"""Opening a table, whatever holds it: Parquet, a workbook, a data frame or delimited text."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from midmod.errors import InputError
from midmod.readers.compression import compression_of, decompressed_chunks
from midmod.readers.sources import Input
from midmod.readers.tables.grid import (
    BATCH_ROWS,
    HEADER_SEARCH_ROWS,
    Grid,
    Piece,
    Rows,
    find_header,
    first_bytes,
    header_of,
)
from midmod.readers.tables.values import plain
from midmod.runtime.arrays import Ints
from midmod.store.segments import SEGMENT_ROWS

MAX_UNPACKED_BYTES = 512 << 20
"""For what cannot be streamed: workbooks, and Parquet inside another compression."""

MAX_SHEET_CELLS = 25_000_000

_CELL_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>')
_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0"


def open_grids(item: Input, known: Collection[str], encoding: str | None) -> list[Grid]:
    """A file's tables. Only a workbook has several. ``known`` column names mark the header."""
    if not isinstance(item.content, Path):
        lines = np.arange(1, item.content.num_rows + 1)
        return [Grid("data frame", item.content.column_names, _slices(item.content, lines))]
    magic = first_bytes(item.content, 4)
    if magic == _PARQUET:
        return [_open_parquet(item.name, item.content)]
    if magic in (_ZIP, _OLD_EXCEL):
        return _open_workbook(item.name, item.content, known)
    from midmod.readers.tables.delimited import open_delimited

    return [open_delimited(item.name, item.content, known, encoding)]


@dataclass(frozen=True)
class _Slice:
    table: pa.Table
    lines: Ints

    def rows(self, columns: Sequence[int]) -> Iterator[Rows]:
        for start in range(0, len(self.lines), BATCH_ROWS):
            batch = self.table.select(columns).slice(start, BATCH_ROWS)
            try:
                arrays = [plain(column.combine_chunks()) for column in batch.columns]
            except pa.ArrowInvalid as error:
                raise InputError(
                    f"A column of the data frame cannot be read ({error}). Decode it to text."
                ) from None
            yield Rows(arrays, self.lines[start : start + BATCH_ROWS])


def _slices(table: pa.Table, lines: Ints) -> list[Piece]:
    return [
        _Slice(table.slice(start, SEGMENT_ROWS), lines[start : start + SEGMENT_ROWS])
        for start in range(0, len(lines), SEGMENT_ROWS)
    ]


@dataclass(frozen=True)
class _RowGroups:
    name: str
    path: Path
    groups: list[int]
    first_row: int
    repetitive: list[str]

    def rows(self, columns: Sequence[int]) -> Iterator[Rows]:
        row = self.first_row
        with _parquet_file(self.name, self.path, self.repetitive) as file:
            names = [file.schema_arrow.names[column] for column in columns]
            for batch in file.iter_batches(BATCH_ROWS, self.groups, names, use_threads=False):
                if sum(map(_spelled_out_bytes, batch.columns)) > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{self.name}: the {batch.num_rows:,} rows from row {row:,} unpack to more "
                        f"than the limit of {MAX_UNPACKED_BYTES >> 20} MiB. Drop the huge cells."
                    )
                arrays = [plain(batch.column(batch.schema.names.index(name))) for name in names]
                for array in arrays:
                    array.validate(full=True)
                yield Rows(arrays, np.arange(row, row + batch.num_rows))
                row += batch.num_rows


def _spelled_out_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.binary()):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def _repetitive_columns(metadata: pq.FileMetaData) -> list[str]:
    """Text stored as little but numbers into a dictionary. Reading it so shows its size first."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    names = {
        chunk.path_in_schema
        for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY"
        and chunk.has_dictionary_page
        and chunk.total_compressed_size + chunk.dictionary_page_offset - chunk.data_page_offset
        < 4 * chunk.num_values
    }
    return sorted(name for name in names if "." not in name)


@contextmanager
def _parquet_file(
    name: str, path: Path, as_dictionaries: list[str] | None = None
) -> Iterator[pq.ParquetFile]:
    source = _unpacked(name, path) if compression_of(path) else path
    try:
        with pq.ParquetFile(
            source, read_dictionary=as_dictionaries, buffer_size=1 << 20, pre_buffer=False
        ) as file:
            yield file
    except MemoryError:
        raise InputError(
            f"{name} unpacks to more than fits in memory. Drop its huge cells, or save it as CSV."
        ) from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{name} is a damaged or cut-off Parquet file ({error}). Copy or save it again."
        ) from None


def _open_parquet(name: str, path: Path) -> Grid:
    pieces: list[_RowGroups] = []
    row = 1
    with _parquet_file(name, path) as file:
        repetitive = _repetitive_columns(file.metadata)
        for group in range(file.num_row_groups):
            rows = file.metadata.row_group(group).num_rows
            if not pieces or row + rows - pieces[-1].first_row > SEGMENT_ROWS:
                pieces.append(_RowGroups(name, path, [], row, repetitive))
            pieces[-1].groups.append(group)
            row += rows
        return Grid("Parquet", file.schema_arrow.names, list(pieces))


def _unpacked(name: str, path: Path) -> io.BytesIO:
    content = io.BytesIO()
    for chunk in decompressed_chunks(path):
        content.write(chunk)
        _check_unpacked_size(name, content.tell())
    content.seek(0)
    return content


def _check_unpacked_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB. "
            "Save it as CSV or plain Parquet, which may be of any size."
        )


def _open_workbook(name: str, path: Path, known: Collection[str]) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    content = _unpacked(name, path)
    try:
        if zipfile.is_zipfile(content):
            _check_workbook_size(name, zipfile.ZipFile(content))
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        sheets = {
            sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} is not a workbook that can be read ({error}). If it is a zip archive, unpack "
            "it and import the folder. Otherwise save it again as xlsx or CSV."
        ) from None
    return [_sheet_grid(title, cells, known) for title, cells in sheets.items()]


def _check_workbook_size(name: str, archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full rectangle, so one far cell can cost as much as millions."""
    _check_unpacked_size(name, sum(member.file_size for member in archive.infolist()))
    for member in archive.namelist():
        if "worksheets/" not in member:
            continue
        rows = letters = 0
        with archive.open(member) as sheet:
            tail = b""
            while block := sheet.read(1 << 22):
                block, tail = tail + block, block[-100:]
                cells = _CELL_ADDRESS.findall(block)
                rows = max([rows, *(int(row) for row in {row for _, row in cells})])
                letters = max([letters, *map(_column_number, {column for column, _ in cells})])
        if rows * letters > MAX_SHEET_CELLS:
            raise InputError(
                f"{name} has a sheet of {rows:,} rows and {letters:,} columns, more than the limit "
                f"of {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_grid(title: str, cells: list[list[Any]], known: Collection[str]) -> Grid:
    filled = [at for at, row in enumerate(cells) if row.count("") < len(row)]
    top = [[_cell_text(cell) for cell in cells[at]] for at in filled[:HEADER_SEARCH_ROWS]]
    guess = find_header(top, known)
    header = header_of(guess, top)
    body = filled[guess.row + (guess.names is not None) :]
    columns = [
        pa.array([_cell_text(cells[at][column]) for at in body], pa.string())
        for column in range(len(header))
    ]
    lines = np.array(body, np.int64) + 1
    return Grid(f"sheet {title}", header, _slices(pa.table(columns, names=header), lines))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        # A spreadsheet keeps 15 digits of a number. The exponent form shows that more are lost.
        if abs(cell) >= 1e15:
            return f"{cell:.14E}"
        return str(int(cell) if cell == int(cell) else cell)
    return cell.isoformat() if isinstance(cell, date) else str(cell)
