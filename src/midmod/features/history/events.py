"""The events that a history counts: who posted, passed on and named whom."""

import numpy as np

from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Bools, Ints, ranges
from midmod.runtime.clock import HOUR
from midmod.runtime.passes import RUN_ROWS


def timeline_posts(
    scope: Scope, start: int | None = None, end: int | None = None, latest: int | None = None
) -> Ints:
    """The items of observed timelines, reposts included, on any subject, or the latest so many."""
    window = scope.post_range(start, end)
    length = (latest or len(scope.corpus.posts.time)) + RUN_ROWS
    while True:
        first = max(window.start, window.stop - length)
        items = scope.corpus.passes.where(slice(first, window.stop), scope.in_timelines)
        if first == window.start or len(items) >= (latest or 0):
            return items[-(latest or 0) :]
        length *= 2


def data_span(scope: Scope) -> int:
    """How much time the data covers before the cutoff. A thin early tail does not count.

    It is twice the age of the median post, and no more than the age of the first.
    """

    def measure() -> int:
        posts, window = scope.corpus.posts, scope.post_range()
        items = scope.corpus.passes.where(window, lambda run: ~posts.embedded[run])
        if not len(items):
            return HOUR
        first, median = scope.cutoff - posts.time[items[[0, len(items) // 2]]]
        return max(HOUR, int(min(first, 2 * median)))

    return scope.about(None).cached("forecast-span", None, int, measure)


def named_accounts(scope: Scope, posts: Ints) -> tuple[Ints, Ints]:
    """Positions in ``posts``, and the accounts that those posts mention or reply to.

    Only accounts observed at the time count: whether any other is known depends on later data.
    """
    columns = scope.corpus.posts
    position, at = ranges(columns.address_start[posts], columns.address_start[posts + 1])
    known = scope.was_observed(columns.addressed[at], columns.time[posts[position]])
    return position[known], columns.addressed[at[known]]


def names(scope: Scope, post: Ints, account: Ints) -> Bools:
    """Whether each post mentions or replies to the account beside it."""
    position, named = named_accounts(scope, post)
    found = np.zeros(len(post), bool)
    found[position[named == account[position]]] = True
    return found


def among_observed(scope: Scope, rows: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Those of some reactions that join two observed accounts: rows, times, authors, actors."""
    reactions = scope.corpus.reactions
    time, author, actor = reactions.time[rows], reactions.author[rows], reactions.actor[rows]
    known = (author >= 0) & scope.was_observed(author, time) & scope.was_observed(actor, time)
    return rows[known], time[known], author[known], actor[known]
