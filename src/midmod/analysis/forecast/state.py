"""What a scorer knows at the cutoff. It is cached, so that a draft's prediction is instant."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.history import History
from midmod.features.history.ledger import Ledger
from midmod.features.history.pairs import Past
from midmod.features.history.standing import Standing
from midmod.features.history.tokens import TextSample
from midmod.features.history.topics import TopicShares
from midmod.features.history.words import WordIndex
from midmod.runtime.arrays import Floats

PIECE = 16_384
"""Rows whose features are held at a time."""
_CHECKPOINT = 2_000_000
"""Posts between cached histories, unless their accounts would take more room than the posts."""
_MOST_CHECKPOINTS = 16


def advanced(scope: Scope, history: History, end: int) -> History:
    """The history at ``end``. A large study caches it on the way, for other replays to use."""
    times = scope.corpus.posts.time[scope.post_range(end=end)]
    corpus = scope.corpus
    step = max(_CHECKPOINT, len(corpus.posts.time) // _MOST_CHECKPOINTS, 20 * corpus.facts.studied)
    marks = times[step::step]
    if len(marks) and history.end < (mark := int(marks[-1])):
        history = _cached_history(scope.at(mark), history)
    return history.skipped_to(scope, end)


def _cached_history(scope: Scope, so_far: History) -> History:
    accounts = (scope if so_far.by_topic else scope.about(None)).cached(
        "forecast-history",
        [so_far.half_life, so_far.by_topic],
        dict[str, Ledger],
        lambda: advanced(scope, so_far, scope.cutoff).accounts,
    )
    return replace(so_far, end=scope.cutoff, accounts=accounts)


def past_at(scope: Scope, half_life: float, so_far: History | None = None) -> Past:
    """Training hands in the history that it has replayed, which spares a second pass."""
    history = _cached_history(scope, so_far or History.empty(scope, half_life))

    def compute() -> Standing:
        return Standing.of(scope, history, TextSample.before(scope).tokens)

    return Past(history, scope.about(None).cached("forecast-past", half_life, Standing, compute))


def words_at(scope: Scope) -> WordIndex:
    def compute() -> WordIndex:
        return WordIndex.of(scope, TextSample.before(scope).tokens)

    return scope.about(None).cached("forecast-words", None, WordIndex, compute)


def shares_at(scope: Scope, half_life: float, so_far: History | None = None) -> TopicShares:
    so_far = so_far or History.empty(scope, half_life, by_topic=True)
    return TopicShares.of(scope, _cached_history(scope, so_far))


def edge_logits(
    scope: Scope, edges: Edges, score: Callable[[Edges], tuple[Floats, Floats]]
) -> tuple[Floats, Floats]:
    """``score`` a piece at a time, on all cores."""
    pieces = (edges[start : start + PIECE] for start in range(0, max(len(edges), 1), PIECE))
    logits, variance = np.hstack(list(scope.corpus.workers.threads(score, pieces)))
    return logits, variance
