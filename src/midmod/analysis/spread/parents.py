"""Real cascades, and the accounts through which each repost may have arrived."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from midmod.corpus.corpus import Corpus
from midmod.corpus.edges import Edges, last_below, pair_keys
from midmod.models.contagion import FAR, FIRST, LATER, NEAR, Routes
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import HOUR
from midmod.runtime.kernels import kernel

TRACED_AT_ONCE = 10_000
"""Diffusions. In a large cascade, each has dozens of possible parents."""
_STEPS_PER_SEARCH = 8


def first_by_each(corpus: Corpus, diffusions: Ints) -> Ints:
    """Each account's first diffusion of each post, in the order of ``Corpus.by_story``."""
    reactions, ordered = corpus.reactions, corpus.by_story(diffusions)
    latest = np.full(len(corpus.accounts.observed_from), -1, np.int32)
    return ordered[_is_first(ordered, reactions.story, reactions.actor, latest)]


@kernel
def _is_first(rows: Ints, story: Ints, actor: Ints, latest_story: Ints) -> Bools:
    first = np.empty(len(rows), np.bool_)
    for at, row in enumerate(rows):
        first[at] = latest_story[actor[row]] != story[row]
        latest_story[actor[row]] = story[row]
    return first


@dataclass(frozen=True)
class Cascades:
    """Laid end to end: a row for the author of a post, and then one for each of its diffusions."""

    starts: Ints
    account: Ints
    time: Ints
    via: Ints
    """The row that the data names as the parent, or -1."""

    @classmethod
    def of(cls, corpus: Corpus, stories: Ints, authors: Ints, diffusions: Ints) -> Self:
        """The stories in order, and their diffusions in the order of ``Corpus.by_story``."""
        reactions = corpus.reactions
        cascade = np.searchsorted(stories, reactions.story[diffusions])
        before = np.searchsorted(cascade, np.arange(len(stories) + 1))
        rows, named = np.arange(len(diffusions)) + cascade + 1, reactions.via[diffusions]
        via = np.full(len(diffusions), -1)
        if (named >= 0).any():
            items = reactions.item[diffusions]
            order = np.argsort(items)
            at = order[np.searchsorted(items[order], named).clip(max=len(items) - 1)]
            found = (named >= 0) & (items[at] == named) & (cascade[at] == cascade)
            via = np.where(found & (rows[at] < rows), rows[at], -1)
        return cls(
            before + np.arange(len(before)),
            np.insert(reactions.actor[diffusions], before[:-1], authors),
            np.insert(reactions.time[diffusions], before[:-1], corpus.posts.time[stories]),
            np.insert(via, before[:-1], -1),
        )

    @cached_property
    def cascade(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @cached_property
    def root(self) -> Ints:
        return self.starts[self.cascade]

    @cached_property
    def is_root(self) -> Bools:
        return np.asarray(self.root == np.arange(len(self.account)))


class Followees(NamedTuple):
    """Edges by follower."""

    starts: Ints
    accounts: Ints
    edges: Ints

    @classmethod
    def of(cls, edges: Edges, size: int) -> "Followees":
        order = np.sort(pair_keys(edges.follower, np.arange(len(edges)))).astype(np.int32)
        starts = np.append(0, np.cumsum(np.bincount(edges.follower, minlength=size)))
        return cls(starts, edges.followee[order].astype(np.int32), order)


class Links(NamedTuple):
    """Pairs of rows of one cascade that an edge joins."""

    parent: Ints
    child: Ints
    edge: Ints

    def where(self, kept: Bools) -> "Links":
        return Links(self.parent[kept], self.child[kept], self.edge[kept])


def find_links(cascades: Cascades, followees: Followees, *, backwards: bool) -> Links:
    """``backwards`` adds the pairs in which the follower came first."""
    accounts = cascades.account.astype(np.int32)
    # No row has more links than followees, or than its cascade has rows.
    most = np.minimum(
        np.diff(followees.starts)[accounts], np.diff(cascades.starts)[cascades.cascade]
    )
    parent, child, slot = np.empty((3, most.sum() + 1), np.int64)
    given = (cascades.starts, accounts, followees.starts, followees.accounts)
    found = _links(*given, backwards, parent, child, slot)
    return Links(parent[:found], child[:found], followees.edges[slot[:found]])


def routes_of(
    cascades: Cascades, links: Links, hazards: Floats, near: Floats, far: Floats
) -> tuple[Routes, Ints]:
    """The links and then each repost's two ways by no edge, with the row that each starts from.

    ``hazards`` has a value for each link, and ``near`` and ``far`` one for each row.
    """
    reposts = np.flatnonzero(~cascades.is_root)
    origin = np.concatenate([links.parent, *[cascades.root[reposts]] * 2])
    child = np.concatenate([links.child, reposts, reposts])
    kind = np.where(cascades.is_root[links.parent], FIRST, LATER)
    kind = np.concatenate([kind, np.repeat([NEAR, FAR], len(reposts))])
    recorded = cascades.via[child] == origin
    linked = np.zeros(len(cascades.via), bool)
    linked[child[recorded]] = True
    # A named parent that the account does not follow is, for the graph, a way by no edge.
    allowed = np.where(linked[child], recorded, (cascades.via[child] < 0) | (kind >= NEAR))
    routes = Routes(
        child,
        kind,
        np.concatenate([hazards, near[reposts], far[reposts]]),
        np.maximum(cascades.time[child] - cascades.time[origin], 0) / HOUR,
        allowed & (origin < child),
        recorded,
    )
    return routes, origin


@kernel
def _links(
    starts: Ints,
    accounts: Ints,
    followee_starts: Ints,
    followees: Ints,
    both: bool,
    parents: Ints,
    children: Ints,
    slots: Ints,
) -> int:
    """Each row scans its followees or its cascade, whichever is less work: nothing is quadratic.

    Every candidate is written, and only a link is kept, which spares a hard-to-guess branch.
    """
    row_of, used = np.full(len(followee_starts) - 1, -1, np.int32), 0
    for cascade in range(len(starts) - 1):
        first, last = starts[cascade], starts[cascade + 1]
        for row in range(last - 1, first - 1, -1):
            row_of[accounts[row]] = row
        for row in range(first, last):
            end, before = last if both else row, used
            low, high = followee_starts[accounts[row]], followee_starts[accounts[row] + 1]
            if high - low < _STEPS_PER_SEARCH * (end - first):
                for slot in range(low, high):
                    parent = row_of[np.uint32(followees[np.uint64(slot)])]
                    parents[np.uint64(used)], slots[np.uint64(used)] = parent, slot
                    used += (first <= parent) & (parent < end) & (parent != row)
            else:
                for parent in range(first, end):
                    slot = last_below(followees, low, high, accounts[parent] + 1)
                    parents[used], slots[used] = parent, slot
                    used += (row_of[followees[slot]] == parent) & (parent != row)
            for link in range(before, used):
                children[link] = row
    return used
