"""The learned network as a table, which ``--edges`` reads back."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.analysis.fitting import Model
from midmod.analysis.result import TableResult
from midmod.analysis.spread.arena import among, amount
from midmod.analysis.spread.study_arena import StudyArena
from midmod.corpus.scope import Scope
from midmod.errors import TooLittleData
from midmod.models.appeal import GRID, mean_chance
from midmod.models.contagion import FAR, FIRST, LATER, NEAR


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EdgeProbabilities(TableResult):
    """For each edge, the follower's chance of passing on one post, the likeliest first.

    ``probability`` is for a post that the followee wrote, and ``later_probability`` for one that
    the followee reposted.
    """

    model: str | None
    accounts: int
    later_hop_ratio: float
    """A repost's hazard along an edge, over that of the same post from its author."""
    first_hop_share: float
    later_hop_share: float
    outside_share: float
    """Of the latest reposts, those that came by no edge."""
    median_delay_hours: float

    def headline(self) -> str:
        return (
            f"On {self.table.num_rows:,} edges among {among(self.accounts, self.context)}, the "
            f"mean chance of passing on one post is {np.mean(self.table['probability']):.2g}. A "
            f"repost has {self.later_hop_ratio:.2g} times the pull of an original, and half of all "
            f"hops take under {amount(60 * self.median_delay_hours)} minutes."
        )


def edge_probabilities(scope: Scope, model: Model) -> EdgeProbabilities:
    arena = StudyArena(scope, model)
    learned = arena.learned()
    rates, dynamics = learned.rates, learned.dynamics
    if not len(rates.edges):
        raise TooLittleData("no two studied accounts follow or had interacted with each other.")
    first = dynamics.appeal.chances(rates.hazard, rates.levels, np.diff(rates.starts))
    # Whatever has been reposted is likely to have more appeal than most posts.
    reposted = dynamics.appeal.blend(rates.levels) @ dynamics.appeal.shares
    reposted = (reposted * -np.expm1(-np.outer(rates.levels, GRID))).sum(axis=0)
    later = mean_chance(rates.hazard * dynamics.scales[LATER], reposted / reposted.sum())
    order = np.argsort(-first, kind="stable")
    ends = (rates.members[end[order]] for end in (rates.edges.followee, rates.edges.follower))
    names = pa.table(scope.corpus.pair_columns(*ends))
    table = names.add_column(2, "probability", [first[order]])
    shares = dynamics.route_shares
    return EdgeProbabilities(
        table=table.add_column(3, "later_probability", [later[order]]),
        context=arena.context,
        notes=learned.notes,
        model=arena.model,
        accounts=len(rates),
        later_hop_ratio=float(dynamics.scales[LATER]),
        first_hop_share=float(shares[FIRST]),
        later_hop_share=float(shares[LATER]),
        outside_share=float(shares[NEAR] + shares[FAR]),
        median_delay_hours=dynamics.delays.quantile(0.5),
    )
