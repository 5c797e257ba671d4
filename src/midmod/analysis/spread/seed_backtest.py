"""Seeds chosen at past cutoffs, judged by what their real posts then drew."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis import caveats, fitting
from midmod.analysis.fitting import Model
from midmod.analysis.result import Context, TableResult
from midmod.analysis.spread.arena import amount
from midmod.analysis.spread.choices import CHOSEN, MOST_FOLLOWED, RANDOM, most_followed
from midmod.analysis.spread.outcomes import Outcomes
from midmod.analysis.spread.seeds import Aim
from midmod.analysis.spread.study_arena import StudyArena
from midmod.corpus.scope import Scope
from midmod.errors import InputError, TooLittleData
from midmod.runtime.clock import DAY, show
from midmod.runtime.progress import say
from midmod.store.schema import TIME

if TYPE_CHECKING:
    from midmod.charts import Chart

_MOST_CUTOFFS = 120


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SeedBacktest(TableResult):
    """A row for each cutoff and choice. "random" is all the candidates taken together."""

    model: str
    budget: int
    days: float
    cutoffs: int
    cutoffs_won: int
    """Those after which the chosen drew more reposts per post than the most followed."""
    totals: pa.Table

    def reposts_per_post(self, choice: str = CHOSEN) -> float:
        rates = {row["choice"]: row["reposts_per_post"] for row in self.totals.to_pylist()}
        return float(rates[choice])

    def headline(self) -> str:
        ours, followed, random = (
            amount(self.reposts_per_post(name)) for name in (CHOSEN, MOST_FOLLOWED, RANDOM)
        )
        return (
            f"In the {self.days:.3g} days after each of {self.cutoffs} cutoffs, the real posts of "
            f"the {self.budget} chosen seeds drew {ours} reposts per post from studied accounts, "
            f"against {followed} for the most followed and {random} for all candidates. They beat "
            f"the most followed after {self.cutoffs_won} of the cutoffs."
        )

    def tables(self) -> dict[str, pa.Table]:
        return {"All cutoffs": self.totals, "Each cutoff": self.table.drop(["account_ids"])}

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import lines

        zone = self.context.timezone if self.context else "UTC"
        title = "What the seeds' real posts drew after each cutoff"
        chart = lines(
            self.table, "cutoff", "reposts_per_post", group="choice", title=title, zone=zone
        )
        return {"cutoffs": chart}


def backtest_seeds(
    scope: Scope, model: Model, aim: Aim, cutoffs: int, days: float | None, *, chosen_cutoff: bool
) -> SeedBacktest:
    """The cutoffs are ``days`` apart. They begin at the user's, or else end with the data."""
    if not 1 <= cutoffs <= _MOST_CUTOFFS:
        raise InputError(f"--cutoffs must be from 1 to {_MOST_CUTOFFS}, not {cutoffs}.")
    end = scope.corpus.common_end
    if days is None:
        room = end - scope.cutoff if chosen_cutoff else (end - scope.start) / 2
        days = min(30.0, max(room, 1) / cutoffs / DAY)
        days = float(int(days) or days)
    step = int(fitting.check_days(days) * DAY)
    first = scope.at(scope.cutoff if chosen_cutoff else end - cutoffs * step)
    if not scope.start < first.cutoff <= end - (cutoffs - 1) * step - step // 2:
        raise InputError(
            f"The data, from {show(scope.start, scope.timezone)} to {show(end, scope.timezone)}, "
            f"has no room for {cutoffs} windows of {days:.3g} days and a past to learn from. "
            "Lower --cutoffs or --days, or change --as-of."
        )
    return first.cached(
        "seed-backtest",
        [model, aim, cutoffs, step],
        SeedBacktest,
        lambda: _backtest(first, model, aim, cutoffs, step),
    )


def _backtest(first: Scope, model: Model, aim: Aim, cutoffs: int, step: int) -> SeedBacktest:
    rows = []
    for cutoff in range(first.cutoff, first.cutoff + cutoffs * step, step):
        when = show(cutoff, first.timezone)
        say(f"Choosing seeds as of {when}")
        try:
            rows += _judge(StudyArena(first.at(cutoff), model), aim, cutoff + step)
        except TooLittleData as error:
            raise TooLittleData(f"as of {when}, {error.reason}") from None
    table = pa.Table.from_pylist(rows)
    table = table.set_column(0, "cutoff", table["cutoff"].cast(TIME))
    totals = table.group_by("choice", use_threads=False).aggregate(
        [("posts", "sum"), ("reposts", "sum")]
    )
    totals = totals.rename_columns({"posts_sum": "posts", "reposts_sum": "reposts"})
    table, totals = _with_rate(table), _with_rate(totals)
    ours, followed, _ = table["reposts_per_post"].to_numpy().reshape(cutoffs, -1).T
    return SeedBacktest(
        table=table,
        context=Context.of(first),
        notes=tuple(caveats.about_the_cutoff(first)),
        model=fitting.name_of(model),
        budget=aim.budget,
        days=step / DAY,
        cutoffs=cutoffs,
        cutoffs_won=int((ours > followed).sum()),
        totals=totals,
    )


def _judge(arena: StudyArena, aim: Aim, end: int) -> list[dict[str, Any]]:
    scope, opening = arena.scope, arena.seeding()
    network = opening.network
    allowed = aim.allowed(arena, network.size)
    picks = {
        CHOSEN: aim.choose(arena, opening.uncertain(), allowed).accounts,
        MOST_FOLLOWED: most_followed(network, allowed, aim.budget),
        RANDOM: np.flatnonzero(allowed),
    }
    real = Outcomes.of(scope, scope.observed, scope.cutoff, end, scope.corpus.facts.end)
    authors = arena.rates.number(scope.corpus.posts.author[real.posts])
    rows = []
    for name, accounts in picks.items():
        sizes = real.sizes[np.isin(authors, accounts)]
        ids = (
            None if name == RANDOM else ",".join(arena.columns(accounts)["account_id"].to_pylist())
        )
        counts = {"posts": len(sizes), "reposts": int(sizes.sum())}
        rows.append({"cutoff": scope.cutoff, "choice": name, **counts, "account_ids": ids})
    return rows


def _with_rate(table: pa.Table) -> pa.Table:
    """Accounts that posted nothing score 0: they were of no use."""
    rate = pc.divide(table["reposts"].cast(pa.float64()), pc.max_element_wise(table["posts"], 1))
    return table.add_column(table.column_names.index("reposts") + 1, "reposts_per_post", rate)
