import array
import doctest
import pickle

import numpy as np
import pytest

import midmod.cascade
from midmod.cascade import Network, Scenario, compare, simulate
from midmod.cascade.chance import exponential
from midmod.runtime.workers import Workers
from tests.cascade.exact import random_edges, tiny

RUNS = 60_000


def assert_mean(samples, expected):
    error = np.std(samples) / np.sqrt(len(samples))
    assert np.mean(samples) == pytest.approx(expected, abs=4.5 * error + 1e-9)


def assert_chances(measured, expected, runs=RUNS):
    expected = np.clip(expected, 0, 1)
    assert (
        abs(measured - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / runs) + 1e-9
    ).all()


def by_both_routes(network, scenario, runs):
    """Final sizes run 64 worlds at a time, and comparisons one at a time."""
    return simulate(network, scenario, runs=runs), *compare(network, [scenario], runs=runs)


def test_exponentials_have_the_right_distribution():
    keys = np.random.default_rng(0).integers(2**64, size=300_000, dtype=np.uint64)
    values = np.array([exponential(key) for key in keys])
    bounds = np.array([0.002, 0.02, 0.06, 0.3, 1, 3, 6, 7.7, 8.5])
    assert_chances((values[:, None] > bounds).mean(axis=0), np.exp(-bounds), len(keys))


def test_the_package_example_runs():
    failed, attempted = doctest.testmod(midmod.cascade)
    assert attempted and not failed


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rich", [False, True])
@pytest.mark.parametrize("scale", [1, 0.3])
def test_final_sizes_match_enumeration(seed, rich, scale):
    case = tiny(seed, rich=rich, scale=scale)
    active, exposed = case.solve([0, 4], blocked=[6])
    for result in by_both_routes(case.network(), Scenario([0, 4], blocked=[6]), RUNS):
        assert_chances(result.chance, active)
        assert_mean(result.active[:, 0], active.sum())
        assert_mean(result.exposed[:, 0], exposed.sum())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("blocked_at", [0, 1, 1.5, 2.5])
def test_counts_by_time_with_late_blocks_match_enumeration(seed, blocked_at):
    case, times = tiny(seed, rich=True), [0, 1, 2.5, np.inf]
    scenario = Scenario([0], blocked=[2, 5], blocked_at=blocked_at)
    result = simulate(case.network(), scenario, runs=RUNS, times=times)
    for column, time in enumerate(times):
        active, exposed = case.solve([0], time, [2, 5], blocked_at)
        assert_mean(result.active[:, column], active.sum())
        assert_mean(result.exposed[:, column], exposed.sum())


def test_the_earlier_of_two_routes_sets_the_time():
    # With uniform delays, one hop takes over t with chance 1 - t, and two with 1 - t * t / 2.
    network = Network(3, [0, 0, 1], [1, 2, 2], [1, 0.35, 1], delays=[0, 1])
    result = simulate(network, Scenario([0]), runs=RUNS, times=0.8)
    assert_chances(result.chance, [1, 0.8, 1 - (1 - 0.35 * 0.8) * (1 - 0.8**2 / 2)])


@pytest.mark.parametrize("chance", [0.3, 0.9])
def test_an_edge_that_has_not_fired_yet_is_less_likely_to(chance):
    network = Network(4, [0, 1], [2, 3], [chance, 1], [0, chance], delays=[0, 10])
    scenario = Scenario([0, 1], since=[0, 4], now=6, authors=[0])
    for time, shares in [(8, [0.2, 0.2]), (np.inf, [0.4, 0.8])]:
        expected = chance * np.array(shares) / (1 - chance * np.array([0.6, 0.2]))
        assert_chances(simulate(network, scenario, runs=RUNS, times=time).chance[2:], expected)


@pytest.mark.parametrize("reposts", [0, 3])
def test_a_post_in_progress_reveals_its_appeal(reposts):
    appeal = np.array([0.2, 0.2, 0.2, 5])
    network = Network(21, [0] * 20, range(1, 21), 0.05, delays=[0, 10], appeal=appeal)
    scenario = Scenario(range(reposts + 1), since=range(reposts + 1), now=5, authors=[0])
    chances = 1 - 0.95**appeal
    weights = chances**reposts * (1 - chances / 2) ** (20 - reposts)
    expected = np.average(chances / 2 / (1 - chances / 2), weights=weights) * (20 - reposts)
    assert_mean(simulate(network, scenario, runs=RUNS).active[:, 0], 1 + reposts + expected)


def test_each_edge_of_a_wide_row_fires_at_its_own_rate():
    chances = np.append(np.geomspace(1e-3, 0.97, 199), 0)
    network = Network(202, [0] + [1] * 200, range(1, 202), np.append(1, chances))
    for result in by_both_routes(network, Scenario([0]), 20_000):
        assert_chances(result.chance[2:], chances, 20_000)
        assert result.active.var() == pytest.approx((chances * (1 - chances)).sum(), rel=0.05)


@pytest.mark.parametrize("chance", [0.02, 0.08, 0.45])
def test_mean_spread_agrees_with_cynetdiff(chance):
    models = pytest.importorskip("cynetdiff.models")
    followees, followers = random_edges(0, 400, 4000)
    chances = np.random.default_rng(1).uniform(0, 2 * chance, len(followers))
    peer = models.IndependentCascadeModel(
        array.array("I", np.searchsorted(followees, np.arange(400))),
        array.array("I", followers),
        activation_probs=array.array("f", chances),
        rng=0,
    )
    peer.set_seeds([5, 50, 300])
    sizes = []
    for _ in range(3000):
        peer.reset_model()
        peer.advance_until_completion()
        sizes.append(peer.get_num_activated_nodes())
    network, scenario = Network(400, followees, followers, chances), Scenario([5, 50, 300])
    for ours in by_both_routes(network, scenario, 3000):
        assert_mean(ours.active[:, 0] - sizes, 0)
        assert ours.active.std() == pytest.approx(np.std(sizes), rel=0.15)


def test_compared_scenarios_share_their_worlds():
    edges = random_edges(0, 300, 2000)
    network = Network(300, *edges, 0.15, delays=[0, 1, 9], appeal=[0.5, 2])
    scenarios = [
        Scenario([3], blocked=range(4, 30)),
        Scenario([3], blocked=range(4, 30), blocked_at=2),
        Scenario([3]),
        Scenario([40, 3]),
    ]
    results = compare(network, scenarios, runs=500, times=[3, np.inf])
    for counts in [r.active for r in results], [r.exposed for r in results]:
        steps = np.diff(counts, axis=0)
        assert (steps >= 0).all() and steps.any(axis=1).all()


@pytest.mark.parametrize("rich", [False, True])
def test_results_depend_on_the_random_state_and_not_on_the_workers(rich):
    network, scenario = tiny(0, rich=rich).network(), Scenario([0])
    alone = simulate(network, scenario, runs=1001, workers=Workers(1))
    shared = simulate(pickle.loads(pickle.dumps(network)), scenario, runs=1001, workers=Workers(3))
    assert alone.active.shape == (1001, 1)
    assert np.array_equal(alone.active, shared.active)
    assert np.array_equal(alone.exposed, shared.exposed)
    other = simulate(network, scenario, runs=1001, random_state=1)
    assert not np.array_equal(alone.active, other.active)


def test_a_network_without_edges_spreads_nothing():
    result = simulate(Network(2, [], [], []), Scenario([1, 1]), runs=3, exposure=False)
    assert result.active.tolist() == [[1]] * 3 and result.exposed is None
