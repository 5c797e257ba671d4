"""How far a cascade goes, by when, and whom it reaches (Saito et al., 2009)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from midmod.cascade import checks
from midmod.cascade.chance import Purpose
from midmod.cascade.firing import positions
from midmod.cascade.lanes import final_sizes
from midmod.cascade.network import Network
from midmod.cascade.scenario import Scenario, Start
from midmod.cascade.worlds import Part, luck, sample_worlds, split
from midmod.errors import InputError
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.kernels import kernel
from midmod.runtime.workers import Workers

MOST_RUNS = 10_000_000
MOST_COUNTS = 100_000_000


@dataclass(frozen=True, eq=False)
class Simulation:
    """Counts with a row per run and a column per time. They include the starting accounts."""

    times: Floats
    active: Ints
    exposed: Ints | None
    """None if exposure was not asked for."""
    chance: Floats
    """For each account, the share of runs in which it is active by the last of the times."""


class _Job(NamedTuple):
    network: Network
    start: Start
    times: Floats
    exposed_at_start: Bools | None
    random_state: int

    @property
    def timed(self) -> bool:
        return self.start.acts_late or bool(self.times[0] < np.inf)


class _Counts(NamedTuple):
    """Leaves out the starting accounts and their followers."""

    active: Ints
    exposed: Ints
    hits: Ints


def simulate(
    network: Network,
    scenario: Scenario,
    *,
    runs: int = 10_000,
    times: ArrayLike = np.inf,
    exposure: bool = True,
    random_state: int = 0,
    workers: Workers | None = None,
) -> Simulation:
    """Run a cascade many times.

    Args:
        times: Rising times, from the scenario's ``now``, at which to count. Infinity, the end of
            the cascade, is the only one that needs no delays.
        exposure: Whether to count the exposed, which takes a step for each follower of a reposter.
    """
    job = _plan(network, scenario, runs, times, exposure, random_state)
    count = _count_worlds if job.timed or job.start.in_progress else _count_lanes
    return _merge(job, (workers or Workers()).map(count, job, split(network, runs)))


def compare(
    network: Network,
    scenarios: Sequence[Scenario],
    *,
    runs: int = 10_000,
    times: ArrayLike = np.inf,
    exposure: bool = True,
    random_state: int = 0,
    workers: Workers | None = None,
) -> list[Simulation]:
    """As ``simulate``, but run i of every scenario has the same draw, appeal, edges and delays.

    Subtract two results run by run: the difference is far less noisy than either.
    """
    jobs = [_plan(network, each, runs, times, exposure, random_state) for each in scenarios]
    workers = workers or Workers()
    return [_merge(job, workers.map(_count_worlds, job, split(network, runs))) for job in jobs]


def _plan(
    network: Network,
    scenario: Scenario,
    runs: int,
    times: ArrayLike,
    exposure: bool,
    random_state: int,
) -> _Job:
    start = Start(network, scenario)
    times = checks.numbers(times, "times", least=start.now, most=np.inf)
    if (times[1:] <= times[:-1]).any():
        raise InputError("Give the times in rising order, each once.")
    checks.count(runs, "number of runs", min(MOST_RUNS, MOST_COUNTS // len(times)))
    if times[0] < np.inf:
        network.timing("A count by a given time")
    exposed = None
    if exposure:
        starts, followers = network.audience
        exposed = np.zeros(network.size, dtype=np.bool_)
        exposed[start.accounts] = exposed[followers[positions(starts, start.accounts)]] = True
    if not len(network.draws):
        _ = network.table  # Built once here, and not by every worker.
    return _Job(network, start, times, exposed, random_state)


def _merge(job: _Job, parts: Iterable[_Counts]) -> Simulation:
    actives, exposeds, hits = [], [], np.zeros(job.network.size, dtype=np.int64)
    for part in parts:
        actives.append(part.active)
        exposeds.append(part.exposed)
        hits += part.hits
    active = np.concatenate(actives) + len(job.start.accounts)
    exposed = None
    if job.exposed_at_start is not None:
        exposed = np.concatenate(exposeds) + int(job.exposed_at_start.sum())
    chance = hits / len(active)
    chance[job.start.accounts] = 1
    return Simulation(job.times, active, exposed, chance)


def _count_lanes(job: _Job, part: Part) -> _Counts:
    network = job.network.drawn(part.number)
    appeals, key = luck(network, job.start, part, job.random_state, Purpose.SIMULATE)
    active, exposed, hits = final_sizes(network, job.start, appeals, key, job.exposed_at_start)
    return _Counts(active[:, None], exposed[:, None], hits)


def _count_worlds(job: _Job, part: Part) -> _Counts:
    network, columns = job.network, len(job.times)
    active, exposed = np.zeros((2, part.runs, columns), dtype=np.int32)
    hits = np.zeros(network.size, dtype=np.int32)
    if job.exposed_at_start is not None:
        stamps = job.exposed_at_start * np.int32(2**31 - 1)
    done = 0
    for worlds, arrivals in sample_worlds(
        network, job.start, part, job.random_state, Purpose.SIMULATE, job.timed
    ):
        column_of = np.zeros(len(worlds.accounts), dtype=np.int64)
        if job.timed:
            column_of = np.where(arrivals < np.inf, np.searchsorted(job.times, arrivals), columns)
        nodes = worlds.roots, worlds.accounts, column_of
        _count_active(nodes, active[done:], hits)
        if job.exposed_at_start is not None:
            _count_exposed(nodes, network.audience, done, stamps, exposed)
        done += len(worlds.roots) - 1
    return _Counts(active.cumsum(1, np.int32), exposed.cumsum(1, np.int32), hits)


@kernel
def _count_active(nodes: tuple[Ints, Ints, Ints], active: Ints, hits: Ints) -> None:
    roots, accounts, column_of = nodes
    for world in range(len(roots) - 1):
        for node in range(roots[world] + 1, roots[world + 1]):
            if column_of[node] < active.shape[1]:
                active[world, column_of[node]] += 1
                hits[accounts[node]] += 1


@kernel
def _count_exposed(
    nodes: tuple[Ints, Ints, Ints],
    audience: tuple[Ints, Ints],
    done: int,
    stamps: Ints,
    exposed: Ints,
) -> None:
    """An account's stamp rises with the run, and within a run the earlier it is exposed."""
    roots, accounts, column_of = nodes
    starts, followers = audience
    columns = exposed.shape[1]
    for world in range(len(roots) - 1):
        run = done + world
        top = (run + 1) * columns
        for node in range(roots[world] + 1, roots[world + 1]):
            column, account = column_of[node], np.int64(accounts[node])
            if column == columns:
                continue
            gained = 0
            for edge in range(starts[account] - 1, starts[account + 1]):
                viewer = np.uint32(account if edge < starts[account] else followers[edge])
                before = top - stamps[viewer]
                stamps[viewer] = max(stamps[viewer], top - column)
                gained += column < before
                if columns > 1 and column < before < columns:
                    exposed[run, before] -= 1
            exposed[run, column] += gained
