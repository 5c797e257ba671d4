"""From a caller's table to the values that a chart holds.

A caller's text only ever becomes data or a title. Field names and expressions are our own.
"""

import math
import re
import textwrap
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pyarrow as pa

from midmod.errors import InputError
from midmod.runtime import clock
from midmod.runtime.arrays import Ints

Table: TypeAlias = pa.Table | Mapping[str, Any]
Numbers = list[float | None]

# Control characters are not valid in SVG, and direction overrides reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


class Options(TypedDict, total=False):
    """What every builder takes."""

    title: str
    titles: Mapping[str, str]
    """Readable names for columns. By default, ``mean_reach`` is shown as "Mean reach"."""
    percent: Collection[str]
    """Columns of shares, to show as percentages."""
    details: Sequence[str]
    """More columns for the tooltip."""
    groups: Sequence[str]
    """The groups of bars or points that take the first colours, so that two charts agree."""
    zone: str
    """The time zone in which times are shown. UTC by default."""


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))


def wrap(text: str, letters: int, most_lines: int) -> list[str]:
    lines = textwrap.wrap(printable(text), letters) or [""]
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [" ".join(lines[most_lines - 1 :])[: letters - 1].rstrip() + "…"]
    return lines


def show_number(value: float | None, percent: bool = False) -> str:
    if value is None or math.isnan(value):
        return "unknown"
    if percent:
        return show_number(100 * value) + "%"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, 3, fractional=False, trim="-")


class Columns:
    """A table, read as its ``Options`` ask."""

    def __init__(self, table: Table, options: Options) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"A chart has no option {min(unknown)!r}.")
        self._table = table if isinstance(table, pa.Table) else pa.table(table)
        self.options = options
        self.zone = options.get("zone", "UTC")

    def __len__(self) -> int:
        return len(self._table)

    def column(self, name: str) -> pa.ChunkedArray:
        if name not in self._table.column_names:
            known = ", ".join(self._table.column_names)
            raise InputError(f"The chart's table has no column {name!r}. It has {known}.")
        return self._table[name]

    def title(self, name: str) -> str:
        title = printable(self.options.get("titles", {}).get(name, name.replace("_", " ")))
        # The capital also keeps a tooltip from reading a key called "image" as an address.
        return title[:1].upper() + title[1:]

    def is_percent(self, name: str) -> bool:
        return name in self.options.get("percent", ())

    def is_time(self, name: str) -> bool:
        kind = self.column(name).type
        return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))

    def numbers(self, name: str | None) -> Numbers:
        """None stands for anything that cannot be drawn, and for all of an absent column."""
        if name is None:
            return [None] * len(self)
        try:
            values = self.column(name).cast(pa.float64(), safe=False).to_pylist()
        except pa.ArrowException:
            raise InputError(f"The chart needs numbers in column {name!r}.") from None
        return [float(f"{v:.10g}") if v is not None and math.isfinite(v) else None for v in values]

    def moments(self, name: str) -> Ints:
        """A column of timestamps, or of moments already. A date is its midnight in the zone."""
        column = self.column(name)
        if column.null_count or not (self.is_time(name) or pa.types.is_integer(column.type)):
            raise InputError(f"The chart needs a time in every row of column {name!r}.")
        if pa.types.is_date(column.type):
            zone = clock.time_zone(self.zone)
            days = [datetime(d.year, d.month, d.day, tzinfo=zone) for d in column.to_pylist()]
            return np.array([clock.to_moment(day) for day in days], np.int64)
        if self.is_time(name):
            column = column.cast(pa.timestamp("us", "UTC"), safe=False)
        return np.array(column.cast(pa.int64()).to_pylist(), np.int64)

    def times(self, name: str) -> list[str]:
        return [clock.show(moment, self.zone) for moment in self.moments(name)]

    def names(self, name: str) -> list[str]:
        """The column as text. Whole numbers stay as they are, since they may be ids or years."""
        if self.is_time(name):
            return self.times(name)
        values = self.column(name).to_pylist()
        if pa.types.is_floating(self.column(name).type):
            return [show_number(value, self.is_percent(name)) for value in values]
        return ["unknown" if value is None else printable(value) for value in values]

    def categories(
        self, name: str | None, first: Sequence[str] = ()
    ) -> tuple[list[int], list[str]]:
        """Each row's category, numbered in order of appearance after ``first``, and the names."""
        if name is None:
            return [0] * len(self), []
        numbered = {text: number for number, text in enumerate(first)}
        codes = [numbered.setdefault(text, len(numbered)) for text in self.names(name)]
        return codes, list(numbered)

    def tooltips(
        self,
        names: Sequence[str | None],
        interval: tuple[str, str | None, str | None] | None = None,
    ) -> list[dict[str, str]]:
        """Each row's tooltip. ``interval`` names a value and the columns of its two ends."""
        shown = {name: self.names(name) for name in names if name is not None}
        if interval:
            value, low, high = interval
            if (low is None) != (high is None):
                raise InputError("An interval needs both a low and a high column.")
            shown[value] = [
                _show_interval(middle, start, end, self.is_percent(value))
                for middle, start, end in zip(*map(self.numbers, interval), strict=True)
            ]
        shown |= {name: self.names(name) for name in self.options.get("details", ())}
        titles = [self.title(name) for name in shown]
        return [dict(zip(titles, row, strict=True)) for row in zip(*shown.values(), strict=True)]


def _show_interval(
    value: float | None, low: float | None, high: float | None, percent: bool
) -> str:
    if low is None or high is None:
        return show_number(value, percent)
    return "{} ({} to {})".format(*(show_number(number, percent) for number in (value, low, high)))
