"""Simulation, seeding and blocking beside their peers, on one thread each.

Every timing starts from a graph that is already in the tool's own form.
"""

import array
import time

import numpy as np
import pynetim
from cynetdiff.models import IndependentCascadeModel

from midmod.cascade import Network, Scenario, choose_blocks, choose_seeds, compare, simulate
from midmod.runtime.workers import Workers

ONE = Workers(jobs=1)


def timed(function, *arguments, **options):
    began = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - began, result


def heavy_tailed(size, edges, chances=None):
    """A Chung-Lu graph with degree exponent 2.5. By default, a weighted cascade: 1 / in-degree."""
    rng = np.random.default_rng(size)
    weights = np.arange(1, size + 1) ** (-2 / 3)
    ends = rng.permutation(size)[rng.choice(size, (2, 2 * edges), p=weights / weights.sum())]
    pairs = np.unique((ends[0] * size + ends[1])[ends[0] != ends[1]])
    followees, followers = np.divmod(rng.permutation(pairs)[:edges], size)
    if chances is None:
        return Network(size, followees, followers, 1 / np.bincount(followers)[followers])
    return Network(size, followees, followers, chances(rng, followees))


def most_followed(network, count):
    return np.argsort(-network.follower_counts, kind="stable")[:count]


def at_random(network, count):
    return np.random.default_rng(1).choice(network.size, count, replace=False)


def peer_model(network):
    """The model, and a view of the probabilities that it reads."""
    chances = array.array("f", network.first.tobytes())
    model = IndependentCascadeModel(
        array.array("I", network.starts[:-1].tolist()),
        array.array("I", network.followers.tolist()),
        activation_probs=chances,
        rng=0,
    )
    return model, np.frombuffer(chances, dtype=np.float32)


def peer_spread(model, starts, runs):
    """CyNetDiff's fastest route: the loop over runs is compiled."""
    return model.compute_marginal_gains(starts.tolist(), [], runs)[0]


def final_size(job, network, starts, runs):
    ours, result = timed(
        simulate, network, Scenario(starts), runs=runs, exposure=False, workers=ONE
    )
    theirs, spread = timed(peer_spread, peer_model(network)[0], starts, runs)
    return {
        "job": f"Final size, {job}, {runs:,} runs",
        "ours_seconds": ours,
        "peer": "CyNetDiff",
        "peer_seconds": theirs,
        "note": f"mean {result.active.mean():,.2f} against {spread:,.2f}",
    }


def final_sizes():
    sparse, dense = heavy_tailed(75_000, 500_000), heavy_tailed(15_000, 2_500_000)
    likely = heavy_tailed(5_000, 250_000, lambda rng, edges: rng.uniform(0, 1, len(edges)))
    tiny = heavy_tailed(550, 58_000, lambda rng, edges: rng.lognormal(-9.1, 1.4, len(edges)))
    return [
        final_size("sparse, large cascades", sparse, most_followed(sparse, 50), 1_000),
        final_size("sparse, small cascades", sparse, at_random(sparse, 50), 20_000),
        final_size("dense, large cascades", dense, most_followed(dense, 50), 1_000),
        final_size("dense, small cascades", dense, at_random(dense, 1), 20_000),
        final_size("dense, probabilities to 1", likely, at_random(likely, 1), 500),
        final_size("probabilities near 0.0003", tiny, at_random(tiny, 1), 1_000_000),
    ]


def mean_sizes(network, scenarios, runs):
    results = compare(network, scenarios, runs=runs, exposure=False)
    return [result.active.mean() for result in results]


def seeding(job, network, budget):
    ours, seeds = timed(choose_seeds, network, budget, workers=ONE)
    edges = list(zip(network.followees.tolist(), network.followers.tolist(), strict=True))
    graph = pynetim.IMGraph(edges, network.first.tolist(), renumber=False)
    imm = pynetim.IMMAlgorithm(graph, "IC", epsilon=0.1, random_seed=0)
    theirs, chosen = timed(imm.run, budget)
    choices = seeds.accounts, sorted(chosen), most_followed(network, budget)
    spreads = mean_sizes(network, [Scenario(choice) for choice in choices], 4_000)
    return {
        "job": f"{budget} seeds, {job}",
        "ours_seconds": ours,
        "peer": "PyNetIM IMM, eps 0.1",
        "peer_seconds": theirs,
        "note": "spread {:,.1f} against {:,.1f}; the most followed reach {:,.1f}".format(*spreads),
    }


def weak_hubs():
    """The more followers an account has, the fewer of them repost it in all."""

    def chances(rng, followees):
        followers = np.bincount(followees)
        appeal = rng.lognormal(0, 0.8, len(followers))[followees]
        return np.minimum(1, 1.3 * appeal / followers[followees] ** 1.2)

    return heavy_tailed(10_000, 70_000, chances)


def greedy_by_simulation(network, starts, budget, runs):
    """Each step tries every account that the cascade can still reach."""
    model, chances = peer_model(network)
    into = [np.flatnonzero(network.followers == account) for account in range(network.size)]
    followees, chosen = network.followees, []

    def spread_without(account):
        chances[into[account]] = 0
        spread = peer_spread(model, starts, runs)
        chances[into[account]] = network.first[into[account]]
        return spread

    for _ in range(budget):
        reached = starts
        while len(
            new := np.setdiff1d(
                network.followers[np.isin(followees, reached) & (chances > 0)], reached
            )
        ):
            reached = np.append(reached, new)
        chosen.append(min(reached[len(starts) :], key=spread_without))
        chances[into[chosen[-1]]] = 0
    return chosen


def cuts(network, starts, choices, runs):
    scenarios = [Scenario(starts, blocked=choice) for choice in ((), *choices)]
    unblocked, *sizes = mean_sizes(network, scenarios, runs)
    return [1 - size / unblocked for size in sizes]


def blocking_small(runs=500):
    network = heavy_tailed(500, 3_300)
    starts = at_random(network, 10)
    ours, blocks = timed(choose_blocks, network, Scenario(starts), 20, runs=runs, workers=ONE)
    theirs, chosen = timed(greedy_by_simulation, network, starts, 20, runs)
    shares = cuts(network, starts, [blocks.accounts, chosen], 50_000)
    return {
        "job": f"20 blocks, 500 accounts, {runs} worlds each",
        "ours_seconds": ours,
        "peer": "Greedy by simulation on CyNetDiff",
        "peer_seconds": theirs,
        "note": "cuts {:.1%} against {:.1%}".format(*shares),
    }


def blocking_large(job, network, starts):
    ours, blocks = timed(choose_blocks, network, Scenario(starts), 20, workers=ONE)
    hubs = most_followed(network, 20 + len(starts))
    shares = cuts(network, starts, [blocks.accounts, hubs[~np.isin(hubs, starts)][:20]], 2_000)
    return {
        "job": f"20 blocks, 75k accounts, {job}",
        "ours_seconds": ours,
        "peer": "The limit of 10 s",
        "peer_seconds": 10.0,
        "note": "cuts {:.1%}; the most followed cut {:.1%}".format(*shares),
    }


def warm_up():
    network = heavy_tailed(100, 500)
    simulate(network, Scenario([0, 1, 2]), runs=100, exposure=False)
    compare(network, [Scenario([0])], runs=100)
    choose_seeds(network, 2)
    choose_blocks(network, Scenario([0]), 2, runs=100)


def run() -> list[dict]:
    warm_up()
    large = heavy_tailed(75_000, 500_000)
    return [
        *final_sizes(),
        seeding("75k accounts, 500k edges", large, 50),
        seeding("10k accounts, hubs a poor choice", weak_hubs(), 50),
        blocking_small(),
        blocking_large("from 10 at random", large, at_random(large, 10)),
        blocking_large("from the 50 most followed", large, most_followed(large, 50)),
    ]


if __name__ == "__main__":
    for row in run():
        print(row)
