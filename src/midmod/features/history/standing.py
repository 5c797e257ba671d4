"""What changes slowly about accounts, and so is worked out once for a cutoff."""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.events import timeline_posts
from midmod.features.history.history import History
from midmod.features.history.likeness import Likeness
from midmod.features.history.tokens import Tokens
from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.clock import DAY, HOUR

_MOST_POSTS = 1_500_000
_STYLES = ("has_url", "has_hashtag", "has_media", "directed", "is_reply")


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
    """The rows of ``likeness`` x 24: the logarithm of activity in a UTC hour, against the mean."""
    style: dict[str, Floats]
    """By the same rows: the logarithm of a trait's share of its originals, against everyone's."""
    edges: Edges
    likeness: Likeness

    @classmethod
    def of(cls, scope: Scope, history: History, tokens: Tokens) -> "Standing":
        accounts, edges = scope.corpus.accounts, scope.edges
        studied = scope.corpus.facts.studied
        observed = np.append(scope.observed[:studied], False)

        def known(column: Array, otherwise: Array | int) -> Array:
            column = np.append(column[:studied], 0)
            return np.where(observed & ~np.isnan(column), column, otherwise)

        followers = np.bincount(edges.followee, minlength=studied + 1)
        followees = np.bincount(edges.follower, minlength=studied + 1)
        now = np.full(studied + 1, scope.cutoff)
        caused = history.read("caused", now, np.arange(studied + 1)).counts[1]
        draw = (caused + 0.5) / (followers + 5)
        usual = np.median(draw[observed]) if observed.any() else 1
        feed = np.bincount(edges.follower, draw[edges.followee], studied + 1) + 5 * usual
        likeness = Likeness.of(scope, history, tokens)
        items = timeline_posts(scope, scope.cutoff - int(history.half_life), latest=_MOST_POSTS)
        return cls(
            start=np.maximum(known(accounts.observed_from, scope.cutoff), scope.since),
            followers=_log_size(followers),
            followees=_log_size(followees),
            profile_followers=_log_size(known(accounts.follower_count, followers)),
            profile_followees=_log_size(known(accounts.following_count, followees)),
            draw=np.log(draw).astype(np.float32),
            feed=np.log(feed).astype(np.float32),
            hours=_hours(scope, items, likeness),
            style=_style(scope, items, likeness, history.half_life / 4),
            edges=edges,
            likeness=likeness,
        )

    def rows(self, accounts: Ints) -> Ints:
        return np.minimum(accounts, len(self.start) - 1).astype(np.int32)

    def is_edge(self, followee: Ints, follower: Ints) -> Bools:
        return self.edges.find(followee, follower) >= 0

    def habit(self, account: Ints, time: Ints) -> Floats:
        return self.hours[self.likeness.row[account], _utc_hour(time)]


def _log_size(size: Array) -> Floats:
    logs: Floats = np.log1p(np.maximum(size, 0)).astype(np.float32)
    return logs


def _utc_hour(time: Ints) -> Ints:
    return time % DAY // HOUR


def _hours(scope: Scope, items: Ints, likeness: Likeness) -> Floats:
    posts, rows = scope.corpus.posts, len(likeness.vectors)
    cells = likeness.row[posts.author[items]] * 24 + _utc_hour(posts.time[items])
    counts = np.bincount(cells, minlength=rows * 24).reshape(rows, 24).astype(np.float32)
    # A post is mostly passed on within an hour or two, so the next hour counts as well.
    counts += np.roll(counts, -1, axis=1) + 2
    hours: Floats = np.log(counts / counts.mean(axis=1, keepdims=True))
    return hours


def _style(scope: Scope, items: Ints, likeness: Likeness, half_life: float) -> dict[str, Floats]:
    posts, rows = scope.corpus.posts, len(likeness.vectors)
    items = items[~posts.is_repost[items]][-_MOST_POSTS // 3 :]
    row, sentiment = likeness.row[posts.author[items]], posts.sentiment[items]
    weight = np.exp2((posts.time[items] - scope.cutoff) / half_life)
    traits = {name: getattr(posts, name)[items] > 0 for name in _STYLES}
    traits |= {"positive": sentiment >= 0.05, "negative": sentiment <= -0.05}
    total, style = np.bincount(row, weight, rows), {}
    for name, has in traits.items():
        count = np.bincount(row, weight * has, rows)
        usual = (count.sum() + 1) / (total.sum() + 2)
        style[name] = np.log((count / usual + 5) / (total + 5)).astype(np.float32) * has.any()
    return style
