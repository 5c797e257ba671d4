"""However records are laid out, damaged or divided, the sound ones come out the same."""

import copy
import gzip
import json
import random
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from midmod.errors import InputError
from midmod.readers import compression
from midmod.readers.json import parts, plan_json, planning, stream
from midmod.runtime.workers import Workers
from tests.readers.json import examples
from tests.readers.json.examples import ALICE, BOB, post_view, status, v1_tweet, v2_post
from tests.readers.json.reading import as_lines, read_bytes, read_records

LAYOUTS = {
    "lines": lambda records: "\n".join(json.dumps(r, ensure_ascii=False) for r in records),
    "spaced lines": lambda records: "\n" + "".join(json.dumps(r) + "\n\n" for r in records),
    "run together": lambda records: "".join(map(json.dumps, records)),
    "array": json.dumps,
    "array of lines": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
    "arrays": lambda records: "\n".join(json.dumps([r, None]) for r in records),
    "pretty array": lambda records: json.dumps(records, indent=2),
    "unindented array": lambda records: json.dumps(records, indent=0),
    "pretty documents": lambda records: "\n".join(json.dumps(r, indent="\t") for r in records),
    "lines, then pretty": lambda records: (
        as_lines(records[:-1]).decode() + json.dumps(records[-1:], indent=1)
    ),
}
TEXTS = st.text(st.sampled_from('ab {}[],:"\\\n\r\u2028é😀'), max_size=12)


@contextmanager
def tiny_shares(chunk_bytes):
    """Divide small files as large ones are."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (compression, stream):
            patch.setattr(module, "CHUNK_BYTES", chunk_bytes)
        patch.setattr(parts, "TURN_CHUNKS", 2)
        patch.setattr(planning, "LARGE_BYTES", 2000)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("layouts")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    texts=st.lists(TEXTS, min_size=1, max_size=12),
    layout=st.sampled_from(list(LAYOUTS)),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    chunk_bytes=st.integers(20, 2000),
    jobs=st.integers(1, 3),
)
def test_layout_changes_nothing(folder, texts, layout, encoding, line_end, pack, chunk_bytes, jobs):
    kinds = (v1_tweet, v2_post, lambda number, text: post_view(ALICE, number, text=text))
    records = [kinds[n % 3](n + 1, text) | {"new": [{"a": [[]]}]} for n, text in enumerate(texts)]
    content = pack(LAYOUTS[layout](records).replace("\n", line_end).encode(encoding))
    with tiny_shares(chunk_bytes):
        found = read_bytes(folder, content, jobs)
    assert not found.rejected
    assert found.records == len(texts)
    read = sorted((int(post["post_id"].split("/")[-1]), post["text"]) for post in found.posts)
    assert read == list(enumerate(texts, 1))


@pytest.mark.parametrize("indent", [b"", b" "], ids=["lines", "document"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("seed", range(6))
def test_each_bad_line_costs_only_itself(tmp_path, indent, pack, seed):
    rng = random.Random(seed)
    lines = [json.dumps(v1_tweet(number)).encode() for number in range(1, 81)]
    bad = sorted(rng.sample(range(80), 15))
    for index in bad:
        line = lines[index]
        lines[index] = rng.choice(
            [
                line[: rng.randrange(2, len(line))],
                line.replace(b'count": 10', b'count": "many"'),
                line.replace(b"Sep 04", b"Sep 31"),
                line.replace(b"hello", b"h\xe9llo"),
                b'{"unheard": "of"}',
            ]
        )
    with tiny_shares(rng.randrange(100, 3000)):
        found = read_bytes(
            tmp_path, pack(b"".join(indent + line + b"\n" for line in lines)), jobs=3
        )
    assert len(found.plan.parts) > 1
    assert sorted(row["line"] - 1 for row in found.rejected) == bad
    assert sorted(int(post["post_id"]) - 1 for post in found.posts) == sorted({*range(80)} - {*bad})
    assert found.records == 80


def test_a_rejected_line_says_where_and_why(tmp_path):
    sound = as_lines([v1_tweet(1), v1_tweet(2)])
    found = read_bytes(tmp_path, b"Connected.\n" + sound * 2 + b"\n\n" + sound[:90])
    assert [list(row.values()) for row in found.rejected] == [
        [str(tmp_path / "input"), 1, "not a JSON object", None],
        [str(tmp_path / "input"), 8, "cut off after 90 bytes", sound[:90].decode().strip()],
    ]


@pytest.mark.parametrize("layout", ["lines", "array", "pretty array"])
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cut_off_stream_keeps_what_came_before(tmp_path, layout, jobs):
    text = LAYOUTS[layout]([v1_tweet(number) for number in range(1, 41)]).encode()
    cut = text.index(b'"id_str": "31"')
    with tiny_shares(500):
        found = read_bytes(tmp_path, gzip.compress(text[:cut])[:-8], jobs)
    assert sorted(map(int, found.top)) == list(range(1, 31))
    (rejected,) = found.rejected
    assert "compressed file is cut off" in rejected["reason"]
    assert rejected["line"] == text.count(b"\n", 0, text.rindex(b"{", 0, cut)) + 1


def test_a_comment_above_a_document_is_one_bad_line(tmp_path):
    found = read_bytes(tmp_path, b"// saved\n" + json.dumps(v1_tweet(1), indent=2).encode())
    assert (list(found.top), [row["line"] for row in found.rejected]) == (["1"], [1])


def test_an_array_cut_between_records_is_noticed(tmp_path):
    found = read_bytes(tmp_path, json.dumps([v1_tweet(1), v1_tweet(2)]).encode()[:-1])
    assert (len(found.posts), len(found.rejected)) == (2, 1)


def test_nan_and_half_an_emoji_are_repaired(tmp_path):
    found = read_records(
        tmp_path,
        v1_tweet(1, "a\ud83d", retweet_count=float("nan")),
        {"statuses": [v1_tweet(2, "\ude00b")]},
    )
    assert [post["text"] for post in found.posts] == ["a\ufffd", "\ufffdb"]
    assert found.top["1"]["repost_count"] is None


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"[draft] posts\na,b\n", b"{x},b\n", b"PAR1\0"])
def test_other_content_is_left_to_the_table_readers(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert plan_json(tmp_path / "file", Workers()) is None


def test_json_of_no_known_format_is_refused_with_its_fields(tmp_path):
    with pytest.raises(InputError, match=r"Line 1: an object of no known format.*'city', 'rain'"):
        read_records(tmp_path, {"city": "Oslo", "rain": 3})


@pytest.mark.parametrize("before", [b"", as_lines([v1_tweet(1)] * 3)])
def test_an_overlong_record_is_refused(tmp_path, before):
    content = before + b'{"text": "' + b"a" * stream.MAX_RECORD_BYTES + b'"}\n'
    with pytest.raises(InputError, match=f"line {before.count(10) + 1}: .* limit of 32 MiB"):
        read_bytes(tmp_path, content)


@pytest.mark.parametrize(
    ("value", "reason"),
    [(b"[" * 200_000 + b"]" * 200_000, "nested deeper"), (b"[1" + b",1" * 2**21 + b"]", "values")],
    ids=["deep", "wide"],
)
def test_a_monstrous_record_costs_one_line(tmp_path, value, reason):
    line = b'{"statuses":' + value + b"}\n"
    found = read_bytes(tmp_path, as_lines([v1_tweet(1)]) + line + as_lines([v1_tweet(2)]))
    assert len(found.posts) == 2
    assert reason in found.rejected[0]["reason"]


def test_a_flood_of_bad_lines_stops_the_reading(tmp_path, monkeypatch):
    monkeypatch.setattr("midmod.readers.json.rows.MAX_REJECTED", 50)
    with pytest.raises(InputError, match="more than 50 unreadable records between lines 2 and 52"):
        read_bytes(tmp_path, as_lines([v1_tweet(1)]) + b"junk\n" * 1000)


@pytest.mark.parametrize("limit", ["BATCH_ROWS", "REMEMBERED_ROWS", "HELD_CHARACTERS"])
def test_rows_are_handed_over_as_they_come_and_none_is_lost(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"midmod.readers.json.rows.{limit}", 7)
    retweets = [v1_tweet(n, retweeted_status=v1_tweet(100 + n, author=n)) for n in range(1, 41)]
    with tiny_shares(1000):
        found = read_bytes(tmp_path, gzip.compress(as_lines(retweets)))
        (part,) = found.plan.parts
        assert max(batch.records for batch in part.read()) < 10
    assert len(found.top) == len(found.embedded) == len(found.profiles) == 40


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_no_wrong_value_in_any_field_stops_the_reading(tmp_path):
    reposted = [{"type": "retweeted", "id": "2"}]
    like = {"subject": {"uri": examples.at_uri(ALICE, "a")}, "createdAt": examples.ISO_TIME}
    commit = {
        "operation": "create",
        "collection": "app.bsky.feed.like",
        "rkey": "k",
        "record": like,
    }
    reason = {"by": examples.actor(BOB), "indexedAt": examples.ISO_TIME}
    records = [
        v1_tweet(1, retweeted_status=v1_tweet(2), timestamp_ms="1"),
        {"data": [v2_post(1, referenced_tweets=reposted)], "includes": {"tweets": [v2_post(2)]}},
        examples.crawled(
            "bluesky", "", BOB, {"feed": [{"post": post_view(ALICE, 1), "reason": reason}]}
        ),
        {"did": BOB, "time_us": 1, "kind": "commit", "commit": commit},
        status(1, reblog=status(2, in_reply_to_id="1", mentions=[{"acct": "a@b"}])),
    ]
    wrong = [None, "", "<![x", "0001-01-01T00:00+01:00", -1, 1.5, 10**30, True, [], [[]], {}]
    mutants = []
    for record in records:
        for holder, key in list(places(record)):
            right = holder[key]
            for holder[key] in wrong:
                mutants.append(copy.deepcopy(record))
            holder[key] = right
    found = read_records(tmp_path, *records, *mutants)
    assert found.records >= len(mutants)
    assert len(mutants) / 4 < len(found.rejected) < len(mutants)
    assert all(post["post_id"] and post["author_id"] for post in found.posts)
