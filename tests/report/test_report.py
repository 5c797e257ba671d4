import json
import re

import pyarrow as pa
import pytest
from click.testing import CliRunner

import midmod
from midmod.cli import main
from midmod.report.blocks import Note, Part, Section, said_once
from midmod.report.grids import Cell, grid
from midmod.report.page import vega_bundle
from tests.studies import add_rows, at, follow, post


def content(report):
    return report.html.replace(vega_bundle(), "")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_an_empty_topic_stops_nothing(report):
    assert report.table["answered"].to_pylist()[:7] == [True] * 7
    assert "“nothing” is without posts" in report.table["answer"][1].as_py()
    assert "beside the paper&#39;s tables 3 and 4" in report.html
    assert report.path.read_text(encoding="utf-8") == report.html


def test_the_page_records_its_inputs_without_their_paths(report):
    study = report.path.parent
    for source in json.loads((study / "midmod.json").read_text())["sources"]:
        assert source["checksum"] in report.html
    assert "midmod import STUDY private-accounts.parquet" in report.html
    assert str(study.parent) not in report.html


def test_users_text_is_never_markup(report):
    assert "&lt;img src=x" in content(report)
    assert "<img" not in content(report)
    assert "<code>midmod predict STUDY" in content(report)


def test_pseudonyms_leave_nobody_in_the_page(report, network, tmp_path):
    hidden = midmod.Study(report.path.parent).report(tmp_path / "a.html", pseudonymise=True)
    accounts = network["accounts"]
    secrets = {*accounts["account_id"].to_pylist(), *network["posts"]["post_id"].to_pylist()}
    secrets |= {handle.partition("<")[0] for handle in accounts["handle"].to_pylist()}
    secrets |= {"VaccineSecret", "private"}

    def found(text):
        return secrets & set(re.findall(r"\w+(?:\.\d+)?", text))

    assert {"VaccineSecret", "private", *accounts["account_id"].to_pylist()} <= found(
        content(report)
    )
    assert found(content(hidden) + repr(hidden) + json.dumps(hidden.to_dict())) == set()
    assert not any(name.partition("<")[0] in hidden.html for name in accounts["name"].to_pylist())
    assert hidden.table["answered"] == report.table["answered"]


def test_the_answers_save_as_a_table(report, tmp_path):
    done = run("report", report.path.parent, "-o", tmp_path / "answers.csv", "--json")
    assert json.loads(done.stdout)["table"] == report.table.to_pylist()
    assert "When should we post?" in (tmp_path / "answers.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "tables",
    [
        {"posts": [post("1", "a", at(0), "hello")]},
        {"follows": [follow("a", "b")]},
        {
            "posts": [post("1", "a", at(0), "hello"), post("2", "b", at(1), "hello")],
            "follows": [follow("a", "b")],
        },
    ],
)
def test_too_little_data_is_said_in_each_section(tmp_path, tables):
    answers = add_rows(tmp_path, **tables).report().table
    assert answers["answered"].to_pylist() == [True] + [False] * 7
    assert all(text.startswith("Too little data") for text in answers["answer"].to_pylist()[2:])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--topic", "jobs"], "NAME=WORD"),
        (["--topic", "a=x", "--topic", "a=y"], "twice"),
        (["--topic", "a=,"], "blank"),
        (["--as-of", "soon"], "not a date"),
        (["--reactions", "hugs"], "--reactions"),
        (["--timezone", "Mars"], "Mars"),
        (["--model", "best"], "--model"),
    ],
)
def test_bad_options_are_refused_before_the_import(tmp_path, options, cause):
    file = tmp_path / "follows.csv"
    file.write_text("follower_id,followee_id\n1,2\n")
    done = run("analyze", file, "-o", tmp_path / "study", *options)
    assert (done.exit_code, cause in done.stderr) == (2, True)
    assert not (tmp_path / "study").exists()


def test_the_demo_leaves_a_real_study_alone(tmp_path):
    add_rows(tmp_path, posts=[post("1", "a", at(0), "hello")])
    before = (tmp_path / "midmod.json").read_bytes()
    with pytest.raises(midmod.InputError, match="another folder"):
        midmod.demo(tmp_path)
    assert (tmp_path / "midmod.json").read_bytes() == before


def test_intervals_and_handles_sit_with_their_values():
    columns = {"account_id": ["1", "2"], "probability": [0.5, 0.031], "low": [0.4, None]}
    shown = grid("", pa.table(columns | {"high": [0.625, None], "account_handle": ["ann", None]}))
    assert [column.header for column in shown.columns] == ["Account", "Chance"]
    assert shown.rows == [
        (Cell("ann", "1"), Cell("50.0%", "40.0% to 62.5%")),
        (Cell("2"), Cell("3.1%")),
    ]


def test_a_note_is_said_once():
    notes = ([Note("a")], [Note("a", "jobs"), Note("b", "jobs")], [Note("a"), Note("b", "tax")])
    sections = said_once([Section("", "", "", [Part("", "", notes=some)]) for some in notes])
    kept = [section.parts[0].notes for section in sections]
    assert kept == [[Note("a")], [Note("b", "jobs")], [Note("b", "tax")]]


def test_the_demo_is_marked_and_takes_no_real_data(tmp_path):
    study = midmod.Study(tmp_path)
    study._add_synthetic()
    before = (tmp_path / "midmod.json").read_bytes()
    study._add_synthetic()
    with pytest.raises(midmod.InputError, match="synthetic"):
        midmod.analyze(pa.table({"follower_id": ["1"], "followee_id": ["2"]}), output=tmp_path)
    assert (tmp_path / "midmod.json").read_bytes() == before
    assert study.info().synthetic
    assert study.topic().table["event_type"].to_pylist() == ["informative"] * 2 + ["trending"] * 2
