"""A subject's posting rate, what was to be expected of it, and its bursts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.corpus.scope import Scope
from midmod.models.bursts import baseline, burst_spans, moving_sum, volume_of
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY, HOUR, hour_of_week
from midmod.store.manifest import EventType
from midmod.store.schema import TIME

TRENDING_SHARE = 0.5
"""A topic is trending if more of its posts than this are in bursts. Set on generated topics."""
LEAST_POSTS = 30
LEAST_DAYS = 3
"""In less time a spike cannot be told from the daily rhythm."""
_LULL = 12 * HOUR
"""A burst is over once it has been quiet for this long."""
_UNCOLLECTED_DAYS = 3
"""A day with no post at all within this many days was not collected."""
_MOST_POINTS = 750


@dataclass(frozen=True)
class Burst:
    start: int
    end: int
    peak: int
    """The start of its busiest hour."""
    posts: int
    expected: float
    under_way: bool


@dataclass(frozen=True)
class Activity:
    posts: int
    days: float
    """For how long the study was collecting."""
    bursts: tuple[Burst, ...]
    curve: pa.Table
    """``time``, and the ``posts`` and ``expected`` posts in the ``step_hours`` from then."""
    step_hours: int

    @property
    def why_unclear(self) -> str | None:
        if self.posts < LEAST_POSTS:
            return f"it takes {LEAST_POSTS} posts"
        return f"it takes {LEAST_DAYS} days of data" if self.days < LEAST_DAYS else None

    @property
    def burst_share(self) -> float | None:
        return None if self.why_unclear else sum(one.posts for one in self.bursts) / self.posts

    @property
    def event_type(self) -> EventType | None:
        if (share := self.burst_share) is None:
            return None
        return "trending" if share > TRENDING_SHARE else "informative"


def activity_of(scope: Scope, *, reposts: bool = True) -> Activity:
    """The subject's activity in ``[since, cutoff)``."""

    def measure() -> Activity:
        posts, window = scope.corpus.posts, scope.post_range()
        counted = ~posts.embedded[window]
        if not reposts:
            counted &= ~posts.is_repost[window]
        times = posts.time[window]
        return measure_activity(
            times[counted], times[counted & scope.on_topic[window]], scope.cutoff, scope.timezone
        )

    return scope.cached("activity", reposts, Activity, measure)


def measure_activity(every: Ints, on_topic: Ints, cutoff: int, zone: str) -> Activity:
    """From the ordered times of all of a study's posts, and of the topic's among them."""
    if not len(on_topic):
        nothing = np.zeros(0, np.int64)
        return Activity(0, 0.0, (), *_curve(nothing, nothing, np.zeros(0)))
    hours = _collected_hours(every)
    counts, totals = (
        np.searchsorted(times, hours + HOUR) - np.searchsorted(times, hours)
        for times in (on_topic, every)
    )
    collected = (hours + HOUR > every[0]) & (hours <= every[-1])
    # When the topic is most of the study, the volume is its own and would explain any spike.
    volume = volume_of(totals - counts) if 2 * len(on_topic) <= len(every) else 1.0
    slots = hour_of_week(hours.ravel(), zone).reshape(hours.shape).astype(np.intp)
    expected = baseline(counts, collected.astype(float) * volume, slots)
    series = hours[collected], counts[collected], expected[collected]
    days = int(collected.sum()) / 24
    bursts = _bursts(*series, cutoff) if days >= LEAST_DAYS else ()
    return Activity(len(on_topic), days, bursts, *_curve(*series))


def _collected_hours(times: Ints) -> Ints:
    """The start of each hour, as days x 24."""
    midnights = np.arange(times[0] // DAY, times[-1] // DAY + 2) * DAY
    nearby = moving_sum(np.diff(np.searchsorted(times, midnights)).astype(float), _UNCOLLECTED_DAYS)
    hours: Ints = midnights[:-1][nearby > 0, None] + np.arange(24) * HOUR
    return hours


def _bursts(hours: Ints, counts: Ints, expected: Floats, cutoff: int) -> tuple[Burst, ...]:
    spans: list[tuple[int, int]] = []
    for start, stop in burst_spans(counts, expected):
        continues = spans and hours[start] - hours[spans[-1][1] - 1] - HOUR < _LULL
        spans.append((spans.pop()[0] if continues else start, stop))
    return tuple(
        Burst(
            start=int(hours[start]),
            end=min(int(hours[stop - 1]) + HOUR, cutoff),
            peak=int(hours[start + counts[start:stop].argmax()]),
            posts=int(counts[start:stop].sum()),
            expected=float(expected[start:stop].sum()),
            under_way=bool(cutoff - hours[stop - 1] - HOUR < _LULL),
        )
        for start, stop in spans
    )


def _curve(hours: Ints, counts: Ints, expected: Floats) -> tuple[pa.Table, int]:
    step = next((size for size in (1, 6, 24) if len(hours) <= size * _MOST_POINTS), 168)
    _, first, point = np.unique(
        (hours - hours[:1]) // (step * HOUR), return_index=True, return_inverse=True
    )
    columns = {
        "time": pa.array(hours[first], TIME),
        "posts": np.bincount(point, counts).astype(np.int64),
        "expected": np.bincount(point, expected).astype(float),
    }
    return pa.table(columns), step
