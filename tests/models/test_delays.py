import numpy as np
import pytest

from midmod.models.delays import BOUNDS, Delays, bin_of, weights_on_bounds

HOURS = np.concatenate([BOUNDS, np.nextafter(BOUNDS[1:], 0), np.geomspace(1e-9, 1e9, 500)])


def test_bins_equal_a_search_of_the_bounds():
    searched = np.searchsorted(BOUNDS, HOURS, side="right") - 1
    assert bin_of(HOURS).tolist() == np.minimum(searched, len(BOUNDS) - 2).tolist()


def test_weights_on_the_bounds_sum_the_shares_of_any_delays():
    rng = np.random.default_rng(0)
    weights, group = rng.random(len(HOURS)), rng.integers(3, size=len(HOURS))
    delays = Delays(rng.dirichlet(np.ones(len(BOUNDS) - 1)))
    sums = weights_on_bounds(HOURS, weights, group, 4) @ delays.cumulative()
    assert sums == pytest.approx(np.bincount(group, weights * delays.share_within(HOURS), 4))
