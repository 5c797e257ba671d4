"""The accounts whose removal cuts a cascade most."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from midmod.analysis.spread import choices
from midmod.analysis.spread.arena import (
    Accounts,
    Arena,
    Opening,
    Origin,
    among,
    amount,
    check_hours,
    check_runs,
    hours_after,
    listed,
)
from midmod.analysis.spread.choices import MOST_FOLLOWED, RANDOM, Choice
from midmod.cascade import Blocks, Network, Scenario, choose_blocks, compare
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.progress import say

if TYPE_CHECKING:
    from midmod.charts import Chart

_LATE_HOURS = (0.0, 0.25, 1.0, 3.0, 6.0, 12.0, 24.0)
_RESAMPLE_SHARE = 4
"""A resample's choice uses this many times fewer worlds."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BlockChoice(Choice):
    """A gain is in reposts prevented, the blocked account's own included."""

    gain_title = "Reposts prevented"
    starting_accounts: int
    after_hours: float
    mean_active: float
    """Without any block, and with the starting accounts."""
    mean_active_blocked: float
    lateness: pa.Table | None
    """What the same blocks prevent if they take effect later, if the network has delays."""

    def headline(self) -> str:
        who = f"these {self.budget:,} accounts" if self.budget > 1 else "this account"
        when = hours_after("after", self.after_hours)
        return (
            f"Among {among(self.accounts, self.context)}, blocking {who}{when} is expected to "
            f"prevent {amount(self.gain())} of {amount(self.mean_active - self.starting_accounts)} "
            f"reposts, against {amount(self.gain(MOST_FOLLOWED))} for the most followed and "
            f"{amount(self.gain(RANDOM))} for a random choice."
        )

    def tables(self) -> dict[str, pa.Table]:
        late = {} if self.lateness is None else {"The cost of acting late": self.lateness}
        return super().tables() | late

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import lines

        if self.lateness is None:
            return super().charts()
        chart = lines(
            self.lateness,
            "after_hours",
            "gain",
            low="low",
            high="high",
            title="The cost of acting late",
            titles={"gain": self.gain_title, "after_hours": "Hours until the block"},
        )
        return super().charts() | {"lateness": chart}


@dataclass(frozen=True)
class Plan:
    origin: Origin
    budget: int
    protected: tuple[str, ...]
    after_hours: float

    @classmethod
    def of(cls, origin: Origin, budget: int, protect: Accounts, after_hours: float) -> Self:
        after = check_hours(after_hours, "--after-hours") if after_hours else 0.0
        return cls(origin, choices.check_budget(budget), listed(protect), after)


def block(arena: Arena, plan: Plan, runs: int | None) -> BlockChoice:
    check_runs(runs)
    return arena.cached("blocks", [plan, runs], BlockChoice, lambda: _block(arena, plan, runs))


def _block(arena: Arena, plan: Plan, runs: int | None) -> BlockChoice:
    opening = arena.opening(plan.origin)
    network = opening.network
    spared = np.concatenate([opening.accounts, arena.find(plan.protected)])
    allowed = ~np.isin(np.arange(network.size), spared)
    choices.check_room(plan.budget, allowed, "blocked")
    if runs is None:
        runs = arena.affordable_runs(opening, choices.STEPS, choices.LEAST_RUNS, choices.MOST_RUNS)
    blocks, survived = _choose(arena, opening, plan, spared)
    trials = _Trials(arena, opening, plan.after_hours)
    state = arena.random_state
    comparison = choices.against_rivals(
        trials.saved, blocks.accounts, network, allowed, runs, state
    )
    free, cut = trials.active([(blocks.accounts, plan.after_hours)], runs, state).mean(axis=1)
    notes = choices.shaky_picks(survived.filter(blocks.gains > 0)) + opening.notes
    if idle := int((blocks.gains == 0).sum()):
        notes = (f"{idle} of the picks prevent nothing by themselves in the simulations.", *notes)
    return BlockChoice(
        **choices.describe(arena, network, blocks, survived),
        notes=notes,
        runs=runs,
        comparison=comparison,
        starting_accounts=len(opening.accounts),
        after_hours=plan.after_hours,
        mean_active=float(free),
        mean_active_blocked=float(cut),
        lateness=None if network.delays is None else trials.lateness(blocks.accounts, runs),
    )


def _choose(arena: Arena, opening: Opening, plan: Plan, spared: Ints) -> tuple[Blocks, pa.Array]:
    def choose(network: Network, worlds: int | None) -> Blocks:
        return choose_blocks(
            network,
            replace(opening.scenario, blocked_at=plan.after_hours),
            plan.budget,
            protected=spared,
            runs=worlds,
            random_state=arena.random_state,
            workers=arena.workers,
        )

    say("Choosing accounts to block")
    uncertain = opening.uncertain()
    blocks = choose(uncertain, None)
    worlds = -(-blocks.runs // _RESAMPLE_SHARE)
    return blocks, choices.survival(
        blocks.accounts, uncertain, lambda n: choose(n, worlds).accounts
    )


@dataclass(frozen=True)
class _Trials:
    arena: Arena
    opening: Opening
    after_hours: float

    def active(self, blocks: Sequence[tuple[Ints, float]], runs: int, state: int) -> Floats:
        """A row without any block, and then one for each, in the same worlds."""
        free = self.opening.scenario
        scenarios: list[Scenario] = [
            replace(free, blocked=who, blocked_at=at) for who, at in blocks
        ]
        results = compare(
            self.opening.network,
            [free, *scenarios],
            runs=runs,
            exposure=False,
            random_state=state,
            workers=self.arena.workers,
        )
        return np.array([result.active[:, 0] for result in results], float)

    def saved(self, sets: Sequence[Ints], runs: int, state: int) -> Floats:
        active = self.active([(accounts, self.after_hours) for accounts in sets], runs, state)
        return active[:1] - active[1:]

    def lateness(self, accounts: Ints, runs: int) -> pa.Table:
        hours = sorted({*_LATE_HOURS, self.after_hours})
        active = self.active([(accounts, at) for at in hours], runs, self.arena.random_state)
        return pa.table({"after_hours": hours} | choices.mean_gain(active[:1] - active[1:]))
