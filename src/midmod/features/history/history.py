"""The ledgers of a study up to a moment, by account and by pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from midmod.corpus.scope import Scope
from midmod.features.history.events import among_observed, named_accounts, names
from midmod.features.history.ledger import Bookkeeper, Ledger, Reading
from midmod.features.history.pair_ledgers import PairLedger, pair_ledger
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import DAY, NEVER
from midmod.runtime.passes import RUN_ROWS

RHYTHM = 4.0 * DAY
"""The longest half-life of "active now". Daily life sets it, not the span of the data."""

_BY_TOPIC = ("posted", "reposted", "caused", "passed")
_BY_ACCOUNT = (*_BY_TOPIC, "passed_first", "caused_first", "naming", "was_named", "answered")

Events = dict[str, tuple[Ints, Ints]]
"""By ledger: times and slots."""


@dataclass(frozen=True)
class History:
    """The events before ``end``."""

    half_life: float
    by_topic: bool
    """Whether it counts events on and off the scope's subject apart, in fewer ledgers."""
    end: int
    accounts: dict[str, Ledger]
    """By topic, an account has two slots: off the subject, and on it."""
    pairs: dict[str, PairLedger]

    @classmethod
    def empty(cls, scope: Scope, half_life: float, *, by_topic: bool = False) -> "History":
        slots = scope.corpus.facts.studied * (1 + by_topic)
        half_lives = dict.fromkeys(_BY_TOPIC if by_topic else _BY_ACCOUNT, half_life)
        half_lives |= {} if by_topic else {"active": RHYTHM}
        paired = ("pair_on",) if by_topic else ("pair_named", "pair_reacted")
        accounts = {name: Ledger.empty(length, slots) for name, length in half_lives.items()}
        pairs = {name: pair_ledger(scope, name, half_life) for name in ("pair_passed", *paired)}
        return cls(half_life, by_topic, -NEVER, accounts, pairs)

    def read(self, name: str, time: Ints, account: Ints, other: Ints | None = None) -> Reading:
        """The counts of the events strictly before each time."""
        if other is None:
            return self.accounts[name].read(time, account, self.end)
        paired = self.pairs[name]
        return paired.ledger.read(time, paired.events.pairs.find(account, other), self.end)

    def heaviest(self, name: str, most: int) -> tuple[Ints, Ints, Floats]:
        """The pairs with the highest counts at the end, and those counts."""
        paired = self.pairs[name]
        slots, counts = paired.ledger.heaviest(self.end, most)
        return paired.events.pairs.followee[slots], paired.events.pairs.follower[slots], counts

    def skipped_to(self, scope: Scope, end: int) -> "History":
        """To be read at ``end``."""
        keepers = {name: Bookkeeper(ledger) for name, ledger in self.accounts.items()}
        return self._entered(keepers, self._events(scope, end), end)

    def summed_up(self) -> "History":
        return replace(
            self, accounts={name: one.summed_up() for name, one in self.accounts.items()}
        )

    def extended(self, scope: Scope, end: int) -> "History":
        """To be read at any time from this history's end to the new one."""
        posts = scope.post_range(self.end, end)
        # The events are counted before they are entered. Many are found twice, and never held.
        held = list(self._events(scope, end)) if posts.stop - posts.start <= 8 * RUN_ROWS else None
        sizes = {name: np.zeros(ledger.slots, np.int64) for name, ledger in self.accounts.items()}
        for events in held or self._events(scope, end):
            for name, (_, slot) in events.items():
                np.add.at(sizes[name], slot, 1)
        keepers = {
            name: Bookkeeper(ledger, sizes[name], scope.corpus.passes.zeros)
            for name, ledger in self.accounts.items()
        }
        return self._entered(keepers, held or self._events(scope, end), end)

    def _entered(
        self, keepers: dict[str, Bookkeeper], runs: Iterable[Events], end: int
    ) -> "History":
        for events in runs:
            for name, (time, slot) in events.items():
                keepers[name].enter(time, slot)
        return replace(self, end=end, accounts={name: one.ledger for name, one in keepers.items()})

    def _events(self, scope: Scope, end: int) -> Iterator[Events]:
        on_topic = scope.on_topic if self.by_topic else None
        is_first = self.pairs["pair_passed"].events.is_first
        posts, reactions = scope.post_range(self.end, end), scope.reaction_range(self.end, end)
        yield from scope.corpus.passes.in_runs(posts, partial(_of_posts, scope, on_topic))
        yield from scope.corpus.passes.in_runs(
            reactions, partial(_of_reactions, scope, on_topic, is_first)
        )


def _of_posts(scope: Scope, on_topic: Bools | None, run: slice) -> Events:
    posts = scope.corpus.posts
    seen, is_repost = scope.in_timelines(run), posts.is_repost[run]
    time, slot = posts.time[run], posts.author[run]
    slot = slot if on_topic is None else 2 * slot + on_topic[run]
    own, shared = np.flatnonzero(seen & ~is_repost), np.flatnonzero(seen & is_repost)
    events = {"posted": (time[own], slot[own]), "reposted": (time[shared], slot[shared])}
    if on_topic is not None:
        return events
    position, named = named_accounts(scope, own + run.start)
    naming = own[position]
    return events | {
        "active": (time[seen], slot[seen]),
        "naming": (time[naming], slot[naming]),
        "was_named": (time[naming], named),
    }


def _of_reactions(scope: Scope, on_topic: Bools | None, is_first: Bools, run: slice) -> Events:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    diffusions = np.flatnonzero(scope.counts_as_diffusion(run)) + run.start
    rows, time, author, actor = among_observed(scope, diffusions)
    if on_topic is not None:
        on = on_topic[reactions.story[rows]]
        return {"caused": (time, 2 * author + on), "passed": (time, 2 * actor + on)}
    first, post = np.flatnonzero(is_first[rows]), reactions.post[rows]
    seen = np.flatnonzero((post >= 0) & (posts.directed[post] > 0))
    seen = seen[~posts.embedded[post[seen]] & (posts.time[post[seen]] <= time[seen])]
    answered = seen[names(scope, post[seen], actor[seen])]
    return {
        "passed": (time, actor),
        "caused": (time, author),
        "passed_first": (time[first], actor[first]),
        "caused_first": (time[first], author[first]),
        "answered": (time[answered], actor[answered]),
    }
