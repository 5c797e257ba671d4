"""What to generate, and the parameters to plant."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from math import isfinite, log
from numbers import Integral

import numpy as np

from midmod.errors import InputError
from midmod.runtime import clock


@dataclass(frozen=True)
class Burst:
    """A sudden rise in a topic's posts, which then fades exponentially."""

    day: float
    """When it starts, in days from the start of the collection."""
    share: float = 0.012
    """Its posts, as a share of all originals."""
    hours: float = 8.0
    """The mean time from its start to one of its posts."""


@dataclass(frozen=True)
class Topic:
    """Each post on a topic holds one of its keywords, and no other post does."""

    name: str
    keywords: Sequence[str]
    share: float = 0.1
    """Its posts outside bursts, as a share of all originals."""
    bursts: Sequence[Burst] = ()

    @property
    def type(self) -> str:
        in_bursts = sum(burst.share for burst in self.bursts)
        return "trending" if in_bursts > self.share else "informative"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of ``generate``. Effects and their spreads (``_sd``) are in log odds.

    A follower who is shown a post passes it on with log odds::

        intercept + influence[followee] + responsiveness[follower] + affinity[pair]
        + community_effect (in the same community) + interest[follower, topic]
        + appeal[post] + best_hours_effect (posted in best_hours)
        + mention_effect (first hop, if the post names the follower)
        + later_hop_effect (shown by someone other than the author)

    The intercept is solved for, so that ``repost_share`` comes out.
    """

    accounts: int = 600
    days: float = 90
    posts: int = 60_000
    """Reposts included. Cascades are random, so the count is near this and not exact."""
    follows: int | None = None
    """Exact. By default 30 per account, or a fifth of all pairs if that is fewer."""
    random_state: int = 0
    topics: Sequence[Topic] | None = None
    """By default ``health``, which is steady, and ``storm``, which has five bursts."""
    timezone: str = "America/New_York"
    first_day: date = date(2024, 1, 1)
    via: bool = False
    """Whether posts have ``via_id``, as Bluesky's do."""

    communities: int = 6
    late_share: float = 0.1
    """Accounts that join during the collection."""
    trend_seeker_share: float = 0.15
    """Accounts that react mainly to trending topics."""
    repost_share: float = 0.25
    """Reposts, of all posts."""
    quote_share: float = 0.05
    """Quotes, of all diffusions. A quote passes the original on, and starts its own cascade."""
    outside_share: float = 0.04
    """Diffusions that did not arrive along a follow."""
    reply_share: float = 0.08
    mention_share: float = 0.1

    influence_sd: float = 0.5
    responsiveness_sd: float = 0.7
    affinity_sd: float = 1.0
    interest_sd: float = 0.6
    appeal_sd: float = 1.0
    """Of the part of a post's appeal that nothing in the data shows."""
    community_effect: float = 0.8
    trend_seeker_effect: float = 1.5
    """Added to a trend seeker's interest in trending topics, and taken from all the rest."""
    media_effect: float = 0.4
    reply_effect: float = -1.5
    mention_effect: float = 3.0
    later_hop_effect: float | None = None
    """By default -1.5, and lower where more reposts would make whole-network cascades common."""
    delay_median_minutes: float = 20.0
    delay_sigma: float = 1.4
    """The standard deviation of the logarithm of the delay from exposure to repost."""

    best_hours: Sequence[int] = ()
    """Local hours, 0 to 23, whose posts really do better."""
    best_hours_effect: float = 0.7
    popular_hours: Sequence[int] = ()
    """Local hours in which the most followed tenth of accounts mostly post: a confounder."""

    def __post_init__(self) -> None:
        for name in ("accounts", "posts", "follows", "random_state", "communities"):
            if not isinstance(value := getattr(self, name), Integral | None):
                raise InputError(f"{name} must be a whole number, not {value!r}.")
        for name, (least, most) in _RANGES.items():
            _check_range(name, getattr(self, name), least, most)
        for name, value in vars(self).items():
            if name.endswith("_sd"):
                _check_range(name, value, 0, 5)
            elif name.endswith("_effect") and value is not None:
                _check_range(name, value, -50, 10)
        _check_range("follows", self.follow_count, 1, self.accounts * (self.accounts - 1) // 2)
        for hour in (*self.best_hours, *self.popular_hours):
            _check_range("An hour", hour, 0, 23)
        clock.time_zone(self.timezone)
        self._check_topics()

    def _check_topics(self) -> None:
        topics = self.planted_topics
        if len({topic.name for topic in topics}) < len(topics):
            raise InputError("Two topics have the same name. Give each its own.")
        total = 0.0
        for topic in topics:
            words = topic.keywords
            if isinstance(words, str) or not words or not all(w.strip("*# ") for w in words):
                raise InputError(f"Topic {topic.name!r} needs a list of keywords, none empty.")
            _check_range(f"The share of {topic.name!r}", topic.share, 0, 1)
            for burst in topic.bursts:
                _check_range(f"The day of a burst of {topic.name!r}", burst.day, 0, self.days)
                _check_range(f"The share of a burst of {topic.name!r}", burst.share, 0, 1)
                _check_range(f"The hours of a burst of {topic.name!r}", burst.hours, 0.1, 10_000)
            total += topic.share + sum(burst.share for burst in topic.bursts)
        _check_range("The sum of the topics' and bursts' shares", round(total, 9), 0, 1)

    @cached_property
    def planted_topics(self) -> tuple[Topic, ...]:
        if self.topics is not None:
            return tuple(self.topics)
        bursts = [Burst(self.days * part) for part in (0.12, 0.33, 0.55, 0.72, 0.885)]
        return (
            Topic("health", ("vaccine", "clinic", "nutrition"), 0.12),
            Topic("storm", ("storm", "blackout", "evacuation"), 0.01, bursts),
        )

    @property
    def follow_count(self) -> int:
        if self.follows is not None:
            return self.follows
        return max(1, min(30 * self.accounts, self.accounts * (self.accounts - 1) // 5))

    @property
    def start(self) -> int:
        zone = clock.time_zone(self.timezone)
        return clock.to_moment(datetime.combine(self.first_day, time(), zone))

    @property
    def hours(self) -> int:
        return round(self.days * 24)

    @property
    def end(self) -> int:
        return self.start + self.hours * clock.HOUR

    @property
    def diffusions_per_post(self) -> float:
        """The mean size of a cascade that gives ``repost_share``."""
        return self.repost_share / (1 - self.repost_share) / (1 - self.quote_share)

    @property
    def later_hop(self) -> float:
        if self.later_hop_effect is not None:
            return self.later_hop_effect
        return -1.5 - log(max(1, self.diffusions_per_post / 0.4))

    @property
    def scheduled_posts(self) -> int:
        """Posts that are neither reposts nor quotes."""
        not_quotes = 1 - self.quote_share * self.diffusions_per_post
        return max(1, round(self.posts * (1 - self.repost_share) * not_quotes))

    def stream(self, *purpose: int) -> np.random.Generator:
        """Random numbers for one purpose, unaffected by how many the others take."""
        return np.random.default_rng(np.random.SeedSequence(self.random_state, spawn_key=purpose))


_RANGES = {
    "accounts": (2, 10**7),
    "days": (1, 10_000),
    "posts": (1, 10**11),
    "random_state": (0, 2**64),
    "communities": (1, 1000),
    "late_share": (0, 0.9),
    "trend_seeker_share": (0, 1),
    "repost_share": (0.001, 0.8),
    "quote_share": (0, 0.1),
    "outside_share": (0, 0.5),
    "reply_share": (0, 1),
    "mention_share": (0, 1),
    "delay_median_minutes": (0.01, 100_000),
    "delay_sigma": (0, 3),
}


def _check_range(name: str, value: float, least: float, most: float) -> None:
    if not (isfinite(value) and least <= value <= most):
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {value:,}.")
