"""The readers on real files."""

import json

import numpy as np
import pytest

from midmod.corpus.corpus import Corpus
from midmod.readers.importer import import_sources
from midmod.readers.options import ReadOptions
from midmod.runtime.workers import Workers
from midmod.store.store import Store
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


def features_of_posts(path, study):
    store, workers = Store(study), Workers(jobs=1)
    import_sources(store, [path], ReadOptions(), workers)
    corpus = Corpus.open(store, workers)
    own = np.flatnonzero(~corpus.posts.embedded)
    names = ("time", "is_repost", "is_quote", "is_reply", "has_hashtag", "has_url", "has_media")
    names += ("sentiment", "repost_count", "like_count")
    return {name: getattr(corpus.posts, name)[own].tolist() for name in names} | {
        "directed": corpus.posts.directed[own[~corpus.posts.is_repost[own]]].tolist(),
        "post_id": corpus.post_ids(own).to_pylist(),
        "text": corpus.texts(own).to_pylist(),
    }


@pytest.mark.parametrize("name", ["brexit", "noflat"])
def test_pages_and_csv_give_the_same_features(shared, tmp_path, name):
    pages = features_of_posts(shared / f"samples/x-v2-pages/twarc_{name}.jsonl", tmp_path / "a")
    table = features_of_posts(shared / f"samples/x-twarc-csv/{name}.csv", tmp_path / "b")
    assert len(pages["post_id"]) == 100
    for feature in pages:
        assert pages[feature] == table[feature], feature
