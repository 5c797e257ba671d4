"""Ids, numbers and times in all their spellings."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from midmod.errors import InputError
from midmod.readers.tables import containers, values
from midmod.readers.tables.times import parse_times
from tests.readers.tables import column, imported, stored, utc

LONG_IDS = np.random.default_rng(0).integers(10**18, 2 * 10**18, 40).tolist()


def dated(*times):
    return "post_id;author_id;created_at\n" + "".join(f"{n};7;{t}\n" for n, t in enumerate(times))


def test_spellings_of_one_id():
    spellings = ["1234", " 1234 ", "1234.0", "1234,00", "1,234", "'1234", '="1234"', "１２３４"]
    assert set(values.clean_ids(pa.array(spellings)).to_pylist()) == {"1234"}
    assert values.clean_ids(pa.array([1234.0, np.nan])).to_pylist() == ["1234", None]


def test_other_ids_are_kept_as_they_are():
    ids = ["007", "1e5", "123e4567", "1.5", "did:plc:Ab", "https://a.b/@c/1", "10.0.0.1"]
    assert values.clean_ids(pa.array(ids)).to_pylist() == ids
    assert values.clean_ids(pa.array([f"{2**60 + 1}.0"])).to_pylist() == [str(2**60 + 1)]
    for sound in (LONG_IDS, [10**18 + 1000 * n for n in range(40)]):
        assert values.clean_ids(pa.array(sound)).to_pylist() == list(map(str, sound))


@pytest.mark.parametrize(
    "ids",
    [
        ["1", "1.05E+18"],
        ["1", "1,05123E+18"],
        ["1", "1.0512345678901234e+18"],
        [1.0, float(LONG_IDS[0])],
        ["1", f"{LONG_IDS[0]:.1f}"],
        [1, *(n // 10**4 * 10**4 for n in LONG_IDS[:4])],
        [1, *(n // 100 * 100 for n in LONG_IDS[:20])],
    ],
)
def test_damaged_ids_are_refused_with_the_place(tmp_path, ids):
    frame = pd.DataFrame({"follower_id": ids, "followee_id": "5"})
    with pytest.raises(InputError, match=r"line \d+, column follower_id: the id .* lost digits"):
        imported(tmp_path, frame)


def test_one_popular_id_with_zeros_is_no_sign_of_rounding():
    zeroed = [n // 1000 * 1000 for n in LONG_IDS[:3]]
    ids = zeroed * 50 + LONG_IDS
    assert len(values.clean_ids(pa.array(ids))) == len(ids)


def test_ids_that_went_through_a_float_and_back_are_noticed(tmp_path):
    for ids, noticed in ((LONG_IDS, False), ([int(float(n)) for n in LONG_IDS], True)):
        study = imported(tmp_path, pd.DataFrame({"follower_id": ids, "followee_id": 5}))
        assert any("likely rounded" in note for note in study.info().notes) == noticed


def test_rounded_copies_of_the_tables_own_ids_are_refused(tmp_path):
    links = [None] * len(LONG_IDS) + [str(int(float(n))) for n in LONG_IDS]
    posts = {"post_id": [*LONG_IDS, *range(len(LONG_IDS))], "repost_of_id": links}
    with pytest.raises(InputError, match=r"column repost_of_id: the id \d+ is a rounded copy"):
        imported(tmp_path, pd.DataFrame(posts).assign(author_id=1, created_at="2020-03-01"))


def test_numbers():
    counts = {"1,234": 1234, "1.234.567": 1234567, "1\u00a0234": 1234, "12,0": 12, "1.2K": 1200}
    counts |= {"3M": 3_000_000, "-1": -1, "1.5": None, "inf": None, "9" * 30: None}
    assert values.parse_counts(pa.array(list(counts))).to_pylist() == list(counts.values())
    decimals = {"0,25": 0.25, "2.5E-1": 0.25, "25 %": 0.25, ".25": 0.25, "NA": None, "half": None}
    assert values.parse_decimals(pa.array(list(decimals))).to_pylist() == list(decimals.values())


def test_lists():
    cells = ["a|b", "a b", "a, b", '["a", "b"]', "['a' 'b']", 'c("a", "b")', None, '[{"tag": 1}]']
    assert values.parse_lists(pa.array(cells)).to_pylist() == [*[["a", "b"]] * 6, [], None]


SPELLINGS = [
    "2020-03-14T15:30:00Z",
    "2020-03-14 15:30",
    "2020-03-14 15:30:00 UTC",
    "2020-03-14T10:30:00.000-05:00",
    "2020-03-14 21:00:00 +0530",
    "2020/3/14 15:30",
    "20200314T153000Z",
    "20200314153000",
    "Sat Mar 14 15:30:00 +0000 2020",
    "Sat Mar 14 11:30:00 EDT 2020",
    "Sat, 14 Mar 2020 15:30:00 GMT",
    "March 14th, 2020 at 3:30\u202fPM",
    "14-Mar-20 15:30",
    "14.03.2020 15.30",
    "14/03/2020 3:30:00 p.m.",
    "3/14/20 15:30",
    "1584199800",
    "1584199800.0",
    "1584199800000",
    "1584199800000000000",
    "43904,6458333333",
]


def test_spellings_of_one_time(tmp_path):
    for spelling in SPELLINGS:
        study = imported(tmp_path, dated(spelling))
        assert column(study, "posts", "created_at") == [utc(2020, 3, 14, 15, 30)], spelling
    mixed = parse_times(
        pa.array([time for time in SPELLINGS if time != "3/14/20 15:30"]), "UTC", "dmy"
    )
    assert mixed.unique().to_pylist() == [utc(2020, 3, 14, 15, 30)]


def test_impossible_times_are_unreadable():
    times = [
        "2021-02-29",
        "2020-13-01",
        "2020-01-01 25:00",
        "2020-01-01 13:00 pm",
        "17",
        "0001-01-01",
    ]
    times += ["2020-01-01 10:00 IST", "1.58E+09", "15:30"]
    assert parse_times(pa.array(times), "UTC", None).null_count == len(times)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(10**9, 2 * 10**9), min_size=1, max_size=5))
def test_times_equal_the_standard_library(seconds):
    times = pd.to_datetime(seconds, unit="s", utc=True).to_pydatetime().tolist()
    for form in ("%a %b %d %H:%M:%S %z %Y", "%m/%d/%Y %I:%M:%S %p", "%d %B %Y %H:%M:%S"):
        cells = pa.array([time.strftime(form) for time in times])
        assert parse_times(cells, "UTC", "mdy").to_pylist() == times


def test_day_or_month_first(tmp_path, monkeypatch):
    ambiguous = dated("03/04/2020", "05/04/2020")
    with pytest.raises(InputError, match=r"line 2.*03/04/2020.*--date-order dmy"):
        imported(tmp_path, ambiguous)
    with pytest.raises(InputError, match="--date-order"):
        imported(tmp_path, dated("03/04/2020", "13/04/2020", "04/13/2020"))
    study = imported(tmp_path, ambiguous, date_order="mdy")
    assert column(study, "posts", "created_at")[0] == utc(2020, 3, 4)
    monkeypatch.setattr(containers, "BATCH_ROWS", 2)
    late = {"post_id": range(7), "author_id": 7, "created_at": ["03/04/2020"] * 6 + ["13/04/2020"]}
    assert column(imported(tmp_path, pd.DataFrame(late)), "posts", "created_at")[0] == utc(
        2020, 4, 3
    )


def test_dates_and_clocks_in_two_columns(tmp_path):
    study = imported(tmp_path, "id,user_id,date,time,tweet\n1,7,2020-03-14,15:30:00,hi\n")
    assert column(study, "posts", "created_at") == [utc(2020, 3, 14, 15, 30)]


def test_only_assume_timezone_moves_times(tmp_path):
    text = dated("2020-03-08 01:30", "2020-03-08 03:30", "2020-03-08 12:00Z", "1583668800")
    hours = {}
    for option in ("timezone", "assume_timezone"):
        study = imported(tmp_path, text, **{option: "America/New_York"})
        hours[study.info().timezone] = [row["created_at"].hour for row in stored(study, "posts")]
    assert hours == {"America/New_York": [1, 3, 12, 12], "UTC": [6, 7, 12, 12]}


def test_nanoseconds_are_read_without_pandas():
    times = pa.array([1_583_053_200_123_456_789], pa.timestamp("ns", "UTC"))
    assert values.plain(times) == pa.array([1_583_053_200_123_456], pa.timestamp("us", "UTC"))


def test_a_time_beyond_pythons_range_is_set_aside(tmp_path):
    times = pa.array([1_583_053_200_000] * 2 + [9 * 10**14], pa.timestamp("ms"))
    posts = pa.table({"post_id": [1, 2, 3], "author_id": [7] * 3, "created_at": times})
    info = imported(tmp_path, posts).info()
    assert (info.posts, info.rejected) == (2, 1)


def test_false_in_place_of_an_original_is_no_repost(tmp_path):
    rows = "post_id,author_id,created_at,repost_of_id\n1,7,2020-03-01,False\n2,8,2020-03-02,1\n"
    assert imported(tmp_path, rows).info().reposts == 1
