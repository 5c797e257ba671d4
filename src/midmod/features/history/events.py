"""The ledgers of a study: who posted, passed on and named whom, up to a moment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from midmod.corpus.scope import Scope
from midmod.features.history.ledger import Ledger
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.clock import HOUR, NEVER

_STRETCH = 2_000_000
"""Posts entered at a time, which bounds the memory."""

Events = tuple[Ints, Ints, Ints | None]
"""Times, and the two halves of each event's key."""


def timeline_posts(scope: Scope, start: int | None = None, end: int | None = None) -> Ints:
    """The items of observed timelines, reposts included, on any subject."""
    posts, window = scope.corpus.posts, scope.post_range(start, end)
    wanted = ~posts.embedded[window] & scope.was_observed(posts.author[window], posts.time[window])
    return np.flatnonzero(wanted) + int(window.start)


def data_span(scope: Scope) -> int:
    """How much time the data covers before the cutoff. A thin early tail does not count.

    It is twice the age of the median post, and no more than the age of the first.
    """
    posts, window = scope.corpus.posts, scope.post_range()
    times = posts.time[window][~posts.embedded[window]]
    if not len(times):
        return HOUR
    return max(HOUR, int(min(scope.cutoff - times[0], 2 * (scope.cutoff - times[len(times) // 2]))))


def named_accounts(scope: Scope, posts: Ints) -> tuple[Ints, Ints]:
    """Positions in ``posts``, and the accounts that those posts mention or reply to."""
    columns = scope.corpus.posts
    position, at = ranges(columns.address_start[posts], columns.address_start[posts + 1])
    return position, columns.addressed[at]


def names(scope: Scope, post: Ints, account: Ints) -> Bools:
    """Whether each post mentions or replies to the account beside it."""
    position, named = named_accounts(scope, post)
    found = np.zeros(len(post), bool)
    found[position[named == account[position]]] = True
    return found


def ranges(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """All the numbers of some ranges, end to end: which range each is from, and the number."""
    sizes = stop - first
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (stop - np.cumsum(sizes))[which]


@dataclass(frozen=True)
class History:
    """Ledgers of the events before ``end``, whatever their subject."""

    half_life: float
    end: int
    ledgers: dict[str, Ledger]

    @classmethod
    def before(cls, scope: Scope, half_life: float) -> "History":
        """To be read at the scope's cutoff or later."""
        return cls(half_life, -NEVER, {}).skipped_to(scope, scope.cutoff)

    def skipped_to(self, scope: Scope, end: int) -> "History":
        """To be read at ``end`` or later."""
        history = self
        times = scope.corpus.posts.time[scope.post_range(self.end, end)]
        for stop in (*times[_STRETCH::_STRETCH], end):
            history = history.extended(scope, int(stop))
        ledgers = {name: ledger.summed_up() for name, ledger in history.ledgers.items()}
        return History(self.half_life, end, ledgers)

    def extended(self, scope: Scope, end: int) -> "History":
        """To be read at any time from this history's end to the new one."""
        empty = Ledger.empty(self.half_life)
        ledgers = {
            name: self.ledgers.get(name, empty).extended(*events)
            for name, events in _events(scope.about(None), self.end, end)
        }
        return History(self.half_life, end, ledgers)


def _events(scope: Scope, start: int, end: int) -> Iterator[tuple[str, Events]]:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    items = timeline_posts(scope, start, end)
    reposts, originals = items[posts.is_repost[items]], items[~posts.is_repost[items]]
    yield "posted", (posts.time[originals], posts.author[originals], None)
    yield "reposted", (posts.time[reposts], posts.author[reposts], None)

    position, named = named_accounts(scope, originals)
    post = originals[position]
    known = scope.was_observed(named, posts.time[post])
    time, author, named = posts.time[post[known]], posts.author[post[known]], named[known]
    yield "pair_named", (time, author, named)
    yield "was_named", (time, named, None)

    rows = scope.diffusions(start, end)
    time, author, actor = reactions.time[rows], reactions.author[rows], reactions.actor[rows]
    known = scope.was_observed(author, time) & scope.was_observed(actor, time)
    time, author, actor, post = (
        time[known],
        author[known],
        actor[known],
        reactions.post[rows[known]],
    )
    yield "pair_passed", (time, author, actor)
    yield "passed", (time, actor, None)
    yield "caused", (time, author, None)
    seen = np.flatnonzero((post >= 0) & ~posts.embedded[post] & (posts.time[post] <= time))
    answered = seen[names(scope, post[seen], actor[seen])]
    yield "answered", (time[answered], actor[answered], None)
