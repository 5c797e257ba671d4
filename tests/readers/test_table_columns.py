"""Which table is which, by its columns: other tools' names, --column and edge lists."""

import json

import pandas as pd
import pytest

from midmod import Study
from midmod.errors import InputError
from tests.readers.tables import as_csv, column, imported, stored, utc


def table(*rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    return as_csv([names, *([row.get(name, "") for name in names] for row in rows)])


def has(row, **expected):
    return {name: row[name] for name in expected} == expected


def test_rtweet(tmp_path):
    row = {
        "user_id": "x7",
        "status_id": "x11",
        "created_at": "2020-03-04 10:00:00",
        "screen_name": "Ann",
    }
    row |= {
        "text": "a &amp; b",
        "reply_to_status_id": "NA",
        "is_retweet": "TRUE",
        "favorite_count": 0,
    }
    row |= {"retweet_count": 5, "hashtags": "One two", "media_url": "NA", "urls_url": "t.co/a"}
    row |= {"mentions_user_id": "x3 x4", "retweet_status_id": "x10", "retweet_user_id": "x8"}
    row |= {
        "retweet_created_at": "2020-03-04 09:00:00",
        "retweet_screen_name": "Bob",
        "name": "Ann A",
    }
    row |= {"followers_count": 30, "friends_count": 40, "account_created_at": "2010-01-01 00:00:00"}
    study = imported(tmp_path, table(row))
    repost, original = stored(study, "posts")
    assert has(repost, platform="x", post_id="11", author_id="7", repost_of_id="10", text="a & b")
    assert has(repost, repost_count=None, mentions=["3", "4"], hashtags=["One", "two"])
    assert has(original, post_id="10", author_id="8", created_at=utc(2020, 3, 4, 9), embedded=True)
    assert has(original, repost_count=5, like_count=None, has_url=True, has_media=False)
    accounts = {row["handle"]: row for row in study.export("accounts").to_arrow().to_pylist()}
    assert has(accounts["Ann"], account_id="7", name="Ann A", following_count=40)
    assert has(accounts["Bob"], account_id="8", follower_count=None)


def test_minet_for_x(tmp_path):
    row = {"id": 11, "timestamp_utc": 1583316000, "local_time": "2020-03-04T11:00:00", "user_id": 7}
    row |= {
        "user_screen_name": "ann",
        "user_name": "Ann A",
        "user_followers": 30,
        "text": "RT @bob: hi @cy",
    }
    row |= {
        "retweeted_id": 10,
        "retweeted_user": "bob",
        "retweeted_user_id": 8,
        "mentioned_ids": "8|9",
    }
    reply = row | {
        "id": 12,
        "text": "no",
        "retweeted_id": "",
        "retweeted_user": "",
        "retweeted_user_id": "",
    }
    study = imported(tmp_path, table(row, reply | {"to_tweetid": 10, "to_userid": 8}))
    repost, reply = stored(study, "posts")
    assert has(repost, created_at=utc(2020, 3, 4, 10), text="hi @cy", mentions=["9"])
    assert has(reply, is_repost=False, reply_to_id="10", reply_to_author_id="8")
    assert "Ann A" in column(study, "accounts", "name")


def test_minet_for_bluesky(tmp_path):
    uri = "at://did:plc:a/app.bsky.feed.post/1"
    post = {
        "uri": uri,
        "timestamp_utc": 1583316000000,
        "user_did": "did:plc:a",
        "user_handle": "a.test",
    }
    post |= {"text": "a &amp; b « quoted »", "original_text": "a &amp; b", "user_langs": "en|fr"}
    repost = post | {"repost_by_user_did": "did:plc:b", "repost_timestamp_utc": 1583319600000}
    study = imported(tmp_path, table(post, repost))
    original, repost = study.export("posts").to_arrow().to_pylist()
    assert has(
        original, platform="bluesky", post_id=uri, text="a &amp; b", lang="en", embedded=False
    )
    assert has(repost, author_id="did:plc:b", repost_of_id=uri, created_at=utc(2020, 3, 4, 11))


def test_4cat(tmp_path):
    row = {
        "id": 11,
        "thread_id": 11,
        "timestamp": "2020-03-04 11:00:00",
        "unix_timestamp": 1583316000,
    }
    row |= {
        "body": "RT @Bob: hi",
        "author": "ann",
        "author_id": 7,
        "is_retweet": "yes",
        "mentions": "Bob,Cy",
    }
    quote = row | {
        "id": 12,
        "body": "look",
        "author": "Bob",
        "author_id": 8,
        "is_retweet": "no",
        "mentions": "",
    }
    study = imported(
        tmp_path,
        table(row | {"retweeted_user": "Bob"}, quote | {"quoted_user": "ann", "videos": "v"}),
    )
    repost, quote = study.export("posts").to_arrow().to_pylist()
    assert has(repost, created_at=utc(2020, 3, 4, 10), repost_of_author_id="8", mentions=["@cy"])
    assert has(quote, quote_of_author_id="7", has_media=True, is_repost=False)


def test_the_prefix_marks_a_repost_only_without_a_repost_column(tmp_path):
    row = {
        "post_id": 1,
        "author_id": 7,
        "created_at": "2020-03-04",
        "text": "RT @Bob: hi",
        "repost_count": -1,
    }
    (typed,) = stored(imported(tmp_path, table(row | {"repost_of_id": ""})), "posts")
    assert has(typed, is_repost=False, text="RT @Bob: hi", mentions=["@bob"], repost_count=None)
    (repost,) = stored(imported(tmp_path, table(row | {"repost_count": 9})), "posts")
    assert has(repost, is_repost=True, repost_of_author_id="@bob", text="hi", repost_count=None)


def test_named_columns_apply_to_the_tables_that_have_them(tmp_path):
    posts = pd.DataFrame({"nr": [1], "who": ["7"], "when": ["2020-03-04"], "id": [99]})
    profiles = pd.DataFrame({"id": [7], "screen_name": ["ann"], "created_at": ["2010-01-01"]})
    study = Study(tmp_path / "study")
    columns = {"post_id": "NR", "author_id": "who", "created_at": "when"}
    study.add(posts, profiles, columns=columns, platform="Weibo")
    assert has(stored(study, "posts")[0], post_id="1", author_id="7", platform="weibo")
    assert column(study, "accounts", "handle") == ["ann"]
    with pytest.raises(InputError, match="--column text=body fits none"):
        study.add(posts, columns=columns | {"text": "body"})
    with pytest.raises(InputError, match="as in --column author_id=who"):
        study.add(posts, columns={"who": "author_id"})


@pytest.mark.parametrize(
    ("content", "first", "second"),
    [
        ("Source,Target,Weight\n1,2,1\n3,2,1\n", "Source", "Target"),
        ("# Directed graph\n# FromNodeId ToNodeId\n1 2\n3  2\n", "1", "2"),
        ("\ufeff1\t2\n3\t2\n", "1", "2"),
        ("fan,idol\n1,2\n3,2\n", "fan", "idol"),
    ],
)
def test_an_edge_list_needs_its_direction(tmp_path, content, first, second):
    with pytest.raises(InputError, match=f"follower_id={first} --column followee_id={second}"):
        imported(tmp_path, content)
    study = imported(tmp_path, content, columns={"follower_id": first, "followee_id": second})
    pairs = [(row["follower_id"], row["followee_id"]) for row in stored(study, "follows")]
    assert pairs == [("1", "2"), ("3", "2")]


def test_an_edge_list_of_names_keeps_its_first_row(tmp_path):
    study = imported(tmp_path, "ann,bob\n@Cy,bob\n", columns={"follower_id": 1, "followee_id": 2})
    assert column(study, "follows", "follower_id") == ["ann", "@cy"]


def test_a_list_of_followers_or_friends_beside_its_owner(tmp_path):
    (row,) = stored(imported(tmp_path, "user,follower_id\nAnn,2\n"), "follows")
    assert has(row, followee_id="@ann", follower_id="2")
    (row,) = stored(imported(tmp_path, "user,friend_id\n1,2\n"), "follows")
    assert has(row, followee_id="2", follower_id="1")


def test_a_column_can_be_left_out_and_a_blank_time_is_unknown(tmp_path):
    row = {"id": 1, "author": 7, "date": "2020-03-04", "text": "hi", "likes": "ann bob"}
    row["user_created_at"] = "0001-01-01T00:00:00Z"
    study = imported(tmp_path, table(row), columns={"like_count": "-"})
    assert has(stored(study, "posts")[0], author_id="7", like_count=None)
    assert column(study, "accounts", "created_at") == [None]


def test_likes_and_spans(tmp_path):
    like = {"post_id": 1, "created_at": "2020-03-04"}
    (row,) = stored(imported(tmp_path, table(like | {"account_id": 7})), "likes")
    assert has(row, account_id="7", post_id="1", created_at=utc(2020, 3, 4))
    with pytest.raises(InputError, match="posts or likes"):
        imported(tmp_path, table(like | {"user_id": 7}))
    for ours, kind in (("liker_id", "likes"), ("author_id", "posts")):
        study = imported(tmp_path, table(like | {"user_id": 7}), columns={ours: "user_id"})
        assert column(study, kind, "post_id") == ["1"]
    span = {"account_id": 7, "observed_from": "2020-03-01", "observed_to": "2020-04-01"}
    backwards = span | {"observed_to": "2020-01-01"}
    study = imported(tmp_path, table(span, {"account_id": 8, "status": "Protected"}, backwards))
    assert column(study, "spans", "status") == ["complete", "protected"]
    assert column(study, "rejected", "line") == [4]


SAME_TWEETS = [
    ("x-twarc-csv/brexit.csv", "x-v2-pages/twarc_brexit.jsonl", "x-v2-flat/brexit_flattened.jsonl"),
    ("x-twarc-csv/noflat.csv", "x-v2-pages/twarc_noflat.jsonl", "x-v2-flat/twarc_flat.jsonl"),
]


@pytest.mark.parametrize("names", SAME_TWEETS)
def test_the_same_tweets_in_three_formats_give_the_same_features(shared, tmp_path, names):
    expected = json.loads((shared / "samples/expected.json").read_text())["files"][names[0]]
    paths = [shared / "samples" / name for name in names]
    authors = pd.read_csv(paths[0], dtype=str).author_id.unique()
    ring = pd.DataFrame({"follower_id": authors, "followee_id": [*authors[1:], authors[0]]})
    features = []
    for number, sources in enumerate([*paths, paths]):
        study = Study(tmp_path / str(number), jobs=1)
        study.add(sources, ring)
        info = study.info().to_dict()
        assert {name: info[name] for name in expected} == expected
        features.append(study.features().to_pandas())
    assert len(features[0]) == 4 * len(authors)
    for other in features[1:]:
        pd.testing.assert_frame_equal(features[0], other)
