"""What a scorer knows at the cutoff. It is cached, so that a draft's prediction is instant."""

from collections.abc import Callable
from functools import partial

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.events import History
from midmod.features.history.pairs import Past
from midmod.features.history.standing import Standing
from midmod.features.history.tokens import TextSample
from midmod.features.history.topics import TopicShares
from midmod.features.history.words import WordIndex
from midmod.runtime.arrays import Floats

PIECE = 16_384
"""Rows whose features are held at a time."""
_CHECKPOINT = 6_000_000
"""Posts between cached histories."""


def advanced(scope: Scope, history: History, end: int) -> History:
    """The history at ``end``. A large study caches it on the way, for other replays to use."""
    times = scope.corpus.posts.time[scope.post_range(end=end)]
    marks = times[_CHECKPOINT::_CHECKPOINT]
    if not history.by_topic and len(marks) and history.end < (mark := int(marks[-1])):
        compute = partial(advanced, scope, history, mark)
        then = scope.about(None).at(mark)
        history = then.cached("forecast-history", history.half_life, History, compute)
    return history.skipped_to(scope, end)


def past_at(scope: Scope, so_far: History) -> Past:
    """Training hands in the history that it has replayed, which spares a second pass."""

    def compute() -> Past:
        history = advanced(scope, so_far, scope.cutoff)
        return Past(history, Standing.of(scope, history, TextSample.before(scope).tokens))

    return scope.about(None).cached("forecast-past", so_far.half_life, Past, compute)


def words_at(scope: Scope) -> WordIndex:
    def compute() -> WordIndex:
        return WordIndex.of(scope, TextSample.before(scope).tokens)

    return scope.about(None).cached("forecast-words", None, WordIndex, compute)


def shares_at(scope: Scope, half_life: float) -> TopicShares:
    def compute() -> TopicShares:
        history = History(half_life, by_topic=True).skipped_to(scope, scope.cutoff)
        return TopicShares.of(scope, history)

    return scope.cached("forecast-shares", half_life, TopicShares, compute)


def edge_logits(
    scope: Scope, edges: Edges, score: Callable[[Edges], tuple[Floats, Floats]]
) -> tuple[Floats, Floats]:
    """``score`` a piece at a time, on all cores."""
    pieces = (edges[start : start + PIECE] for start in range(0, max(len(edges), 1), PIECE))
    logits, variance = np.hstack(list(scope.corpus.workers.threads(score, pieces)))
    return logits, variance
