"""Defining, showing and listing topics."""

import json

import pytest
from click.testing import CliRunner

from midmod import InputError, Study, TooLittleData
from midmod.analysis.event_types import subject_of_type, subjects_by_type, topic_types
from midmod.analysis.keyword_lists import read_keywords
from midmod.cli import main
from midmod.runtime.clock import HOUR, to_datetime, to_moment
from tests.studies import add_rows, at, follow, post, scope_of


@pytest.fixture
def study(tmp_path):
    posts = [
        post("1", "a", at(0), "Coffee time"),
        post("2", "b", at(1), "#CoffeeBreak with a latte"),
        post("3", "b", at(2), "a coffee table"),
        post("4", "c", at(2, 1), repost_of_id="2"),
        post("5", "d", at(3), "tea"),
    ]
    follows = [follow("c", "b"), follow("d", "b"), follow("b", "a"), follow("a", "d")]
    return add_rows(tmp_path, posts=posts, follows=follows)


def test_a_new_topic_shows_what_matched(study):
    found = study.topic("coffee", "coffee, latte,cofee", exclude=["coffee table"])
    assert (found.words, found.posts, found.accounts) == (("coffee", "latte", "cofee"), 3, 3)
    assert dict(zip(*found.forms.to_pydict().values(), strict=True)) == {
        "#CoffeeBreak": 2,
        "latte": 2,
        "Coffee": 1,
    }
    assert (found.event_type, found.burst_share) == (None, None)
    assert "too little data" in found.headline()
    assert found.notes == ("These keywords match none of the posts: cofee.",)


def test_table_1_by_hand_and_an_empty_topic_is_kept(study):
    assert "no topics" in study.topic().headline()
    assert "matches no post. It is kept" in study.topic("cocoa", ["cocoa"]).headline()
    study.topic("coffee", "coffee", type="trending")
    listed = study.topic()
    columns = ["topic", "event_type", "accounts", "edges", "posts", "diffused_share"]
    assert [list(row.values()) for row in listed.table.select(columns).to_pylist()] == [
        ["cocoa", None, 0, 0, 0, None],
        ["coffee", "trending", 3, 3, 4, pytest.approx(1 / 3)],
    ]
    assert list(listed.charts()) == ["coffee"]
    assert "chosen time" in study.topic("coffee", as_of="2019-01-01").headline()
    add_rows(study.folder, "later", posts=[post("6", "a", at(4), "cocoa")])
    assert study.topic("cocoa").posts == 1


def test_changing_and_removing(study):
    study.topic("drink", "coffee")
    assert study.topic("drink", type="trending").words == ("coffee",)
    assert study.topic("drink", exclude="table").posts == 3
    replaced = study.topic("drink", "tea")
    assert (replaced.posts, replaced.exclude, replaced.event_type) == (1, (), "trending")
    assert "coffee; not table" in replaced.notes[-1]
    assert study.topic("drink", type="auto").event_type is None
    assert study.topic("drink", remove=True).headline().startswith("Removed drink (tea).")
    assert study.topic().topics == {}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"name": "x"}, "no topic 'x'"),
        ({"name": "x", "remove": True}, "no topic 'x'"),
        ({"name": "x", "type": "trending"}, "no topic 'x'"),
        ({"words": "tea"}, "Name the topic"),
        ({"name": " ", "words": "tea"}, "name must be"),
        ({"name": "a\x1b", "words": "tea"}, "cannot be shown"),
        ({"name": "drink", "words": " , "}, "blank"),
        ({"name": "drink", "words": "t*a"}, "can only come last"),
        ({"name": "drink", "words": '"green tea, latte'}, "not closed"),
        ({"name": "drink", "words": [2020]}, "not text"),
        ({"name": "drink", "words": "a" * 200_000}, "characters long"),
        ({"name": "drink", "words": "tea", "remove": True}, "only the topic's name"),
        ({"name": "drink", "words": "tea", "as_of": "soon"}, "not a date"),
        ({"name": "drink", "file": "absent.txt"}, "cannot be read"),
        ({"name": "drink", "type": "viral"}, "informative or trending"),
    ],
)
def test_bad_input_changes_nothing(study, given, message):
    add_rows(study.folder, "topics", topics={"drink": ["coffee"]})
    before = (study.folder / "midmod.json").read_bytes()
    with pytest.raises(InputError, match=message):
        study.topic(**given)
    assert (study.folder / "midmod.json").read_bytes() == before


def test_a_mistyped_folder_is_not_made_a_study(tmp_path):
    with pytest.raises(InputError, match="not a study"):
        Study(tmp_path / "typo").topic("tea", "tea")
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "café\n#latte\nflat white",
        "# Drinks\r\n\r\n café \r\n#latte;\r\nflat\xa0white\r\ncafé\r\n",
        'café, #latte, "flat white"\n',
        'keyword,note\ncafé,"two\nlines"\n#latte,\nflat white,milk\n',
        "sep=;\nOur list;\nId;Keywords\n1;café\n2;#latte\n3;flat white\n;\n",
    ],
)
def test_a_keyword_file_as_people_save_it(text, encoding, tmp_path):
    (tmp_path / "words").write_bytes(text.encode(encoding))
    assert read_keywords(tmp_path / "words") == ("café", "#latte", "flat white")


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\n# none\n", "no keywords"), (b"PK\3\4\0\0", "not plain text"), (b"a\n" * 10**6, "limit")],
    ids=["empty", "binary", "huge"],
)
def test_a_file_that_is_no_keyword_list(content, message, tmp_path):
    (tmp_path / "words").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_keywords(tmp_path / "words")


def test_the_command(study, tmp_path):
    (tmp_path / "words.txt").write_text("latte\n")
    arguments = [
        "topic",
        str(study.folder),
        "drink",
        "tea,cocoa",
        "--file",
        f"{tmp_path}/words.txt",
    ]
    shown = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert (shown["words"], shown["posts"]) == (["tea", "cocoa", "latte"], 3)
    assert "Too thin to classify: drink." in CliRunner().invoke(main, arguments[:2]).stdout


def test_types_of_a_generated_network(demo_study):
    scope = scope_of(demo_study)
    assert topic_types(scope) == {"health": "informative", "storm": "trending"}
    pooled = subjects_by_type(scope)
    assert [subject.name for subject in pooled.values()] == [
        "informative topics",
        "trending topics",
    ]
    assert pooled["trending"].topics == scope.about("storm").subject.topics
    storm = demo_study.topic("storm")
    largest = storm.bursts.sort_by([("posts", "descending")])[:5]
    starts = sorted(largest["start"].cast("int64").to_pylist())
    days = [(start - to_moment("2024-01-01T00:00-05:00")) / (24 * HOUR) for start in starts]
    assert days == pytest.approx([10.8, 29.7, 49.5, 64.8, 79.65], abs=0.5)
    assert not storm.burst_under_way

    during = to_datetime(starts[2] + 8 * HOUR)
    assert "is under way" in demo_study.topic("storm", as_of=during).headline()
    with pytest.raises(TooLittleData, match=r"no topic is trending.*storm is informative"):
        subject_of_type(scope_of(demo_study, as_of="2024-01-10"), "trending")


@pytest.mark.congress
def test_congress(congress):
    topics = congress.topic().topics
    types = [topics[name].event_type for name in ("sotu", "shutdown", "jobs")]
    assert types == ["trending", "trending", "informative"]
    peaks = topics["sotu"].bursts["peak"].cast("int64").to_pylist()
    nights = {f"{to_datetime(peak, 'America/New_York'):%Y-%m-%d}" for peak in peaks}
    assert nights >= {"2011-01-25", "2012-01-24", "2013-02-12", "2014-01-28", "2015-01-20"}
    largest = max(topics["shutdown"].bursts.to_pylist(), key=lambda burst: burst["posts"])
    assert abs(to_moment(largest["peak"]) - to_moment("2013-10-01")) < 24 * HOUR
