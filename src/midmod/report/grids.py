"""Result tables as a reader wants them: headers in words, and intervals beside their values."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pyarrow as pa

from midmod.analysis.display import format_value, is_number
from midmod.analysis.wording import MODELS

MOST_ROWS = 60
_LONGEST_CELL = 300
_HEADERS = {
    "after_hours": "Hours until the block",
    "auc": "AUC",
    "burst_share": "Posts in bursts",
    "burst_under_way": "Bursting now",
    "diffused_edges": "Edges that diffused",
    "diffused_share": "Share that diffused",
    "diffusion_rate": "Diffusions per post",
    "diffusion_share": "Share of diffusions",
    "expected_caused": "Reposts expected to draw",
    "expected_passed_on": "Reposts expected to make",
    "f1": "F1",
    "form": "As written",
    "mean_active": "Have shared it",
    "mean_exposed": "Have seen it",
    "over": "Compared with",
    "post_share": "Share of posts",
    "precision_at_100": "Precision in the top 100",
    "predicted_over_observed": "Predicted ÷ observed",
    "probability": "Chance",
    "reasons": "Why",
    "reposts_seen": "Reposts so far",
    "share_if_author_studied": "Share, if the author is studied",
    "size_median": "Likely final size",
    "survival": "Kept in resamples",
    "topic_seen": "Topic seen in training",
    "topic_unseen": "Topic unseen",
    "window_probability": "Chance",
    "withheld_f1": "F1, labels withheld",
}
_SHARES = re.compile(
    r"(.*_)?(share|probability)(_.*)?|chance|survival|predicted|observed|topic_(un)?seen"
)
_MODEL_COLUMNS = ("model", "over")


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""
    """In lighter type: a value's interval, or a handle's id."""


@dataclass(frozen=True)
class Column:
    header: str
    numeric: bool
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[Column]
    caption: str
    folded: bool

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def grid(
    title: str,
    table: pa.Table | Sequence[Mapping[str, Any]],
    *,
    caption: str = "",
    folded: bool = False,
    headers: Mapping[str, str] | None = None,
    zone: str = "UTC",
) -> Grid:
    """The table's first rows. ``headers`` overrules the usual words for columns."""
    whole = table if isinstance(table, pa.Table) else pa.Table.from_pylist(table)
    if len(whole) > MOST_ROWS:
        caption = f"{caption} The first {MOST_ROWS} of {len(whole):,} rows.".strip()
    shown = whole[:MOST_ROWS]
    intervals = _intervals(shown.column_names)
    merged = {end for ends in intervals.values() for end in ends}
    merged |= {_handle_of(name) for name in shown.column_names if name.endswith("_id")}
    columns = [
        Column(
            (headers or {}).get(field.name) or _header(field.name),
            is_number(field),
            _numbers(shown, field.name, intervals.get(field.name, ()))
            if is_number(field)
            else _words(shown, field.name, zone),
        )
        for field in shown.schema
        if field.name not in merged
    ]
    return Grid(title, columns, caption, folded)


def _header(name: str) -> str:
    words = _HEADERS.get(name) or re.sub("_(id|handle)$", "", name).replace("_", " ")
    return words[:1].upper() + words[1:]


def _handle_of(id_column: str) -> str:
    return id_column.removesuffix("id") + "handle"


def _intervals(names: list[str]) -> dict[str, tuple[str, str]]:
    """A pair of ends belongs to the column that it is named for, or else the one before it."""
    found = {}
    for before, low in pairwise(names):
        stem = low.removesuffix("low")
        if re.fullmatch("(.*_)?low", low) and f"{stem}high" in names:
            found[stem[:-1] if stem[:-1] in names else before] = (low, f"{stem}high")
    return found


def _words(table: pa.Table, name: str, zone: str) -> list[Cell]:
    values = table[name].to_pylist()
    if name in _MODEL_COLUMNS:
        values = [MODELS.get(value, value) for value in values]
    handles = [None] * len(values)
    if name.endswith("_id") and _handle_of(name) in table.column_names:
        handles = table[_handle_of(name)].to_pylist()
    texts = ["–" if value is None else clipped(format_value(value, zone)) for value in values]
    return [
        Cell(clipped(format_value(handle)), text) if handle and handle != text else Cell(text)
        for text, handle in zip(texts, handles, strict=True)
    ]


def clipped(text: str, letters: int = _LONGEST_CELL) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def _numbers(table: pa.Table, name: str, ends: Sequence[str]) -> list[Cell]:
    values, *bounds = (
        [number if number is not None and math.isfinite(number) else None for number in numbers]
        for numbers in (table[column].to_pylist() for column in (name, *ends))
    )
    style = _style([value for value in values if value is not None], bool(_SHARES.fullmatch(name)))

    def show(number: float) -> str:
        return format(number, ",d" if isinstance(number, int) else style).replace("-", "−")

    return [
        Cell("–")
        if value is None
        else Cell(show(value), "" if None in pair else " to ".join(map(show, pair)))
        for value, *pair in zip(values, *bounds, strict=True)
    ]


def _style(values: list[float], percent: bool) -> str:
    """One number of decimals for a column: three figures in its largest value."""
    scaled = [abs(value) * (100 if percent else 1) for value in values]
    decimals = min(max(0, 3 - math.ceil(math.log10(max(scaled, default=0) or 1))), 5)
    while decimals and all(abs(round(value, decimals - 1) - value) < 1e-9 for value in scaled):
        decimals -= 1
    return f",.{decimals}{'%' if percent else 'f'}"
