from datetime import UTC, datetime

import pytest

from tests.readers.json.examples import ALICE, BOB, ISO_TIME, actor, at_uri, crawled, post_view
from tests.readers.json.reading import read_records

TEN = datetime(2024, 5, 1, 10, tzinfo=UTC)
REPOST = "app.bsky.feed.repost"


def test_a_feed_repost_has_its_own_time_and_an_embedded_original(tmp_path):
    reason = {"by": actor(BOB), "indexedAt": "2024-05-02T00:00:00Z"}
    feed = [
        {"post": post_view(ALICE, "a"), "reason": reason | {"uri": at_uri(BOB, "r", REPOST)}},
        {"post": post_view(ALICE, "b"), "reason": reason},
        {"post": post_view(BOB, "c"), "reason": {"$type": "app.bsky.feed.defs#reasonPin"}},
    ]
    found = read_records(tmp_path, {"feed": feed})
    repost = found.top[at_uri(BOB, "r", REPOST)]
    assert (repost["author_id"], repost["repost_of_author_id"]) == (BOB, ALICE)
    assert repost["created_at"] == datetime(2024, 5, 2, tzinfo=UTC)
    assert sorted(post["is_repost"] for post in found.top.values()) == [False, True, True]
    assert set(found.embedded) == {at_uri(ALICE, "a"), at_uri(ALICE, "b")}
    assert found.profiles[BOB]["description"] is None


@pytest.mark.parametrize(
    ("claimed", "second"), [(ISO_TIME, 0), ("2099-01-01T00:00:00Z", 5), ("?", 5)]
)
def test_a_post_is_no_later_than_its_indexing(tmp_path, claimed, second):
    (post,) = read_records(tmp_path, post_view(ALICE, "a", createdAt=claimed)).posts
    assert post["created_at"] == TEN.replace(second=second)


QUOTE = {"$type": "app.bsky.embed.record", "record": {"uri": at_uri(BOB, "q")}}


@pytest.mark.parametrize(
    ("embed", "expected"),
    [
        ({"$type": "app.bsky.embed.external"}, (None, True, False)),
        (QUOTE, (BOB, False, False)),
        ({"record": QUOTE, "media": {"$type": "app.bsky.embed.video"}}, (BOB, False, True)),
        ({"record": {"uri": at_uri(BOB, "l", "app.bsky.graph.list")}}, (None, False, False)),
    ],
)
def test_embeds_and_facets(tmp_path, embed, expected):
    facets = [{"features": [{"did": BOB}, {"tag": "one"}]}]
    view = post_view(ALICE, "a", embed=embed, facets=facets, tags=["two"])
    (post,) = read_records(tmp_path, {"posts": [view]}).posts
    assert (post["quote_of_author_id"], post["has_url"], post["has_media"]) == expected
    assert (post["mentions"], post["hashtags"]) == ([BOB], ["one", "two"])


def test_both_jetstream_versions_read_alike(tmp_path):
    subject, via = {"uri": at_uri(ALICE, "a")}, {"uri": at_uri("did:plc:c", "v", REPOST)}
    commits = [
        {"operation": "create", "collection": collection, "rkey": "k", "record": record}
        for collection, record in [
            (REPOST, {"subject": subject, "via": via}),
            ("app.bsky.feed.like", {"subject": subject}),
            ("app.bsky.graph.follow", {"subject": ALICE}),
            ("app.bsky.graph.block", {"subject": ALICE}),
        ]
    ] + [{"operation": "delete", "collection": "app.bsky.graph.follow", "rkey": "k"}]
    time_us = int(TEN.timestamp()) * 10**6
    first = read_records(
        tmp_path,
        *({"did": BOB, "time_us": time_us, "kind": "commit", "commit": c} for c in commits),
    )
    second = read_records(
        tmp_path,
        *({"$type": "message", "payload": c | {"did": BOB, "time": ISO_TIME}} for c in commits),
    )
    for table in ("posts", "likes", "follows", "deletions", "skipped"):
        assert getattr(first, table) == getattr(second, table)
    assert (first.posts[0]["via_id"], first.posts[0]["created_at"]) == (via["uri"], TEN)
    assert (first.likes[0]["account_id"], first.likes[0]["post_author_id"]) == (BOB, ALICE)
    assert (first.follows[0]["followee_id"], first.follows[0]["follower_id"]) == (ALICE, BOB)
    assert first.deletions[0]["record_id"] == first.follows[0]["record_id"]
    assert first.skipped == {"records of other kinds": 1}


def test_a_crawl_marks_its_posts_and_nothing_after_it(tmp_path):
    span = {"midmod_crawl": 1, "platform": "bluesky", "kind": "span", "account_id": ALICE}
    found = read_records(
        tmp_path,
        crawled("bluesky", "timeline", ALICE, {"feed": [{"post": post_view(ALICE, "a")}]}),
        crawled("bluesky", "timeline", BOB, {"feed": []}),
        crawled("bluesky", "following", BOB, {"subject": actor(BOB), "follows": [actor(ALICE)]}),
        span | {"observed_from": None, "observed_to": ISO_TIME, "status": "complete"},
        post_view(ALICE, "b"),
        actor("did:plc:c"),
    )
    assert not found.rejected
    assert [(post["crawled"], post["fetched_at"]) for post in found.posts] == [
        (True, datetime(2024, 6, 1, tzinfo=UTC)),
        (False, None),
    ]
    assert [(row["followee_id"], row["follower_id"]) for row in found.follows] == [(ALICE, BOB)]
    assert list(found.spans[0].values()) == ["bluesky", ALICE, None, TEN, "complete"]


def test_an_accounts_deletion_is_told_from_other_notices(tmp_path):
    event = {"did": BOB, "time_us": int(TEN.timestamp()) * 10**6, "kind": "account"}
    found = read_records(
        tmp_path,
        event | {"account": {"active": False, "status": "deleted"}},
        event | {"account": {"active": True}},
    )
    assert found.skipped == {"stream notices": 1}
    assert [(row["record_id"], row["deleted_at"]) for row in found.deletions] == [(BOB, TEN)]
