"""A table gives the same study however it was saved, and its bad rows are found."""

import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from midmod.errors import InputError
from midmod.readers.compression import zstd
from midmod.readers.tables import delimited, read_table
from tests.readers.tables import HEADER, ROWS, as_csv, column, imported, stored, utc

TABLE = [HEADER, *ROWS]
CLEAN = as_csv(TABLE)
FRAME = pd.DataFrame(ROWS, columns=HEADER)
TYPED = FRAME.assign(
    post_id=FRAME.post_id.astype("int64"),
    author_id=FRAME.author_id.astype(float),
    created_at=pd.to_datetime(FRAME.created_at, utc=True).dt.tz_convert("Asia/Tokyo"),
    repost_count=[1234.0, 0.0, None],
)


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


SAVED = {
    "semicolons": as_csv(TABLE, delimiter=";"),
    "tabs": as_csv(TABLE, delimiter="\t"),
    "bars": as_csv(TABLE, delimiter="|"),
    "stated separator": "sep=;\n" + as_csv(TABLE, delimiter=";"),
    "all quoted, spaced": as_csv(TABLE, quoting=1).replace('","', '", "'),
    "backslashes": as_csv(TABLE, quoting=1, doublequote=False, escapechar="\\"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip("\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "header style": as_csv([[f" {name.replace('_', ' ').title()} " for name in HEADER], *ROWS]),
    "title": "Posts, March 2020\n\n# exported by a tool\n" + CLEAN,
    "empty rows": as_csv([HEADER, [], ROWS[0], [""] * 6, *ROWS[1:], []]),
    "joined files": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "other columns": as_csv([["", *row[::-1], "extra"] for row in TABLE]),
    "trailing separators": as_csv([HEADER, *([*row, ""] for row in ROWS)]),
    "grouped count": CLEAN.replace(",1234\n", ',"1.234"\n'),
    "decimal comma": as_csv(TABLE, delimiter=";").replace(";1234\n", ";1234,0\n"),
    "R's missing values": CLEAN.replace(",,", ",NA,"),
    "gzip": gzip.compress(CLEAN.encode("utf-8-sig")),
    "bzip2": bz2.compress(CLEAN.encode("utf-16")),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "parquet": TYPED.to_parquet(),
    "parquet in gzip": gzip.compress(TYPED.to_parquet()),
    "workbook": workbook([["Notes"], ["Collected in March"]], [["Title"], [], *TABLE]),
    "pandas": FRAME,
    "pandas with an index": TYPED.set_index("post_id"),
    "pandas with mixed objects": FRAME.assign(author_id=[7, "8", 9.0]),
    "pandas with categories": FRAME.astype("category"),
    "polars": pl.from_pandas(TYPED),
    "arrow": pa.Table.from_pandas(FRAME),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return stored(imported(tmp_path_factory.mktemp("clean"), CLEAN), "posts")


def test_the_clean_table(clean):
    first, second, repost = clean
    assert first["post_id"] == "1051234567890123457"
    assert first["created_at"] == utc(2020, 3, 4, 15, 30)
    assert (first["text"], first["hashtags"]) == (ROWS[0][3], ["Paris"])
    assert (first["repost_count"], first["like_count"], first["has_media"]) == (1234, None, None)
    assert (second["text"], second["mentions"]) == ("Two\nlines for @Ann", ["@ann"])
    assert (repost["is_repost"], repost["repost_of_author_id"]) == (True, "@x")
    assert (repost["text"], repost["mentions"]) == ("bon", [])


@pytest.mark.parametrize("how", SAVED)
def test_same_as_the_clean_table(tmp_path, clean, how):
    study = imported(tmp_path, SAVED[how], name="no ending")
    assert stored(study, "posts") == clean
    assert not stored(study, "rejected")


def test_bad_rows_are_set_aside_with_their_true_lines(tmp_path):
    good = [f"{n},7,2020-03-04,ok,,1\n" for n in range(10)]
    bad = [
        "20,7,yesterday,ok,,1\n",
        '21,7,2020-03-04,"never closed,,1\n',
        "22,,2020-03-04,ok,,1\n",
        "23,7,2020-03-04,a, b,,1\n",
        "24,7,2020-03-04,ok,,many\n",
    ]
    last = '30,7,2020-03-04,"a, b",,1\n31,7,2020-03'
    study = imported(tmp_path, "Title\n" + CLEAN + "".join(bad + good) + last)
    rejected = {row["line"]: row["reason"] for row in stored(study, "rejected")}
    causes = {
        7: "yesterday",
        8: "quotation",
        9: "author_id",
        10: "7 cells",
        11: "many",
        23: "cut off",
    }
    assert rejected.keys() == causes.keys()
    assert all(cause in rejected[line] for line, cause in causes.items())
    assert len(stored(study, "posts")) == 14


def test_a_stray_mark_does_not_swallow_rows(tmp_path):
    texts = ['"open', "plain", '5 ft 2" tall', "ok"]
    rows = [f"{n},7,2020-03-04,{text},,1" for n, text in enumerate(texts)]
    study = imported(tmp_path, "\n".join([",".join(HEADER), *rows]))
    assert column(study, "posts", "text") == texts[1:]
    assert column(study, "rejected", "line") == [2]


def test_unquoted_tab_separated_text_keeps_its_marks(tmp_path):
    texts = ['"Yes" she said', '"never closed', 'a "b" c']
    rows = [f"{n}\t7\t2020-03-04\t{text}\n" for n, text in enumerate(texts)]
    study = imported(tmp_path, "id\tuser_id\tdate\ttext\n" + "".join(rows))
    assert column(study, "posts", "text") == texts


def test_rows_may_leave_out_their_last_empty_cells(tmp_path):
    text = "post_id,author_id,created_at,repost_of_id\n"
    text += "1,a,2020-01-01\n2,b,2020-01-02,1\n3,c,2020-01-03"
    assert column(imported(tmp_path, text), "posts", "repost_of_id") == [None, "1", None]


def test_a_cut_off_compressed_table_gives_its_whole_rows(tmp_path):
    text = "follower_id,followee_id\n" + "".join(f"{n},{n * n}\n" for n in range(1, 5000))
    study = imported(tmp_path, gzip.compress(text.encode())[:-3000])
    follows, (rejected,) = stored(study, "follows"), stored(study, "rejected")
    assert all(int(row["follower_id"]) ** 2 == int(row["followee_id"]) for row in follows)
    assert rejected["line"] == len(follows) + 2 > 3000


def test_emoji_are_not_taken_for_another_encoding(tmp_path):
    text = "K 3.5% FBPE🌸 🇪🇺🇬🇧🇪🇺"
    study = imported(tmp_path, f"id,bio\n1,{text}\n")
    assert column(study, "accounts", "description") == [text]


def test_a_stated_encoding(tmp_path):
    content = CLEAN.replace("Café", "Кафе").replace("è", "e").encode("cp1251")
    assert column(imported(tmp_path, content, encoding="cp1251"), "posts", "text")[0][:4] == "Кафе"
    study = imported(tmp_path, content, encoding="utf-8")
    assert [(row["line"], "UTF-8" in row["reason"]) for row in stored(study, "rejected")] == [
        (2, True)
    ]


def test_a_row_of_totals_is_no_follow(tmp_path):
    study = imported(tmp_path, "follower_id,followee_id\n1,2\n3,4\nTotal,6\n")
    assert column(study, "follows", "follower_id") == ["1", "3"]


def zipped(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(name, content)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        (",".join(HEADER), "no rows"),
        (bytes(range(256)) * 9, "not in a format"),
        ("a,b,c\nx,y,z\n", "--column OURS=THEIRS"),
        (as_csv(row[1:] for row in TABLE), "no post_id column"),
        (as_csv([*row, row[2]] for row in TABLE), "several columns called 'created_at'"),
        (CLEAN.replace("2020-03-", "soon "), "3 of its 3 records"),
        (TYPED.to_parquet()[:-20], "cut-off Parquet"),
        (zipped("posts.csv", CLEAN), "unpack it"),
        (workbook([HEADER, [1051234567890123457, *ROWS[0][1:]]]), "line 2.*exponent form"),
        (workbook([HEADER, *[[]] * 2000, {16000: "far"}]), "limit of 25,000,000 cells"),
        (gzip.compress(CLEAN.encode() + b"x" * (40 << 20), 1), "line 6.*limit of 16 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, content)


CELLS = st.text('ab ,;\t"\n\\é😀', max_size=8)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 40),
)
def test_cells_and_lines_survive_any_cut_into_blocks(
    tmp_path_factory, pairs, separator, end, block
):
    rows = [["id", "text", "name"], *([str(n), *pair] for n, pair in enumerate(pairs))]
    texts = [as_csv([row], delimiter=separator, lineterminator=end) for row in rows]
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_bytes("".join(texts).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", block)
        patch.setattr(delimited, "PIECE_BYTES", 30)
        table = read_table(path)
    lines = ["".join(texts[:n]).count("\n") + 1 for n in range(1, len(rows))]
    assert [list(row.values()) for row in table.to_pylist()] == [
        [*row, line] for row, line in zip(rows[1:], lines, strict=True)
    ]


def test_read_table_knows_other_spellings_and_refuses_bad_rows(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("Edges\nFollower ID;Probability\n1;0,5\n")
    table = read_table(path, ["follower_id", "probability"])
    assert table.to_pylist() == [{"follower_id": "1", "probability": "0,5", "line": 3}]
    path.write_text("follower_id,probability\n1,0,5\n")
    with pytest.raises(InputError, match="line 2: 3 cells"):
        read_table(path, ["follower_id", "probability"])
