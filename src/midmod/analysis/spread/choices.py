"""What seeding and blocking share: rivals, fresh simulations, and the survival of each pick."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa

from midmod.analysis.predictors import LEVEL
from midmod.analysis.result import TableResult
from midmod.analysis.spread.arena import Arena
from midmod.cascade import Blocks, Network, Seeds
from midmod.errors import InputError
from midmod.models.inputs import standard_errors
from midmod.runtime.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from midmod.charts import Chart

CHOSEN, MOST_FOLLOWED, RANDOM = "chosen", "most followed", "random"
STEPS = 1e6
LEAST_RUNS = 200
MOST_RUNS = 20_000
_RANDOM_CHOICES = 10
_BUDGETS = 5
_SHAKY = 0.5

Trial = Callable[[Sequence[Ints], int, int], Floats]
"""From sets of accounts, a number of runs and a random state, to each set's gain in each run."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Choice(TableResult):
    """Accounts, best first, each with what it adds to those before it.

    ``survival`` is the share of resamples of the posts in which the account is still chosen.
    """

    gain_title: ClassVar[str]
    model: str | None
    accounts: int
    captured_share: float | None
    budget: int
    runs: int
    comparison: pa.Table
    """The gain of this choice and its rivals at several budgets, on fresh simulations."""

    def gain(self, choice: str = CHOSEN) -> float:
        """At the whole budget, of "chosen", "most followed" or "random"."""
        return float({row["choice"]: row["gain"] for row in self.comparison.to_pylist()}[choice])

    def tables(self) -> dict[str, pa.Table]:
        whole = self.comparison.filter(self.comparison["budget"].to_numpy() == self.budget)
        return {"": self.table, f"{self.gain_title}, on fresh simulations": whole}

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import lines

        chart = lines(
            self.comparison,
            "budget",
            "gain",
            low="low",
            high="high",
            group="choice",
            title="Gain by budget",
            titles={"gain": self.gain_title},
        )
        return {"gain": chart}


def describe(
    arena: Arena, network: Network, picks: Seeds | Blocks, survived: pa.Array
) -> dict[str, Any]:
    """The fields of a ``Choice`` that are the same for seeds and blocks."""
    table = arena.table(
        picks.accounts,
        gain=picks.gains,
        total=np.cumsum(picks.gains),
        survival=survived,
        followers=network.follower_counts[picks.accounts],
    )
    about = {"context": arena.context, "model": arena.model, "accounts": network.size}
    return about | {"table": table, "budget": len(table), "captured_share": arena.captured_share()}


def check_budget(budget: int) -> int:
    if isinstance(budget, bool) or not isinstance(budget, int | np.integer) or budget < 1:
        raise InputError(f"--budget must be a whole number of at least 1, not {budget!r}.")
    return int(budget)


def check_room(budget: int, allowed: Bools, verb: str) -> None:
    if budget > allowed.sum():
        raise InputError(
            f"--budget is {budget:,}, but only {allowed.sum():,} accounts can be {verb}. Lower it."
        )


def most_followed(network: Network, allowed: Bools, budget: int) -> Ints:
    return np.argsort(-np.where(allowed, network.follower_counts, -1), kind="stable")[:budget]


def against_rivals(
    trial: Trial, chosen: Ints, network: Network, allowed: Bools, runs: int, random_state: int
) -> pa.Table:
    """The intervals are for the mean: they cover the simulation's error, not the model's."""
    budgets = np.unique(np.ceil(np.linspace(1, len(chosen), _BUDGETS)).astype(int))
    rng = np.random.default_rng(random_state)

    def gains(order: Ints, runs: int, state: int) -> Floats:
        return trial([order[:budget] for budget in budgets], runs, state)

    at_random = [
        gains(rng.permutation(np.flatnonzero(allowed)), -(-runs // _RANDOM_CHOICES), state)
        for state in rng.integers(2**31, size=_RANDOM_CHOICES).tolist()
    ]
    samples = {
        CHOSEN: gains(chosen, runs, random_state),
        MOST_FOLLOWED: gains(most_followed(network, allowed, len(chosen)), runs, random_state),
        RANDOM: np.mean(at_random, axis=2).T,
    }
    return pa.concat_tables(
        pa.table({"choice": [name] * len(budgets), "budget": budgets} | mean_gain(values))
        for name, values in samples.items()
    )


def mean_gain(samples: Floats) -> dict[str, Floats]:
    """Of each row."""
    mean = samples.mean(axis=1)
    margin = standard_errors(LEVEL) * samples.std(axis=1) / np.sqrt(max(samples.shape[1] - 1, 1))
    return {"gain": mean, "low": np.maximum(mean - margin, 0), "high": mean + margin}


def survival(chosen: Ints, uncertain: Network, choose: Callable[[Network], Ints]) -> pa.Array:
    """Null if the network has no resamples."""
    if not len(uncertain.draws):
        return pa.nulls(len(chosen), pa.float64())
    again = (choose(uncertain.drawn(index)) for index in range(len(uncertain.draws)))
    return pa.array(np.mean([np.isin(chosen, picks) for picks in again], axis=0))


def shaky_picks(survived: pa.Array) -> tuple[str, ...]:
    shaky = int((survived.drop_null().to_numpy() < _SHAKY).sum())
    if not shaky:
        return ()
    return (
        f"{shaky} of the {len(survived)} picks survive fewer than half of the resamples of the "
        "posts: they rest on a few posts, or other accounts would do as well.",
    )
