"""One batch of a table's rows, read column by column, with a record of the rows that fail."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.errors import InputError
from midmod.readers.formulas import unguard
from midmod.readers.options import ReadOptions
from midmod.readers.tables import values
from midmod.readers.tables.grid import BadRow, Rows
from midmod.readers.tables.layout import Layout, platform_name
from midmod.readers.tables.times import date_orders, parse_times
from midmod.readers.tables.vocabulary import TWARC
from midmod.store.schema import REJECTED, TIME

_NO_TIME = r"^(000[01]-|1970-01-01|0$)"
"""What platforms write for an unknown time."""
_TOTALS = ("total", "totals", "grand total", "sum")


class Cells:
    """Columns go by midmod's names. One that the table lacks reads as all null."""

    def __init__(self, file: str, layout: Layout, options: ReadOptions, rows: Rows) -> None:
        self.file, self.layout, self.options = file, layout, options
        self._columns = dict(zip(layout.positions, rows.columns, strict=True))
        self._lines = rows.lines
        self._bad = list(rows.bad)
        self._sound = np.ones(len(rows.lines), bool)
        self.notes: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __len__(self) -> int:
        return len(self._lines)

    def text(self, name: str) -> pa.Array:
        """Prose. An empty cell is "", because a column of prose that is there was collected."""
        texts = self._parsed(name, pa.string(), lambda column: column.cast(pa.string()), raw=True)
        if name not in self:
            return texts
        if values.matches(texts, "\r").true_count:
            texts = pc.replace_substring_regex(texts, "\r\n?", "\n")
        if self.layout.tool == TWARC:
            texts = pc.replace_substring(texts, "\\n", "\n")
        if self.layout.tool.name == "midmod":
            return self._unguarded(texts).fill_null("")
        missing = pc.is_in(texts, pa.array(["NA", "NULL", "\\N", "NaN", "#N/A", "N/A"]))
        return pc.utf8_trim_whitespace(values.null_where(missing, texts)).fill_null("")

    def words(self, name: str) -> pa.Array:
        words = self._parsed(name, pa.string(), lambda column: column.cast(pa.string()))
        return self._unguarded(words)

    def _unguarded(self, texts: pa.Array) -> pa.Array:
        return unguard(texts) if self.layout.is_guarded else texts

    def handles(self, name: str) -> pa.Array:
        return pc.utf8_ltrim(self.words(name), "@'")

    def ids(self, name: str) -> pa.Array:
        try:
            ids = self._parsed(name, pa.string(), values.clean_ids, raw=True)
            # Sound ids can all fit a float, so a refusal needs the exact one beside its copy.
            if (suspect := values.looks_rounded(ids)) and name.endswith("_of_id"):
                values.refuse_rounded_copies(ids, self.ids("post_id"))
        except values.DamagedId as damage:
            raise InputError(f"{self._place(name, damage.row)}: {damage}") from None
        if suspect:
            self.notes.add(
                f"The ids in {self._their(name)} were likely rounded: every one fits a "
                "floating-point number. Export them again as text, or reposts may miss their "
                "originals."
            )
        if len(ids) > 1 and str(ids[-1]).lower() in _TOTALS and str(ids[0]).isdecimal():
            self.reject(pc.equal(ids, ids[-1]), lambda _: "it is a row of totals")
        if "platform" in self:
            ids = values.unqualified(ids, self.platforms())
        return self.without_id_prefix(ids)

    def without_id_prefix(self, ids: pa.Array) -> pa.Array:
        """rtweet writes x123, to keep spreadsheets from rounding it."""
        if self.layout.platform == "x":
            prefixed = pc.starts_with(ids, "x").fill_null(False)
            if prefixed.true_count:
                ids = pc.replace_substring_regex(ids, r"^x(\d+)$", r"\1")
                return values.null_where(pc.equal(ids, "xNA").fill_null(False), ids)
        return ids

    def times(self, name: str) -> pa.Array:
        def parse(column: pa.Array) -> pa.Array:
            if name == "created_at" and "time_of_day" in self:
                column = _with_clock(column, self.words("time_of_day"))
            order = self.options.date_order
            if order is None and (shown := date_orders(column)):
                row = shown.get(None, min(shown.values()))
                raise InputError(
                    f"{self._place(name, row)}: {column[row]} could have the day or "
                    "the month first, and the file's other dates do not settle it. Add "
                    "--date-order dmy or --date-order mdy."
                )
            return parse_times(column, self.options.assume_timezone, order)

        return self._parsed(name, TIME, parse, "a date and time such as 2020-03-04 15:30")

    def counts(self, name: str) -> pa.Array:
        """Some collectors write a negative count for an unknown one."""
        counts = self._parsed(name, pa.int64(), values.parse_counts, "a whole number")
        return values.null_where(pc.less(counts, 0).fill_null(False), counts)

    def flags(self, name: str) -> pa.Array:
        return self._parsed(name, pa.bool_(), values.parse_flags, "true or false")

    def lists(self, name: str) -> pa.Array:
        return self._parsed(
            name, pa.list_(pa.string()), values.parse_lists, raw=self.layout.tool.name == "midmod"
        )

    def filled(self, name: str) -> pa.Array:
        """Whether each cell holds anything, which an empty list does not."""
        column = values.blank_to_null(self._columns.get(name, pa.nulls(len(self))))
        if pa.types.is_list(column.type):
            return pc.greater(pc.list_value_length(column), 0).fill_null(False)
        if pa.types.is_nested(column.type):
            return column.is_valid()
        nothing = pa.array(["[]", "{}", "0", "false", "no", "character(0)", None])
        return pc.invert(pc.is_in(pc.ascii_lower(column.cast(pa.string())), nothing))

    def platforms(self) -> pa.Array:
        platforms = self.words("platform").dictionary_encode()
        names = pa.array(map(platform_name, platforms.dictionary.to_pylist()), pa.string())
        return pc.coalesce(
            names.take(platforms.indices), pa.scalar(self.layout.platform, pa.string())
        )

    def require(self, name: str, column: pa.Array) -> pa.Array:
        """Set aside the rows in which the column is null."""
        if column.null_count:
            self.reject(column.is_null(), lambda _: f"{self._their(name)} has no value")
        return column

    def reject(self, mask: pa.Array, reason: Callable[[int], str]) -> None:
        if not mask.true_count:
            return
        rows = np.flatnonzero(mask.fill_null(False).to_numpy(zero_copy_only=False) & self._sound)
        self._sound[rows] = False
        columns = [_shown(column.take(rows)) for column in self._columns.values()]
        for row, *cells in zip(rows.tolist(), *columns, strict=True):
            filled = {
                self._their(name): str(cell)
                for name, cell in zip(self._columns, cells, strict=True)
                if cell is not None and str(cell).strip()
            }
            repeats_header = all(theirs == cell.strip() for theirs, cell in filled.items())
            if not repeats_header:  # Joined files repeat it. An empty row passes here too.
                content = ", ".join(f"{theirs}={cell}" for theirs, cell in filled.items())
                self._bad.append(BadRow(int(self._lines[row]), reason(row), content[:2000]))

    def sound(self, columns: dict[str, pa.Array], where: pa.Array | None = None) -> pa.Table:
        """A table of the rows not set aside. Call it after every column has been read."""
        keep = self._sound
        if where is not None:
            keep = keep & where.fill_null(False).to_numpy(zero_copy_only=False)
        return pa.table(columns) if keep.all() else pa.table(columns).filter(keep)

    def rejected(self) -> pa.Table:
        rows = [{"file": self.file, **row._asdict()} for row in sorted(self._bad)]
        return pa.Table.from_pylist(rows, REJECTED)

    def records(self) -> int:
        return int(self._sound.sum()) + len(self._bad)

    def _parsed(
        self,
        name: str,
        kind: pa.DataType,
        parse: Callable[[pa.Array], pa.Array],
        expected: str | None = None,
        raw: bool = False,
    ) -> pa.Array:
        if name not in self:
            return pa.nulls(len(self), kind)
        column = self._columns[name] if raw else values.blank_to_null(self._columns[name])
        try:
            parsed = parse(column)
        except pa.ArrowNotImplementedError:
            raise InputError(
                f"{self.file}: the column {self._their(name)} holds {column.type}, which cannot "
                f"be read as {name}. Convert it, or name another with --column {name}=NAME."
            ) from None
        if expected and parsed.null_count > column.null_count:
            unreadable = pc.and_(parsed.is_null(), column.is_valid())
            if kind == TIME:
                unreadable = pc.and_not(
                    unreadable, values.matches(column.cast(pa.string()), _NO_TIME)
                )

            def reason(row: int) -> str:
                (cell,) = _shown(column.slice(row, 1))
                return f"{self._their(name)} is {str(cell)[:60]!r}, not {expected}"

            self.reject(unreadable, reason)
        return parsed

    def _their(self, name: str) -> str:
        return self.layout.header[self.layout.positions[name]] if name in self else name

    def _place(self, name: str, row: int) -> str:
        return f"{self.file}, line {self._lines[row]}, column {self._their(name)}"


def _shown(column: pa.Array) -> list[object]:
    """Python cannot hold every time that Arrow can."""
    is_time = pa.types.is_temporal(column.type)
    return list((column.cast(pa.string()) if is_time else column).to_pylist())


def _with_clock(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    """Join a column of bare dates to one of times of day."""
    dates = pc.replace_substring_regex(dates.cast(pa.string()), r"[T ]00:00:00(\.0+)?$", "")
    bare = pc.invert(values.matches(dates, ":"))
    joined = pc.binary_join_element_wise(dates, clocks, " ")
    whole = values.matches(clocks, r"\d{4}")
    joined = pc.if_else(
        values.matches(clocks, r"^\d\d?:"), joined, pc.if_else(whole, clocks, dates)
    )
    return pc.if_else(bare, joined, dates)
