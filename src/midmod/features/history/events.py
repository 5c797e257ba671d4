"""The ledgers of a study: who posted, passed on and named whom, up to a moment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from midmod.corpus.scope import Scope
from midmod.features.history.ledger import Ledger
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.clock import DAY, HOUR, NEVER

_STRETCH = 2_000_000
"""Posts entered at a time, which bounds the memory."""

RHYTHM = 4.0 * DAY
"""The longest half-life of "active now". Daily life sets it, not the span of the data."""


def timeline_posts(
    scope: Scope, start: int | None = None, end: int | None = None, latest: int | None = None
) -> Ints:
    """The items of observed timelines, reposts included, on any subject, or the latest so many."""
    posts, window = scope.corpus.posts, scope.post_range(start, end)
    parts = [np.zeros(0, np.int32)]
    for stop in range(window.stop, window.start, -_STRETCH):
        rows = slice(max(window.start, stop - _STRETCH), stop)
        wanted = ~posts.embedded[rows] & scope.was_observed(posts.author[rows], posts.time[rows])
        parts.append((np.flatnonzero(wanted) + rows.start).astype(np.int32))
        if latest and sum(map(len, parts)) >= latest:
            break
    return np.concatenate(parts[::-1])[-(latest or 0) :]


def data_span(scope: Scope) -> int:
    """How much time the data covers before the cutoff. A thin early tail does not count.

    It is twice the age of the median post, and no more than the age of the first.
    """

    def measure() -> int:
        posts, window = scope.corpus.posts, scope.post_range()
        times = posts.time[window][~posts.embedded[window]]
        if not len(times):
            return HOUR
        first, median = scope.cutoff - times[[0, len(times) // 2]]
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


def ranges(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """All the numbers of some ranges, end to end: which range each is from, and the number."""
    sizes = stop - first
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (stop - np.cumsum(sizes))[which]


@dataclass(frozen=True)
class History:
    """Ledgers of the events before ``end``."""

    half_life: float
    by_topic: bool = False
    """Whether it counts events on and off the scope's subject apart, in fewer ledgers."""
    end: int = -NEVER
    ledgers: dict[str, Ledger] = field(default_factory=dict)

    def skipped_to(self, scope: Scope, end: int) -> "History":
        """To be read at ``end``."""
        history = self
        times = scope.corpus.posts.time[scope.post_range(self.end, end)]
        for stop in (*times[_STRETCH::_STRETCH], end):
            history = history.extended(scope, int(stop)).summed_up()
        return history

    def summed_up(self) -> "History":
        return replace(self, ledgers={name: one.summed_up() for name, one in self.ledgers.items()})

    def extended(self, scope: Scope, end: int) -> "History":
        """To be read at any time from this history's end to the new one."""
        ledgers = {}

        def enter(name: str, *events: Ints, half_life: float = self.half_life) -> Bools:
            ledgers[name], first = self.ledgers.get(name, Ledger.empty(half_life)).extended(*events)
            return first

        if self.by_topic:
            _enter_by_topic(scope, self.end, end, enter)
        else:
            _enter_posts(scope, self.end, end, enter)
            _enter_reactions(scope.about(None), self.end, end, enter)
        return replace(self, end=end, ledgers=ledgers)


Enter = Callable[..., Bools]


def _enter_posts(scope: Scope, start: int, end: int, enter: Enter) -> None:
    posts = scope.corpus.posts
    items = timeline_posts(scope, start, end)
    time, author, is_repost = posts.time[items], posts.author[items], posts.is_repost[items]
    enter("active", time, author, half_life=RHYTHM)
    enter("posted", time[~is_repost], author[~is_repost])
    enter("reposted", time[is_repost], author[is_repost])
    position, named = named_accounts(scope, items[~is_repost])
    time, author = time[~is_repost][position], author[~is_repost][position]
    enter("pair_named", time, author, named)
    enter("naming", time, author)
    enter("was_named", time, named)


def _enter_reactions(scope: Scope, start: int, end: int, enter: Enter) -> None:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    rows, time, author, actor = _among_observed(scope, scope.diffusions(start, end))
    first = enter("pair_passed", time, author, actor)
    enter("passed", time, actor)
    enter("caused", time, author)
    enter("passed_first", time[first], actor[first])
    enter("caused_first", time[first], author[first])
    post = reactions.post[rows]
    seen = np.flatnonzero((post >= 0) & (posts.directed[post] > 0))
    seen = seen[~posts.embedded[post[seen]] & (posts.time[post[seen]] <= time[seen])]
    answered = seen[names(scope, post[seen], actor[seen])]
    enter("answered", time[answered], actor[answered])
    window = scope.reaction_range(start, end)
    others = np.flatnonzero(~np.isin(reactions.kind[window], scope.kinds)) + window.start
    enter("pair_reacted", *_among_observed(scope, others)[1:])


def _enter_by_topic(scope: Scope, start: int, end: int, enter: Enter) -> None:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    items = timeline_posts(scope, start, end)
    for name, which in (("posted", ~posts.is_repost[items]), ("reposted", posts.is_repost[items])):
        chosen = items[which]
        enter(name, posts.time[chosen], posts.author[chosen], scope.on_topic[chosen])
    rows, time, author, actor = _among_observed(scope, scope.about(None).diffusions(start, end))
    on = scope.on_topic[reactions.story[rows]]
    enter("caused", time, author, on)
    enter("passed", time, actor, on)
    enter("pair_on", time[on], author[on], actor[on])
    enter("pair_off", time[~on], author[~on], actor[~on])


def _among_observed(scope: Scope, rows: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Those of some reactions that join two observed accounts: rows, times, authors, actors."""
    reactions = scope.corpus.reactions
    time, author, actor = reactions.time[rows], reactions.author[rows], reactions.actor[rows]
    known = (author >= 0) & scope.was_observed(author, time) & scope.was_observed(actor, time)
    return rows[known], time[known], author[known], actor[known]
