"""The readers on real files."""

import json

import pytest

from tests.readers.json.reading import read

BETTER_READINGS = {
    # Nine of the 77 items are adverts.
    "x-zeeschuimer/afp_2026-01-23.ndjson": {"posts": 68, "authors": 62},
    # Nothing in the file says who wrote its two posts.
    "x-v2-pages/tweepy_users_tweets.json": {"posts": 0},
}


def test_every_sample_gives_its_counts(shared):
    files = json.loads((shared / "samples/expected.json").read_text())["files"]
    for name in (name for name in files if not name.endswith(".csv")):
        found = read(shared / "samples" / name)
        posts = found.top.values()
        counts = {
            "posts": len(posts),
            "reposts": sum(post["is_repost"] for post in posts),
            "quotes": sum(bool(post["quote_of_id"]) for post in posts),
            "replies": sum(bool(post["reply_to_id"]) for post in posts),
            "authors": len({post["author_id"] for post in posts}),
            "reposts_with_via": sum(bool(post["via_id"]) for post in posts),
            "like_records": sum(bool(like["record_id"]) for like in found.likes),
            "follow_records": sum(bool(follow["record_id"]) for follow in found.follows),
            "unparseable_lines": len(found.rejected),
            "promoted": found.skipped["adverts"],
        }
        expected = files[name] | BETTER_READINGS.get(name, {})
        assert counts == {key: expected.get(key, 0) for key in counts}, name


@pytest.mark.parametrize(
    ("pages", "flat"), [("twarc_brexit", "brexit_flattened"), ("twarc_noflat", "twarc_flat")]
)
def test_pages_and_flattened_posts_give_the_same_rows(shared, pages, flat):
    first = read(shared / f"samples/x-v2-pages/{pages}.jsonl")
    second = read(shared / f"samples/x-v2-flat/{flat}.jsonl")
    assert first.top == second.top
    assert first.embedded == second.embedded
    assert first.profiles == second.profiles
