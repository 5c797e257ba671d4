"""The accounts whose posts together go furthest: OPIM-C (Tang, Tang, Xiao and Yuan, 2018)."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from midmod.cascade import checks
from midmod.cascade.chance import Purpose, stream
from midmod.cascade.coverage import Cover, gains_of
from midmod.cascade.network import Network
from midmod.cascade.reverse import Reversed, Sets, reverse, sample_sets
from midmod.errors import InputError
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.workers import Workers

RISK = 0.001
"""The chance that a certificate is wrong."""
WANTED_GUARANTEE = 1 - 1 / math.e - 0.1
_COVERED_PER_SEED = 800
_LEAST_COVERED = 40_000
_MOST_MEMBERS = 30_000_000
_MOST_SETS = 4_000_000
_MOST_GROWTH = 200
_PILOT_SETS = 2_000
_MOST_ROUNDS = 12
_PARTS = 4


@dataclass(frozen=True, eq=False)
class Seeds:
    accounts: Ints
    """Best first: each adds the most to those before it."""
    gains: Floats
    """What each adds to those before it, itself included, measured on a fresh sample."""
    guarantee: float
    """The seeds reach at least this share of what the best would, but for a chance of ``RISK``."""
    samples: int


class _Job(NamedTuple):
    network: Network
    graph: Reversed | None
    """None if each draw needs its own."""
    exposure: bool
    deadline: float
    random_state: int


def choose_seeds(
    network: Network,
    budget: int,
    *,
    objective: Literal["active", "exposed"] = "active",
    candidates: ArrayLike | None = None,
    excluded: ArrayLike = (),
    deadline: float = np.inf,
    random_state: int = 0,
    workers: Workers | None = None,
    certify: bool = True,
) -> Seeds:
    """Choose the authors that leave the most accounts active, or exposed, by the deadline.

    OPIM-C's rule stops as soon as it can certify a weak bound, a few percent short of the best.
    So the sample also grows until each seed rests on several hundred sets, or memory is used up.
    Without ``certify`` it takes half the time, and the gains and the guarantee are NaN.
    """
    if objective not in ("active", "exposed"):
        raise InputError(f"The objective must be 'active' or 'exposed', not {objective!r}.")
    allowed = ~checks.marked(excluded, network.size, "excluded accounts")
    if candidates is not None:
        allowed &= checks.marked(candidates, network.size, "candidates")
    checks.count(budget, "budget", int(allowed.sum()), "the number of accounts to choose from")
    if not deadline >= 0:
        raise InputError(f"The deadline must be at least 0, not {deadline:g}.")
    exposure = objective == "exposed"
    graph = None if len(network.draws) else reverse(network, exposure)
    job = _Job(network, graph, exposure, float(deadline), random_state)
    return _choose(job, allowed, budget, workers or Workers(), certify)


def _choose(job: _Job, allowed: Bools, budget: int, workers: Workers, certify: bool) -> Seeds:
    size, wanted = job.network.size, max(_LEAST_COVERED, _COVERED_PER_SEED * budget)
    rate = min(_PILOT_SETS, _MOST_MEMBERS / size) / size
    for attempt in range(_MOST_ROUNDS):
        sets = _sample(job, rate, Purpose.CHOOSE, attempt, workers)
        cover, samples = Cover(sets, rate, allowed, budget), len(sets.sizes)
        room = min(_MOST_MEMBERS / (len(sets.members) + 1), _MOST_SETS / (samples + 1))
        last = room < 1.5 or attempt == _MOST_ROUNDS - 1 or (sets.alone > 1 - 1e-12).all()
        # Seeds chosen on a small sample cover more of it than they will of a large one.
        growth = min(max(1.25 * wanted / max(cover.covered, 1), 1.5), room, _MOST_GROWTH)
        if cover.covered >= wanted or last:
            accounts, most = cover.improved(), cover.most
            if not certify:
                return Seeds(accounts, np.full(len(accounts), np.nan), np.nan, samples)
            del cover, sets
            gains = gains_of(_sample(job, rate, Purpose.CONFIRM, attempt, workers), rate, accounts)
            guarantee = _certify(gains.sum() * rate, most)
            if guarantee >= WANTED_GUARANTEE or last:
                break
        rate *= growth
    return Seeds(accounts, gains, guarantee, samples)


def _sample(job: _Job, rate: float, purpose: Purpose, attempt: int, workers: Workers) -> Sets:
    count = len(job.network.draws) or (_PARTS if attempt else 1)
    parts = [(rate / count, purpose, attempt, number) for number in range(count)]
    sizes, members, alone = [], [], np.zeros(job.network.size)
    for sets in workers.map(_sample_part, job, parts):
        sizes.append(sets.sizes)
        members.append(sets.members)
        alone += sets.alone / count
    return Sets(np.concatenate(sizes), np.concatenate(members), alone)


def _sample_part(job: _Job, part: tuple[float, Purpose, int, int]) -> Sets:
    rate, purpose, attempt, number = part
    network = job.network.drawn(number)
    graph = job.graph or reverse(network, job.exposure)
    generator = stream(job.random_state, purpose, attempt, number)
    return sample_sets(network, graph, rate, job.deadline, generator)


def _certify(confirmed: float, most: float) -> float:
    """A lower bound on the choice over an upper bound on the best: equations 5 and 13."""
    slack = math.log(2 * _MOST_ROUNDS / RISK)
    lower = (math.sqrt(confirmed + 2 * slack / 9) - math.sqrt(slack / 2)) ** 2 - slack / 18
    upper = (math.sqrt(most + slack / 2) + math.sqrt(slack / 2)) ** 2
    return min(max(lower / upper, 0.0), 1.0)
