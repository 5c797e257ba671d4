"""Reach, seed and block on a study."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from click.testing import CliRunner

from midmod import InputError, Study, reach
from midmod.analysis.spread import choices, reach_backtest, resampling
from midmod.analysis.spread.study_arena import StudyArena
from midmod.cascade import seeding
from midmod.cli import main
from midmod.synthetic import generate
from tests.conftest import build_study
from tests.studies import scope_of


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(resampling, "_RESAMPLES", 3)
    monkeypatch.setattr(seeding, "_LEAST_COVERED", 4000)
    monkeypatch.setattr(choices, "_RANDOM_CHOICES", 2)
    monkeypatch.setattr(reach_backtest, "_MOST_POSTS", 600)


def test_reach_matches_the_authors_real_cascades(study, planted, star):
    posts, reposts = planted.posts.to_pandas(), planted.truth.diffusions.to_pandas()
    own = posts[(posts.author_id == star) & ~posts.is_repost].post_id
    sizes = reposts.original_id.value_counts().reindex(own, fill_value=0)
    result = study.reach(star)
    assert result.mean_reposts == pytest.approx(sizes.mean(), abs=3 * sizes.sem())
    assert sizes.between(result.active_low - 1, result.active_high - 1).mean() > 0.85
    assert pc.sum(result.table["probability"]).as_py() == pytest.approx(result.mean_reposts)
    curve = result.by_hour().to_pandas()
    assert curve.mean_active[0] == 1
    assert curve.mean_active.is_monotonic_increasing
    assert (curve.mean_exposed >= curve.mean_active).all()
    early = study.reach(star, hours=1)
    assert early.mean_active == pytest.approx(curve.mean_active[curve.hour == 1].item())
    assert early.mean_active < result.mean_active
    assert "200 studied accounts" in result.headline()
    assert set(result.charts()) == {"active", "exposed", "sizes"}


def test_a_draft_that_names_a_follower_reaches_it(study, planted, star):
    usual = study.reach(star).to_pandas().set_index("account_id")
    follower = planted.follows.filter(pc.field("followee_id") == star)["follower_id"][0].as_py()
    draft = study.reach(star, text=f"Thanks @{usual.account_handle[follower]}").to_pandas()
    assert draft.set_index("account_id").probability[follower] > 2 * usual.probability[follower]


def test_a_post_in_progress_starts_from_its_reposters_and_fades(study, planted):
    reposts = planted.truth.diffusions.to_pandas()
    post = reposts.original_id.value_counts().index[0]
    times = reposts[reposts.original_id == post].created_at.sort_values()
    result = study.reach(post=post, runs=500)
    assert result.starting_accounts == 1 + len(times)
    assert result.mean_reposts < 0.5
    with pytest.raises(InputError, match="not before the cutoff"):
        study.reach(post=post, as_of="2024-01-01T06:00")


def test_a_cutoff_long_after_the_data_learns_from_its_end(study, star):
    later = study.reach(star, as_of="2026-06-01")
    assert later.mean_reposts == pytest.approx(study.reach(star).mean_reposts, rel=0.1)


def test_exported_edges_read_back(study, star, tmp_path):
    study.export("edges").save(tmp_path / "edges.csv")
    edges = study.edge_probabilities().to_pandas()
    direct = edges[edges.followee_id == star].probability.sum()
    assert direct < reach(tmp_path / "edges.csv", star).mean_reposts < 2 * direct


def test_seeds_beat_their_rivals_and_do_not_depend_on_jobs(study, star, monkeypatch):
    result = study.seed(3, runs=2000)
    assert result.gain() >= result.gain("most followed") > result.gain("random")
    assert result.table["account_id"][0].as_py() == star
    assert result.table["survival"][0].as_py() > 0.5
    assert result.table["total"][-1].as_py() == pytest.approx(result.gain(), rel=0.15)
    assert "gain" in result.charts()
    monkeypatch.setattr(StudyArena, "cached", lambda *given: given[-1]())
    assert Study(study.folder, jobs=1).seed(3, runs=2000).table.equals(result.table)


def test_accounts_that_have_stopped_posting_are_not_seeded(study, planted):
    arena = StudyArena(scope_of(study), "forecast")
    posts = planted.posts.to_pandas()
    lately = posts[~posts.is_repost & (posts.created_at > "2024-01-28T05:00Z")].author_id
    counts = lately.value_counts().reindex(arena.columns(np.arange(200))["account_id"].to_pylist())
    assert 0 < arena.posting(3).sum() < 200
    assert (counts[arena.posting(3)] >= 4).all()
    assert arena.posting(200).all()


def test_a_score_that_rests_on_one_post_does_not_survive(study):
    hazards = StudyArena(scope_of(study), "forecast").seeding().uncertain().draws.hazards
    edges = np.zeros(30, int)

    def spread_of(posts):
        draws = resampling.Resamples(hazards, posts, edges, 0)
        return np.std([draws[index][0][0] / hazards.first[0] for index in range(30)])

    assert spread_of(np.zeros(30, int)) > 3 * spread_of(np.arange(30))


def test_blocking_late_saves_less(study, star):
    result = study.block(star, budget=3, runs=2000)
    assert result.gain() > 2 * result.gain("random")
    assert result.gain() == pytest.approx(result.mean_active - result.mean_active_blocked)
    late = result.lateness["gain"].to_numpy()
    assert late[0] == pytest.approx(result.gain(), rel=0.02)
    assert (np.diff(late) <= 0).all()
    assert late[-1] < 0.1 * late[0]
    assert set(result.charts()) == {"gain", "lateness"}


def test_a_thin_topic_borrows_from_all_posts(tmp_path):
    network = generate(accounts=80, days=20, posts=6000, random_state=5)
    study = build_study(tmp_path, [network.posts, network.follows], {"few": ["blackout"]}, "UTC")
    author = network.follows["followee_id"][0].as_py()
    result = study.reach(author, topic="few", model="guille", runs=200)
    assert any("from all posts" in note for note in result.notes)


def test_backtests(study):
    options = ["--backtest", "--as-of", "2024-01-30", "--json"]
    answer = json.loads(CliRunner().invoke(main, ["reach", str(study.folder), *options]).stdout)
    assert all(0.75 < row["ratio"] < 1.33 for row in answer["table"])
    assert answer["crps"] < 1.03 * answer["baseline_crps"]
    seeds = study.backtest_seeds(5, cutoffs=1, as_of="2024-01-30")
    assert seeds.reposts_per_post() > 2 * seeds.reposts_per_post("random")
    assert seeds.charts()
    with pytest.raises(InputError, match="no room"):
        study.backtest_seeds(days=30)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"text": "Hello"},
        {"from_accounts": "nobody"},
        {"post": "none"},
        {"from_accounts": "a", "post": "1"},
        {"from_accounts": "a", "hours": float("nan")},
    ],
)
def test_bad_questions(study, options):
    with pytest.raises(InputError):
        study.reach(**options)


@pytest.mark.parametrize(("has_graph", "model"), [(True, "forecast"), (False, "guille")])
def test_deleting_the_future_and_scrambling_counts_changes_nothing(tmp_path, has_graph, model):
    network = generate(accounts=80, days=20, posts=6000, random_state=6, late_share=0.3)
    reposts = network.truth.diffusions.to_pandas().sort_values("created_at")
    latest = reposts.iloc[int(0.7 * len(reposts))]
    cutoff = (latest.created_at + np.timedelta64(1, "s")).to_pydatetime()
    past = network.posts.filter(pc.field("created_at") < cutoff)
    for name in ("repost_count", "like_count"):
        scrambled = pa.array(np.random.default_rng(0).integers(0, 50, len(past)))
        past = past.set_column(past.schema.get_field_index(name), name, scrambled)
    answers = []
    for name, posts in (("whole", network.posts), ("past", past)):
        sources = [posts, network.accounts, *([network.follows] if has_graph else [])]
        study = build_study(tmp_path / name, sources, {}, "UTC")
        options = {"as_of": cutoff, "model": model, "runs": 200}
        results = [
            study.edge_probabilities(as_of=cutoff, model=model),
            study.reach(latest.author_id, text="The clinic is open", **options),
            study.reach(post=latest.original_id, **options),
            study.seed(2, **options),
            study.block(post=latest.original_id, budget=2, **options),
        ]
        answers.append([result.to_arrow() for result in results])
        assert (results[2].mean_exposed is not None) == has_graph
        assert results[2].mean_reposts > 0
    assert answers[0] == answers[1]


@pytest.mark.congress
def test_congress(congress, monkeypatch):
    monkeypatch.undo()
    shares = congress.cascades().routes["share_if_author_studied"].to_pylist()
    assert shares[-1] == pytest.approx(0.08, abs=0.005)
    result = congress.backtest_reach(as_of="2015-03-01")
    reposts, reposted, large = result.table["ratio"].to_pylist()
    assert 0.75 <= min(reposts, reposted) <= max(reposts, reposted) <= 1.33
    # Posts with at least 5 reposts are outside that band (docs/accuracy.md). This stops a slide.
    assert 0.75 <= large <= 1.5
    assert result.crps < result.baseline_crps
    seeds = congress.backtest_seeds()
    assert seeds.reposts_per_post() > seeds.reposts_per_post("most followed")
