"""What a scorer knows at the cutoff. It is cached, so that a draft's prediction is instant."""

from collections.abc import Callable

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
from midmod.runtime.clock import DAY

PIECE = 16_384
"""Rows whose features are held at a time."""


def without_silence(scope: Scope) -> Scope:
    """The scope as of its last post, if that was over a day before the cutoff.

    When a whole study falls silent, the collection has stopped, and not the accounts.
    """
    posts, window = scope.corpus.posts, scope.post_range()
    seen = ~posts.embedded[window][::-1]
    if not seen.any():
        return scope
    last = int(posts.time[window.stop - 1 - np.argmax(seen)])
    return scope.at(last + 1) if scope.cutoff - last > DAY else scope


def past_at(scope: Scope, so_far: History) -> Past:
    """Training hands in the history that it has replayed, which spares a second pass."""

    def compute() -> Past:
        history = so_far.skipped_to(scope, scope.cutoff)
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
