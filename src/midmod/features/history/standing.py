"""What changes slowly about accounts, and so is worked out once for a cutoff."""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.scope import Scope
from midmod.features.history.events import History, timeline_posts
from midmod.features.history.ledger import find_keys
from midmod.features.history.likeness import Likeness
from midmod.features.history.tokens import Tokens
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import DAY, HOUR

_MOST_POSTS = 2_000_000


@dataclass(frozen=True)
class Standing:
    """Arrays by studied account, with a last entry for all others."""

    start: Ints
    """Since when it has been observed. The cutoff, if it is not observed then."""
    followers: Floats
    """The logarithm of its edges as a followee, plus one; likewise the next three."""
    followees: Floats
    profile_followers: Floats
    profile_followees: Floats
    draw: Floats
    """The logarithm of the diffusions that it causes for each follower."""
    feed: Floats
    """The logarithm of the sum of its followees' draws, which compete for its attention."""
    hours: Floats
    """Accounts x 24: the logarithm of its activity in a UTC hour, against its mean."""
    first_edge: Ints
    edge_follower: Ints
    likeness: Likeness

    @classmethod
    def of(cls, scope: Scope, history: History, tokens: Tokens) -> "Standing":
        accounts, edges = scope.corpus.accounts, scope.edges
        studied = scope.corpus.facts.studied
        observed = np.append(scope.observed[:studied], False)

        def known(column: Floats | Ints, otherwise: Floats | int) -> Floats:
            column = np.append(column[:studied], 0)
            return np.where(observed & ~np.isnan(column), column, otherwise)

        followers = np.bincount(edges.followee, minlength=studied + 1)
        followees = np.bincount(edges.follower, minlength=studied + 1)
        now = np.full(studied + 1, scope.cutoff)
        caused = history.ledgers["caused"].read(now, np.arange(studied + 1)).counts[1]
        draw = (caused + 0.5) / (followers + 5)
        usual = np.median(draw[observed]) if observed.any() else 1
        feed = np.bincount(edges.follower, draw[edges.followee], studied + 1) + 5 * usual
        sizes = (
            followers,
            followees,
            known(accounts.follower_count, followers),
            known(accounts.following_count, followees),
        )
        return cls(
            np.maximum(known(accounts.observed_from, scope.cutoff), scope.since),
            *(np.log1p(np.maximum(size, 0)).astype(np.float32) for size in sizes),
            np.log(draw).astype(np.float32),
            np.log(feed).astype(np.float32),
            _hours(scope, history.half_life),
            np.append(0, np.cumsum(followers)),
            np.ascontiguousarray(edges.follower, np.int32),
            Likeness.of(scope, history, tokens),
        )

    def rows(self, accounts: Ints) -> Ints:
        return np.minimum(accounts, len(self.start) - 1).astype(np.int32)

    def is_edge(self, followee: Ints, follower: Ints) -> Bools:
        return find_keys(self.first_edge, self.edge_follower, followee, follower) >= 0


def utc_hour(time: Ints) -> Ints:
    return time % DAY // HOUR


def _hours(scope: Scope, half_life: float) -> Floats:
    posts, rows = scope.corpus.posts, scope.corpus.facts.studied + 1
    start = scope.cutoff - int(half_life)
    items = timeline_posts(scope, start)[-_MOST_POSTS:]
    cells = posts.author[items] * 24 + utc_hour(posts.time[items])
    counts = np.bincount(cells, minlength=rows * 24).reshape(rows, 24).astype(np.float32)
    # A post is mostly passed on within an hour or two, so the next hour counts as well.
    counts += np.roll(counts, -1, axis=1) + 2
    hours: Floats = np.log(counts / counts.mean(axis=1, keepdims=True))
    return hours
