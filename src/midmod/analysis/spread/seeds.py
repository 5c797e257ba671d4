"""The accounts whose posts together go furthest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from midmod.analysis.spread import choices
from midmod.analysis.spread.arena import (
    Accounts,
    Arena,
    among,
    amount,
    check_hours,
    check_runs,
    hours_after,
    listed,
)
from midmod.analysis.spread.choices import MOST_FOLLOWED, RANDOM, Choice
from midmod.cascade import Network, Scenario, Seeds, choose_seeds, simulate
from midmod.errors import InputError
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.progress import say

Objective = Literal["reposts", "exposed"]


@dataclass(frozen=True)
class Aim:
    budget: int
    objective: Objective
    candidates: tuple[str, ...] | None
    excluded: tuple[str, ...]
    hours: float

    @classmethod
    def of(
        cls,
        budget: int,
        objective: Objective,
        candidates: Accounts | None,
        exclude: Accounts,
        hours: float | None,
    ) -> Self:
        if objective not in get_args(Objective):
            raise InputError(f"--objective is reposts or exposed, not {objective!r}.")
        named = None if candidates is None else listed(candidates)
        return cls(
            choices.check_budget(budget), objective, named, listed(exclude), check_hours(hours)
        )

    def allowed(self, arena: Arena, size: int) -> Bools:
        """Unless the user names the candidates, they are the accounts that post."""
        if self.objective == "exposed" and not arena.has_graph:
            raise InputError("Without follows, nobody knows who sees a post. Import the follows.")
        allowed = ~np.isin(np.arange(size), arena.find(self.excluded))
        if self.candidates is not None:
            allowed &= np.isin(np.arange(size), arena.find(self.candidates))
        choices.check_room(self.budget, allowed, "seeded")
        if self.candidates is None:
            posting = arena.posting(self.budget + len(self.excluded))
            allowed &= True if posting is None else posting
        return allowed

    def choose(self, arena: Arena, network: Network, allowed: Bools, certify: bool = True) -> Seeds:
        return choose_seeds(
            network,
            self.budget,
            objective="exposed" if self.objective == "exposed" else "active",
            candidates=np.flatnonzero(allowed),
            deadline=self.hours,
            random_state=arena.random_state,
            workers=arena.workers,
            certify=certify,
        )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SeedChoice(Choice):
    """A gain counts the seed itself, and is in accounts active, or else exposed."""

    gain_title = "Accounts reached, with the seeds"
    objective: Objective
    hours: float | None
    candidates: int
    guarantee: float
    """In the model, the seeds reach at least this share of what the best would."""

    def headline(self) -> str:
        within = hours_after("within", self.hours)
        own = self.budget if self.objective == "reposts" else 0
        ours, followed, random = (
            amount(self.gain(*name) - own) for name in ((), (MOST_FOLLOWED,), (RANDOM,))
        )
        gain = f"draw {ours} reposts" if own else f"be seen by {ours} accounts"
        who = f"these {self.budget:,} accounts" if self.budget > 1 else "this account"
        return (
            f"Among {among(self.accounts, self.context)}, a post by {who} is expected to "
            f"{gain}{within}, against {followed} for the most followed and {random} for a random "
            "choice."
        )


def seed(arena: Arena, aim: Aim, runs: int | None) -> SeedChoice:
    check_runs(runs)
    return arena.cached("seeds", [aim, runs], SeedChoice, lambda: _seed(arena, aim, runs))


def _seed(arena: Arena, aim: Aim, runs: int | None) -> SeedChoice:
    opening = arena.seeding()
    network, exposure = opening.network, aim.objective == "exposed"
    allowed = aim.allowed(arena, network.size)
    say("Choosing seeds")
    uncertain = opening.uncertain()
    seeds = aim.choose(arena, uncertain, allowed)

    def trial(sets: Sequence[Ints], runs: int, state: int) -> Floats:
        results = (
            simulate(
                network,
                Scenario(accounts),
                runs=runs,
                times=aim.hours,
                exposure=exposure,
                random_state=state,
                workers=arena.workers,
            )
            for accounts in sets
        )
        return np.array(
            [(one.active if one.exposed is None else one.exposed)[:, 0] for one in results]
        )

    if runs is None:
        started = replace(opening, scenario=Scenario(seeds.accounts))
        runs = arena.affordable_runs(started, choices.STEPS, choices.LEAST_RUNS, choices.MOST_RUNS)
    comparison = choices.against_rivals(
        trial, seeds.accounts, network, allowed, runs, arena.random_state
    )
    survived = choices.survival(
        seeds.accounts,
        uncertain,
        lambda drawn: aim.choose(arena, drawn, allowed, certify=False).accounts,
    )
    return SeedChoice(
        **choices.describe(arena, network, seeds, survived),
        notes=choices.shaky_picks(survived) + opening.notes,
        runs=runs,
        comparison=comparison,
        objective=aim.objective,
        hours=aim.hours if aim.hours < math.inf else None,
        candidates=int(allowed.sum()),
        guarantee=float(seeds.guarantee),
    )
