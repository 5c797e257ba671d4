"""One cascade, drawn as a tree over time."""

import math
from collections import defaultdict
from typing import Any, Unpack

from midmod.charts import theme
from midmod.charts.chart import Chart, Spec
from midmod.charts.columns import Columns, Options, Table, wrap
from midmod.charts.parts import assemble, layer, quantity
from midmod.errors import InputError
from midmod.runtime.clock import DAY, HOUR, MINUTE, WEEK

_MOST_NODES = 300
_MOST_HEIGHT = 480
_ROW = 16
_TICKS = {
    "0": 0,
    "1 min": MINUTE,
    "10 min": 10 * MINUTE,
    "1 h": HOUR,
    "6 h": 6 * HOUR,
    "1 day": DAY,
    "1 week": WEEK,
    "30 days": 30 * DAY,
    "1 year": 365 * DAY,
}


def tree(
    table: Table, node: str, parent: str, time: str, label: str, **options: Unpack[Options]
) -> Chart:
    """Who passed a post on from whom, with time running to the right on a log scale.

    ``time`` holds timestamps or moments. A node whose parent is not in the table is a root. A
    large cascade shows its earliest nodes, and says so.
    """
    columns = Columns(table, options)
    moments = columns.moments(time).tolist()
    parents = _parents(columns.column(node).to_pylist(), columns.column(parent).to_pylist())
    order, below = _walk(parents, moments)
    kept = _earliest(order, parents, moments)
    start, labels = min(moments, default=0), columns.names(label)
    tips, times = columns.tooltips([label]), columns.times(time)
    rows: dict[int, Spec] = {}
    for place, row in enumerate(kept):
        here = {"x": _position(moments[row] - start), "y": place}
        above = rows.get(parents[row], here)
        tip = tips[row] | {columns.title(time): times[row], "Led to": f"{below[row]:,} more"}
        rows[row] = here | {
            "from_x": above["x"],
            "from_y": above["y"],
            "kind": 0 if parents[row] < 0 else 1 if below[row] else 2,
            "tip": tip | ({"From": labels[parents[row]]} if parents[row] >= 0 else {}),
        }
    height = min(_MOST_HEIGHT, _ROW * max(2, len(kept)))
    named: list[int] = []
    for row in sorted(kept, key=lambda row: -below[row]):  # Names go to the biggest spreaders.
        clear = all(abs(rows[row]["y"] - y) * height / len(kept) >= 12 for y in named)
        if clear and ((below[row] and len(named) < 10) or height / len(kept) >= 12):
            named.append(rows[row]["y"])
            rows[row]["text"] = wrap(labels[row], 22, 1)[0]
    note = f"The first {len(kept):,} of {len(order):,}" if len(kept) < len(order) else ""
    layers = _layers(list(rows.values()), small=height < 8 * len(kept))
    return assemble(columns, list(rows.values()), layers, height, "A cascade over time", note)


def _position(delay: int) -> float:
    return round(math.log1p(delay / MINUTE), 3)


def _parents(nodes: list[Any], parents: list[Any]) -> list[int]:
    """The row of each row's parent, or -1."""
    rows = {node: row for row, node in enumerate(nodes)}
    if len(rows) < len(nodes):
        raise InputError("A tree takes one row for each node, but a node is repeated.")
    return [-1 if up == node else rows.get(up, -1) for node, up in zip(nodes, parents, strict=True)]


def _walk(parents: list[int], moments: list[int]) -> tuple[list[int], list[int]]:
    """The rows depth first, so that no links cross, and each row's number of descendants."""
    children = defaultdict(list)
    for row in sorted(range(len(parents)), key=lambda row: moments[row])[::-1]:
        children[parents[row]].append(row)
    order, pending = [], children[-1]
    while pending:
        order.append(pending.pop())
        pending += children[order[-1]]
    if len(order) < len(parents):
        raise InputError("A tree cannot have a cycle, but some nodes descend from themselves.")
    below = [0] * len(parents)
    for row in reversed(order):
        if parents[row] >= 0:
            below[parents[row]] += 1 + below[row]
    return order, below


def _earliest(order: list[int], parents: list[int], moments: list[int]) -> list[int]:
    """The rows to draw, in the same order. No row comes without its parent."""
    reached = list(moments)
    for row in order:
        if parents[row] >= 0:
            reached[row] = max(reached[row], reached[parents[row]])
    kept = set(sorted(order, key=lambda row: reached[row])[:_MOST_NODES])
    return [row for row in order if row in kept]


def _layers(rows: list[Spec], *, small: bool) -> list[Spec]:
    last = max([_position(MINUTE), *(row["x"] for row in rows)])
    ticks = {_position(delay): name for name, delay in _TICKS.items()}
    axis = {
        "title": "Time since the post",
        "values": list(ticks),
        "labelExpr": f"{list(ticks.values())}[indexof({list(ticks)}, datum.value)]",
        "labelOverlap": "greedy",
    }
    x = quantity("x") | {
        "scale": {"domain": [-0.02 * last, 1.02 * last], "nice": False},
        "axis": axis,
    }
    down = {"domain": [-0.7, len(rows) - 0.3], "reverse": True, "nice": False}
    y = quantity("y") | {"scale": down, "axis": None}
    link = {"type": "rule", "color": theme.FAINT, "strokeWidth": 0.6 if small else 1}
    corner = {"x": x | {"field": "from_x"}, "y": y}
    kinds = ["Author", "Led to more", "Led to none"]
    fill = {
        "field": "kind",
        "type": "nominal",
        "scale": {"domain": [0, 1, 2], "range": [theme.LOWERS, theme.COLOURS[0], theme.COLOURS[4]]},
        "legend": {"title": None, "labelExpr": f"{kinds}[datum.value]"},
    }
    size = {"expr": f"datum.kind < 2 ? {40 if small else 80} : {12 if small else 45}"}
    named = {"transform": [{"filter": "isValid(datum.text)"}]}
    text = {"type": "text", "align": "left", "dx": 8}
    halo = text | {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round"}
    return [
        layer(link, corner | {"y2": {"field": "from_y"}}),
        layer(link, corner | {"x2": {"field": "x"}}),
        layer({"type": "circle", "opacity": 1, "size": size}, {"x": x, "y": y, "color": fill}),
        *(
            layer(mark, {"x": x, "y": y, "text": {"field": "text"}}) | named
            for mark in (halo, text)
        ),
    ]
