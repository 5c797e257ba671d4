import json
import struct
from datetime import UTC, date, datetime
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
import vl_convert

from midmod import charts
from midmod.errors import InputError
from midmod.runtime.clock import HOUR, to_moment
from tests.charts.gallery import cascade, gallery

AWKWARD = ["</script><b>", "a'\"]+\\", "constructor", "x.y[0]", "nul\x00 & 日本"]


def drawn(chart, width=640):
    return ElementTree.fromstring(chart.to_svg(width))


def texts(svg):
    return [text.strip() for text in svg.itertext()]


def rows(chart):
    return chart.spec["data"]["values"]


def one_of_each(names, values):
    """Every builder, with the text in labels, groups, titles and column names."""
    name, value = AWKWARD[1], AWKWARD[3]
    table = {
        name: pa.array(names, pa.string()),
        value: pa.array(values, pa.float64()),
        "image": pa.array(range(len(names)), pa.int64()),
    }
    options = {"title": AWKWARD[0], "details": ["image"]}
    full = options | {"group": name, "low": value, "high": value}
    return [
        charts.bars(table, name, value, reference=1, reference_label=name, **full),
        charts.points(table, name, value, log=True, **full),
        charts.lines(table, "image", value, log_y=True, **full),
        charts.heatmap(table, name, name, value, **options),
        charts.tree(table, name, name, "image", name, **options),
    ]


def test_every_kind_fits_a_phone_and_has_tooltips():
    for name, chart in gallery().items():
        svg = drawn(chart, 340)
        assert float(svg.get("width")) == 340, name
        assert not any(word in text for text in texts(svg) for word in ("NaN", "undefined")), name
        assert chart.spec["width"] == "container"
        assert all(row["tip"] for row in rows(chart))


def test_text_stays_text():
    for chart in one_of_each(AWKWARD, [1, 2, 3, 4, 5]):
        shown = texts(drawn(chart))
        assert all(name.replace("\x00", " ") in shown for name in AWKWARD)
        assert "<" not in chart.to_json()
        assert json.loads(chart.to_json()) == chart.spec
        assert "image" not in rows(chart)[0]["tip"]


@pytest.mark.parametrize("values", [[], [np.nan, None, np.inf]])
def test_no_values_says_so(values):
    for chart in one_of_each(AWKWARD[: len(values)], values)[: 4 if values else 5]:
        assert "Nothing to show" in texts(drawn(chart))


def test_namesakes_get_a_bar_each_in_the_tables_order():
    chart = charts.bars({"who": ["Zed", "Al", "Zed"], "gain": [0.5, 0.25, None]}, "who", "gain")
    shown = texts(drawn(chart))
    assert [text for text in shown if text in ("Zed", "Al")] == ["Zed", "Al", "Zed"]
    assert "no value" in shown


def test_a_reference_is_named_with_or_without_a_title():
    for options in ({}, {"title": "Gain"}):
        options |= {"reference": 0.5, "reference_label": "chance"}
        chart = charts.bars({"who": ["Al"], "gain": [2]}, "who", "gain", **options)
        assert "Dashed line: chance (0.5)" in texts(drawn(chart))


def test_tooltips_are_readable():
    table = {"id": [2**60 + 1], "p": [0.001234], "low": [0.001], "high": [0.5], "n": [12345.6]}
    options = {"percent": ["p"], "titles": {"p": "Chance"}, "details": ["n"]}
    (row,) = rows(charts.points(table, "id", "p", low="low", high="high", **options))
    assert row["tip"] == {"Id": str(2**60 + 1), "Chance": "0.123% (0.1% to 50%)", "N": "12,346"}


def test_times_are_shown_in_the_named_zone():
    moments = to_moment("2015-07-01T13:00") + HOUR * np.arange(5)
    for times in (moments, pa.array(moments * 1000, pa.timestamp("ns", "Asia/Tokyo"))):
        chart = charts.lines({"at": times, "n": range(5)}, "at", "n", zone="America/New_York")
        assert rows(chart)[0]["tip"]["At"] == "2015-07-01 09:00 America/New_York"
        assert {"09:00", "13:00", "At (America/New_York)"} <= set(texts(drawn(chart)))
    chart = charts.lines({"day": [date(2015, 7, 1)], "n": [1]}, "day", "n", zone="America/New_York")
    assert rows(chart)[0]["x"] == datetime(2015, 7, 1, tzinfo=UTC).timestamp() * 1000


def test_a_tree_is_laid_out_depth_first():
    table = {"id": list("dcba"), "up": ["b", "a", "a", None], "at": [9, 5, 2, 0]}
    tips = [row["tip"] for row in rows(charts.tree(table, "id", "up", "at", "id"))]
    assert [(tip["Id"], tip.get("From"), tip["Led to"]) for tip in tips] == [
        ("a", None, "3 more"),
        ("b", "a", "1 more"),
        ("d", "b", "0 more"),
        ("c", "a", "0 more"),
    ]
    assert "The first 300 of 5,000" in texts(drawn(cascade(5000, np.random.default_rng(0))))


def test_saving_and_notebooks(tmp_path):
    chart = charts.bars({"who": ["Al"], "gain": [2]}, "who", "gain")
    chart.save(tmp_path / "gain.SVG")
    chart.save(str(tmp_path / "gain.png"), width=400)
    assert "Al" in texts(ElementTree.parse(tmp_path / "gain.SVG").getroot())
    assert struct.unpack(">I", (tmp_path / "gain.png").read_bytes()[16:20]) == (800,)
    spec = chart._repr_mimebundle_(include=None)[0]["application/vnd.vegalite.v5+json"]
    assert "Al" in texts(ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, "5.21")))
    for name, message in [("gain.gif", "svg or .png"), ("absent/gain.svg", "Cannot write")]:
        with pytest.raises(InputError, match=message):
            chart.save(tmp_path / name)


def test_bad_tables():
    table = {"a": ["x", "y"], "b": ["y", "x"], "n": [1, 1]}
    for build, names, message in [
        (charts.bars, ("a", "gain"), "no column 'gain'"),
        (charts.bars, ("a", "b"), "numbers in column 'b'"),
        (charts.heatmap, ("n", "n", "n"), "one row for each pair"),
        (charts.tree, ("a", "b", "n", "a"), "cycle"),
        (charts.tree, ("n", "b", "n", "a"), "repeated"),
        (charts.tree, ("a", "b", "a", "a"), "needs a time"),
    ]:
        with pytest.raises(InputError, match=message):
            build(table, *names)
