import itertools
import math

import numpy as np
import pytest
from sklearn import metrics as reference

from midmod.errors import InputError
from midmod.models import metrics
from midmod.models.logistic import sigmoid


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_agrees_with_scikit_learn(weighted, decimals):
    rng = np.random.default_rng(decimals)
    p = sigmoid(rng.normal(-1, 1.5, 200).round(decimals))
    y = rng.random(200) < p
    weights = rng.integers(0, 4, 200) * 0.7 if weighted else None
    for ours, theirs in [
        (metrics.average_precision, reference.average_precision_score),
        (metrics.roc_auc, reference.roc_auc_score),
        (metrics.log_loss, reference.log_loss),
    ]:
        assert ours(y, p, weights) == pytest.approx(theirs(y, p, sample_weight=weights))
    theirs = reference.precision_recall_fscore_support(y, p > 0.4, sample_weight=weights)
    assert metrics.precision_recall_f1(y, p > 0.4, weights) == pytest.approx(
        np.array(theirs)[:3, 1]
    )
    precision, recall, thresholds = reference.precision_recall_curve(y, p, sample_weight=weights)
    curve = metrics.precision_recall_curve(y, p, weights, points=20)
    at = np.searchsorted(thresholds, curve["threshold"])
    assert 3 < len(at) <= 20
    assert curve["recall"][-1] == 1
    assert curve["precision"] == pytest.approx(precision[at])
    assert curve["recall"] == pytest.approx(recall[at])


@pytest.mark.parametrize("k", range(1, 8))
def test_precision_at_k_is_the_mean_over_orders_of_ties(k):
    y, scores, weights = np.array([0, 1, 0, 1, 0]), np.array([3, 2, 2, 1, 1]), [1, 1, 2, 1, 1]
    cases = list(zip(scores.repeat(weights), y.repeat(weights), strict=True))
    tops = [sorted(order, key=lambda case: -case[0])[:k] for order in itertools.permutations(cases)]
    assert metrics.precision_at_k(y, scores, k, weights) == pytest.approx(
        np.array(tops)[..., 1].mean()
    )


def test_undefined_is_nan_and_bad_input_is_refused():
    assert math.isnan(metrics.average_precision([0, 0], [1, 2]))
    assert math.isnan(metrics.roc_auc([1, 1], [1, 2]))
    assert math.isnan(metrics.roc_auc([], []))
    assert math.isnan(metrics.log_loss([0, 1], [0, 7]))
    assert metrics.precision_recall_f1([0, 1], [0, 0]) == (0, 0, 0)
    assert len(metrics.precision_recall_curve([0, 0], [1, 2])["recall"]) == 0
    assert len(metrics.calibration_table([], [])["cases"]) == 0
    with pytest.raises(InputError, match="finite"):
        metrics.roc_auc([0, 1], [np.nan, 1])
    with pytest.raises(InputError, match="k of at least 1"):
        metrics.precision_at_k([0, 1], [0, 1], 0)
    with pytest.raises(InputError, match="probabilities"):
        metrics.calibration_table([0, 1], [0, 7])


def test_calibration_interval_is_wilsons():
    table = metrics.calibration_table(np.arange(10) < 2, np.full(10, 0.3), level=0.95)
    expected = {"predicted": 0.3, "observed": 0.2, "low": 0.0567, "high": 0.5098, "cases": 10}
    assert {name: table[name].item() for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("centre", "rows", "kept"), [(0, 3000, 1), (-7.5, 100_000, 0.05)])
def test_calibration_covers_the_truth_with_sampled_negatives(centre, rows, kept):
    rng, covered = np.random.default_rng(0), []
    p = sigmoid(rng.normal(centre, 1.3, rows))
    for _ in range(40):
        y = rng.random(rows) < p
        keep = y | (rng.random(rows) < kept)
        table = metrics.calibration_table(y[keep], p[keep], np.where(y[keep], 1, 1 / kept))
        covered += list((table["low"] < table["predicted"]) & (table["predicted"] < table["high"]))
        assert np.median(table["positives"]) > 5
    assert len(covered) > 380
    assert np.mean(covered) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("names", [3 * np.arange(9), np.arange(-9, 0), np.array(list("abcdefghi"))])
def test_each_resample_equals_reweighting_the_rows(names):
    rng = np.random.default_rng(1)
    p, weights = rng.random(300).round(1) * 0.8 + 0.1, rng.random(300) + 0.5
    y, posts = rng.random(300) < p, rng.integers(9, size=300)
    rng, twin = np.random.default_rng(2), np.random.default_rng(2)
    found = metrics.clustered_intervals(
        y, {"m": p}, names[posts], weights, rng, ks=(5, 60), resamples=4
    )
    resampled = [weights * np.bincount(twin.integers(9, size=9), None, 9)[posts] for _ in range(4)]
    for sample, w in enumerate([weights, *resampled]):
        assert {
            name: values[sample] for name, values in found.samples["m"].items()
        } == pytest.approx(
            {
                "average_precision": reference.average_precision_score(y, p, sample_weight=w),
                "roc_auc": reference.roc_auc_score(y, p, sample_weight=w),
                "log_loss": reference.log_loss(y, p, sample_weight=w),
                "precision_at_5": metrics.precision_at_k(y, p, 5, w),
                "precision_at_60": metrics.precision_at_k(y, p, 60, w),
            }
        )


def clustered(rng, clusters):
    """A model that knows each row's cluster effect only in part, and a noisier model."""
    post = np.arange(clusters).repeat(25)
    known = rng.normal(size=clusters)[post] + rng.normal(size=len(post)) - 3
    y = rng.random(len(post)) < sigmoid(known + rng.normal(size=clusters)[post])
    return y, {"good": sigmoid(known), "noisy": sigmoid(known + rng.normal(size=len(post)))}, post


def test_intervals_cover_the_population_value():
    rng = np.random.default_rng(3)
    whole = metrics.clustered_intervals(*clustered(rng, 30_000), None, rng, resamples=0)
    names, covered = ["average_precision", "roc_auc", "log_loss"], []

    def estimates(found):
        return [found.estimate("good", name) for name in names] + [
            found.difference("good", "noisy", name) for name in names
        ]

    truth = np.array(estimates(whole))[:, 0]
    for _ in range(120):
        found = metrics.clustered_intervals(*clustered(rng, 150), None, rng, resamples=100)
        _, low, high = np.array(estimates(found)).T
        covered.append((low < truth) & (truth < high))
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.88, atol=0.08)


@pytest.mark.parametrize("effect", [0, 0.7])
def test_crossed_intervals_are_as_wide_as_the_estimates_vary(effect):
    rng, estimates = np.random.default_rng(5), []
    for _ in range(150):
        sides = rng.integers(100, size=(2, 2000))
        known = rng.normal(-2, 1, 2000)
        unknown = sum(effect * rng.normal(size=100)[side] for side in sides)
        y = rng.random(2000) < sigmoid(known + unknown)
        found = metrics.clustered_intervals(y, {"m": sigmoid(known)}, list(sides), None, rng)
        estimates.append([found.estimate("m", name) for name in ("average_precision", "log_loss")])
    value, low, high = np.transpose(estimates)
    assert (high - low).mean(1) == pytest.approx(2 * 1.645 * value.std(1), rel=0.2)


def test_differences_are_paired_and_one_cluster_has_no_interval():
    rng = np.random.default_rng(4)
    y, scores, post = clustered(rng, 50)
    scores["counts"] = 100 * scores["good"]
    found = metrics.clustered_intervals(y, scores, post, None, rng)
    assert found.difference("good", "counts", "roc_auc") == (0, 0, 0)
    assert math.isnan(found.estimate("counts", "log_loss").value)
    alone = metrics.clustered_intervals(y, scores, 0 * post, None, rng).estimate("good", "roc_auc")
    assert alone.value == found.estimate("good", "roc_auc").value
    assert math.isnan(alone.low)
