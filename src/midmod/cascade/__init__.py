"""Asynchronous independent cascades: simulation, seeding and blocking. Arrays in, arrays out.

Accounts are the numbers 0 to ``size - 1``. Times are floats in the unit of the network's delays.

An account is *active* once it has posted or reposted, and *exposed* once it is active or follows
an active account. Both counts include the starting accounts.

    >>> network = Network(4, followees=[0, 1, 1], followers=[1, 2, 3], first=[1.0, 1.0, 0.0])
    >>> simulate(network, Scenario([0]), runs=10).chance.tolist()
    [1.0, 1.0, 1.0, 0.0]
    >>> choose_seeds(network, 1).accounts.tolist()
    [0]
    >>> choose_blocks(network, Scenario([0]), 1).accounts.tolist()
    [1]
    >>> free, cut = compare(network, [Scenario([0]), Scenario([0], blocked=[1])], runs=10)
    >>> float((free.active - cut.active).mean())
    2.0

``Network`` holds the probabilities, their uncertainty, the delays, the spread in appeal between
posts and the ``Background`` of reposts that no edge explains. A ``Scenario`` says who starts, since
when, and who is blocked. ``simulate`` runs one scenario, and ``compare`` runs several in the same
worlds. ``choose_seeds`` and ``choose_blocks`` optimise the mean over draws and appeal; their
random streams are never those of a simulation, so judging a choice by ``compare`` is fair.
"""

from midmod.cascade.blocking import Blocks, choose_blocks
from midmod.cascade.network import Background, Draws, Network
from midmod.cascade.scenario import Scenario
from midmod.cascade.seeding import Seeds, choose_seeds
from midmod.cascade.simulation import Simulation, compare, simulate

__all__ = [
    "Background",
    "Blocks",
    "Draws",
    "Network",
    "Scenario",
    "Seeds",
    "Simulation",
    "choose_blocks",
    "choose_seeds",
    "compare",
    "simulate",
]
