"""The pieces of Vega-Lite that several charts use.

A category is a number in the data, and its name is looked up in a parameter. That keeps the
table's order, and keeps names out of expressions.
"""

import copy
import math
from collections.abc import Sequence
from typing import Any

from midmod.charts import theme
from midmod.charts.chart import Chart, Spec
from midmod.charts.columns import Columns, Numbers, wrap

TOOLTIP = {"tooltip": {"field": "tip", "type": "nominal"}}
_LEGEND_LETTERS = 40


def records(**fields: Sequence[Any]) -> list[Spec]:
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]


def layer(mark: Spec, encoding: Spec, rows: list[Spec] | None = None) -> Spec:
    """A layer with tooltips, over the chart's rows or its own."""
    own = {} if rows is None else {"data": {"values": rows}}
    return {"mark": mark, "encoding": encoding | TOOLTIP} | own


def quantity(field: str) -> Spec:
    return {"field": field, "type": "quantitative"}


def number_axis(columns: Columns, name: str, channel: str, values: Numbers, log: bool) -> Spec:
    """The ``scale`` and ``axis`` for a column of numbers, with ticks that thin out on a phone."""
    known = [value for value in values if value is not None] or [1.0]
    axis: Spec = {
        "title": wrap(columns.title(name), 34, 2),
        "format": "~%" if columns.is_percent(name) else ",~f",
        "tickCount": {"expr": "max(3, width / 90)"} if channel == "x" else 5,
        "labelOverlap": "greedy",
    }
    if log:
        low, high = math.log10(min(known)), math.log10(max(known))
        multiples = (1,) if high - low > 2.2 else (1, 2, 5) if high - low > 0.7 else range(1, 10)
        powers = range(math.floor(low), math.ceil(high) + 1)
        ticks = [float(f"{multiple}e{power}") for power in powers for multiple in multiples]
        first = max(tick for tick in ticks if tick <= min(known) or tick == ticks[0])
        last = min(
            (tick for tick in ticks if tick >= max(known) and tick > first), default=2 * first
        )
        del axis["tickCount"]
        axis |= {"values": ticks, "format": ".3~p" if columns.is_percent(name) else ",.3~r"}
        return {"scale": {"type": "log", "domain": [first, last], "nice": False}, "axis": axis}
    if max(map(abs, known)) >= 100_000:
        axis["format"] = "~s"
    elif all(value.is_integer() for value in known) and not columns.is_percent(name):
        axis["tickMinStep"] = 1
    return {"scale": {}, "axis": axis}


def positive(values: Numbers) -> Numbers:
    return [value if value is not None and value > 0 else None for value in values]


def colour(groups: list[str], colours: Sequence[str] = theme.COLOURS, indent: int = 0) -> Spec:
    """Colour by the field ``group``. The legend fits a phone beside ``indent`` pixels of labels."""
    if not groups:
        return {"value": colours[0]}
    widths = [min(len(group), _LEGEND_LETTERS) * theme.LETTER_WIDTH + 28 for group in groups]
    room = theme.PHONE_WIDTH - indent
    across = len(groups) if sum(widths) <= room else max(1, room // max(widths))
    return {
        "field": "group",
        "type": "nominal",
        "scale": {"domain": list(range(len(groups))), "range": list(colours)},
        "legend": {
            "title": None,
            "labelExpr": "groups[datum.value]",
            "labelLimit": room - 28,
            "columns": across,
            "symbolOpacity": 1,
        },
    }


def assemble(
    columns: Columns,
    rows: list[Spec],
    layers: list[Spec],
    height: int,
    description: str,
    note: str = "",
    **lookups: Sequence[Any],
) -> Chart:
    """Put layers in the shared frame. ``lookups`` become parameters that expressions can index."""
    if not rows:
        message = {"type": "text", "text": "Nothing to show", "color": theme.MUTED}
        rows, layers, height, lookups = [{}], [{"mark": message}], 60, {}
    title = columns.options.get("title", "")
    spec = {
        "description": wrap(title or description, 200, 1)[0],
        "width": "container",
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "params": [{"name": name, "value": list(values)} for name, values in lookups.items()],
        "data": {"values": rows},
        "layer": layers,
        "config": copy.deepcopy(theme.CONFIG),
    }
    # Titles wrap, because one that is wider than the chart would squeeze the plot.
    if title:
        spec["title"] = {"text": wrap(title, 42, 3), "subtitle": wrap(note, 52, 2) if note else ""}
    elif note:
        spec["title"] = {
            "text": wrap(note, 52, 2),
            "fontSize": 12,
            "fontWeight": "normal",
            "color": theme.MUTED,
        }
    return Chart(spec)


def label_width(labels: list[list[str]]) -> int:
    return max((len(line) for lines in labels for line in lines), default=0) * theme.LETTER_WIDTH


def category(field: str, count: int, lookup: str, axis: Spec) -> Spec:
    if field == "row":  # Centres a label of two lines on its row.
        axis = axis | {"labelOffset": {"expr": f"6 - 6 * length({lookup}[datum.value])"}}
    return {
        "field": field,
        "type": "ordinal",
        "scale": {"type": "band", "domain": list(range(count))},
        "axis": {"title": None, "labelExpr": f"{lookup}[datum.value]", "labelLineHeight": 12}
        | axis,
    }
