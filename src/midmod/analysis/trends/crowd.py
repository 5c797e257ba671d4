"""The paper's crowd vote (section 5): each interaction votes on whether its post is trending.

A vote sees two accounts' features from before the post, and whether the follower passed it on.
Every post has the same panel of votes, so that neither their number nor the share that diffused
tells how often it was reposted.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.corpus.edges import pair_keys
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import TooLittleData
from midmod.features.cascades import Cascades, Snapshots
from midmod.features.catalogue import PAPER
from midmod.features.early import mean_by_row
from midmod.features.paper import PaperFeatures
from midmod.models.logistic import Posterior, Scaler, fit_logistic
from midmod.models.periods import log_scale
from midmod.runtime.arrays import Bools, Floats, Ints

MOST_POSTS = 500
REPOSTER_SEATS, BYSTANDER_SEATS = 5, 4
"""An odd total leaves no ties. Where there are fewer followers than seats, they share them."""
SEATS = REPOSTER_SEATS + BYSTANDER_SEATS

# The keyword would give away the topic. The temporal features come for all four periods, since
# the post's own period is a feature of the post.
_FEATURES = tuple(name for name in PAPER if not name.endswith("has_keyword"))
_LEAST_STEPS = 4
_SLOPE_SD = 0.1
_PIECE = 50_000


def feature_moments(scope: Scope) -> Ints:
    """Three to seven moments, evenly spaced in posts, at which account features are taken.

    A power of two as the step lets nearby cutoffs share their moments, and so their cached work.
    """
    times = scope.corpus.posts.time[scope.post_range()]
    step = 1 << max((len(times) // _LEAST_STEPS).bit_length() - 1, 0)
    return np.unique(times[step::step])


def _by_moment(scope: Scope, posted: Ints) -> Iterator[tuple[Scope, Ints]]:
    """The past at each moment, with the rows for which it is the latest before their post."""
    moments = feature_moments(scope)
    latest = np.searchsorted(moments, posted, "right") - 1
    for step in np.unique(latest[latest >= 0]):
        yield scope.about(None).at(moments[step]), np.flatnonzero(latest == step)


def _pair_features(features: PaperFeatures, followee: Ints, follower: Ints) -> Floats:
    columns = [features.column(name, followee, follower) for name in _FEATURES]
    return log_scale(np.column_stack([column.astype(np.float32) for column in columns]))


@dataclass(frozen=True)
class Panel:
    """Equally many posts of each event type, and the interactions that vote on them."""

    topics: tuple[str, ...]
    post: Ints
    topic: Ints
    trending: Bools
    voted_on: Ints
    """For each interaction, its post's position."""
    x: Floats
    diffused: Bools
    seats: Ints

    @classmethod
    def of(cls, scope: Scope) -> "Panel":
        topics = scope.corpus.manifest.topics
        return scope.about(None).cached("crowd-panel", topics, Panel, lambda: _gather(scope))


def _typed_topics(scope: Scope) -> dict[str, bool]:
    """Whether each topic with a type is trending."""
    from midmod.analysis.event_types import topic_types

    types = {name: kind for name, kind in topic_types(scope).items() if kind}
    missing = []
    if lacking := [kind for kind in ("informative", "trending") if kind not in types.values()]:
        missing.append(
            f"it has no {' and no '.join(lacking)} topic (define one with `midmod topic`)"
        )
    if not scope.has_graph:
        missing.append("no follows join its accounts (import a table of follows)")
    if missing:
        raise TooLittleData(f"{', and '.join(missing)}.")
    return {name: kind == "trending" for name, kind in sorted(types.items())}


def _gather(scope: Scope) -> Panel:
    scope = scope.about(None)
    topics = _typed_topics(scope)
    cascades, rng = Cascades.of(scope, scope.cutoff), scope.rng()
    matches = np.array([scope.about(name).on_topic[cascades.post] for name in topics])
    topic = matches.argmax(axis=0)
    trending = np.array(list(topics.values()))[topic]
    # A post on two topics could have either label, and could not be left out with one of them.
    single = np.flatnonzero(
        (matches.sum(axis=0) == 1) & ~scope.corpus.posts.embedded[cascades.post]
    )
    chosen = _balance(_with_voters(scope, cascades, single), trending, rng)
    pieces = []
    for past, rows in _by_moment(scope, cascades.posted[chosen]):
        seated = [_seat(past, cascades, cascade, rng) for cascade in chosen[rows]]
        keys = pair_keys(np.repeat(rows, SEATS), np.concatenate(seated))
        keys, first, seats = np.unique(keys, return_index=True, return_counts=True)
        row, follower = keys >> 32, keys.astype(np.int32)
        x = _pair_features(PaperFeatures(past), cascades.author[chosen[row]], follower)
        pieces.append((row, x, first % SEATS < REPOSTER_SEATS, seats))
    votes = map(np.concatenate, zip(*pieces, strict=True))
    return Panel(tuple(topics), cascades.post[chosen], topic[chosen], trending[chosen], *votes)


def _with_voters(scope: Scope, cascades: Cascades, candidates: Ints) -> Ints:
    """The cascades that some of the author's followers joined, and some did not."""
    found = [candidates[:0]]
    for past, rows in _by_moment(scope, cascades.posted[candidates]):
        these, edges = candidates[rows], past.edges
        if past.has_graph:
            author = cascades.author[these]
            row, reposter = cascades.first_reposts(these, cascades.size[these])
            joined = np.unique(pair_keys(row, reposter)[edges.find(author[row], reposter) >= 0])
            reposters = np.bincount(joined >> 32, minlength=len(these))
            followers = np.bincount(edges.followee, minlength=author.max() + 1)[author]
            found.append(these[(reposters > 0) & (reposters < followers)])
    return np.concatenate(found)


def _balance(candidates: Ints, trending: Bools, rng: np.random.Generator) -> Ints:
    classes = candidates[trending[candidates]], candidates[~trending[candidates]]
    count = min(MOST_POSTS, *map(len, classes))
    if count < LEAST_POSITIVES:
        raise TooLittleData(
            f"followers passed on only {len(classes[0]):,} trending and {len(classes[1]):,} "
            f"informative posts with some history before them, and {LEAST_POSITIVES} of each are "
            "needed. Add topics, or widen them."
        )
    return np.sort(np.concatenate([rng.choice(one, count, replace=False) for one in classes]))


def _seat(past: Scope, cascades: Cascades, cascade: int, rng: np.random.Generator) -> Ints:
    """The follower in each of a post's seats, reposters first."""
    author, start = cascades.author[cascade], cascades.start[cascade]
    first, last = np.searchsorted(past.edges.followee, np.array([author, author + 1]))
    followers = past.edges.follower[first:last]
    joined = np.isin(followers, cascades.actor[start : start + cascades.size[cascade]], kind="sort")
    groups = (followers[joined], REPOSTER_SEATS), (followers[~joined], BYSTANDER_SEATS)
    return np.concatenate(
        [
            np.resize(rng.choice(group, min(seats, len(group)), replace=False), seats)
            for group, seats in groups
        ]
    )


@dataclass(frozen=True)
class Voter:
    """A Bayesian logistic regression, in which passing a post on may change every slope."""

    scaler: Scaler
    posterior: Posterior

    @classmethod
    def fit(cls, panel: Panel, posts: Bools) -> Self:
        """From some of the panel's posts. The two types weigh the same, and a post as one case."""
        rows = posts[panel.voted_on]
        y = panel.trending[panel.voted_on[rows]]
        share = panel.trending[posts].mean()
        weights = panel.seats[rows] / SEATS / np.where(y, 2 * share, 2 * (1 - share))
        scaler = Scaler.fit(panel.x[rows], weights)
        design = _design(scaler, panel.x[rows], panel.diffused[rows])
        return cls(scaler, fit_logistic(design, y, weights=weights, prior_sd=_SLOPE_SD))

    def logits(self, x: Floats, diffused: Bools) -> Floats:
        return self.posterior.logits(_design(self.scaler, x, diffused))

    def leaning(self, scope: Scope, cascades: Cascades, shots: Snapshots) -> Floats:
        """The mean log odds of "trending" among each cascade's first reposters, or NaN."""
        counts = np.minimum(shots.seen, REPOSTER_SEATS)
        row, reposter = cascades.first_reposts(shots.cascade, counts)
        author, logits = cascades.author[shots.cascade[row]], np.full(len(row), np.nan)
        for past, pairs in _by_moment(scope, cascades.posted[shots.cascade[row]]):
            features = PaperFeatures(past)
            known = pairs[past.observed[author[pairs]] & past.observed[reposter[pairs]]]
            for start in range(0, len(known), _PIECE):
                piece = known[start : start + _PIECE]
                x = _pair_features(features, author[piece], reposter[piece])
                logits[piece] = self.logits(x, np.ones(len(piece), bool))
        return mean_by_row(row, logits, len(shots))


def _design(scaler: Scaler, x: Floats, diffused: Bools) -> Floats:
    scaled, sign = scaler.transform(x), np.where(diffused, 1, -1).astype(x.dtype)[:, None]
    return np.hstack([scaled, sign, scaled * sign])


def voter_if_possible(scope: Scope) -> Voter | None:
    try:
        panel = Panel.of(scope)
    except TooLittleData:
        return None
    return Voter.fit(panel, np.ones(len(panel.post), bool))
