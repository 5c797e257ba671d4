"""Exports import back, are safe in a spreadsheet, and can hide who is who."""

import csv
import errno

import networkx as nx
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from midmod import Study
from midmod.analysis import export, tablefiles
from midmod.analysis.pseudonyms import KEY_FILE
from midmod.analysis.tablefiles import saving
from midmod.errors import InputError
from tests.studies import add_rows, at, follow

ANN, FIRST = "1051234567890123457", "1151234567890123451"
TEXTS = ["=1+1 #Tag @bob", "'=quoted é", "-minus\nNA &amp;amp;", "@ann hi", "", "NA."]
TABLES = ("posts", "accounts", "follows")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    add_rows(
        folder,
        spans=[
            {
                "account_id": "quiet",
                "observed_from": at(0),
                "observed_to": at(3),
                "status": "complete",
            }
        ],
        follows=[
            follow("007", ANN, created_at=at(0)),
            follow("quiet", ANN),
            follow(ANN, "outside"),
        ],
    )
    study = Study(folder, jobs=1)
    study.add(
        pd.DataFrame(
            {
                "post_id": [FIRST, "2", "3", "4", "5", "6"],
                "author_id": [ANN, "007", ANN, "007", "@cy", ANN],
                "created_at": [at(day, 1) for day in range(6)],
                "text": TEXTS,
                "quote_of_id": [None, FIRST, None, None, None, None],
                "like_count": [3, None, 0, 0, 0, 0],
            }
        ),
        pd.DataFrame(
            {"post_id": ["7"], "author_id": ["007"], "created_at": [at(7)], "repost_of_id": ["3"]}
        ),
        pd.DataFrame(
            {
                "id": [ANN, "007"],
                "handle": ["ann", 'b<o>"b\x01'],
                "bio": ["+1 for Ann", ""],
                "followers": 5,
            }
        ),
    )
    return study


def exported(study):
    return {what: study.export(what).to_arrow().to_pylist() for what in TABLES}


def copy_of(study, folder, ending, **options):
    for what in TABLES:
        study.export(what, **options).save(folder / f"{what}{ending}")
    copy = Study(folder / "copy", jobs=1)
    assert copy.add(folder).rejected == 0
    return copy


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".xlsx"])
def test_exports_import_back_to_the_same_study(study, tmp_path, ending):
    before, after = exported(study), exported(copy_of(study, tmp_path, ending))
    assert [len(before[what]) for what in TABLES] == [7, 5, 3]
    assert after == before


def test_an_export_in_small_runs_is_the_same(study, monkeypatch):
    whole = exported(study)
    assert [row["text"] for row in whole["posts"]][::6] == [TEXTS[0], "-minus\nNA &amp;"]
    monkeypatch.setattr(export, "BATCH_ROWS", 2)
    assert exported(study) == whole


def test_a_mention_of_an_old_handle_survives_an_export(tmp_path):
    study = Study(tmp_path / "study", jobs=1)
    posts = {"post_id": [1, 2, 3], "author_id": [7, 7, 8], "author_handle": ["Zed", "Ann", "cy"]}
    posts |= {"created_at": at(0), "fetched_at": [at(1), at(2), at(2)], "text": ["#NA", "", "@zed"]}
    study.add(pd.DataFrame(posts))
    copy = copy_of(study, tmp_path, ".csv")
    assert exported(copy) == exported(study)
    assert copy.export("graph").to_arrow().to_pylist() == [
        {"followee_id": "7", "follower_id": "8", "diffusions": 0}
    ]


def test_two_platforms_stay_apart_through_an_export(tmp_path):
    study = Study(tmp_path / "study", jobs=1)
    posts = {"post_id": [1, 1], "author_id": 7, "created_at": at(0), "platform": ["x", "weibo"]}
    study.add(pd.DataFrame(posts).assign(text="hi @ann", author_handle="ann"))
    assert study.info().authors == 2
    assert exported(copy_of(study, tmp_path, ".csv")) == exported(study)


def test_no_cell_is_a_formula_and_ids_are_text(study, tmp_path):
    for ending in (".csv", ".xlsx"):
        study.export("posts").save(tmp_path / f"posts{ending}")
    assert (tmp_path / "posts.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "posts.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["post_id"] == FIRST
    assert not any(
        row[name].startswith(tuple("=+-@")) for row in rows for name in ("text", "mentions")
    )
    sheet = openpyxl.load_workbook(tmp_path / "posts.xlsx").active
    assert "f" not in {cell.data_type for row in sheet.iter_rows() for cell in row}
    assert [sheet[name].value for name in ("A2", "B3", "E2")] == [FIRST, "007", TEXTS[0]]


def test_a_table_that_excel_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tablefiles, "SHEET_ROWS", 2)
    for values, cause in ((["a"] * 3, "holds 2 rows"), (["a" * 40_000], "32,767 characters")):
        with pytest.raises(InputError, match=cause):
            tablefiles.save_table(pa.table({"text": values}).to_reader(), tmp_path / "big.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_empty_table_keeps_its_header(study, tmp_path):
    study.export("rejected").save(tmp_path / "none.csv")
    assert list(pd.read_csv(tmp_path / "none.csv")) == ["file", "line", "reason", "content"]


@pytest.mark.parametrize(
    ("ending", "read"), [(".graphml", nx.read_graphml), (".gexf", nx.read_gexf)]
)
def test_the_graph_runs_from_followee_to_follower(study, tmp_path, ending, read):
    study.export("graph").save(tmp_path / f"graph{ending}")
    graph = read(tmp_path / f"graph{ending}")
    edges = set(graph.edges(data="diffusions"))
    assert edges == {(ANN, "007", 2), (ANN, "quiet", 0), ("outside", ANN, 0)}
    assert graph.nodes["007"]["label"] == 'b<o>"b\ufffd'
    assert (graph.nodes[ANN]["posts"], graph.nodes["outside"]["observed"]) == (3, False)


def test_pseudonyms_hide_people_and_keep_the_structure(study, tmp_path):
    copy = copy_of(study, tmp_path, ".csv", pseudonymise=True)
    study.export("graph", pseudonymise=True).save(tmp_path / "graph.gexf")
    shown = [path.read_text() for path in tmp_path.glob("*.*")]
    shown += [str(study.export(what, pseudonymise=True).to_dict()) for what in (*TABLES, "graph")]
    for secret in (ANN, FIRST, "ann", "Ann", "bob", "quiet", "Tag", "@cy", "minus"):
        assert not any(secret in text for text in shown), secret
    assert copy.info().table == study.info().table
    assert copy.info().explained_share == study.info().explained_share == 1
    ids = pd.read_csv(tmp_path / "accounts.csv").account_id.tolist()
    assert ids == sorted(ids)
    assert (study.folder / KEY_FILE).stat().st_mode & 0o077 == 0


def test_pseudonyms_belong_to_one_study(study, tmp_path):
    def ids(study):
        return set(study.export("accounts", pseudonymise=True).to_pandas().account_id)

    assert ids(study) == ids(Study(study.folder))
    assert not ids(study) & ids(copy_of(study, tmp_path, ".parquet"))


def test_a_full_disk_is_named_and_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("earlier")
    with pytest.raises(InputError, match="the disk is full"), saving(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
