"""What is learned, against what was planted."""

import numpy as np
import pytest

from midmod.analysis.fitting import post_model
from midmod.analysis.spread import outcomes
from midmod.analysis.spread.learning import learn
from midmod.analysis.spread.outcomes import Outcomes
from midmod.analysis.spread.reach_backtest import crps
from midmod.models.appeal import GRID, Appeal, hazard_for, mean_chance, multipliers
from midmod.runtime.clock import DAY
from tests.studies import scope_of


def test_planted_probabilities(study, planted):
    learned = study.edge_probabilities()
    assert learned.table.column_names[:3] == ["followee_id", "follower_id", "probability"]
    assert learned.later_hop_ratio == pytest.approx(np.exp(planted.truth.later_hop_effect), rel=0.3)
    truth = planted.truth.exposures.to_pandas().merge(planted.posts.to_pandas(), on="post_id")
    means = truth.groupby(["author_id", "follower_id"]).probability.agg(["mean", "size"])
    edges = learned.to_pandas().join(means, ["followee_id", "follower_id"], how="inner")
    assert edges.probability @ edges["size"] == pytest.approx(truth.probability.sum(), rel=0.15)
    busy = edges[edges["size"] >= 50]
    assert np.corrcoef(busy.probability, busy["mean"])[0, 1] > 0.7


def test_planted_delays(study, planted):
    delays, settings = learn(scope_of(study), "forecast").dynamics.delays, planted.truth.settings
    expected = settings.delay_median_minutes * np.exp(settings.delay_sigma * np.array([-1, 0, 1]))
    minutes = [60 * delays.quantile(share) for share in (0.159, 0.5, 0.841)]
    assert minutes == pytest.approx(expected, rel=0.15)


def test_a_rare_kind_of_hit_is_found():
    rng = np.random.default_rng(0)
    levels = np.full(20_000, 0.1)
    sizes = rng.poisson(levels * np.where(rng.random(len(levels)) < 0.01, 256, 1))
    values, weights = np.unique(sizes, return_counts=True)
    logs = np.outer(values, np.log(GRID)) - 0.1 * GRID
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    appeal = Appeal.first_guess(levels, 1.0)
    for _ in range(200):
        appeal, _ = appeal.improved(np.ones((len(values), 1)), likelihood, weights)
    shares = appeal.at(0.1)
    assert shares[GRID > 100].sum() == pytest.approx(0.01, rel=0.2)
    assert multipliers(shares, 0.3).mean() == pytest.approx(sizes.mean() / 0.1, rel=0.02)
    hazards = np.array([0, 1e-7, 1e-3, 0.5])
    chances = -np.expm1(-np.outer(hazards, GRID)) @ shares
    assert mean_chance(hazards, shares) == pytest.approx(chances, rel=0.002)
    assert hazard_for(chances, shares) == pytest.approx(hazards, rel=0.005)


@pytest.mark.parametrize("scored", [False, True])
def test_a_sample_of_posts_stands_for_them_all(study, scored, monkeypatch):
    monkeypatch.setattr(outcomes, "_MOST_PROBED", 8000)
    scope = scope_of(study)
    every = Outcomes.of(scope, scope.observed, scope.start + DAY, scope.cutoff, scope.cutoff)
    scorer = post_model(scope, "forecast").scorer(scope.at(scope.start + DAY), scope.cutoff)
    rates = learn(scope, "forecast").rates
    sample, weights = every.sample(scope, rates, 2000, scorer if scored else None)
    assert len(weights) == pytest.approx(2000, abs=3)
    assert weights.sum() == pytest.approx(len(every.posts), rel=0.03)
    assert weights @ sample.sizes == pytest.approx(every.sizes.sum(), rel=0.03)
    assert len(sample.diffusions) == sample.sizes.sum()


@pytest.mark.parametrize("size", [0, 2, 9])
def test_crps_agrees_with_its_definition_by_pairs(size):
    draws = np.array([0, 0, 0, 1, 4])
    by_pairs = np.abs(draws - size).mean() - np.abs(draws - draws[:, None]).mean() / 2
    assert crps(np.cumsum(np.bincount(draws)) / len(draws), size) == pytest.approx(by_pairs)
