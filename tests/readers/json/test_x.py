from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from midmod.readers.json.x import classic_time
from midmod.runtime.clock import to_moment
from tests.readers.json.examples import V1_TIME, v1_tweet, v1_user, v2_post
from tests.readers.json.reading import read_records

BIG = 1169246717864136705  # Not a float64.


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.datetimes(datetime(2006, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(["+0000", "-0500", "+0530"]),
)
def test_classic_dates_agree_with_strptime(time, offset):
    text = f"{time:%a %b %d %H:%M:%S} {offset} {time:%Y}"
    assert classic_time(text) == to_moment(datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y"))


def test_a_retweet_points_to_its_embedded_original_and_inherits_no_quote(tmp_path):
    quoted = v1_tweet(5, author=3)
    original = v1_tweet(
        BIG,
        "clipped…",
        author=2,
        retweet_count=7,
        quoted_status=quoted,
        extended_tweet={
            "full_text": "R&amp;D &amp;lt; #all @user9",
            "entities": {
                "hashtags": [{"text": "all"}],
                "user_mentions": [{"id_str": "9", "screen_name": "user9"}],
                "urls": [{"expanded_url": "https://twitter.com/user3/status/5?s=20"}],
                "media": [{}],
            },
        },
    )
    retweet = v1_tweet(7, "RT @user2: clip", retweeted_status=original, quoted_status=quoted)
    found = read_records(tmp_path, retweet, retweet | {"id_str": "8"})

    repost = found.top["7"]
    assert (repost["repost_of_id"], repost["repost_of_author_id"]) == (str(BIG), "2")
    assert repost["quote_of_id"] is repost["repost_count"] is repost["mentions"] is None
    assert repost["created_at"] == datetime(2019, 9, 4, 13, 51, 55, tzinfo=UTC)
    assert len(found.posts) == 4
    inner = found.embedded[str(BIG)]
    assert inner["text"] == "R&D &lt; #all @user9"
    assert (inner["mentions"], inner["hashtags"], inner["repost_count"]) == (["9"], ["all"], 7)
    assert (inner["has_url"], inner["has_media"], inner["quote_of_author_id"]) == (False, True, "3")
    assert found.profiles["9"]["handle"] == "user9"
    assert found.profiles["2"]["description"] == ""


def test_a_clipped_post_has_no_link_and_unknown_media(tmp_path):
    links = {"urls": [{"expanded_url": "https://twitter.com/i/web/status/1"}]}
    post = read_records(tmp_path, v1_tweet(1, truncated=True, entities=links)).top["1"]
    assert (post["has_url"], post["has_media"]) == (False, None)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("stamps", "expected"), [((None, None), 9), (("1000", "2000"), 4)])
def test_the_latest_counts_win_or_else_the_largest(tmp_path, order, stamps, expected):
    retweets = [
        v1_tweet(
            count,
            timestamp_ms=stamp,
            retweeted_status=v1_tweet(1, retweet_count=count, user=v1_user(2, friends_count=count)),
        )
        for count, stamp in zip((9, 4), stamps, strict=True)
    ]
    found = read_records(tmp_path, *retweets[::order])
    assert len(found.posts) == 3
    assert len(found.accounts) == 2
    assert found.embedded["1"]["repost_count"] == expected
    assert found.profiles["2"]["following_count"] == expected


def test_ids_are_exact_or_refused(tmp_path):
    found = read_records(
        tmp_path,
        v1_tweet(BIG, id_str=None),
        v1_tweet(2, id=float(BIG)),
        v1_tweet(3, id=3.0, id_str=None),
        v1_tweet(4, id=float(BIG), id_str=None),
    )
    assert set(found.top) == {str(BIG), "2", "3"}
    assert "lost digits" in found.rejected[0]["reason"]


def test_stream_notices_and_pages(tmp_path):
    found = read_records(
        tmp_path,
        {"statuses": [v1_tweet(1), v1_tweet(2, retweet_count=1.7), v1_tweet(3, retweet_count=-1)]},
        {"limit": {"track": 5}},
        {"delete": {"status": {"id_str": "1"}, "timestamp_ms": "1567605115000"}},
    )
    assert set(found.top) == {"1", "3"}
    assert found.top["3"]["repost_count"] is None
    assert found.rejected[0]["reason"].startswith("item 2: Expected `int")
    assert found.deletions[0]["record_id"] == "1"
    assert found.deletions[0]["deleted_at"] == found.top["1"]["created_at"]
    assert (found.records, found.skipped) == (5, {"stream notices": 1})


@pytest.mark.parametrize(("noun", "verb"), [("tweet", "retweet"), ("post", "repost")])
def test_both_v2_vocabularies(tmp_path, noun, verb):
    original = v2_post(10, "short…", author=2, public_metrics={f"{verb}_count": 6}) | {
        f"note_{noun}": {"text": "long @User1", "entities": {"mentions": [{"username": "User1"}]}},
        f"edit_history_{noun}_ids": ["9", "10"],
    }
    repost = v2_post(11) | {f"referenced_{noun}s": [{"type": "retweeted", "id": "10"}]}
    user = {"id": "1", "username": "user1", "name": "", "public_metrics": {f"{noun}_count": 0}}
    page = {"data": [repost], "includes": {f"{noun}s": [original], "users": [user]}}
    found = read_records(tmp_path, page)
    assert found.top["11"]["repost_of_author_id"] == "2"
    inner = found.embedded["10"]
    assert (inner["text"], inner["mentions"]) == ("long @User1", ["1"])
    assert (inner["repost_count"], inner["edit_of_id"]) == (6, "9")
    assert found.profiles["1"]["post_count"] == 0


def test_a_v2_repost_without_its_original_keeps_what_it_shows(tmp_path):
    repost = v2_post(
        11,
        "RT @ann: hi @bob",
        referenced_tweets=[{"type": "retweeted", "id": "10"}],
        entities={"mentions": [{"username": "ann", "id": "2"}, {"username": "bob"}]},
    )
    post = read_records(tmp_path, repost).top["11"]
    assert (post["text"], post["mentions"]) == ("hi @bob", ["@bob"])
    assert post["repost_of_author_id"] == "2"


@pytest.mark.parametrize(("path", "edge"), [("followers", ("7", "1")), ("following", ("1", "7"))])
def test_twarc_tells_whose_list_a_page_is(tmp_path, path, edge):
    twarc = {"url": f"https://api.x.com/2/users/7/{path}?a=b", "retrieved_at": "2024-01-01T00:00Z"}
    user = {"id": "1", "username": "a", "name": "A"}
    found = read_records(
        tmp_path, {"data": [user], "__twarc": twarc}, {"data": [user | {"id": "2"}]}
    )
    assert [(row["followee_id"], row["follower_id"]) for row in found.follows] == [edge]
    assert found.follows[0]["fetched_at"] == datetime(2024, 1, 1, tzinfo=UTC)


def test_a_timeline_with_default_fields_has_its_owner_and_the_time_in_its_ids(tmp_path):
    page = {
        "data": [{"id": str(BIG), "text": "RT @ann: hi"}],
        "__twarc": {"url": "https://api.x.com/2/users/7/tweets"},
    }
    post = read_records(tmp_path, page).top[str(BIG)]
    assert (post["author_id"], post["is_repost"], post["repost_of_author_id"]) == (
        "7",
        True,
        "@ann",
    )
    assert f"{post['created_at']:%a %b %d %H:%M:%S %z %Y}" == V1_TIME


def test_zeeschuimer_reposts_adverts_and_long_text(tmp_path):
    def tweet(number, **legacy):
        body = {"id_str": str(number), "created_at": V1_TIME, "full_text": "short", "entities": {}}
        user = {
            "rest_id": "5",
            "core": {"screen_name": "e"},
            "relationship_counts": {"followers": 8},
        }
        return {"legacy": body | legacy, "core": {"user_results": {"result": user}}}

    original = tweet(1, extended_entities={"media": [{}]})
    original["note_tweet"] = {"note_tweet_results": {"result": {"text": "long", "entity_set": {}}}}
    wrapped = {"result": {"tweet": original}}
    items = [
        tweet(2, retweeted_status_result=wrapped, quoted_status_id_str="9"),
        tweet(3) | {"promoted": True},
    ]
    found = read_records(tmp_path, *({"source_platform": "twitter.com", "data": i} for i in items))
    assert [(p["repost_of_id"], p["quote_of_id"]) for p in found.top.values()] == [("1", None)]
    assert (found.embedded["1"]["text"], found.embedded["1"]["has_media"]) == ("long", True)
    assert found.profiles["5"]["follower_count"] == 8
    assert found.skipped == {"adverts": 1}
