"""How far a post will go, by when, and whom it will reach."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.predictors import LEVEL
from midmod.analysis.result import TableResult
from midmod.analysis.spread.arena import (
    Arena,
    Origin,
    among,
    amount,
    check_hours,
    check_runs,
    hours_after,
)
from midmod.cascade import Network, simulate
from midmod.errors import InputError
from midmod.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from midmod.charts import Chart

_HOURS = (0, 0.25, 0.5, 1, 2, 3, 4, 6, 9, 12, 18, 24, 36, 48, 72, 120, 168, 336, 720, 2160, 8760)
_STEPS = 3e6
_LEAST_RUNS = 1_000
_MOST_RUNS = 50_000
_SIZES = (1, 2, 5, 10, 20, 50, 100, 1_000, 10_000, 100_000)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Reach(TableResult):
    """The table has each account's chance of passing the post on, the likeliest first.

    *Active* accounts have posted or reposted it, and *exposed* ones are active or follow an active
    account. Both include the starting accounts, and ``mean_reposts`` does not.
    """

    model: str | None
    accounts: int
    captured_share: float | None
    in_progress: bool
    starting_accounts: int
    hours: float | None
    runs: int
    mean_active: float
    active_low: int
    active_high: int
    simulation_error: float
    """The standard error of ``mean_active`` that comes from the number of runs."""
    mean_reposts: float
    chance_of_any: float
    mean_exposed: float | None
    exposed_low: int | None
    exposed_high: int | None
    sizes: pa.Table
    """The chance of at least so many reposts."""
    curve: pa.Table | None
    """The counts by hour, if the network has delays."""

    def headline(self) -> str:
        within = hours_after("within", self.hours)
        low, high = (end - self.starting_accounts for end in (self.active_low, self.active_high))
        exposed = ""
        if self.mean_exposed is not None:
            exposed = f", and {amount(self.mean_exposed)} accounts are expected to see it"
        return (
            f"Among {among(self.accounts, self.context)}, expect {amount(self.mean_reposts)} "
            f"{'more ' * self.in_progress}reposts{within} ({LEVEL:.0%} interval {low:,} to "
            f"{high:,}). The chance of at least one is {amount(100 * self.chance_of_any)}%"
            f"{exposed}."
        )

    def tables(self) -> dict[str, pa.Table]:
        curve = {} if self.curve is None else {"By hour, with the starting accounts": self.curve}
        return curve | {
            "How large it may get": self.sizes,
            "The likeliest reposters": self.table[:10],
        }

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import bars, lines

        charts = {}
        titles = {"mean_active": "Accounts that have shared it", "mean_exposed": "Accounts exposed"}
        for kind in ("active", "exposed"):
            if self.curve is not None and (mean := f"mean_{kind}") in self.curve.column_names:
                low, high = f"{kind}_low", f"{kind}_high"
                title = f"{titles[mean]}, with a {LEVEL:.0%} band"
                charts[kind] = lines(
                    self.curve, "hour", mean, low=low, high=high, title=title, titles=titles
                )
        title = "The chance of at least so many reposts"
        charts["sizes"] = bars(self.sizes, "reposts", "chance", title=title, percent=["chance"])
        return charts

    def by_hour(self) -> "ReachByHour":
        if self.curve is None:
            raise InputError("Counts by hour need delays, which only a study has.")
        return ReachByHour(table=self.curve, context=self.context, notes=self.notes, reach=self)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ReachByHour(TableResult):
    reach: Reach = field(repr=False)

    def headline(self) -> str:
        return self.reach.headline()

    def charts(self) -> dict[str, "Chart"]:
        return self.reach.charts()


def reach(arena: Arena, origin: Origin, hours: float | None, runs: int | None) -> Reach:
    horizon = check_hours(hours)
    check_runs(runs)
    return arena.cached(
        "reach", [origin, hours, runs], Reach, lambda: _reach(arena, origin, horizon, runs)
    )


def _reach(arena: Arena, origin: Origin, horizon: float, runs: int | None) -> Reach:
    opening = arena.opening(origin)
    network, started = opening.network, len(opening.accounts)
    times = _times(network, horizon)
    if runs is None:
        runs = arena.affordable_runs(opening, _STEPS, _LEAST_RUNS, _MOST_RUNS)
    simulation = simulate(
        network,
        opening.scenario,
        runs=runs,
        times=times,
        exposure=arena.has_graph,
        random_state=arena.random_state,
        workers=arena.workers,
    )
    curve = {"hour": times} | _summary("active", simulation.active)
    if simulation.exposed is not None:
        curve |= _summary("exposed", simulation.exposed)
    last = dict.fromkeys(("mean_exposed", "exposed_low", "exposed_high"))
    last |= {name: values[-1].item() for name, values in curve.items() if name != "hour"}
    reposts = simulation.active[:, -1] - started
    sizes = [size for size in _SIZES if size <= max(reposts.max(), 1)]
    chance = simulation.chance.copy()
    chance[opening.accounts] = -1
    order = np.argsort(-chance, kind="stable")[: network.size - started]
    return Reach(
        table=arena.table(order, probability=chance[order]),
        context=arena.context,
        notes=opening.notes,
        model=arena.model,
        accounts=network.size,
        captured_share=arena.captured_share(),
        in_progress=origin.post is not None,
        starting_accounts=started,
        hours=horizon if horizon < math.inf else None,
        runs=runs,
        simulation_error=float(reposts.std() / math.sqrt(runs)),
        mean_reposts=float(reposts.mean()),
        chance_of_any=float((reposts > 0).mean()),
        sizes=pa.table({"reposts": sizes, "chance": [(reposts >= n).mean() for n in sizes]}),
        curve=pa.table(curve).filter(times < math.inf) if len(times) > 1 else None,
        **last,  # type: ignore[arg-type]
    )


def _times(network: Network, horizon: float) -> Floats:
    """Round hours that cover nearly all of the cascade, or of the horizon, and then that."""
    if network.delays is None and horizon == math.inf:
        return np.array([horizon])
    last = (
        horizon
        if horizon < math.inf
        else max(2 * float(np.quantile(network.timing("Time"), 0.95)), 24)
    )
    return np.array([*(hour for hour in _HOURS if hour <= last and hour < horizon), horizon])


def _summary(kind: str, counts: Ints) -> dict[str, Floats]:
    ends = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    low, high = np.quantile(counts, ends, axis=0, method="inverted_cdf")
    return {f"mean_{kind}": counts.mean(axis=0), f"{kind}_low": low, f"{kind}_high": high}
