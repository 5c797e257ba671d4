"""What each studied account did and received before a cutoff: one pass over the posts.

Each partition is a run of posts. Its totals add up, and its sets of pairs unite.
"""

from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

import numpy as np

from midmod.corpus.columns import LIKE, QUOTE, REACTIONS, Posts
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Bools, Floats, Ints, Zeros
from midmod.runtime.clock import HOUR, NEVER, PERIODS, period_of
from midmod.runtime.kernels import inline, kernel
from midmod.runtime.passes import runs_of

PART_POSTS = 500_000
POLAR = np.float32(0.05)
"""VADER's threshold for calling a text positive or negative."""

# Columns of Activity.by_period.
ITEMS, REPOSTS, REPOSTED, TIMED, DELAY_HOURS = range(5)
# Rows of Activity.shares. Each counts the posts for which it is true, and for which it is known.
DIRECTED, NAMING, LIKED, POSITIVE, NEGATIVE, HASHTAG, URL, MEDIA = range(8)
OF_REPOSTS = 3
"""Added to HASHTAG, URL or MEDIA, for the same share among reposts."""
# Columns of Activity.received.
NAMED, MENTIONED = range(2)


@dataclass(frozen=True)
class Activity:
    by_period: Floats
    shares: Ints
    received: Floats
    contacts: Edges
    """Pairs whose follower has mentioned, answered, quoted or reposted the followee."""


@dataclass(frozen=True)
class Evidence:
    """What, beside the dated events in scope, the features may or may not use."""

    counts: bool = False
    """Use like and repost counts, which were read after the events."""
    withheld: Ints | None = None
    """Reactions to treat as if they had not happened, in order."""

    def keeps(self, reactions: Ints) -> Bools:
        if self.withheld is None or not len(self.withheld):
            return np.ones(len(reactions), bool)
        at = np.searchsorted(self.withheld, reactions.astype(self.withheld.dtype, copy=False))
        kept: Bools = self.withheld.take(at, mode="clip") != reactions
        return kept

    def kept_items(self, scope: Scope, posts: slice) -> Bools:
        """For a run of posts, whether each is from an observed timeline and not withheld."""
        kept = scope.in_timelines(posts)
        if self.withheld is not None and len(kept):
            first, last = scope.corpus.posts.time[[posts.start, posts.stop - 1]]
            then = scope.reaction_range(first, last + 1)
            ends = np.searchsorted(self.withheld, np.array([then.start, then.stop], np.int32))
            items = scope.corpus.reactions.item[self.withheld[slice(*ends)]]
            kept[items[(items >= posts.start) & (items < posts.stop)] - posts.start] = False
        return kept


def partitions(rows: slice) -> list[slice]:
    return runs_of(rows, PART_POSTS)


def measure_activity(scope: Scope, evidence: Evidence) -> Activity:
    scope = scope.about(None)

    def measure() -> Activity:
        has_likes = bool((scope.corpus.reactions.kind[scope.reaction_range()] == LIKE).any())
        shared = (scope, evidence, has_likes)
        scope.corpus.reactions_to(slice(0, 0))  # Its index is built once, and not by each worker.
        parts = scope.corpus.workers.map(_measure_part, shared, partitions(scope.post_range()))
        totals = _no_totals(scope.corpus.facts.studied, scope.corpus.passes.zeros)
        received = np.zeros((scope.corpus.facts.studied, 2))

        def added_up(authors: Ints, part: Activity) -> Edges:
            totals[0][authors] += part.by_period
            totals[1][authors] += part.shares
            received[:] += part.received
            return part.contacts

        contacts = Edges.union(starmap(added_up, parts))
        return Activity(*totals, received, contacts)

    return scope.cached("activity", evidence, Activity, measure)


class _Reception(NamedTuple):
    """How each post of a partition was received."""

    first_repost: Ints
    reposted: Bools
    liked: Ints


def _no_totals(accounts: int, zeros: Zeros = np.zeros) -> tuple[Floats, Ints]:
    return (
        zeros((accounts, len(PERIODS), DELAY_HOURS + 1), float),
        zeros((accounts, MEDIA + OF_REPOSTS + 1, 2), np.int32),
    )


def _measure_part(shared: tuple[Scope, Evidence, bool], part: slice) -> tuple[Ints, Activity]:
    """Its authors, and their totals. Only what is received has a row for every account."""
    scope, evidence, has_likes = shared
    posts, studied = scope.corpus.posts, scope.corpus.facts.studied
    kept = evidence.kept_items(scope, part)
    author, time, is_repost = posts.author[part], posts.time[part], posts.is_repost[part]
    row_of = np.zeros(len(scope.observed), np.int32)
    row_of[author[kept]] = 1
    authors = np.flatnonzero(row_of)
    row_of[authors] = np.arange(len(authors))
    (by_period, shares), received = _no_totals(len(authors)), np.zeros((studied, 2))
    _add_habits(
        by_period,
        shares,
        kept,
        row_of[author],
        time,
        period_of(time, scope.timezone),
        is_repost,
        (posts.has_hashtag[part], posts.has_url[part], posts.has_media[part]),
        posts.sentiment[part],
        *_reception(scope, evidence, has_likes, part),
    )
    shown = np.where(posts.original[part] >= 0, posts.original[part], np.r_[part])
    spans = scope.corpus.accounts
    _add_naming(
        shares,
        received,
        kept,
        author,
        row_of,
        time,
        is_repost,
        shown,
        posts.shared_author[part],
        posts.directed,
        posts.address_start,
        posts.addressed,
        spans.observed_from,
    )
    return authors, Activity(by_period, shares, received, _contacts(scope, posts, part, kept))


def _reception(scope: Scope, evidence: Evidence, has_likes: bool, part: slice) -> _Reception:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    window, rows = scope.reaction_range(), scope.corpus.reactions_to(part)
    first_repost = np.full(part.stop - part.start, NEVER)
    # For each post and kind of reaction: how many were kept, and how many withheld.
    seen = np.zeros((2, len(REACTIONS), len(first_repost)), np.int32)
    rows = rows[(window.start <= rows) & (rows < window.stop)]
    columns = (reactions.post[rows], reactions.kind[rows], reactions.time[rows])
    _count_reactions(first_repost, seen, part.start, evidence.keeps(rows), *columns)
    reposted = first_repost < NEVER
    liked = np.where(seen[0, LIKE] > 0, 1, 0 if has_likes else -1).astype(np.int8)
    if evidence.counts:
        reposted |= posts.repost_count[part] > seen[1, 0]
        likes = posts.like_count[part]
        liked = np.maximum(liked, np.where(likes < 0, -1, likes > seen[1, LIKE]).astype(np.int8))
    return _Reception(first_repost, reposted, liked)


def _contacts(scope: Scope, posts: Posts, part: slice, kept: Bools) -> Edges:
    post, addressed = posts.addresses(part)
    own = (kept & ~posts.is_repost[part])[post - part.start]
    named = np.concatenate([posts.shared_author[part][kept], addressed[own]])
    author = np.concatenate([posts.author[part][kept], posts.author[post[own]]])
    counted = (named >= 0) & (named != author) & scope.observed[named]
    return Edges.distinct(named[counted], author[counted])


@kernel
def _count_reactions(
    first_repost: Ints, seen: Ints, offset: int, kept: Bools, post: Ints, kind: Ints, time: Ints
) -> None:
    for reaction in range(len(post)):
        row = post[reaction] - offset
        if 0 <= row < len(first_repost):
            seen[0 if kept[reaction] else 1, kind[reaction], row] += 1
            if kept[reaction] and kind[reaction] <= QUOTE:
                first_repost[row] = min(first_repost[row], time[reaction])


@inline
def _tally(shares: Ints, account: int, share: int, value: int) -> None:
    shares[account, share, 0] += value > 0
    shares[account, share, 1] += value >= 0


@kernel
def _add_habits(
    by_period: Floats,
    shares: Ints,
    kept: Bools,
    author: Ints,
    time: Ints,
    period: Ints,
    is_repost: Bools,
    entities: tuple[Ints, Ints, Ints],
    sentiment: Floats,
    first_repost: Ints,
    reposted: Bools,
    liked: Ints,
) -> None:
    for post in range(len(kept)):
        if not kept[post]:
            continue
        account, now = author[post], period[post]
        by_period[account, now, ITEMS] += 1
        for entity in range(3):
            share = HASHTAG + entity + OF_REPOSTS * is_repost[post]
            _tally(shares, account, share, entities[entity][post])
        if not np.isnan(sentiment[post]):
            _tally(shares, account, POSITIVE, sentiment[post] >= POLAR)
            _tally(shares, account, NEGATIVE, sentiment[post] <= -POLAR)
        if is_repost[post]:
            by_period[account, now, REPOSTS] += 1
            continue
        _tally(shares, account, LIKED, liked[post])
        by_period[account, now, REPOSTED] += reposted[post]
        if first_repost[post] < NEVER:
            by_period[account, now, TIMED] += 1
            by_period[account, now, DELAY_HOURS] += max(first_repost[post] - time[post], 0) / HOUR


@kernel
def _add_naming(
    shares: Ints,
    received: Floats,
    kept: Bools,
    author: Ints,
    row_of: Ints,
    time: Ints,
    is_repost: Bools,
    shown: Ints,
    shared_author: Ints,
    directed: Ints,
    address_start: Ints,
    addressed: Ints,
    observed_from: Ints,
) -> None:
    for post in range(len(kept)):
        if not kept[post]:
            continue
        account, shared, aimed = author[post], shared_author[post], directed[shown[post]]
        if not is_repost[post]:
            _tally(shares, row_of[account], DIRECTED, aimed)
        shares_other = shared != account and (is_repost[post] or shared >= 0)
        _tally(shares, row_of[account], NAMING, 1 if shares_other else aimed)
        if shares_other and shared >= 0 and observed_from[shared] <= time[post]:
            received[shared, NAMED] += 1
        for at in range(address_start[shown[post]], address_start[shown[post] + 1]):
            named = addressed[at]
            if named != account and observed_from[named] <= time[post]:
                received[named, NAMED] += named != shared
                received[named, MENTIONED] += not is_repost[post]
