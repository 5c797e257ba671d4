"""Charts with a row for each category: bars and points."""

from collections import Counter
from typing import Unpack

from midmod.charts import theme
from midmod.charts.chart import Chart, Spec
from midmod.charts.columns import Columns, Options, Table, show_number, wrap
from midmod.charts.parts import (
    assemble,
    category,
    colour,
    label_width,
    layer,
    number_axis,
    positive,
    quantity,
    records,
)
from midmod.errors import InputError

_LABEL_LETTERS = 24
_LABEL_WIDTH = _LABEL_LETTERS * theme.LETTER_WIDTH


def bars(
    table: Table,
    label: str,
    value: str,
    *,
    low: str | None = None,
    high: str | None = None,
    group: str | None = None,
    reference: float | None = None,
    reference_label: str = "",
    signs: tuple[str, str] | None = None,
    **options: Unpack[Options],
) -> Chart:
    """Horizontal bars from zero. Groups get colours, and sit side by side if they share labels.

    ``signs`` colours by sign instead, and names positive and negative: ``("Raises", "Lowers")``.
    """
    plot = _Rows(Columns(table, options), label, value, low, high, group, log=False)
    palette = theme.COLOURS
    if signs:
        if group:
            raise InputError("Bars take their colour from signs or from a group, not from both.")
        plot.groups, palette = (
            [wrap(sign, 40, 1)[0] for sign in signs],
            [theme.RAISES, theme.LOWERS],
        )
        for row in plot.rows:
            row["group"] = int((row["value"] or 0) < 0)
    fill = {"x": plot.x | {"stack": None}, "color": colour(plot.groups, palette, plot.indent)}
    layers = [layer({"type": "bar", "height": 10 if plot.dodged else 16}, plot.y | fill)]
    if low:
        layers.append(plot.whiskers({"value": theme.INK}, 1.2))
    if any((row["value"] or 0) < 0 for row in plot.rows):
        layers.append(_rule(0.0, "0", {"color": theme.MUTED}))
    return plot.chart(layers, reference, reference_label)


def points(
    table: Table,
    label: str,
    value: str,
    *,
    low: str | None = None,
    high: str | None = None,
    group: str | None = None,
    reference: float | None = None,
    reference_label: str = "",
    log: bool = False,
    **options: Unpack[Options],
) -> Chart:
    """A point for each row, with its interval. The axis need not start at zero."""
    plot = _Rows(Columns(table, options), label, value, low, high, group, log, reference)
    if not log:
        plot.x["scale"] |= {"zero": False, "padding": 8}
    fill = colour(plot.groups, indent=plot.indent)
    layers = [plot.whiskers(fill, 2)] if low else []
    dot = {"type": "circle", "size": 70, "opacity": 1}
    layers.append(layer(dot, plot.y | {"x": plot.x, "color": fill}))
    return plot.chart(layers, reference, reference_label)


class _Rows:
    """What bars and points share: labels down the side, and values with intervals across."""

    def __init__(
        self,
        columns: Columns,
        label: str,
        value: str,
        low: str | None,
        high: str | None,
        group: str | None,
        log: bool,
        reference: float | None = None,
    ) -> None:
        self.columns, self.value = columns, value
        self.description = f"{columns.title(value)} by {columns.title(label)}"
        groups, self.groups = columns.categories(group, columns.options.get("groups", ()))
        places, names = _places(columns.names(label), groups)
        self.dodged = len(names) < len(places)
        self.labels = [wrap(name, _LABEL_LETTERS, 3) for name in names]
        self.indent = label_width(self.labels)
        ends = [columns.numbers(name) for name in (value, low, high)] + [[reference]]
        values, lows, highs, marked = map(positive, ends) if log else ends
        self.x = quantity("value") | number_axis(
            columns, value, "x", values + lows + highs + marked, log
        )
        if log:  # An interval that reaches zero runs off the axis.
            edge = self.x["scale"]["domain"][0]
            lows = [None if end is None else max(end, edge) for end in ends[1]]
        tips = columns.tooltips([label, group], (value, low, high))
        self.rows = records(row=places, group=groups, value=values, low=lows, high=highs, tip=tips)
        self.y = {"y": category("row", len(names), "labels", {"labelLimit": _LABEL_WIDTH + 20})}
        if self.dodged:
            self.y["y"]["scale"] |= {"paddingInner": 0.3, "paddingOuter": 0.12}
            order = {"domain": list(range(len(self.groups)))}
            self.y["yOffset"] = {"field": "group", "type": "nominal", "scale": order}

    def whiskers(self, fill: Spec, thickness: float) -> Spec:
        span = {"x": quantity("low"), "x2": {"field": "high"}, "color": fill}
        known = {"transform": [{"filter": "isValid(datum.low) && isValid(datum.high)"}]}
        return layer({"type": "rule", "strokeWidth": thickness}, self.y | span) | known

    def chart(self, layers: list[Spec], reference: float | None, name: str) -> Chart:
        for each in layers:  # Vega-Lite merges the layers' axes, and warns unless they agree.
            each["encoding"]["x"] |= {key: self.x[key] for key in ("scale", "axis")}
        drawn = self.rows if any(row["value"] is not None for row in self.rows) else []
        missing = [row | {"text": "no value"} for row in drawn if row["value"] is None]
        if missing:
            text = {"type": "text", "align": "right", "x": "width", "color": theme.MUTED}
            layers.append(layer(text, self.y | {"text": {"field": "text"}}, missing))
        shown = show_number(reference, self.columns.is_percent(self.value))
        note = ""
        if reference is not None and shown != "unknown":
            shown = f"{name} ({shown})" if name else shown
            layers.append(
                _rule(float(reference), shown, {"color": theme.INK, "strokeDash": [4, 3]})
            )
            note = f"Dashed line: {shown}" if name else ""
        step = max(24, 6 + 12 * max(map(len, self.labels), default=0))
        height = len(self.labels) * max(step, 12 + 13 * len(self.groups) if self.dodged else 0)
        lookups: Spec = {"labels": self.labels, "groups": self.groups}
        return assemble(self.columns, drawn, layers, height, self.description, note, **lookups)


def _places(labels: list[str], groups: list[int]) -> tuple[list[int], list[str]]:
    """Each row's place, and each place's label. Namesakes within a group get a place each."""
    seen: Counter[tuple[str, int]] = Counter()
    numbered: dict[tuple[str, int], int] = {}
    places = []
    for label, group in zip(labels, groups, strict=True):
        seen[label, group] += 1
        places.append(numbered.setdefault((label, seen[label, group]), len(numbered)))
    return places, [label for label, _ in numbered]


def _rule(value: float, tip: str, style: Spec) -> Spec:
    return layer({"type": "rule"} | style, {"x": quantity("value")}, [{"value": value, "tip": tip}])
