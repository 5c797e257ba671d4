"""Training rows: the study's own past, replayed one stretch at a time.

Each row's features are what was known at its moment, and its label is what happened next.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from midmod.analysis.forecast import state
from midmod.analysis.labels import Audience, label_edges, mentions_follower, sample_classes
from midmod.analysis.predictors import Exposures
from midmod.corpus.edges import Edges, pair_keys
from midmod.corpus.scope import Scope
from midmod.features.history.events import data_span, named_accounts
from midmod.features.history.exposures import Shown, exposure_columns
from midmod.features.history.history import History
from midmod.features.history.pairs import Columns, Past, window_columns
from midmod.features.history.standing import Standing
from midmod.features.history.tokens import TextSample, Tokens
from midmod.features.history.topics import TopicShares
from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.clock import DAY

_STRETCHES = 8
_REPLAYED = 0.8
"""The share of the data's span that is replayed. What comes before it is only history."""
_LARGE = 2_000_000
"""With more reactions than this, half the stretches give all the rows that are needed."""
_MOST_POSITIVES = 4_000
"""In one stretch, like the next."""
_MOST_NEGATIVES = 10_000
_CANDIDATES = 10
"""Exposures drawn for each that is kept."""

Stretch = TypeVar("Stretch")


@dataclass(frozen=True)
class Lesson:
    """The rows of one stretch."""

    start: int
    columns: Columns
    y: Bools
    offset: Floats
    """What sampling and censoring added to each row's log odds."""
    weights: Floats
    """How many cases each row stands for."""
    event: Ints
    """For an edge, the reaction that was its first diffusion, or -1. For an exposure, the post."""


def half_life_of(scope: Scope) -> float:
    return 2 / 3 * data_span(scope)


def window_length(scope: Scope, days: float) -> int:
    """The nearest to ``days`` that leaves several windows, none of them nearly empty."""
    span = data_span(scope)
    return int(min(max(days * DAY, span / 24), span / 4))


def _is_large(scope: Scope) -> bool:
    window = scope.reaction_range()
    return int(window.stop - window.start) > _LARGE


def _each(
    scope: Scope, lesson: Callable[[Stretch], Lesson], stretches: Iterator[Stretch]
) -> list[Lesson]:
    """A large study's stretches are taken one at a time, since each holds a whole history."""
    run = map if _is_large(scope) else scope.corpus.workers.threads
    return list(run(lesson, stretches))


def _window_starts(scope: Scope, window: int) -> list[int]:
    """Evenly spaced up to the cutoff. Long ones overlap, and short ones leave gaps."""
    last, first = scope.cutoff - window, scope.cutoff - int(_REPLAYED * data_span(scope))
    count = _STRETCHES // 2 if _is_large(scope) else _STRETCHES
    return [last - (last - first) * step // (count - 1) for step in range(count)][::-1]


def _replay(
    scope: Scope, history: History, starts: Sequence[int]
) -> Iterator[tuple[Scope, History]]:
    """The scope and history at each start. It then leaves the state at the cutoff in the cache."""
    for start in starts:
        history = state.advanced(scope, history, start)
        yield scope.at(start), history
    (state.shares_at if history.by_topic else state.past_at)(scope, history.half_life, history)


def window_lessons(scope: Scope, window: int) -> list[Lesson]:
    tokens = TextSample.before(scope).tokens

    def lesson(replayed: tuple[Scope, History]) -> Lesson:
        then, history = replayed
        labels = label_edges(then, then.cutoff, then.cutoff + window)
        rng = _rng(then)
        rows, weights = sample_classes(labels.diffused, _MOST_POSITIVES, _MOST_NEGATIVES, rng)
        edges, y = labels.edges[rows], labels.diffused[rows]
        past = Past(history, Standing.of(then, history, tokens))
        columns = window_columns(past, then.cutoff, edges.followee, edges.follower)
        first = _first_diffusions(then, edges, labels.diffusions)
        return Lesson(then.cutoff, columns, y, _sampling_offset(y, weights), weights, first)

    stretches = _replay(
        scope, History.empty(scope, half_life_of(scope)), _window_starts(scope, window)
    )
    return _each(scope, lesson, stretches)


def topic_lessons(scope: Scope, window: int) -> list[Lesson]:
    """Of the edges with any diffusion in a window, whether one was on the subject."""
    lessons, empty = [], History.empty(scope, half_life_of(scope), by_topic=True)
    for then, history in _replay(scope, empty, _window_starts(scope, window)):
        labels = label_edges(then, then.cutoff, then.cutoff + window)
        any_subject = label_edges(then.about(None), then.cutoff, then.cutoff + window).diffused
        edges, y = labels.edges[any_subject], labels.diffused[any_subject]
        rows, weights = sample_classes(y, _MOST_POSITIVES, _MOST_NEGATIVES, _rng(then))
        shares = TopicShares.of(then, history)
        columns = shares.columns(edges[rows], window / history.half_life)
        offset = _sampling_offset(y[rows], weights) + shares.base()
        first = _first_diffusions(then, edges[rows], labels.diffusions)
        lessons.append(Lesson(then.cutoff, columns, y[rows], offset, weights, first))
    return lessons


def _rng(then: Scope) -> np.random.Generator:
    return then.rng(then.cutoff % 2**63)


def _sampling_offset(y: Bools, weights: Floats) -> Floats:
    """Sampling the classes at two rates shifts the log odds by the ratio (King and Zeng, 2001)."""
    return np.full(len(y), np.log(weights[~y].max(initial=1) / weights[y].max(initial=1)))


def _first_diffusions(then: Scope, edges: Edges, diffusions: Ints) -> Ints:
    reactions = then.corpus.reactions
    edge = edges.find(reactions.author[diffusions], reactions.actor[diffusions])
    found, earliest = np.unique(edge, return_index=True)
    first = np.full(len(edges) + 1, -1)
    first[found] = diffusions[earliest]
    return first[:-1]


def post_lessons(scope: Scope) -> list[Lesson]:
    texts, words = TextSample.before(scope), state.words_at(scope)
    step = int(_REPLAYED * data_span(scope) / _STRETCHES)
    starts = [scope.cutoff - step * back for back in range(_STRETCHES, 0, -1)]
    starts = starts[_STRETCHES // 2 :] if (large := _is_large(scope)) else starts
    known, settled = _teaching_texts(scope, texts, starts[0]), _settled_share(scope)
    posts = scope.corpus.posts

    def stretches() -> Iterator[tuple[Scope, History, History]]:
        history = state.advanced(scope, History.empty(scope, half_life_of(scope)), starts[0])
        for start in starts:
            through = history.extended(scope, start + step)
            yield scope.at(start), history, through
            history = through.summed_up()
            del through
        state.past_at(scope, history.half_life, history)

    def lesson(replayed: tuple[Scope, History, History]) -> Lesson:
        then, before, through = replayed
        audience = Audience.of(then, then.cutoff, through.end)
        if known is not None:
            audience = replace(audience, posts=audience.posts[np.isin(audience.posts, known.posts)])
        until = min(scope.cutoff, through.end + step) if large else scope.cutoff
        cases, y, offset, weights = sample_exposures(audience, through, until)
        shown = Shown.of_posts(scope, known or texts.tokens, cases.post, cases.follower)
        past = Past(through, Standing.of(then, before, texts.tokens))
        columns = exposure_columns(past, words, shown, scope.timezone)
        share = settled(until - posts.time[cases.post])
        weights = np.where(y, weights, weights * share)
        return Lesson(then.cutoff, columns, y, offset + np.log(share), weights, cases.post)

    return _each(scope, lesson, stretches())


def _teaching_texts(scope: Scope, texts: TextSample, start: int) -> Tokens | None:
    """In a large study, the only posts to learn from, which spares reading its text again.

    They are the sample of texts, unless too few of those would have diffused.
    """
    if texts.stride == 1:
        return None
    diffusions = int(scope.counts_as_diffusion(scope.reaction_range(start)).sum())
    stride = max(1, diffusions // (2 * _STRETCHES * _MOST_POSITIVES))
    if stride >= texts.stride:
        return texts.tokens
    return texts.tokens.of(scope.corpus, scope.originals(start)[::stride].copy())


def _settled_share(scope: Scope) -> Callable[[Ints], Floats]:
    """For the age of a post, the share of its diffusions that it has had by then."""
    posts, reactions, window = scope.corpus.posts, scope.corpus.reactions, scope.reaction_range()
    window = slice(max(window.start, window.stop - _LARGE), window.stop)
    rows = np.flatnonzero(scope.counts_as_diffusion(window)) + window.start
    post = reactions.post[rows]
    seen = (post >= 0) & ~posts.embedded[post]
    delays = np.sort(reactions.time[rows[seen]] - posts.time[post[seen]])
    return lambda age: (np.searchsorted(delays, age) + 1) / (len(delays) + 1)


def sample_exposures(
    audience: Audience, history: History, cutoff: int, size: int = 1
) -> tuple[Exposures, Bools, Floats, Floats]:
    """Exposures, labels, offsets and weights. Negatives that are like positives are favoured.

    This is local case-control sampling (Fithian and Hastie, 2014). A uniform sample would hold
    next to no mentions and few pairs with a history, which are where the diffusions are.
    ``size`` is in stretches' worth of rows.
    """
    scope, posts = audience.scope, audience.scope.corpus.posts
    rng = _rng(scope)
    positives, negatives = size * _MOST_POSITIVES, size * _MOST_NEGATIVES
    cases, y, weights = audience.sample(
        scope.cutoff, cutoff, positives, _CANDIDATES * negatives, rng
    )
    pair = posts.time[cases.post], posts.author[cases.post], cases.follower
    closeness = 1 + 4 * history.read("pair_passed", *pair).counts[1].astype(np.float64)
    chance = np.minimum(1, negatives * closeness / max(closeness[~y].sum(), 1))
    kept = (y | (rng.random(len(y)) < chance)) & ~mentions_follower(scope, cases)
    offset = _sampling_offset(y, weights) - np.log(chance)
    plain = pair_keys(cases.post, cases.follower), y, offset, weights / np.where(y, 1, chance)

    position, named = named_accounts(scope, audience.posts)
    post = audience.posts[position]
    keys = pair_keys(post, named)[audience.edges.find(posts.author[post], named) >= 0]
    reactions, later = scope.corpus.reactions, scope.diffusions(scope.cutoff, cutoff)
    later = later[np.isin(reactions.post[later], post)]
    answered = np.isin(keys, pair_keys(reactions.post[later], reactions.actor[later]))
    rows, weights = sample_classes(answered, positives // 2, negatives // 4, rng)
    mentions = keys[rows], answered[rows], _sampling_offset(answered[rows], weights), weights

    both: list[Array] = [
        np.concatenate([one[kept], other]) for one, other in zip(plain, mentions, strict=True)
    ]
    order = np.argsort(both[0])
    keys, y, offset, weights = (column[order] for column in both)
    return Exposures(keys >> 32, keys.astype(np.int32)), y, offset, weights
