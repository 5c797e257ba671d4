"""The tables are what a collector would have, at the sizes that were asked for."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from midmod.errors import InputError
from midmod.store.schema import SCHEMAS
from midmod.synthetic import Burst, Topic, generate, world

SMALL = {"accounts": 80, "days": 20, "posts": 4000}


@pytest.fixture(scope="module")
def network():
    return generate(via=True)


@pytest.fixture(scope="module")
def posts(network):
    return network.posts.to_pandas()


def test_sizes_are_as_asked(network, posts):
    follows = network.follows.to_pandas()
    assert len(posts) == pytest.approx(60_000, rel=0.02)
    assert posts.is_repost.mean() == pytest.approx(0.25, abs=0.01)
    assert len(follows.drop_duplicates()) == len(follows) == 18_000
    assert (follows.followee_id != follows.follower_id).all()
    assert network.accounts.to_pandas().handle.nunique() == 600


@pytest.mark.parametrize("share", [0.05, 0.7])
def test_the_share_of_reposts_is_a_parameter(share):
    posts = generate(accounts=200, posts=20_000, repost_share=share).posts.to_pandas()
    assert posts.is_repost.mean() == pytest.approx(share, abs=0.015)
    assert len(posts) == pytest.approx(20_000, rel=0.05)


def test_tables_hold_only_what_a_collector_has():
    network = generate(**SMALL)
    for name in ("posts", "follows", "accounts"):
        for field in getattr(network, name).schema:
            assert field.type == SCHEMAS[name].field(field.name).type
    hidden = {"sentiment", "mentions", "hashtags", "has_url", "via_id"}
    assert not hidden & set(network.posts.column_names)


def test_the_random_state_decides_everything():
    first, again, other = (generate(**SMALL, random_state=state) for state in (1, 1, 2))
    assert again.truth.diffusions.equals(first.truth.diffusions)
    for name in ("posts", "follows", "accounts"):
        assert getattr(first, name).equals(getattr(again, name))
        assert not getattr(first, name).equals(getattr(other, name))


def test_written_batches_are_the_posts_in_order(monkeypatch, tmp_path):
    monkeypatch.setattr(world, "_CHUNK_POSTS", 500)
    network = generate(**SMALL, delay_median_minutes=1000)
    assert len(list(network.post_batches())) >= 8
    tables = [pq.read_table(path) for path in network.write(tmp_path / "new")]
    assert tables == [network.posts, network.follows, network.accounts]
    posts = network.posts.to_pandas()
    assert posts.created_at.is_monotonic_increasing
    assert posts.post_id.is_unique
    diffusions = posts[posts.is_repost | posts.quote_of_id.notna()]
    assert set(diffusions.post_id) == set(network.truth.diffusions["post_id"].to_pylist())


@pytest.mark.parametrize("kind", ["repost_of", "quote_of", "reply_to"])
def test_references_are_to_earlier_originals_of_others(posts, kind):
    referring = posts[posts[f"{kind}_id"].notna()]
    named = posts.set_index("post_id").loc[referring[f"{kind}_id"]].set_index(referring.index)
    assert len(referring) > 500
    assert not named.is_repost.any()
    assert (named.created_at < referring.created_at).all()
    assert (named.author_id == referring[f"{kind}_author_id"]).all()
    assert (named.author_id != referring.author_id).all()
    assert (named.text == referring.text).all() == (kind == "repost_of")


def test_via_names_the_parent_when_that_is_a_repost(network, posts):
    reposts = posts[posts.is_repost].set_index("post_id")
    parent = network.truth.diffusions.to_pandas().set_index("post_id").parent_id[reposts.index]
    assert reposts.via_id.notna().sum() > 1000
    assert reposts.via_id.equals(parent.where(parent.isin(reposts.index)))


def test_nobody_posts_before_joining_or_after_the_end(network, posts):
    start, end = pd.to_datetime([network.truth.start, network.truth.end], unit="us", utc=True)
    joined = network.accounts.to_pandas().set_index("account_id").created_at
    assert (joined > start).sum() == 60
    assert (posts.created_at >= posts.author_id.map(joined)).all()
    assert posts.created_at.between(start, end, inclusive="left").all()


def test_counts_include_outside_audiences(posts):
    originals = posts[~posts.is_repost].set_index("post_id")
    inside = posts.repost_of_id.value_counts().reindex(originals.index, fill_value=0)
    assert (originals.repost_count >= inside).all()
    assert originals.like_count.sum() > originals.repost_count.sum() > 1.5 * inside.sum()
    assert posts[posts.is_repost].repost_count.isna().all()


def test_degrees_have_a_heavy_tail_and_follows_keep_to_communities(network):
    follows = network.follows.to_pandas()
    degrees = follows.followee_id.value_counts()
    assert degrees.max() > 15 * degrees.median()
    community = network.truth.accounts.to_pandas().set_index("account_id").community
    assert (follows.followee_id.map(community) == follows.follower_id.map(community)).mean() > 0.5


def test_rhythms_follow_the_local_clock():
    times = generate(accounts=50, posts=20_000, topics=[], timezone="Asia/Tokyo").posts[
        "created_at"
    ]
    local = times.to_pandas().dt.tz_convert("Asia/Tokyo").dt
    hours, days = np.bincount(local.hour), np.bincount(local.day_of_week)
    assert hours[18:21].min() > 5 * hours[2:5].max()
    assert days[:5].min() > 1.1 * days[5:].max()


def test_keywords_mark_exactly_the_topics_posts():
    topics = [
        Topic("plants", ["garden", "otter"], 0.2),
        Topic("vote", ["ballot box"], 0.01, [Burst(day=10, share=0.1, hours=3)]),
    ]
    network = generate(**SMALL, topics=topics)
    posts = network.posts.to_pandas().merge(network.truth.posts.to_pandas())
    for topic, share in zip(topics, (0.2, 0.11), strict=True):
        matches = posts.text.str.contains("|".join(network.topics[topic.name]), case=False)
        assert (matches == (posts.topic == topic.name)).all()
        assert matches.mean() == pytest.approx(share, abs=0.025)
    times = posts.created_at[posts.topic == "vote"].astype("int64")
    assert ((times - network.truth.start) / 86_400e6).between(10, 10.5).mean() > 0.8
    assert [topic.type for topic in topics] == ["informative", "trending"]


def test_the_default_has_something_for_every_analysis(network):
    topics = network.truth.posts.to_pandas().set_index("post_id").topic
    diffusions = network.truth.diffusions.to_pandas()
    late = diffusions.created_at > diffusions.created_at.quantile(0.8)
    assert pd.crosstab(diffusions.original_id.map(topics), late).to_numpy().min() > 200
    sizes = diffusions.original_id.value_counts()
    assert sizes.max() >= 100
    assert (sizes >= 10).sum() > 80


@pytest.mark.parametrize(
    "settings",
    [
        {"accounts": 2, "days": 1, "posts": 1},
        {"accounts": 5, "days": 2, "posts": 50},
        {"accounts": 40, "follows": 780, "posts": 500},
        {"accounts": 40, "follows": 20, "posts": 500, "repost_share": 0.02},
    ],
)
def test_tiny_dense_and_sparse_networks(settings):
    network = generate(**settings)
    assert len(network.posts) == pytest.approx(settings["posts"], rel=0.3, abs=1)
    assert len(network.follows) == network.truth.settings.follow_count


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"accounts": 10, "follows": 46}, "follows must be from 1 to 45"),
        ({"accounts": 10.5}, "accounts must be a whole number"),
        ({"repost_share": 25}, "repost_share must be"),
        ({"appeal_sd": float("nan")}, "appeal_sd must be"),
        ({"best_hours": [24]}, "An hour must be"),
        ({"timezone": "Mars"}, "not a time zone"),
        ({"topics": [Topic("a", "word")]}, "list of keywords"),
        ({"topics": [Topic("a", ["x1"], 0.6), Topic("b", ["x2"], 0.6)]}, "sum of"),
        ({"topics": [Topic("a", ["x1"], 0.1, [Burst(day=91)])]}, "day of a burst"),
        ({"follows": 1, "posts": 500}, "cannot give a repost_share"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        generate(**settings)
