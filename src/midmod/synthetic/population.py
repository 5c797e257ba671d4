"""The accounts' hidden traits, and who follows whom."""

from dataclasses import dataclass

import numpy as np

from midmod.runtime import clock
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.synthetic.settings import Settings

_WITHIN_COMMUNITY = 0.6
_FOLLOW_BACK = 0.2


class Lottery:
    """Draws an item from a group, in proportion to the items' weights."""

    def __init__(self, group_of: Ints, weights: Floats, groups: int) -> None:
        self._items = np.argsort(group_of, kind="stable")
        self._starts = np.searchsorted(group_of[self._items], np.arange(groups + 1))
        self._totals = np.concatenate([[0.0], np.cumsum(weights[self._items])])

    def draw(self, groups: Ints, rng: np.random.Generator) -> Ints:
        """One item from each of the groups, or -1 from an empty one."""
        first, stop = self._starts[groups], self._starts[groups + 1]
        tickets = rng.uniform(self._totals[first], self._totals[stop])
        places = np.searchsorted(self._totals, tickets, side="right") - 1
        return np.where(stop > first, self._items[np.minimum(places, stop - 1)], -1)


@dataclass(frozen=True)
class People:
    community: Ints
    fame: Floats
    """The logarithm of an account's pull on followers, inside the study and outside it."""
    activity: Floats
    peak_hour: Floats
    joined: Ints
    influence: Floats
    responsiveness: Floats
    trend_seeker: Bools
    interest: Floats
    """By topic and account. The last row, -1, is for posts on no topic."""

    def __len__(self) -> int:
        return len(self.community)


@dataclass(frozen=True)
class Graph:
    """Follows, in order of followee and then follower."""

    followee: Ints
    follower: Ints
    starts: Ints
    keys: Ints
    log_odds: Floats
    """The terms that belong to the edge, without the intercept."""

    @property
    def follower_counts(self) -> Ints:
        return np.diff(self.starts)

    def find(self, followee: Ints, follower: Ints) -> Ints:
        """The position of each follow, or -1 where there is none."""
        keys = followee.astype(np.int64) * (len(self.starts) - 1) + follower
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where((self.keys[places] == keys) & (follower >= 0), places, -1)


def draw_people(settings: Settings, rng: np.random.Generator) -> People:
    count = settings.accounts
    sizes = 1 / np.sqrt(np.arange(1, settings.communities + 1))
    community = rng.choice(settings.communities, count, p=sizes / sizes.sum())
    # Quantiles of a Pareto distribution, so that every random state has its few stars.
    fame = -np.log((rng.permutation(count) + 0.5) / count) / 1.2
    late = rng.permutation(count) < int(settings.late_share * count)
    joined = np.where(
        late,
        settings.start + rng.uniform(0.05, 0.9, count) * (settings.end - settings.start),
        settings.start - rng.uniform(30, 3000, count) * clock.DAY,
    )
    seeker = rng.random(count) < settings.trend_seeker_share
    trending = np.array([topic.type == "trending" for topic in settings.planted_topics] + [False])
    interest = rng.normal(0, settings.interest_sd, (len(trending), count))
    interest[-1] = 0
    interest += np.outer(np.where(trending, 1, -1), seeker) * settings.trend_seeker_effect
    return People(
        community=community,
        fame=fame,
        activity=np.exp(0.25 * fame + rng.normal(0, 0.8, count)),
        peak_hour=rng.uniform(0, 24, count),
        joined=joined.astype(np.int64) // clock.SECOND * clock.SECOND,
        influence=rng.normal(0, settings.influence_sd, count),
        responsiveness=rng.normal(0, settings.responsiveness_sd, count),
        trend_seeker=seeker,
        interest=interest,
    )


def draw_graph(settings: Settings, people: People, rng: np.random.Generator) -> Graph:
    keys = _draw_follows(settings, people, rng)
    followee, follower = (side.astype(np.int32) for side in np.divmod(keys, len(people)))
    log_odds = (
        people.influence[followee]
        + people.responsiveness[follower]
        + rng.normal(0, settings.affinity_sd, len(keys))
        + settings.community_effect * (people.community[followee] == people.community[follower])
    )
    starts = np.searchsorted(followee, np.arange(len(people) + 1))
    return Graph(followee, follower, starts, keys, log_odds)


def _draw_follows(settings: Settings, people: People, rng: np.random.Generator) -> Ints:
    """A degree-corrected block model (Karrer and Newman, 2011) with some follows returned."""
    count = len(people)
    appetite = rng.lognormal(0, 0.8, count)
    keys = np.empty(0, np.int64)
    sharpness = 1.0
    while missing := settings.follow_count - len(keys):
        draws = missing + missing // 2 + 100
        pull, push = np.exp(sharpness * people.fame), appetite**sharpness
        follower = rng.choice(count, draws, p=push / push.sum())
        followee = rng.choice(count, draws, p=pull / pull.sum())
        near = rng.random(draws) < _WITHIN_COMMUNITY
        neighbours = Lottery(people.community, pull, settings.communities)
        followee[near] = neighbours.draw(people.community[follower[near]], rng)
        distinct = followee != follower
        back = distinct & (rng.random(draws) < _FOLLOW_BACK * np.exp(-people.fame[followee] / 2))
        drawn = [(followee * count + follower)[distinct], (follower * count + followee)[back]]
        fresh = np.sort(np.concatenate(drawn))
        fresh = fresh[np.diff(fresh, prepend=-1) > 0]
        fresh = fresh[~np.isin(fresh, keys, assume_unique=True)]
        keys = np.concatenate([keys, rng.permutation(fresh)[:missing]])
        # In a dense graph the stars run out of followers, so later rounds favour them less.
        sharpness *= 0.8
    return np.sort(keys)
