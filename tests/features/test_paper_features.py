"""Every feature, against values worked out by hand on a network of three accounts."""

import math

import networkx
import numpy as np
import pytest

from midmod.features import activity
from midmod.features.activity import Evidence
from midmod.features.catalogue import EVERY, GUILLE, PAPER
from midmod.features.overlap import Neighbours
from midmod.features.paper import PaperFeatures
from midmod.runtime.workers import Workers
from tests.studies import add_rows, at, follow, post, scope_of

NAN = math.nan

# Ann is observed for 10 days, Bob for 8 and Cy for 5. Periods are 0 to 3.
POSTS = [
    post("a1", "ann", at(0, 0), "jobs #now", hashtags=["now"], sentiment=0.5, has_media=True,
         repost_count=1, like_count=0),
    post("a2", "ann", at(1, 7), "@bob see", mentions=["bob"], has_url=True, sentiment=-0.5,
         has_media=False, repost_count=0, like_count=3),
    post("a3", "ann", at(3, 8), "calm", sentiment=0.04, has_media=False, repost_count=5,
         like_count=0),
    post("a4", "ann", at(6, 13), repost_of_id="c1"),
    post("b1", "bob", at(2, 0), repost_of_id="a1"),
    post("b2", "bob", at(4, 19), "yes", reply_to_id="a3", sentiment=0.05),
    post("c1", "cy", at(5, 0), "@bob hi", mentions=["bob"], has_url=True, has_media=True),
    post("c2", "cy", at(7, 7), "look", quote_of_id="a2"),
    post("hidden", "ann", at(8), "seen only in a repost", embedded=True, has_url=True),
    post("future", "bob", at(11), repost_of_id="a3"),
]  # fmt: skip
FOLLOWS = [follow("bob", "ann"), follow("cy", "ann"), follow("bob", "cy"), follow("bob", "out")]
PROFILES = [
    {"account_id": "ann", "follower_count": 50, "following_count": 0, "post_count": 200}
    | {"description": "hi", "created_at": at(-80), "fetched_at": at(20)},
]
LIKES = [{"account_id": "cy", "post_id": "a1", "created_at": at(6)}]

# Ann's value and Bob's.
EXPECTED = {
    "follower_count": (50, 0),
    "following_count": (0, 3),
    "follower_ratio": (50, 0),
    "lifetime_posts_per_day": (2, NAN),
    "lifetime_reposts_per_day": (2 / 4, NAN),
    "posts_per_day": (4 / 10, 2 / 8),
    "directed_share": (1 / 3, 1),
    "mentioning_share": (2 / 4, 1),
    "interacted": (1, 1),
    # Ann: b1, b2 and c2. Bob: c1 and its repost; a2 came before Bob was observed.
    "mentions_per_day": (3 / 10, 2 / 8),
    "direct_mentions_per_day": (1 / 10, 1 / 8),
    "reposted_share": (2 / 3, 0),
    "liked_share": (1 / 3, 0),
    "hashtag_share": (1 / 3, 0),
    "url_share": (1 / 3, 0),
    "media_share": (1 / 3, NAN),
    "repost_hashtag_share": (0, 1),
    "repost_url_share": (1, 0),
    "repost_media_share": (1, 1),
    "has_description": (1, NAN),
    "has_keyword": (1, 1),
    "positive_share": (1 / 4, 1),
    "negative_share": (1 / 4, 0),
    "period_post_share": ([1 / 4, 2 / 4, 1 / 4, 0], [1 / 2, 0, 0, 1 / 2]),
    "period_repost_share": ([0, 0, 1, 0], [1, 0, 0, 0]),
    "period_reposted_share": ([1, 1 / 2, NAN, NAN], [NAN, NAN, NAN, 0]),
    "period_repost_delay": ([48, 144, NAN, NAN], [NAN] * 4),
    "activity": (4 / 240, 2 / 192),
    "mention_rate": (0.3 * 30.4 / 200, 0.25 * 30.4 / 200),
}
OF_THE_PAIR = {
    "homogeneity": 1 / 4,  # {bob, cy} and {ann, cy, out}
    "mention_homogeneity": 0,  # {bob, cy} and {ann}
    "past_diffusions": 1,
    "recent_diffusions": 0.5 ** (8 / 180),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    tables = {"posts": POSTS, "follows": FOLLOWS, "accounts": PROFILES, "likes": LIKES}
    return add_rows(tmp_path_factory.mktemp("tiny"), topics={"jobs": ["jobs"]}, **tables)


def value(study, name, pair="ann,bob", evidence=None, **options):
    scope = scope_of(study, **{"as_of": at(10), "topic": "jobs"} | options)
    followee, follower = scope.corpus.find_accounts(pair)[:, None]
    features = PaperFeatures(scope, evidence or Evidence())
    return features.column(name, followee, follower)[0].tolist()


def test_the_catalogue_has_the_published_sizes():
    assert (len(PAPER), len(GUILLE), EVERY[:55]) == (55, 13, PAPER)


@pytest.mark.parametrize("name", EVERY)
def test_feature_has_the_value_worked_out_by_hand(study, name):
    side, _, own = name.partition("_")
    expected = OF_THE_PAIR[name] if name in OF_THE_PAIR else EXPECTED[own][side == "follower"]
    assert value(study, name) == pytest.approx(expected, nan_ok=True)


def test_pair_features_depend_on_the_pair_and_its_direction(study):
    assert value(study, "followee_interacted", "cy,bob") is True
    assert value(study, "follower_interacted", "cy,bob") is False
    assert value(study, "followee_has_keyword", "cy,bob") == 0
    assert value(study, "mention_homogeneity", "cy,bob") == 1 / 2


def test_only_the_paper_protocol_uses_counts(study):
    counts = Evidence(counts=True)
    assert value(study, "followee_reposted_share", evidence=counts) == 1
    assert value(study, "followee_liked_share", evidence=counts) == pytest.approx(2 / 3)


def test_a_withheld_repost_leaves_no_trace(study):
    withheld = Evidence(counts=True, withheld=scope_of(study, topic="jobs").diffusions())
    expected = {
        "followee_reposted_share": 2 / 3,
        "followee_mentions_per_day": 2 / 10,
        "follower_has_keyword": 0,
        "follower_posts_per_day": 1 / 8,
        "past_diffusions": 0,
    }
    assert {name: value(study, name, evidence=withheld) for name in expected} == pytest.approx(
        expected
    )


def test_periods_follow_the_time_zone_and_rates_follow_since(study):
    shares = value(study, "followee_period_post_share", timezone="America/New_York")
    assert shares == [2 / 4, 1 / 4, 0, 1 / 4]
    assert value(study, "followee_posts_per_day", since=at(2)) == 2 / 8


def test_partitions_merge_to_the_same_totals(study, monkeypatch):
    whole = activity.measure_activity(scope_of(study, as_of=at(10)), Evidence())
    monkeypatch.setattr(activity, "PART_POSTS", 2)
    parts = activity.measure_activity(scope_of(study, as_of=at(10), random_state=1), Evidence())
    np.testing.assert_equal(vars(parts) | {"contacts": 0}, vars(whole) | {"contacts": 0})
    assert parts.contacts.follower.tolist() == whole.contacts.follower.tolist()


def test_the_table_has_a_row_for_each_edge_and_period(study):
    rows = study.features(as_of=at(10), topic="jobs").to_pandas()
    assert len(rows) == 3 * 4
    first = rows[(rows.followee_id == "ann") & (rows.follower_id == "bob")]
    assert first.period.tolist() == ["00-06", "06-12", "12-18", "18-24"]
    assert first.followee_period_post_share.tolist() == [1 / 4, 2 / 4, 1 / 4, 0]
    assert rows.diffused.tolist() == [True] + [False] * 11


@pytest.mark.parametrize("seed", range(3))
def test_overlap_equals_networkx(seed):
    graph = networkx.scale_free_graph(60, seed=seed)
    graph.remove_edges_from(list(networkx.selfloop_edges(graph)))
    owners, members = np.array(list(graph.edges())).T
    first, second = np.random.default_rng(seed).integers(60, size=(2, 300))
    ours = Neighbours.of(owners, members, 60, mutual=True).overlap(first, second, Workers())
    theirs = networkx.jaccard_coefficient(networkx.Graph(graph), np.c_[first, second].tolist())
    assert ours == pytest.approx([overlap for *_, overlap in theirs])
