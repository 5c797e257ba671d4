"""The planted parameters can be found again in the output."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from midmod.synthetic import generate

SIZE = {"accounts": 200, "follows": 3000, "posts": 40_000}


def tables(network):
    """The originals with their hidden traits, and the diffusions."""
    originals = network.posts.to_pandas().merge(network.truth.posts.to_pandas())
    originals["hour"] = originals.created_at.dt.tz_convert(network.timezone).dt.hour
    return originals.set_index("post_id"), network.truth.diffusions.to_pandas()


def expose(network, originals, shares):
    """A row for each follower of each sharer, with log odds rebuilt from the stated model."""
    accounts = network.truth.accounts.to_pandas().set_index("account_id")
    rows = shares.merge(network.truth.edges.to_pandas(), on="followee_id")
    follower = accounts.loc[rows.follower_id].reset_index()
    post = originals.loc[rows.original_id].reset_index()
    rows["log_odds"] += post.appeal + post.timing
    for name in network.topics:
        # An edge's log odds are for no topic, where a trend seeker is 1.5 less keen.
        rows["log_odds"] += (post.topic == name) * (
            follower[f"interest_{name}"] + 1.5 * follower.trend_seeker
        )
    rows["topic"], rows["seeker"] = post.topic.fillna("none"), follower.trend_seeker
    return rows[follower.joined_at <= rows.created_at]


def assert_calibrated(happened, chance, *groups):
    for _, rows in pd.DataFrame({"y": happened, "p": chance}).groupby(list(groups)):
        assert abs(rows.y.sum() - rows.p.sum()) < 4 * np.sqrt((rows.p * (1 - rows.p)).sum()) + 1


def reacted(rows, diffusions):
    pairs = pd.Index(diffusions.original_id + "/" + diffusions.author_id)
    return pairs.get_indexer(rows.original_id + "/" + rows.follower_id) >= 0


def test_first_hops_happen_at_the_stated_chances():
    network = generate(**SIZE, later_hop_effect=-50, best_hours=[9, 10])
    originals, diffusions = tables(network)
    shares = originals[["author_id", "created_at"]].rename(columns={"author_id": "followee_id"})
    rows = expose(network, originals, shares.rename_axis("original_id").reset_index())
    handles = network.accounts.to_pandas().set_index("handle").account_id
    mentioned = originals.text.str.extract(r"@(\w+)")[0].map(handles)
    named = rows.original_id.map(mentioned) == rows.follower_id
    chance = expit(rows.log_odds + 3 * named)

    stated = network.truth.exposures.to_pandas().query("probability > 0")
    np.testing.assert_allclose(np.sort(stated.probability), np.sort(chance), rtol=1e-9)
    happened = reacted(rows, diffusions)
    assert_calibrated(happened, chance, np.floor(rows.log_odds))
    assert_calibrated(happened, chance, rows.topic, rows.seeker)
    assert_calibrated(happened, chance, named)
    rates = pd.Series(happened, rows.index)[rows.seeker].groupby(rows.topic).mean()
    assert rates["storm"] > 5 * rates["health"]


def test_later_hops_happen_at_the_stated_chances():
    network = generate(**SIZE, delay_sigma=0, outside_share=0, later_hop_effect=-1)
    originals, diffusions = tables(network)
    # With equal delays the first hop is over before the second begins, so the two are separable.
    first = diffusions[diffusions.hop == 1]
    shares = first[["original_id", "author_id", "created_at"]]
    rows = expose(network, originals, shares.rename(columns={"author_id": "followee_id"}))
    rows = rows[~reacted(rows, first)]
    rows = rows[rows.follower_id != rows.original_id.map(originals.author_id)]
    rows["miss"] = expit(1 - rows.log_odds)
    rows = rows.groupby(["original_id", "follower_id"], as_index=False).miss.prod()
    happened = reacted(rows, diffusions[diffusions.hop == 2])
    assert happened.sum() == (diffusions.hop == 2).sum() > 500
    assert_calibrated(happened, 1 - rows.miss, np.floor(np.log(1 - rows.miss)))


def test_edge_probabilities_are_rates_per_plain_post():
    plain = {"topics": [], "late_share": 0, "mention_share": 0, "reply_share": 0}
    network = generate(**SIZE, **plain, media_effect=0, later_hop_effect=-50)
    originals, diffusions = tables(network)
    edges = network.truth.edges.to_pandas().set_index(["followee_id", "follower_id"], drop=False)
    expected = edges.probability * edges.followee_id.map(originals.author_id.value_counts())
    seen = diffusions.value_counts(["parent_author_id", "author_id"])
    seen = seen.reindex(edges.index, fill_value=0)
    for _, rows in expected.groupby(pd.qcut(edges.probability, 4)):
        assert seen[rows.index].sum() == pytest.approx(rows.sum(), abs=5 * rows.sum() ** 0.5)


def test_edges_are_made_of_the_stated_effects():
    truth = generate(**SIZE, trend_seeker_share=0).truth
    edges, accounts = truth.edges.to_pandas(), truth.accounts.to_pandas().set_index("account_id")
    followee = accounts.loc[edges.followee_id].reset_index()
    follower = accounts.loc[edges.follower_id].reset_index()
    affinity = edges.log_odds - truth.intercept - followee.influence - follower.responsiveness
    affinity -= 0.8 * (followee.community == follower.community)
    assert (affinity.mean(), affinity.std()) == pytest.approx((0, 1), abs=0.06)


def test_parents_are_followed_and_delays_are_log_normal():
    network = generate(**SIZE, delay_median_minutes=30, delay_sigma=1, outside_share=0.1)
    originals, diffusions = tables(network)
    assert not diffusions.duplicated(["original_id", "author_id"]).any()
    follows = set(zip(*network.follows.to_pydict().values(), strict=True))
    inside, outside = (rows for _, rows in diffusions.groupby(diffusions.parent_id.isna()))
    assert set(zip(inside.parent_author_id, inside.author_id, strict=True)) <= follows
    authors = outside.original_id.map(originals.author_id)
    assert not set(zip(authors, outside.author_id, strict=True)) & follows
    assert len(outside) / len(diffusions) == pytest.approx(0.1, abs=0.02)
    assert diffusions.hop.max() >= 4

    times = network.posts.to_pandas().set_index("post_id").created_at
    minutes = (inside.created_at - inside.parent_id.map(times)).dt.total_seconds() / 60
    assert minutes.min() > 0
    assert minutes.median() == pytest.approx(30, rel=0.08)
    assert np.log(minutes).std() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(
    ("settings", "looks_better", "is_better"),
    [
        ({}, False, False),
        ({"best_hours": range(12, 18)}, True, True),
        ({"popular_hours": range(12, 18)}, True, False),
    ],
)
def test_a_best_time_is_real_only_when_planted(settings, looks_better, is_better):
    originals, diffusions = tables(generate(**SIZE, **settings, topics=[]))
    first_hops = diffusions.parent_id.value_counts().reindex(originals.index, fill_value=0)
    afternoon = originals.hour.between(12, 17)
    raw = first_hops.groupby(afternoon).mean()
    assert (raw[True] / raw[False] > 1.4) == looks_better

    # Mantel and Haenszel's rate ratio compares each author with themselves.
    by_author = first_hops.groupby([originals.author_id, afternoon])
    events, posts = by_author.sum().unstack(fill_value=0), by_author.size().unstack(fill_value=0)
    weights = posts.div(posts.sum(axis=1), axis=0)
    ratio = (events[True] * weights[False]).sum() / (events[False] * weights[True]).sum()
    assert ratio == pytest.approx(np.exp(0.7) if is_better else 1, rel=0.15)
