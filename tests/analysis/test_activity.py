"""Bursts and event types, on generated posting times whose truth is known."""

import numpy as np
import pytest

from midmod.analysis.activity import TRENDING_SHARE, measure_activity
from midmod.models.bursts import burst_spans
from midmod.runtime.clock import DAY, HOUR, hour_of_week, to_moment

START = to_moment("2015-01-05")
ZONE = "America/New_York"


def draw(rng, count, weights):
    """Posting times, from a weight for each hour."""
    hours = rng.choice(len(weights), int(count), p=weights / weights.sum())
    return START + hours * HOUR + rng.integers(HOUR, size=len(hours))


def week(days):
    return hour_of_week(START + np.arange(days * 24) * HOUR, ZONE)


def rhythm(days):
    hour = week(days)
    return np.exp(1.2 * np.cos((hour - 14) * np.pi / 12)) * np.where(hour < 120, 1, 0.4)


def spike(rng, count, day, hours):
    return START + (day * DAY + rng.exponential(hours * HOUR, int(count))).astype(np.int64)


def measure(days, topic, others=()):
    end = START + int(days * DAY)
    ours, every = (np.sort(np.concatenate(parts)) for parts in (topic, [*topic, *others]))
    return measure_activity(every[every < end], ours[ours < end], end, ZONE)


def random_topic(rng, share):
    """A topic of any size, span, drift and setting, with ``share`` of its posts in spikes."""
    days = rng.choice([14, 30, 90, 365])
    posts = 10 ** rng.uniform(2.3, 4)
    usual = rhythm(days) * np.repeat(rng.lognormal(0, 0.25, days), 24)
    drift = np.geomspace(1, 4 ** rng.uniform(-1, 1), days * 24)
    spikes = rng.integers(1, 2 + days // 15)
    topic = [draw(rng, posts * (1 - share), usual * drift)]
    for day in rng.uniform(0, days - 2, spikes):
        topic.append(spike(rng, posts * share / spikes, day, 10 ** rng.uniform(0, 1.4)))
    return measure(days, topic, [draw(rng, posts * rng.choice([0, 0.2, 5]), usual)])


def test_the_threshold_is_among_the_best_on_generated_topics():
    """As in the generator, a topic is truly trending if spikes gave most of its posts."""
    rng = np.random.default_rng(0)
    planted = rng.uniform(0, 1, 200)
    found = np.array([random_topic(rng, share).burst_share for share in planted])

    def accuracy(threshold):
        return np.mean((found > threshold) == (planted > 0.5))

    assert accuracy(TRENDING_SHARE) >= max(map(accuracy, np.arange(0.1, 0.9, 0.05))) - 0.02
    assert accuracy(TRENDING_SHARE) > 0.9


@pytest.mark.parametrize("days", [30, 2555])
@pytest.mark.parametrize("others", [0, 50_000])
def test_spikes_are_found_with_their_dates(days, others):
    rng = np.random.default_rng(1)
    starts = [round(days * 0.3), round(days * 0.8) + 0.5]
    topic = [draw(rng, 600, rhythm(days)), *(spike(rng, 700, day, 4) for day in starts)]
    found = measure(days, topic, [draw(rng, others, rhythm(days))])
    assert found.event_type == "trending"
    for burst, day in zip(found.bursts, starts, strict=True):
        assert (
            day - 1 < (burst.start - START) / DAY <= day <= (burst.peak - START) / DAY < day + 0.1
        )
        assert day + 0.5 < (burst.end - START) / DAY < day + 2
    assert found.burst_share == pytest.approx(0.7, abs=0.04)
    assert not any(burst.under_way for burst in found.bursts)
    assert found.curve["posts"].to_numpy().sum() == 2000


STEADY = {
    "flat": lambda days: rhythm(days),
    "growing tenfold": lambda days: rhythm(days) * np.geomspace(1, 10, days * 24),
    "on Fridays": lambda days: rhythm(days) * np.where(week(days) // 24 == 4, 20, 1),
    "at breakfast": lambda days: np.where(week(days) % 24 == 7, 50.0, 1),
    "in a weekly chat": lambda days: np.where(week(days) == 44, 200.0, 1),
}


@pytest.mark.parametrize("shape", STEADY)
@pytest.mark.parametrize("others", [0, 30_000])
@pytest.mark.parametrize("days", [30, 365])
def test_rhythm_and_gradual_change_are_not_bursts(shape, others, days):
    rng = np.random.default_rng(2)
    found = measure(days, [draw(rng, 5000, STEADY[shape](days))], [draw(rng, others, rhythm(days))])
    assert found.burst_share < 0.05


def test_one_busy_day_is_a_burst_of_an_informative_topic():
    rng = np.random.default_rng(3)
    found = measure(30, [draw(rng, 3000, rhythm(30)), spike(rng, 900, 10.6, 4)])
    assert (len(found.bursts), found.event_type) == (1, "informative")


def test_a_surge_of_the_whole_study_is_not_the_topics():
    rng = np.random.default_rng(4)
    volume = rhythm(30) * np.where(np.arange(720) // 48 == 5, 40, 1)
    assert measure(30, [draw(rng, 3000, volume)], [draw(rng, 30_000, volume)]).bursts == ()


def test_another_topics_surge_does_not_make_the_ordinary_days_a_burst():
    rng = np.random.default_rng(5)
    others = [draw(rng, 5000, rhythm(30)), spike(rng, 200_000, 12, 8)]
    assert measure(30, [draw(rng, 3000, rhythm(30))], others).burst_share < 0.02


def test_a_stray_old_post_does_not_make_the_collection_a_burst():
    rng = np.random.default_rng(6)
    assert measure(20, [draw(rng, 3000, rhythm(20)), [START - 900 * DAY]]).burst_share < 0.02


def test_a_burst_at_the_cutoff_is_under_way():
    rng = np.random.default_rng(7)
    topic = [draw(rng, 900, rhythm(30)), spike(rng, 500, 9, 5), spike(rng, 500, 29.8, 5)]
    assert [burst.under_way for burst in measure(30, topic).bursts] == [False, True]


@pytest.mark.parametrize(("days", "posts"), [(30, 29), (2, 5000), (30, 0)])
def test_a_thin_topic_has_no_type(days, posts):
    rng = np.random.default_rng(8)
    found = measure(days, [draw(rng, posts, rhythm(days))], [draw(rng, 500, rhythm(days))])
    assert (found.posts, found.event_type, found.burst_share) == (posts, None, None)


def test_the_spans_are_the_best_of_all_paths():
    rng = np.random.default_rng(9)
    paths = (np.arange(2**12)[:, None] >> np.arange(12)) & 1
    entries = (np.diff(paths, prepend=0) == 1).sum(axis=1)
    for _ in range(100):
        expected = rng.uniform(0.2, 2, 12)
        counts = rng.poisson(expected * rng.choice([1, 6], 12))
        best = paths[
            np.argmax(paths @ (counts * np.log(6) - 5 * expected) - entries * (np.log(12) + 3))
        ]
        edges = np.flatnonzero(np.diff(best, prepend=0, append=0))
        assert burst_spans(counts, expected) == list(zip(edges[::2], edges[1::2], strict=True))
