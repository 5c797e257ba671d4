"""Heatmaps."""

import math
from typing import Unpack

from midmod.charts import theme
from midmod.charts.chart import Chart, Spec
from midmod.charts.columns import Columns, Numbers, Options, Table, wrap
from midmod.charts.parts import assemble, category, label_width, layer, quantity, records
from midmod.errors import InputError


def heatmap(
    table: Table,
    x: str,
    y: str,
    value: str,
    *,
    midpoint: float | None = None,
    **options: Unpack[Options],
) -> Chart:
    """A cell for each row, darker when higher. A ``midpoint`` makes the colours diverge from it.

    Cells show their value when there is room, and unknown cells are grey.
    """
    columns = Columns(table, options)
    (across, tops), (down, sides) = columns.categories(x), columns.categories(y)
    if len(set(zip(across, down, strict=True))) < len(columns):
        raise InputError(f"A heatmap takes one row for each pair of {x!r} and {y!r}.")
    values, percent = columns.numbers(value), columns.is_percent(value)
    known = [number for number in values if number is not None]
    low, high = min(known, default=0.0), max(known, default=0.0)
    if midpoint is not None:
        reach = max(high - midpoint, midpoint - low) or 1.0
        low, high = float(midpoint - reach), float(midpoint + reach)
    high = high if high > low else low + 1
    rows = records(
        column=across, row=down, value=values, tip=columns.tooltips([y, x], (value, None, None))
    )
    labels = [wrap(side, 16, 2) for side in sides]
    cells = {
        "x": _column_axis(columns.title(x), tops, theme.PHONE_WIDTH - 40 - label_width(labels)),
        "y": category("row", len(sides), "labels", {"title": wrap(columns.title(y), 24, 2)}),
    }
    fill = _shade(
        columns, value, low, high, theme.SEQUENTIAL if midpoint is None else theme.DIVERGING
    )
    tile = {"type": "rect", "stroke": "white", "strokeWidth": 1}
    layers = [
        layer(tile | {"color": "#d5d8dc"}, cells),
        layer(tile, cells | {"color": fill}) | {"transform": [{"filter": "isValid(datum.value)"}]},
    ]
    if len(tops) <= 12 and known:
        for row, text in zip(rows, _aligned(values, percent), strict=True):
            depth = 0.5 if row["value"] is None else (row["value"] - low) / (high - low)
            row |= {
                "text": text,
                "dark": depth > 0.64 if midpoint is None else abs(depth - 0.5) > 0.32,
            }
        layers.append(_cell_text(cells, len(tops), max(len(row["text"]) for row in rows)))
    height = len(sides) * (32 if len(tops) <= 12 else 26)
    description = f"{columns.title(value)} by {columns.title(y)} and {columns.title(x)}"
    headings = [wrap(top, 18, 1)[0] for top in tops]
    drawn = rows if known else []
    return assemble(columns, drawn, layers, height, description, labels=labels, headings=headings)


def _column_axis(title: str, names: list[str], phone_room: int) -> Spec:
    """Short names, such as hours, thin out when crowded. Longer ones turn on their side."""
    longest = min(18, max(map(len, names), default=0))
    axis: Spec = {"title": wrap(title, 34, 2), "labelAngle": 0}
    if len(names) > 12 and longest <= 5:
        axis |= {"labelOverlap": "parity", "labelSeparation": 4}
    elif longest * theme.LETTER_WIDTH * len(names) > phone_room:
        crowded = f"width < {longest * theme.LETTER_WIDTH * len(names)}"
        axis |= {
            "labelAngle": {"expr": f"{crowded} ? 315 : 0"},
            "labelAlign": {"expr": f"{crowded} ? 'right' : 'center'"},
            "labelBaseline": "top",
        }
    return category("column", len(names), "headings", axis)


def _cell_text(cells: Spec, across: int, letters: int) -> Spec:
    fits = f"width >= {across * (letters * theme.LETTER_WIDTH + 2)} ? 1 : 0"
    ink = {"expr": f"datum.dark ? 'white' : '{theme.INK}'"}
    mark = {"type": "text", "color": ink, "opacity": {"expr": fits}}
    return layer(mark, cells | {"text": {"field": "text"}})


def _shade(columns: Columns, value: str, low: float, high: float, shades: list[str]) -> Spec:
    stops = [low + (high - low) * stop / (len(shades) - 1) for stop in range(len(shades))]
    return quantity("value") | {
        "scale": {"domain": stops, "range": shades, "interpolate": "lab"},
        "legend": {
            "title": wrap(columns.title(value), 28, 2),
            "format": ".3~p" if columns.is_percent(value) else ",.3~r",
            "gradientLength": 150,
            "gradientThickness": 8,
            "tickCount": 3,
        },
    }


def _aligned(values: Numbers, percent: bool) -> list[str]:
    """The values with the same decimals: enough for three figures in the largest."""
    known = [value * (100 if percent else 1) for value in values if value is not None]
    decimals = max(0, 2 - math.floor(math.log10(max(map(abs, known)) or 1)))
    if all(value.is_integer() for value in known):
        decimals = 0
    style = f",.{decimals}{'%' if percent else 'f'}"
    return ["–" if value is None else format(value, style) for value in values]
