"""Ledgers by pair of accounts.

Pairs are nearly as many as their events, so carrying their totals from one cutoff to the next would
cost more than the events do. Each ledger holds the whole study, once, and is read as of a moment.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.events import among_observed, named_accounts
from midmod.features.history.ledger import Ledger
from midmod.runtime.arrays import Bools, Ints, Zeros
from midmod.runtime.clock import NEVER
from midmod.runtime.kernels import kernel

Events = list[Ints]
"""In time order: the times, the two accounts, and the rows of the corpus that they come from."""


@dataclass(frozen=True)
class PairEvents:
    """By pair, and then in time order."""

    pairs: Edges
    first_entry: Ints
    time: Ints
    is_first: Bools
    """For so many rows of the corpus as were asked for, whether each is its pair's first event."""

    @classmethod
    def of(cls, events: Events, accounts: int, rows: int, zeros: Zeros) -> "PairEvents":
        time, account, other, row = events
        by_other, order = zeros(len(time), np.int32), zeros(len(time), np.int32)
        _sort_by_both(account, other, accounts, by_other, order)
        del by_other
        times, opens = zeros(len(time), np.int64), zeros(len(time), np.bool_)
        count = _gather(time, account, other, order, times, opens)
        pairs = Edges(zeros(count, np.int32), zeros(count, np.int32))
        first_entry, is_first = zeros(count + 1, np.int64), zeros(rows, np.bool_)
        given = (account, other, row)
        _open_pairs(given, order, opens, pairs.followee, pairs.follower, first_entry, is_first)
        return cls(pairs, first_entry, times, is_first)


@dataclass(frozen=True)
class PairLedger:
    events: PairEvents
    ledger: Ledger


def pair_ledger(scope: Scope, name: str, half_life: float) -> PairLedger:
    """``pair_on`` is of the diffusions on the scope's subject, and the others of all subjects."""
    corpus = scope.corpus
    scope = scope if name == "pair_on" else scope.about(None)
    whole = replace(scope, cutoff=NEVER, timezone="UTC", random_state=0)

    def sort() -> PairEvents:
        rows = len(corpus.reactions.time if name == "pair_passed" else ())
        return PairEvents.of(_EVENTS[name](whole), corpus.facts.studied, rows, corpus.passes.zeros)

    events = whole.cached("forecast-pairs", name, PairEvents, sort)
    counts = whole.cached(
        "forecast-pair-counts",
        [name, half_life],
        np.ndarray,
        lambda: Ledger.of(half_life, events.first_entry, events.time, corpus.passes.zeros).counts,
    )
    return PairLedger(events, Ledger(half_life, events.first_entry, events.time, counts))


def _reactions(scope: Scope, wanted: Callable[[slice], Bools]) -> Events:
    def events(run: slice) -> Events:
        rows, *found = among_observed(scope, np.flatnonzero(wanted(run)) + run.start)
        return [*found, rows.astype(np.int32)]

    return scope.corpus.passes.gathered(scope.reaction_range(), events)


def _passed(scope: Scope) -> Events:
    return _reactions(scope, scope.is_diffusion)


def _reacted(scope: Scope) -> Events:
    return _reactions(scope, lambda run: ~scope.is_counted_kind(run))


def _named(scope: Scope) -> Events:
    posts = scope.corpus.posts

    def events(run: slice) -> Events:
        own = np.flatnonzero(scope.in_timelines(run) & ~posts.is_repost[run]) + run.start
        position, named = named_accounts(scope, own)
        rows = own[position].astype(np.int32)
        return [posts.time[rows], posts.author[rows], named, rows]

    return scope.corpus.passes.gathered(scope.post_range(), events, most=len(posts.addressed))


_EVENTS = {
    "pair_passed": _passed,
    "pair_on": _passed,
    "pair_reacted": _reacted,
    "pair_named": _named,
}


@kernel
def _sort_by_both(account: Ints, other: Ints, accounts: int, by_other: Ints, order: Ints) -> None:
    """Two stable counting sorts."""
    places = np.zeros((2, accounts + 1), np.int64)
    for event in range(len(account)):
        places[0, other[event] + 1] += 1
        places[1, account[event] + 1] += 1
    of_other, of_account = np.cumsum(places[0]), np.cumsum(places[1])
    for event in range(len(account)):
        by_other[of_other[other[event]]] = event
        of_other[other[event]] += 1
    for event in by_other:
        order[of_account[account[event]]] = event
        of_account[account[event]] += 1


@kernel
def _gather(time: Ints, account: Ints, other: Ints, order: Ints, times: Ints, opens: Bools) -> int:
    """Put the times in order and mark where each pair opens. Returns the number of pairs."""
    count, before = 0, -1
    for entry in range(len(order)):
        event = order[entry]
        times[entry], pair = time[event], int(account[event]) << 32 | other[event]
        opens[entry] = pair != before
        count, before = count + (pair != before), pair
    return count


@kernel
def _open_pairs(
    given: tuple[Ints, Ints, Ints],
    order: Ints,
    opens: Bools,
    accounts: Ints,
    others: Ints,
    first_entry: Ints,
    is_first: Bools,
) -> None:
    account, other, row = given
    pair = 0
    for entry in range(len(order)):
        first_entry[pair] = entry
        pair += opens[entry]
    first_entry[pair] = len(order)
    for pair in range(len(accounts)):
        event = order[first_entry[pair]]
        accounts[pair], others[pair] = account[event], other[event]
        if len(is_first):
            is_first[row[event]] = True
