import itertools

import numpy as np
import pytest

from midmod.cascade import Network, choose_seeds
from midmod.runtime.workers import Workers
from tests.cascade.exact import random_edges, tiny


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("objective", ["active", "exposed"])
@pytest.mark.parametrize(("rich", "deadline"), [(False, np.inf), (True, np.inf), (True, 1.5)])
def test_seeds_and_gains_match_brute_force(seed, objective, rich, deadline):
    case = tiny(seed, rich=rich, edges=9)

    def value(authors):
        return case.solve(authors, deadline)[objective == "exposed"].sum()

    seeds = choose_seeds(case.network(), 2, objective=objective, deadline=deadline)
    first, both = value(seeds.accounts[:1]), value(seeds.accounts)
    assert seeds.gains == pytest.approx([first, both - first], abs=0.05)
    assert first > value(seeds.accounts[1:]) - 0.04
    best = max(map(value, itertools.combinations(range(7), 2)))
    assert both > 0.99 * best
    assert 0.53 < seeds.guarantee <= both / best


def test_tiny_probabilities_still_rank_the_seeds():
    rng = np.random.default_rng(0)
    followees = np.repeat(np.arange(500), 100)
    followers = (followees + np.tile(np.arange(1, 101), 500)) % 500
    rates = rng.uniform(0.01, 0.05, 500)
    rates[[70, 200, 333]] = 0.25, 0.3, 0.275
    seeds = choose_seeds(Network(500, followees, followers, rates[followees] / 100, 0), 3)
    assert seeds.accounts.tolist() == [200, 333, 70]
    assert seeds.gains - 1 == pytest.approx([0.3, 0.275, 0.25], rel=0.04)


def rivals():
    """0 and 1 share 30 followers, 2 has 20 of its own, and 3 has 100 who never repost."""
    followees = [0] * 30 + [1] * 29 + [2] * 20 + [3] * 100
    followers = [*range(4, 34), *range(4, 33), *range(34, 154)]
    return Network(154, followees, followers, [0.9] * 79 + [0.001] * 100)


def test_the_most_followed_are_not_the_best_seeds():
    assert set(choose_seeds(rivals(), 2).accounts) == {0, 2}
    assert choose_seeds(rivals(), 3, objective="exposed").accounts.tolist() == [3, 0, 2]


def test_candidates_and_exclusions_limit_the_choice():
    seeds = choose_seeds(rivals(), 3, candidates=[0, 1, 3, 40], excluded=[0])
    assert seeds.accounts.tolist() == [1, 3, 40]


def test_a_deadline_favours_breadth_over_depth():
    followees, followers = [*range(9), *[10] * 4], [*range(1, 10), *range(11, 15)]
    network = Network(15, followees, followers, 1, delays=[0.9, 1.1])
    assert choose_seeds(network, 1).accounts.tolist() == [0]
    assert choose_seeds(network, 1, deadline=2.5).accounts.tolist() == [10]


def test_seeds_gain_only_themselves_when_nothing_spreads():
    seeds = choose_seeds(Network(3, [0], [1], 0), 3)
    assert seeds.accounts.tolist() == [0, 1, 2] and seeds.gains.tolist() == [1, 1, 1]


def test_seeds_do_not_depend_on_the_workers():
    network = Network(300, *random_edges(0, 300, 2000), 0.1)
    alone, shared = (choose_seeds(network, 5, workers=Workers(jobs)) for jobs in (1, 3))
    assert np.array_equal(alone.accounts, shared.accounts)
    assert np.array_equal(alone.gains, shared.gains)
