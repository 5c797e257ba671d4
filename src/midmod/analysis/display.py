"""Results as terminal text and as notebook HTML. Users' text stays text in both."""

import math
import re
import textwrap
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any

import pyarrow as pa

from midmod.runtime.clock import time_zone

SHOWN_ROWS = 30
_WIDTH = 100
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Parts:
    paragraphs: list[str]
    tables: dict[str, pa.Table]
    notes: tuple[str, ...]
    timezone: str


def printable(text: str) -> str:
    """The text without characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def format_value(value: Any, timezone: str = "UTC") -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        if abs(value) >= 100:
            return f"{value:,.0f}"
        return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.2g}"
    if isinstance(value, datetime):
        return f"{value.astimezone(time_zone(timezone)) if value.tzinfo else value:%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return ", ".join(format_value(item, timezone) for item in value)
    return printable(str(value))


def format_days(days: float) -> str:
    """A length of time, in the unit that suits it."""
    for unit, per_day in (("day", 1), ("hour", 24), ("minute", 24 * 60)):
        if (count := round(days * per_day, 1)) >= 1:
            return f"{count:,g} {unit}{'' if count == 1 else 's'}"
    return f"{days * 24 * 60 * 60:.2g} seconds"


def is_number(column: pa.Field) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def cells(table: pa.Table, timezone: str, rows: int = SHOWN_ROWS) -> list[list[str]]:
    """The first rows, formatted."""
    columns = [column.to_pylist() for column in table.slice(0, rows).columns]
    return [[format_value(value, timezone) for value in row] for row in zip(*columns, strict=True)]


def _rest(table: pa.Table) -> list[str]:
    hidden = table.num_rows - SHOWN_ROWS
    return [f"... and {hidden:,} more rows"] if hidden > 0 else []


def as_text(parts: Parts) -> str:
    blocks = ["\n".join(_wrap(paragraph) for paragraph in parts.paragraphs)]
    for title, table in parts.tables.items():
        if table.num_rows:
            heading = [printable(title)] if title else []
            blocks.append("\n".join([*heading, *_aligned(table, parts.timezone), *_rest(table)]))
    if parts.notes:
        blocks.append("\n".join(_wrap(f"Note: {note}") for note in parts.notes))
    return "\n\n".join(blocks)


def _wrap(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _aligned(table: pa.Table, timezone: str) -> list[str]:
    rows = [[printable(name) for name in table.column_names], *cells(table, timezone)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if is_number(column) else str.ljust for column in table.schema]
    return [
        "  ".join(
            pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def as_html(parts: Parts) -> str:
    blocks = [f"<p>{escape(paragraph)}</p>" for paragraph in parts.paragraphs]
    for title, table in parts.tables.items():
        head = "".join(f"<th>{escape(name)}</th>" for name in table.column_names)
        body = "".join(
            "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>"
            for row in cells(table, parts.timezone)
        )
        blocks.append(f"<table><caption>{escape(title)}</caption><tr>{head}</tr>{body}</table>")
        blocks += [f"<p>{line}</p>" for line in _rest(table)]
    blocks += [f"<p><em>{escape(note)}</em></p>" for note in parts.notes]
    # The class keeps MathJax from reading "$" in a post as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'
