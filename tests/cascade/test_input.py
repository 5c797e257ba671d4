import numpy as np
import pytest

from midmod.cascade import Background, Network, Scenario, choose_blocks, choose_seeds, simulate
from midmod.errors import InputError

PATH = {"size": 3, "followees": [0, 1], "followers": [1, 2], "first": [0.5, 0.5]}
UNTIMED, TIMED = Network(**PATH), Network(**PATH, delays=[0, 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"first": [0.5, 1.5]}, "from 0 to 1, but the one at position 1 is 1.5"),
        ({"first": [np.nan, 1]}, "position 0 is nan"),
        ({"first": [0.5]}, "list of 2"),
        ({"first": ["high", "low"]}, "must be numbers"),
        ({"later": [0, -0.1]}, "later-hop probabilities must be from 0 to 1"),
        ({"followers": [1, 3]}, "followers include 3"),
        ({"followees": [-1, 1]}, "followees include -1"),
        ({"followees": [0.5, 1]}, "account numbers"),
        ({"followers": [1]}, "2 followees and 1 followers"),
        ({"followees": [0, 0], "followers": [1, 1]}, "positions 0 and 1 both run"),
        ({"delays": [2, 1]}, "rising order"),
        ({"delays": [0, np.inf]}, "delays must be from 0"),
        ({"appeal": [1, 0]}, "appeal"),
        ({"appeal": []}, "at least one"),
        ({"background": Background(np.ones(3), np.zeros(3))}, "shares are all 0"),
        ({"draws": [([0.5, 2], None)]}, "position 1 is 2"),
        ({"size": 0}, "at least 1"),
    ],
)
def test_a_bad_network_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        simulate(Network(**PATH | change), Scenario([0]), runs=1)


@pytest.mark.parametrize(
    ("network", "scenario", "options", "message"),
    [
        (TIMED, Scenario([]), {}, "at least one starting account"),
        (TIMED, Scenario([3]), {}, "starting accounts include 3"),
        (TIMED, Scenario([0], blocked=[7]), {}, "blocked accounts include 7"),
        (TIMED, Scenario([0], authors=[1]), {}, "Author 1 is not a starting account"),
        (TIMED, Scenario([0], since=2, now=1), {}, "present time .* at least 2"),
        (TIMED, Scenario([0], now=2, blocked_at=1), {}, "time of the block"),
        (TIMED, Scenario([0], now=2), {"times": 1}, "times must be from 2"),
        (TIMED, Scenario([0]), {"times": [2, 1]}, "rising order"),
        (TIMED, Scenario([0]), {"runs": 0}, "at least 1"),
        (TIMED, Scenario([0]), {"runs": 10**12}, "more than the limit"),
        (TIMED, Scenario([0]), {"random_state": -1}, "random state"),
        (UNTIMED, Scenario([0]), {"times": 1}, "no delays"),
        (UNTIMED, Scenario([0], now=1), {}, "no delays"),
        (UNTIMED, Scenario([0], blocked_at=1), {}, "no delays"),
    ],
)
def test_a_bad_simulation_is_refused(network, scenario, options, message):
    with pytest.raises(InputError, match=message):
        simulate(network, scenario, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "at least 1"),
        ({"budget": 1.5}, "whole number"),
        ({"budget": 2, "candidates": [0, 1], "excluded": [1]}, "to choose from, 1"),
        ({"budget": 1, "objective": "likes"}, "'active' or 'exposed'"),
        ({"budget": 1, "deadline": -1}, "at least 0"),
        ({"budget": 1, "deadline": 1}, "no delays"),
    ],
)
def test_impossible_seeding_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        choose_seeds(UNTIMED, **options)


def test_a_budget_beyond_the_accounts_that_can_be_blocked_is_refused():
    with pytest.raises(InputError, match="can be blocked, 1"):
        choose_blocks(UNTIMED, Scenario([0]), 2, protected=[2])


def test_the_order_of_edges_and_self_follows_change_nothing():
    draws = [([0, 1, 1, 1], [1, 0, 1, 1])]
    network = Network(4, [1, 0, 1, 1], [3, 1, 1, 2], 0, draws=draws, follows=[0, 1, 1, 1])
    assert network.follower_counts.tolist() == [1, 2, 0, 0]
    assert simulate(network, Scenario([1]), runs=3).chance.tolist() == [0, 1, 1, 0]
    assert simulate(network, Scenario([0]), runs=3).chance.tolist() == [1, 1, 1, 1]
