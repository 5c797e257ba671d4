"""The accounts whose removal cuts a cascade most (Xie, Zhang, Wang, Lin and Zhang, ICDE 2023)."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from midmod.cascade import checks
from midmod.cascade.chance import Purpose
from midmod.cascade.dominators import Forest, count_cuts
from midmod.cascade.firing import positions
from midmod.cascade.network import Network
from midmod.cascade.scenario import Scenario, Start
from midmod.cascade.worlds import Part, Worlds, sample_worlds, split
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.workers import Workers

_PILOT_RUNS = 128
_LEAST_RUNS = 128
_MOST_RUNS = 1_000_000
_WANTED_CASCADES = 10_000
"""Worlds in which anything spreads."""
_WANTED_SIZE = 25_000_000
"""Nodes and edges, over all the worlds."""
_MOST_SIZE = 150_000_000
_NODES_PER_THREAD = 200_000


@dataclass(frozen=True, eq=False)
class Blocks:
    accounts: Ints
    gains: Floats
    """The active accounts that each saves beyond those before it, measured in fresh worlds."""
    unblocked: float
    """The mean number active without these blocks, in the same worlds, with those who start."""
    runs: int


class _Job(NamedTuple):
    network: Network
    start: Start
    random_state: int
    purpose: Purpose


def choose_blocks(
    network: Network,
    scenario: Scenario,
    budget: int,
    *,
    protected: ArrayLike = (),
    runs: int | None = None,
    random_state: int = 0,
    workers: Workers | None = None,
) -> Blocks:
    """Choose the accounts to block at the scenario's ``blocked_at``, beside any that it blocks.

    The starting accounts have already passed the post on, and are never chosen. The cut is not
    submodular: two blocks can save what neither does alone. So this runs both of the paper's
    methods, AdvancedGreedy and GreedyReplace, and keeps the better choice.

    Args:
        protected: Accounts that must not be blocked.
        runs: The number of worlds. By default, more when cascades are small.
    """
    start = Start(network, scenario)
    allowed = ~checks.marked(protected, network.size, "protected accounts") & ~start.blocked
    allowed[start.accounts] = False
    checks.count(budget, "budget", int(allowed.sum()), "the number of accounts that can be blocked")
    workers = workers or Workers()
    job = _Job(network, start, random_state, Purpose.CHOOSE)
    runs = _affordable_runs(job, runs, workers)
    parts = split(network, runs)
    nearest = np.zeros(network.size, dtype=np.bool_)
    nearest[network.followers[positions(network.starts, start.accounts)]] = True
    forests = [forest for part in workers.map(_plant, job, parts) for forest in part]
    accounts = _best_of_both(_Search(forests, start.blocked, workers), allowed, nearest, budget)
    fresh = job._replace(purpose=Purpose.CONFIRM)
    cuts = np.sum(list(workers.map(_confirm, (fresh, accounts), parts)), axis=0) / runs
    return Blocks(accounts, cuts[:-1], float(cuts.sum()) + len(start.accounts), runs)


class _Search:
    """A choice of blocks, and what blocking each other account as well would save."""

    def __init__(self, forests: list[Forest], blocked: Bools, workers: Workers) -> None:
        nodes = sum(len(forest.saved) for forest in forests)
        # Sums of whole numbers are exact, so the grouping changes nothing.
        groups = min(workers.jobs, 1 + nodes // _NODES_PER_THREAD)
        self._workers = Workers(groups)
        self._forests = forests
        self._blocked = np.append(blocked, False)
        self._savings = np.zeros((groups, len(self._blocked)), dtype=np.int64)
        self.chosen: list[int] = []
        self.saved = 0
        self._update(len(blocked))

    def block_best(self, allowed: Bools) -> int:
        savings = self._savings.sum(axis=0)
        best = int(np.where(allowed & ~self._blocked[:-1], savings[:-1], -1).argmax())
        self.saved += savings[best]
        self.chosen.append(best)
        self._blocked[best] = True
        self._update(best)
        return best

    def lift(self, account: int) -> None:
        self.chosen.remove(account)
        self._blocked[account] = False
        self._update(account)
        self.saved -= self._savings[:, account].sum()

    def fork(self) -> "_Search":
        """A copy that shares the worlds."""
        return copy.deepcopy(self, {id(forest.worlds): forest.worlds for forest in self._forests})

    def _update(self, changed: int) -> None:
        def update(group: int) -> None:
            for forest in self._forests[group :: len(self._savings)]:
                forest.update(self._blocked, changed, self._savings[group])

        list(self._workers.threads(update, range(len(self._savings))))


def _best_of_both(greedy: _Search, allowed: Bools, nearest: Bools, budget: int) -> Ints:
    replacing = greedy.fork()
    for _ in range(budget):
        greedy.block_best(allowed)
    if nearest[greedy.chosen].all():
        return np.array(greedy.chosen)
    nearest = nearest & allowed
    for step in range(budget):
        replacing.block_best(nearest if step < nearest.sum() else allowed)
    for account in replacing.chosen[::-1]:
        replacing.lift(account)
        if replacing.block_best(allowed) == account:
            break
    return np.array((replacing if replacing.saved > greedy.saved else greedy).chosen)


def _worlds(job: _Job, part: Part) -> Iterator[Worlds]:
    """Accounts that are active before the block lose their number, and so cannot be blocked."""
    network, start, random_state, purpose = job
    for worlds, times in sample_worlds(
        network, start, part, random_state, purpose, start.acts_late
    ):
        if start.acts_late:
            worlds.accounts[times < start.blocked_at] = network.size
        yield worlds


def _affordable_runs(job: _Job, runs: int | None, workers: Workers) -> int:
    pilot = job._replace(purpose=Purpose.PILOT)
    measured = workers.map(_measure, pilot, split(job.network, _PILOT_RUNS))
    size, cascades = np.sum(list(measured), axis=0)
    most = min(_MOST_RUNS, max(1, int(_MOST_SIZE * _PILOT_RUNS // size)))
    if runs is not None:
        return checks.count(runs, "number of runs", most, "memory allows for this cascade")
    wanted = _PILOT_RUNS * min(_WANTED_SIZE / size, _WANTED_CASCADES / max(cascades, 1))
    return min(max(int(wanted), _LEAST_RUNS), most)


def _measure(job: _Job, part: Part) -> tuple[int, int]:
    size = cascades = 0
    for worlds in _worlds(job, part):
        size += len(worlds.accounts) + len(worlds.heads)
        cascades += int((np.diff(worlds.roots) > 1).sum())
    return size, cascades


def _plant(job: _Job, part: Part) -> list[Forest]:
    return [Forest(Worlds(*map(np.copy, worlds))) for worlds in _worlds(job, part)]


def _confirm(shared: tuple[_Job, Ints], part: Part) -> Ints:
    job, accounts = shared
    rank = np.where(np.append(job.start.blocked, False), -1, len(accounts))
    rank[accounts] = np.arange(len(accounts))
    cuts, held = np.zeros(len(accounts) + 1, dtype=np.int64), np.full(len(accounts) + 1, -1)
    for worlds in _worlds(job, part):
        count_cuts(worlds, rank, cuts, np.zeros((2, len(worlds.accounts)), np.uint32), held)
    return cuts
