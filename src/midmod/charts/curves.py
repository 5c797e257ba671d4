"""Lines over a number or over time."""

from collections import Counter
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from midmod.charts import theme
from midmod.charts.chart import Chart, Spec
from midmod.charts.columns import Columns, Numbers, Options, Table, show_number, wrap
from midmod.charts.parts import assemble, colour, layer, number_axis, positive, quantity, records
from midmod.runtime import clock

_MOST_DOTS = 20
_CROWDED = 300
_TIME_LABELS = (
    "utcFormat(datum.value, utcminutes(datum.value) || utchours(datum.value) ? '%H:%M' :"
    " utcdate(datum.value) > 1 ? '%-d %b' : '%b %Y')"
)


def lines(
    table: Table,
    x: str,
    y: str,
    *,
    low: str | None = None,
    high: str | None = None,
    group: str | None = None,
    log_x: bool = False,
    log_y: bool = False,
    diagonal: bool = False,
    shaded: Sequence[tuple[float, float]] = (),
    shaded_label: str = "",
    **options: Unpack[Options],
) -> Chart:
    """A line for each group, with a band from ``low`` to ``high`` and a gap where ``y`` is unknown.

    ``x`` is a time if it holds timestamps, or if it holds moments and a ``zone`` is given.
    ``shaded`` marks ranges of ``x``, as moments if it is a time. ``diagonal`` draws ``y = x``.
    A log axis leaves out values that are not above zero.
    """
    columns = Columns(table, options)
    is_time = columns.is_time(x) or ("zone" in options and "int" in str(columns.column(x).type))
    tips = columns.tooltips([group, x], (y, low, high))
    if is_time:
        xs = _wall_times(columns.moments(x).tolist(), columns.zone)
        tips = [
            tip | {columns.title(x): at} for tip, at in zip(tips, columns.times(x), strict=True)
        ]
    else:
        xs = positive(columns.numbers(x)) if log_x else columns.numbers(x)
    ends = [columns.numbers(name) for name in (y, low, high)]
    ys, lows, highs = map(positive, ends) if log_y else ends
    heights = ys + lows + highs
    both = xs + heights if diagonal else []
    across = _time_axis(columns, x) if is_time else number_axis(columns, x, "x", both or xs, log_x)
    up = number_axis(columns, y, "y", both or heights, log_y)
    if not (is_time or log_x or diagonal):
        across["scale"] |= {"zero": False, "nice": False}
    if log_y:  # A band that reaches zero runs off the axis.
        lows = [None if end is None else max(end, up["scale"]["domain"][0]) for end in ends[1]]
    codes, groups = columns.categories(group)
    rows = records(x=xs, y=ys, low=lows, high=highs, group=codes, tip=tips)
    rows = [row for row in rows if row["x"] is not None]
    axes = {"x": quantity("x") | across, "y": quantity("y") | up}
    layers = [_shading(columns, shaded, shaded_label, is_time, axes)] if len(shaded) else []
    if diagonal:
        layers.append(_diagonal(both, axes))
    layers += _curves(
        axes, groups, band=low is not None, longest=max(Counter(codes).values(), default=0)
    )
    drawn = rows if any(row["y"] is not None for row in rows) else []
    note = f"Shaded: {shaded_label}" if len(shaded) and shaded_label else ""
    description = f"{columns.title(y)} by {columns.title(x)}"
    return assemble(
        columns, drawn, layers, 300 if diagonal else 240, description, note, groups=groups
    )


def _curves(axes: Spec, groups: list[str], *, band: bool, longest: int) -> list[Spec]:
    encoding = axes | {"color": colour(groups, indent=40)}
    layers = []
    if band:
        span = {"y": axes["y"] | {"field": "low", "stack": None}, "y2": {"field": "high"}}
        layers.append({"mark": {"type": "area", "opacity": 0.16}, "encoding": encoding | span})
    thickness = 1 if longest > _CROWDED else 2
    line: Spec = {"type": "line", "strokeWidth": thickness, "strokeJoin": "round"}
    if len(groups) > len(theme.COLOURS):  # The colours start again, so the dashes change.
        line["strokeDash"] = {"expr": f"datum.group < {len(theme.COLOURS)} ? [1, 0] : [4, 3]"}
    layers.append({"mark": line, "encoding": encoding})
    if longest <= _MOST_DOTS:
        layers.append({"mark": {"type": "circle", "size": 36, "opacity": 1}, "encoding": encoding})
    # A line has only one tooltip, so unseen discs carry each point's.
    return [*layers, layer({"type": "circle", "size": 400, "opacity": 0}, axes)]


def _wall_times(moments: Sequence[float], zone: str) -> Numbers:
    """Milliseconds on the zone's clocks. A UTC scale shows them alike in every browser."""
    return list((clock.wall_clock(np.array(moments, np.int64), zone) // 1000).tolist())


def _time_axis(columns: Columns, name: str) -> Spec:
    axis = {
        "title": wrap(f"{columns.title(name)} ({columns.zone})", 44, 2),
        "labelExpr": _TIME_LABELS,
        "tickCount": {"expr": "max(3, width / 90)"},
        "labelOverlap": "greedy",
    }
    return {"type": "temporal", "scale": {"type": "utc"}, "axis": axis}


def _shading(
    columns: Columns, ranges: Sequence[tuple[float, float]], name: str, is_time: bool, axes: Spec
) -> Spec:
    rows = []
    for ends in ranges:
        start, end = _wall_times(ends, columns.zone) if is_time else map(float, ends)
        shown = [clock.show(int(at), columns.zone) if is_time else show_number(at) for at in ends]
        tip = wrap(f"{name} {shown[0]} to {shown[1]}", 200, 1)[0].strip()
        rows.append({"x": start, "end": end, "tip": tip})
    opacity = 0.22 if len(rows) <= _MOST_DOTS else 0.1
    shade = theme.COLOURS[1]  # The outline keeps a brief range in sight.
    mark = {"type": "rect", "color": shade, "stroke": shade, "strokeWidth": 1, "opacity": opacity}
    return layer(mark, {"x": axes["x"], "x2": {"field": "end"}}, rows)


def _diagonal(values: Numbers, axes: Spec) -> Spec:
    known = [value for value in values if value is not None] or [0.0]
    ends = axes["x"]["scale"].get("domain", (min(0.0, *known), max(known)))
    rows = [{"x": end, "y": end, "tip": "Perfect agreement"} for end in ends]
    mark = {"type": "line", "color": theme.MUTED, "strokeDash": [4, 3], "strokeWidth": 1}
    return layer(mark, axes, rows)
