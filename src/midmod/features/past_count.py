"""How often each follower has passed on each followee's posts: the simplest strong baseline."""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.activity import Evidence, partitions
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY

HALF_LIFE = 180 * DAY


@dataclass(frozen=True)
class RepostHistory:
    pairs: Edges
    counts: Floats
    decayed: Floats


def repost_history(scope: Scope, evidence: Evidence) -> RepostHistory:
    """For the scope's edges, on any topic."""
    scope = scope.about(None)

    def count() -> RepostHistory:
        parts = partitions(scope.reaction_range())
        totals = np.zeros((2, len(scope.edges)))
        for edge, decay in scope.corpus.workers.map(_diffusions_in, (scope, evidence), parts):
            np.add.at(totals[0], edge, 1.0)
            np.add.at(totals[1], edge, decay)
        some = totals[0] > 0
        return RepostHistory(scope.edges[some], *totals[:, some].astype(np.float32))

    return scope.cached("repost-history", evidence, RepostHistory, count)


def _diffusions_in(shared: tuple[Scope, Evidence], part: slice) -> tuple[Ints, Floats]:
    """Each one's edge, and what it has faded to."""
    scope, evidence = shared
    reactions = scope.corpus.reactions
    edge = scope.edge_of(part)
    counted = (edge >= 0) & scope.counts_as_diffusion(part) & evidence.keeps(np.r_[part])
    decay = np.exp2((reactions.time[part][counted] - scope.cutoff) / HALF_LIFE)
    return edge[counted], decay
