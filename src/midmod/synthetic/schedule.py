"""Who posts when, on which topic, and to whom."""

from dataclasses import dataclass

import numpy as np

from midmod.runtime import clock
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.synthetic.population import Graph, Lottery, People
from midmod.synthetic.settings import Settings

_BY_HOUR = (
    4,
    2.5,
    1.5,
    1,
    1,
    2,
    4,
    7,
    10,
    12,
    12,
    12,
    13,
    12,
    11,
    11,
    11,
    12,
    13,
    14,
    14,
    12,
    9,
    6,
)
_BY_WEEKDAY = (1, 1.05, 1.05, 1.05, 0.95, 0.7, 0.7)
_MEDIA_SHARE = 0.2


@dataclass(frozen=True)
class Originals:
    """Posts that can start a cascade. -1 stands for none."""

    time: Ints
    author: Ints
    topic: Ints
    mentioned: Ints
    reply_to: Ints
    """A position among these posts."""
    has_media: Bools
    appeal: Floats
    timing: Floats
    """The effect of the hour of posting."""

    def __len__(self) -> int:
        return len(self.time)


class Schedule:
    def __init__(self, settings: Settings, people: People, graph: Graph) -> None:
        self._settings, self._people, self._graph = settings, people, graph
        self._habits = _habits(settings, people, graph)
        self._expected = _expected_shares(settings)
        weights = people.activity * np.exp(people.interest / 2) * self._habits.max(axis=1)
        self._author_shares = weights / weights.sum(axis=1, keepdims=True)
        self._habits /= self._habits.max(axis=1, keepdims=True)
        # People talk to those whom they also repost, so that talk is evidence of affinity.
        closeness = np.exp(graph.log_odds / 2)
        self._followers = Lottery(graph.followee, closeness, len(people))
        self._followees = Lottery(graph.follower, closeness, len(people))

    def counts(self, posts: int, rng: np.random.Generator) -> Ints:
        """Share out the posts, by hour of the collection and topic."""
        return rng.multinomial(posts, self._expected.ravel()).reshape(self._expected.shape)

    def originals(self, counts: Ints, first_hour: int, rng: np.random.Generator) -> Originals:
        """The posts of some consecutive rows of ``counts``, in order of time."""
        hour, column = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
        seconds = (first_hour + hour) * 3600 + rng.integers(3600, size=len(hour))
        order = np.argsort(seconds)
        time = self._settings.start + seconds[order] * clock.SECOND
        topic = np.where(column == counts.shape[1] - 1, -1, column)[order]
        author = self._authors(time, topic, rng)
        return self.compose(time, author, topic, self._replies(time, author, rng), rng)

    def compose(
        self, time: Ints, author: Ints, topic: Ints, reply_to: Ints, rng: np.random.Generator
    ) -> Originals:
        """Give posts their mentions, media and appeal."""
        settings, count = self._settings, len(time)
        mentioned = np.full(count, -1)
        rows = np.flatnonzero(rng.random(count) < settings.mention_share)
        edge = self._followers.draw(author[rows], rng)
        named = self._graph.follower[edge]
        known = (edge >= 0) & (self._people.joined[named] <= time[rows])
        mentioned[rows[known]] = named[known]
        is_reply = reply_to >= 0
        mentioned[is_reply] = author[reply_to[is_reply]]
        has_media = rng.random(count) < _MEDIA_SHARE
        appeal = rng.normal(0, settings.appeal_sd, count)
        appeal += settings.media_effect * has_media + settings.reply_effect * is_reply
        timing = settings.best_hours_effect * np.isin(self._hour(time), settings.best_hours)
        return Originals(time, author, topic, mentioned, reply_to, has_media, appeal, timing)

    def _hour(self, time: Ints) -> Ints:
        return clock.hour_of_week(time, self._settings.timezone) % 24

    def _authors(self, time: Ints, topic: Ints, rng: np.random.Generator) -> Ints:
        """Draw by activity and interest, until the account has joined and is about."""
        hour = self._hour(time)
        author = np.empty(len(time), np.int64)
        for index, shares in enumerate(np.roll(self._author_shares, 1, axis=0), start=-1):
            rows = np.flatnonzero(topic == index)
            while len(rows):
                drawn = rng.permutation(
                    np.repeat(np.arange(len(shares)), rng.multinomial(len(rows), shares))
                )
                author[rows] = drawn
                away = rng.random(len(rows)) > self._habits[drawn, hour[rows]]
                rows = rows[away | (self._people.joined[drawn] > time[rows])]
        return author

    def _replies(self, time: Ints, author: Ints, rng: np.random.Generator) -> Ints:
        """For some posts, the latest earlier post of an account that the author follows."""
        count = len(time)
        rows = np.flatnonzero(rng.random(count) < self._settings.reply_share)
        edge = self._followees.draw(author[rows], rng)
        followee = self._graph.followee[edge].astype(np.int64)
        timelines = np.sort(author * count + np.arange(count))
        latest = timelines[np.searchsorted(timelines, followee * count + rows) - 1] % count
        found = (edge >= 0) & (author[latest] == followee) & (time[latest] < time[rows])
        reply_to = np.full(count, -1)
        reply_to[rows[found]] = latest[found]
        return reply_to


def _habits(settings: Settings, people: People, graph: Graph) -> Floats:
    """How much each account favours each local hour."""
    hours = np.arange(24)
    habits: Floats = np.exp(0.5 * np.cos((hours - people.peak_hour[:, None]) * np.pi / 12))
    if len(settings.popular_hours):
        popular = np.argsort(-graph.follower_counts, kind="stable")[: max(1, len(people) // 10)]
        habits[popular] *= np.where(np.isin(hours, settings.popular_hours), 5, 0.2)
    return habits


def _expected_shares(settings: Settings) -> Floats:
    """Each hour's and topic's share of the posts. The last column is for no topic."""
    edges = np.arange(settings.hours + 1)
    hour_of_week = clock.hour_of_week(settings.start + edges[:-1] * clock.HOUR, settings.timezone)
    rhythm = np.outer(_BY_WEEKDAY, _BY_HOUR).ravel()[hour_of_week]
    rhythm /= rhythm.sum()
    columns = []
    for topic in settings.planted_topics:
        column = topic.share * rhythm
        for burst in topic.bursts:
            remaining = np.exp(-np.maximum(edges - burst.day * 24, 0) / burst.hours)
            column += burst.share * (remaining[:-1] - remaining[1:])
        columns.append(column)
    shares = np.column_stack([*columns, max(1 - np.sum(columns), 1e-12) * rhythm])
    return np.asarray(shares / shares.sum())
