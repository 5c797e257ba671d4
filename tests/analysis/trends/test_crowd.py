import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from midmod import TooLittleData
from midmod.analysis.trends.crowd import REPOSTER_SEATS, SEATS, Panel
from midmod.analysis.trends.crowd_scores import ALWAYS, BY_POST, BY_TOPIC, PUBLISHED, score_crowd
from midmod.synthetic import generate
from tests.conftest import build_study
from tests.studies import add_rows, at, follow, post, scope_of

TYPES = {"storm": "trending", "quake": "trending", "diet": "informative", "sleep": "informative"}
FANS = [f"fan{n:02}" for n in range(40)]


def crowd_study(folder, reposters):
    """Fans follow both authors, and differ only in their profiles' follower counts."""
    rng = np.random.default_rng(0)
    posts = [post(f"hello-{fan}", fan, at(0), "hello") for fan in FANS]
    for n in range(400):
        topic = rng.choice(list(TYPES))
        posts.append(post(f"p{n}", f"author{n % 2}", at(1, 3 * n), f"on {topic}"))
        posts += [
            post(f"p{n}-{fan}", fan, at(1, 3 * n + 1), is_repost=True, repost_of_id=f"p{n}")
            for fan in reposters(topic, rng)
        ]
    study = add_rows(
        folder,
        posts=posts,
        follows=[follow(fan, f"author{n}") for fan in FANS for n in range(2)],
        accounts=[{"account_id": fan, "follower_count": 2**n} for n, fan in enumerate(FANS[:30])],
    )
    for topic, kind in TYPES.items():
        study.topic(topic, [topic], type=kind)
    return study


def scores(result):
    return {row["method"]: row for row in result.table.to_pylist()}


def test_it_finds_accounts_that_pass_on_only_trending_posts(tmp_path):
    def seekers(topic, rng):
        return rng.choice(FANS[:10] if TYPES[topic] == "trending" else FANS[20:30], 3, False)

    study = crowd_study(tmp_path, seekers)
    with pytest.raises(TooLittleData, match="30 of each are needed"):
        study.trend(topic=min(TYPES))
    result = study.trend()
    found = scores(result.crowd_vote)
    assert found[BY_POST]["f1_low"] > 0.9
    assert found[BY_TOPIC]["f1_low"] > 0.9
    assert found[ALWAYS]["f1"] == pytest.approx(2 / 3)
    assert found[PUBLISHED]["f1"] == 0.7
    # Every cascade has three reposts, which leaves nothing to warn of.
    assert result.in_progress is None
    assert "too little data for an early warning" in result.notes[0]
    assert set(result.charts()) == {"crowd_vote"}


def test_a_changed_topic_changes_the_panel(tmp_path):
    study = crowd_study(tmp_path, lambda topic, rng: rng.choice(FANS, 3, False))
    assert Panel.of(scope_of(study)).topics == tuple(sorted(TYPES))
    study.topic(min(TYPES), remove=True)
    assert Panel.of(scope_of(study)).topics == tuple(sorted(TYPES))[1:]


def test_the_number_of_reposts_tells_it_nothing(tmp_path):
    def many_or_few(topic, rng):
        return rng.choice(FANS, 25 if TYPES[topic] == "trending" else 2, False)

    scope = scope_of(crowd_study(tmp_path, many_or_few))
    panel = Panel.of(scope)
    assert set(np.bincount(panel.voted_on, panel.seats)) == {SEATS}
    assert set(np.bincount(panel.voted_on, panel.seats * panel.diffused)) == {REPOSTER_SEATS}
    assert panel.trending.mean() == 0.5
    assert scores(score_crowd(scope))[BY_POST]["accuracy"] < 0.58


def test_leaving_a_topic_out_exposes_a_vote_that_learned_the_topic(tmp_path):
    def own_fans(topic, rng):
        first = {"storm": 0, "diet": 8, "quake": 16, "sleep": 24}[topic]
        return rng.choice(FANS[first : first + 6], 3, False)

    result = score_crowd(scope_of(crowd_study(tmp_path, own_fans)))
    assert scores(result)[BY_POST]["accuracy"] > 0.65 > 0.5 > scores(result)[BY_TOPIC]["accuracy"]
    assert "does not clearly beat chance" in result.notes[-1]


def test_the_demo_has_trend_seekers_and_one_topic_of_each_type(demo_study):
    crowd = demo_study.trend().crowd_vote
    assert crowd.posts == 1000
    assert scores(crowd)[BY_POST]["accuracy_low"] > 0.55
    assert BY_TOPIC not in scores(crowd)
    assert "needs two topics of each type" in crowd.notes[-1]


def test_deleting_the_future_and_scrambling_the_counts_changes_nothing(tmp_path):
    network = generate(accounts=150, days=40, posts=20_000, late_share=0.3)
    cutoff = network.posts["created_at"][15_000].as_py()
    past = network.posts.filter(pc.field("created_at") < cutoff)
    for name in ("repost_count", "like_count"):
        scrambled = pa.array(np.random.default_rng(0).integers(0, 50, len(past)))
        past = past.set_column(past.schema.get_field_index(name), name, scrambled)
    whole, cut = (
        build_study(
            tmp_path / name, [posts, network.accounts, network.follows], network.topics, "UTC"
        ).trend(as_of=cutoff)
        for name, posts in (("whole", network.posts), ("cut", past))
    )
    assert len(whole.in_progress) > 0
    assert whole.in_progress.equals(cut.in_progress)
    assert whole.crowd_vote.table.equals(cut.crowd_vote.table)


@pytest.mark.congress
def test_congress(congress):
    result = congress.trend()
    assert result.early_warning.auc_gain_low > 0
    assert scores(result.crowd_vote)[BY_POST]["accuracy_low"] > 0.5
    assert BY_TOPIC in scores(result.crowd_vote)
