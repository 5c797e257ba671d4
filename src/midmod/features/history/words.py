"""Who has used a post's words and tags, how lately, and how such posts have fared."""

import math
from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import last_below
from midmod.corpus.scope import Scope
from midmod.features.history.tokens import Tokens
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.runtime.clock import DAY, HOUR
from midmod.runtime.kernels import inline, kernel

WRITTEN, FROM_OUTSIDE, PASSED = range(3)
"""How an item uses its words: as its own, or as a repost of an unobserved or observed account."""
_KINDS = 3
_USES_READ = 256
"""Of each token's latest uses. A rare token thus looks years back, and a common one hours."""
_COMMON = 4.0
"""A token in more than one item in e ** 4 says nothing about any one account."""

ECHOES = tuple(
    f"{use}_{token}_{when}"
    for use in ("wrote", "reposted")
    for token in ("words", "tags")
    for when in ("ever", "lately", "today")
)
TRAITS = ("words", "tags", "rarity", "appeal", "top_appeal", "burst", "top_burst", "passed_today")


@dataclass(frozen=True)
class WordIndex:
    """For each token and kind of use, the items that used it, in time order."""

    first_use: Ints
    uses: Ints
    time: Ints
    """Of each item, like the next two."""
    author: Ints
    passed_before: Ints
    before_cutoff: int
    """How many of the items came before the cutoff."""

    @classmethod
    def of(cls, scope: Scope, tokens: Tokens) -> "WordIndex":
        posts = scope.corpus.posts
        time, shared = posts.time[tokens.posts], posts.shared_author[tokens.posts]
        passed = (shared >= 0) & scope.was_observed(shared, time)
        kind = np.where(posts.is_repost[tokens.posts], FROM_OUTSIDE + passed, WRITTEN)
        past = int(np.searchsorted(time, scope.cutoff))
        buckets = 1 << min(20, max(12, int(tokens.offsets[past]).bit_length()))
        first_use, uses = _grouped(tokens.offsets, tokens.hashes, kind, buckets)
        passed_before = np.append(0, np.cumsum(kind == PASSED)).astype(np.int32)
        return cls(first_use, uses, time, posts.author[tokens.posts], passed_before, past)

    def depth(self, time: Ints) -> Floats:
        """The logarithm of the items before each time, against those before the cutoff.

        Echoes grow with it, though reposts do not, so a model needs it to keep its level.
        """
        share = (np.searchsorted(self.time, time) + 1) / (self.before_cutoff + 1)
        depth: Floats = np.log(np.clip(share, 0.1, 2))
        return depth

    def read(
        self, tokens: Tokens, time: Ints, first_row: Ints, follower: Ints
    ) -> tuple[Floats, Floats]:
        """``TRAITS`` x posts and ``ECHOES`` x rows, each from the items before the post's time.

        Post i has the rows from ``first_row[i]`` to ``first_row[i + 1]``.
        """
        # The items before three moments: the post, and a day and six hours earlier.
        marks = np.searchsorted(self.time, time[:, None] - np.array([0, DAY, 6 * HOUR]))
        buckets = (len(self.first_use) - 1) // _KINDS
        lists = (tokens.hashes & (buckets - 1)).astype(np.int64) * _KINDS
        traits = np.zeros((len(time), len(TRAITS)), np.float32)
        echoes = np.zeros((len(follower), len(ECHOES)), np.float32)
        accounts = max(self.author.max(initial=0), follower.max(initial=0)) + 1
        _read(
            (self.first_use, self.uses, self.time, self.author, self.passed_before),
            (tokens.offsets, lists, time, marks, first_row),
            np.ascontiguousarray(follower, np.int32),
            np.full(accounts, -1, np.int32),
            traits,
            echoes,
        )
        return traits.T, np.ascontiguousarray(echoes.T)


@kernel
def _grouped(offsets: Ints, hashes: Array, kind: Ints, buckets: int) -> tuple[Ints, Ints]:
    """A counting sort of the items by the bucket of each token, and by their kind."""
    first_use = np.zeros(buckets * _KINDS + 1, np.int32)
    for item in range(len(kind)):
        for token in hashes[offsets[item] : offsets[item + 1]]:
            first_use[(token & (buckets - 1)) * _KINDS + kind[item] + 1] += 1
    for which in range(len(first_use) - 1):
        first_use[which + 1] += first_use[which]
    uses, places = np.empty(len(hashes), np.int32), first_use.copy()
    for item in range(len(kind)):
        for token in hashes[offsets[item] : offsets[item + 1]]:
            which = (token & (buckets - 1)) * _KINDS + kind[item]
            uses[places[which]] = item
            places[which] += 1
    return first_use, uses


@inline
def _uses_before(first_use: Ints, uses: Ints, which: int, item: int) -> int:
    """How many of a list's uses are by earlier items."""
    first: int = first_use[which]
    stop: int = first_use[which + 1]
    if first == stop or uses[first] >= item:
        return 0
    return last_below(uses, first, stop, item) + 1 - first


@kernel
def _read(
    index: tuple[Ints, Ints, Ints, Ints, Ints],
    posts: tuple[Ints, Ints, Ints, Array, Ints],
    follower: Ints,
    row_of: Ints,
    traits: Floats,
    echoes: Floats,
) -> None:
    first_use, uses, times, authors, passed_before = index
    offsets, lists, time, marks, first_row = posts
    theirs = np.zeros(_USES_READ, np.int32)
    for post in range(len(time)):
        for row in range(first_row[post], first_row[post + 1]):
            row_of[follower[row]] = row
        now = marks[post, 0]
        for token in range(offsets[post], offsets[post + 1]):
            which = lists[token]
            is_tag = which // _KINDS & 1
            rarity = _add_traits(first_use, uses, passed_before, which, marks[post], traits[post])
            traits[post, is_tag] += 1
            for kind in range(_KINDS if rarity > 0 else 0):
                first = first_use[which + kind]
                stop = first + _uses_before(first_use, uses, which + kind, now)
                column = 6 * (kind != WRITTEN) + 3 * is_tag
                # Listing the followers' uses first spares a branch that cannot be predicted.
                found = 0
                for item in uses[max(first, stop - _USES_READ) : stop]:
                    theirs[np.uint64(found)] = item
                    found += row_of[np.uint32(authors[np.uint32(item)])] >= 0
                for item in theirs[:found]:
                    at = np.uint32(row_of[np.uint32(authors[np.uint32(item)])])
                    days = (time[post] - times[np.uint32(item)]) * (1 / DAY)
                    lately, today = (1 + days / 4) ** 2, (1 + days * 4) ** 2
                    share = rarity / (lately * today)
                    echoes[at, np.uint64(column)] += rarity
                    echoes[at, np.uint64(column + 1)] += share * today
                    echoes[at, np.uint64(column + 2)] += share * lately
        for row in range(first_row[post], first_row[post + 1]):
            for column in range(echoes.shape[1]):  # For a follower who is listed twice.
                echoes[row, column] = echoes[row_of[follower[row]], column]
        for row in range(first_row[post], first_row[post + 1]):
            row_of[follower[row]] = -1


@kernel
def _add_traits(
    first_use: Ints, uses: Ints, passed_before: Ints, which: int, marks: Ints, traits: Floats
) -> float:
    """Add one token's part to its post's traits, and return the token's rarity."""
    now, yesterday, earlier = marks[0], marks[1], marks[2]
    written = _uses_before(first_use, uses, which + WRITTEN, now)
    passed = _uses_before(first_use, uses, which + PASSED, now)
    share = (written + 1) / (now + 1)
    rarity = max(-math.log(share) - _COMMON, 0.0)
    appeal = math.log((passed + 5) / (share * passed_before[now] + 5))
    written_now = written - _uses_before(first_use, uses, which + WRITTEN, earlier)
    burst = math.log((written_now + 1) / (share * (now - earlier) + 1))
    passed_today = passed - _uses_before(first_use, uses, which + PASSED, yesterday)
    usual = share * (passed_before[now] - passed_before[yesterday])
    traits[2] += rarity
    traits[3] += appeal
    traits[4] = max(traits[4], appeal)
    traits[5] += burst
    traits[6] = max(traits[6], burst)
    traits[7] = max(traits[7], math.log((passed_today + 1) / (usual + 1)))
    return rarity
