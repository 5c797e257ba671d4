import itertools

import networkx as nx
import numpy as np
import pytest

from midmod.cascade import Network, Scenario, choose_blocks
from midmod.cascade.dominators import Forest
from midmod.cascade.firing import row_starts
from midmod.cascade.worlds import Worlds
from midmod.runtime.workers import Workers
from tests.cascade.exact import random_edges, tiny


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("rich", "blocked_at"), [(False, 0), (True, 0), (True, 1.5)])
@pytest.mark.parametrize("already", [[], [6]])
def test_blocks_and_gains_match_brute_force(seed, rich, blocked_at, already):
    case = tiny(seed, rich=rich, edges=9 if rich else 11)

    def size(blocked):
        return case.solve([0], blocked=[*already, *blocked], blocked_at=blocked_at)[0].sum()

    scenario = Scenario([0], blocked=already, blocked_at=blocked_at)
    blocks = choose_blocks(case.network(), scenario, 2, runs=20_000)
    sizes = [size(blocks.accounts[:count]) for count in range(3)]
    assert blocks.unblocked == pytest.approx(sizes[0], abs=0.05)
    assert blocks.gains == pytest.approx(-np.diff(sizes), abs=0.05)
    assert sizes[2] < min(map(size, itertools.combinations(range(1, 7), 2))) + 0.03


@pytest.mark.parametrize("seed", range(30))
def test_savings_are_what_removal_cuts_off(seed):
    followees, followers = random_edges(seed, 40, 50 + 4 * seed)
    graph = nx.DiGraph([*zip(followees, followers, strict=True)])
    graph.add_nodes_from(range(40))
    starts = row_starts(np.bincount(followees, minlength=40))
    arrays = [0, 40], [40, *range(1, 40)], starts, followers
    forest = Forest(Worlds(*(np.array(values, dtype=np.uint32) for values in arrays)))
    blocked, savings = np.zeros(41, dtype=bool), np.zeros(41, dtype=np.int64)

    def reached(*more):
        return len(
            nx.descendants(nx.restricted_view(graph, [*np.flatnonzero(blocked), *more], []), 0)
        )

    for changed, state in [(40, False), (1, True), (2, True), (1, False)]:
        blocked[changed] = state
        forest.update(blocked, changed, savings)
        everyone = reached()
        assert savings[1:40].tolist() == [everyone - reached(one) for one in range(1, 40)]


def bridge():
    """1 has the most followers, but so has 2. Only 3 leads to the chain from 30 to 39."""
    edges = [(0, 1), (0, 2), (0, 3), (3, 30), *((n, n + 1) for n in range(30, 39))]
    edges += [(hub, follower) for hub in (1, 2) for follower in range(4, 30)]
    return Network(40, *zip(*edges, strict=True), 1, delays=1)


def test_a_bridge_is_a_better_block_than_a_hub():
    blocks = choose_blocks(bridge(), Scenario([0]), 1, runs=5)
    assert (blocks.accounts.tolist(), blocks.gains.tolist(), blocks.unblocked) == ([3], [11], 40)


def test_two_blocks_that_only_work_together_are_found():
    edges = [(0, 1), (0, 2), (1, 3), (2, 3), (1, 4), (2, 4), (3, 5), (4, 6)]
    blocks = choose_blocks(Network(7, *zip(*edges, strict=True), 1), Scenario([0]), 2, runs=5)
    assert set(blocks.accounts) == {1, 2} and blocks.gains.sum() == 6


def test_protection_and_lateness_move_the_block_down_the_chain():
    protected = choose_blocks(bridge(), Scenario([0]), 1, protected=[3], runs=5)
    late = choose_blocks(bridge(), Scenario([0], blocked_at=4.5), 1, runs=5)
    assert (protected.accounts.tolist(), protected.gains.tolist()) == ([30], [10])
    assert (late.accounts.tolist(), late.gains.tolist()) == ([33], [7])


def test_blocks_do_not_depend_on_the_workers():
    network = Network(300, *random_edges(0, 300, 2000), 0.3)
    alone, shared = (
        choose_blocks(network, Scenario([0, 9]), 3, runs=2000, workers=Workers(jobs))
        for jobs in (1, 3)
    )
    assert np.array_equal(alone.accounts, shared.accounts)
    assert np.array_equal(alone.gains, shared.gains)
