"""Choosing accounts under a cap, so that they follow each other and not just the first one.

The sample grows in rounds. Each takes the candidates with the most follows to and from the
accounts already taken, and their lists then raise the counts for the next round.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import xxhash

from midmod.crawl.journal import Journal


class Frontier:
    """The follows of the accounts taken so far."""

    def __init__(self, journal: Journal, depth: int, random_state: int) -> None:
        self._journal, self._depth, self._random_state = journal, depth, random_state
        self._members: set[str] = set()
        self._followers: defaultdict[str, set[str]] = defaultdict(set)
        self._ties: Counter[str] = Counter()

    def add(self, members: Iterable[str]) -> None:
        """Take in accounts whose lists have been read."""
        for member in set(members) - self._members:
            self._members.add(member)
            for follower in self._journal.links(member, "followers"):
                self._note(member, follower)
            for followee in self._journal.links(member, "following"):
                self._note(followee, member)

    def _note(self, followee: str, follower: str) -> None:
        if follower not in self._followers[followee]:
            self._followers[followee].add(follower)
            self._ties[followee] += 1
            self._ties[follower] += 1

    def survey(self, seeds: Collection[str]) -> tuple[int, set[str]]:
        """How many members are within the depth of the seeds, and the others who are."""
        reached, layer, candidates = set(seeds), set(seeds), set[str]()
        for _ in range(self._depth):
            followers = set[str]().union(*(self._followers[member] for member in layer))
            candidates |= followers - self._members
            layer = (followers & self._members) - reached
            reached |= layer
        return len(reached), candidates

    def best(self, candidates: Iterable[str], count: int) -> list[str]:
        return heapq.nsmallest(
            count, candidates, key=lambda name: (-self._ties[name], lot(name, self._random_state))
        )


def round_size(taken: int, cap: int) -> int:
    """Small rounds choose better, and large ones keep more requests in flight."""
    return min(cap - taken, max(taken // 2, min(32, cap // 8), 1))


def lot(name: str, random_state: int) -> int:
    """A random rank that does not depend on the order in which responses came."""
    return xxhash.xxh3_64_intdigest(name.encode(), seed=random_state)
