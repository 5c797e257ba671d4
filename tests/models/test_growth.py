import numpy as np
import pytest

from midmod.models.growth import Growth, GrowthModel


def test_chances_and_quantiles_of_an_exact_power_law():
    rungs = np.array([1, 10, 100])
    growth = Growth(rungs, np.log(0.8 * rungs**-1.5)[None])
    for count in (1, 2, 10, 37, 100, 5000):
        assert growth.at_least([count]) == pytest.approx(0.8 * count**-1.5)
    assert growth.at_least([0]) == growth.at_least([-4]) == 1
    counts = np.arange(10_000)
    at_most = 1 - 0.8 * (counts + 1.0) ** -1.5
    for share in (0.05, 0.3, 0.5, 0.95, 0.9998):
        assert growth.quantile(share) == counts[at_most >= share][0]


def test_a_flat_top_still_gives_a_finite_interval():
    growth = Growth(np.array([1, 10]), np.zeros((1, 2)))
    assert growth.quantile(0.949) == 196


def planted(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 2))
    mean = np.exp(2 + x[:, 0])
    return x, rng.geometric(1 / (1 + mean)) - 1, mean / (1 + mean)


def test_it_recovers_a_planted_distribution():
    x, counts, _ = planted(5000, 0)
    model = GrowthModel.fit(x, counts, np.ones(len(x)), exact=20)
    x, counts, ratio = planted(5000, 1)
    growth = model.predict(x, np.zeros(len(x)))
    assert 20 in model.rungs
    assert np.abs(growth.at_least(np.full(len(x), 20)) - ratio**20).mean() < 0.03
    assert (counts <= growth.quantile(0.95)).mean() == pytest.approx(0.95, abs=0.02)


def test_misfit_points_to_the_shift_that_is_needed():
    x, counts, _ = planted(3000, 0)
    model = GrowthModel.fit(x, counts, np.ones(len(x)))
    shifts = [
        np.divide(*model.misfit(x, now).sum(axis=0)) for now in (counts // 2, counts, counts * 2)
    ]
    assert shifts[0] < -0.3 < 0.3 < shifts[2]
    assert abs(shifts[1]) < 0.01


def test_counts_that_never_grow():
    x = np.zeros((100, 1))
    growth = GrowthModel.fit(x, np.zeros(100, int), np.ones(100)).predict(x[:1], np.zeros(1))
    assert growth.quantile(0.95) == 0
    assert growth.at_least([5]) < 0.01
