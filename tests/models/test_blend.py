from dataclasses import replace

import numpy as np
import pytest

from midmod.models.blend import Prior, Rows, fit_blend, level_shift
from midmod.models.logistic import sigmoid


def planted(truth, count, seed=0):
    rng = np.random.default_rng(seed)
    columns = rng.standard_normal((4, count), np.float32)
    columns[-1] = rng.random(count) < 0.2
    y = rng.random(count) < sigmoid(truth(columns))
    return Rows(columns, y, np.zeros(count), np.ones(count)), rng


def test_the_networks_learn_an_interaction_that_the_regression_cannot():
    def truth(x):
        return x[0] + x[1] * x[2] - 1

    rows, rng = planted(truth, 12_000)
    errors = [
        np.abs(
            fit_blend(rows, Prior(1.0), epochs, rng).logits(rows.columns)[0] - truth(rows.columns)
        )
        for epochs in (0, 25)
    ]
    assert errors[1].mean() < 0.45 * errors[0].mean()


def test_switched_rows_have_their_own_regression():
    def truth(x):
        return np.where(x[-1], 1 - x[0], x[0] - 2)

    rows, rng = planted(truth, 12_000)
    logits = fit_blend(rows, Prior(1.0), 0, rng, switched=True).logits(rows.columns)[0]
    assert np.abs(logits - truth(rows.columns)).mean() < 0.1


def test_the_variance_covers_the_truth():
    covered = []
    for seed in range(30):
        rows, rng = planted(lambda x: x[0] - 1, 600, seed)
        logits, variance = fit_blend(rows, Prior(2.0), 0, rng).logits(rows.columns)
        covered.append(np.abs(logits - rows.columns[0] + 1) < 1.645 * np.sqrt(variance))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.07)


def test_a_feature_that_hardly_varies_is_not_magnified():
    rows, rng = planted(lambda x: x[0], 600)
    rows.columns[1] *= 1e-40
    blend, later = (
        fit_blend(rows, Prior(1.0), 1, rng),
        rows.columns + np.float32([[0], [1e-4], [0], [0]]),
    )
    assert blend.logits(later)[0] == pytest.approx(blend.logits(rows.columns)[0], abs=0.01)


def test_the_level_shift_undoes_a_bias():
    rows, _ = planted(lambda x: x[0] - 2, 20_000)
    assert level_shift(rows.columns[0] + 3, rows.y, rows.weights) == pytest.approx(-5, abs=0.06)


def test_damaged_weights_are_refused():
    rows, rng = planted(lambda x: x[0], 600)
    blend = fit_blend(rows, Prior(1.0), 1, rng)
    for damage in ({"centre": blend.centre[1:]}, {"lines": blend.lines * np.nan}):
        with pytest.raises(ValueError, match="weights"):
            replace(blend, **damage)
    with pytest.raises(ValueError, match="weights"):
        replace(blend.networks, bias=blend.networks.bias[1:])
