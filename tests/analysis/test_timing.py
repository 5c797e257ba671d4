"""When to post, on posts whose true best time and confounders are known."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner

from midmod import InputError, Study, TooLittleData
from midmod.cli import main
from midmod.models.lift import Comparison
from midmod.runtime.clock import DAY, HOUR, MINUTE, hour_of_week, to_moment
from midmod.store.schema import TIME
from midmod.synthetic import generate
from tests.conftest import build_study

ZONE = "America/New_York"
START = to_moment("2024-01-01T00:00-05:00")
DAYS = 140


@dataclass
class Posts:
    """Originals at random times, across a change to daylight saving."""

    rng: np.random.Generator
    time: np.ndarray
    author: np.ndarray

    @classmethod
    def draw(cls, count=9000, authors=60, seed=0):
        rng = np.random.default_rng(seed)
        times = START + np.sort(rng.integers(DAYS * DAY, size=count))
        return cls(rng, times, rng.integers(authors, size=count))

    @property
    def hour(self):
        return hour_of_week(self.time, ZONE) % 24

    def study(self, folder, rate=None, *, reposts=None, is_reply=None, fans=lambda author: 0):
        """With no follows. ``fans`` gives the group of accounts that reposts each author."""
        reposts = self.rng.poisson(rate) if reposts is None else reposts
        count, of = len(self.time), np.repeat(np.arange(len(self.time)), reposts)
        reposter = 1000 * (1 + fans(self.author[of])) + self.rng.integers(50, size=len(of))
        replied = np.flatnonzero(is_reply) if is_reply is not None else []
        reply_to = np.full(count + len(of), -1)
        reply_to[replied] = 10**9
        table = {
            "post_id": np.arange(count + len(of)),
            "author_id": np.concatenate([self.author, reposter]),
            "repost_of": np.concatenate([np.full(count, -1), of]),
            "reply_to_id": reply_to,
        }
        table = {name: pa.array(ids, mask=ids < 0).cast(pa.string()) for name, ids in table.items()}
        times = pa.array(np.concatenate([self.time, self.time[of] + 20 * MINUTE]), TIME)
        return build_study(folder, [pa.table(table | {"created_at": times})], {}, ZONE)


def hours_of(best):
    return {hour % 24 for hour in range(best.start_hour, best.start_hour + best.hours)}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    posts = Posts.draw()
    rate = 0.2 * (1 + posts.author % 5) * np.where(np.isin(posts.hour, [23, 0]), 2, 1)
    reposts = posts.rng.poisson(rate)
    return posts, reposts, posts.study(tmp_path_factory.mktemp("planted"), reposts=reposts)


def test_a_planted_time_is_found_on_local_clocks(planted):
    advice = planted[2].timing()
    assert (advice.best.days, hours_of(advice.best)) == ("every day", {23, 0})
    assert 1.6 < advice.best.low < 2 < advice.best.high < 2.5
    assert "from 23:00 to 01:00 every day (America/New_York time)" in advice.headline()
    smoothed = advice.hours_of_week["smoothed_lift"].to_numpy().reshape(7, 24)
    assert smoothed[:, [0, 23]].min() > 1.5 > 1.2 > smoothed[:, 1:23].max()
    assert all(chart.spec["layer"] for chart in advice.charts().values())


def test_the_periods_count_every_post_but_the_last_days(planted):
    posts, reposts, study = planted
    cutoff = START + 100 * DAY
    every = np.concatenate([posts.time, np.repeat(posts.time, reposts) + 20 * MINUTE])
    mature = posts.time <= every[every < cutoff].max() - DAY
    made, drawn = (np.bincount(posts.hour[mature] // 6, each) for each in (None, reposts[mature]))
    table = study.timing(as_of="2024-04-10T00:00-05:00").to_pandas()
    assert list(table["period"]) == ["00-06", "06-12", "12-18", "18-24"]
    assert list(table["post_share"]) == pytest.approx(made / made.sum())
    assert list(table["diffusion_share"]) == pytest.approx(drawn / drawn.sum())
    assert list(table["diffusion_rate"]) == pytest.approx(drawn / made)


def test_the_command_gives_json_and_the_hours_of_the_week(planted, tmp_path):
    arguments = ["timing", str(planted[2].folder), "--json"]
    assert json.loads(CliRunner().invoke(main, arguments).stdout)["best"]["start_hour"] == 23
    CliRunner().invoke(main, [*arguments, "--by-hour", "-o", str(tmp_path / "week.csv")])
    assert len((tmp_path / "week.csv").read_text().splitlines()) == 169


def test_a_time_on_one_day_of_the_week_is_found(tmp_path):
    posts = Posts.draw(20_000)
    rate = np.where(hour_of_week(posts.time, ZONE) // 3 == (24 + 9) // 3, 1.5, 0.5)
    assert str(posts.study(tmp_path, rate).timing().best) == "from 09:00 to 12:00 on Tuesdays"


def test_a_time_that_draws_every_diffusion_is_found(tmp_path):
    posts = Posts.draw(3000)
    assert hours_of(posts.study(tmp_path, posts.hour // 3 == 4).timing().best) == {12, 13, 14}


def test_a_lead_that_rests_on_a_campaign_is_called_so(planted, tmp_path):
    posts = Posts.draw()
    boosted = (posts.hour == 8) & (posts.rng.random(len(posts.time)) < 0.3)
    advice = posts.study(tmp_path, np.where(boosted, 25, 0.2)).timing()
    assert hours_of(advice.best) == {8}
    assert "campaign" in " ".join(advice.notes)
    assert "campaign" not in " ".join(planted[2].timing().notes)


def popular_accounts_post_then(posts, evening):
    posts.author[evening & (posts.rng.random(len(evening)) < 0.6)] %= 6
    return {"rate": np.where(posts.author < 6, 3, 0.3)}


def habits_changed_as_the_audience_grew(posts, evening):
    late = posts.time > START + DAYS // 2 * DAY
    posts.time[late & (posts.hour >= 6) & (posts.hour < 12)] += 12 * HOUR
    return {"rate": np.where(late, 1.5, 0.2)}


def replies_come_by_day(posts, evening):
    is_reply = ~evening & (posts.rng.random(len(evening)) < 0.7)
    return {"rate": np.where(is_reply, 0.05, 1), "is_reply": is_reply}


def a_few_posts_went_viral(posts, evening):
    rate = np.full(len(evening), 0.4)
    rate[posts.rng.choice(np.flatnonzero(evening), 4)] = 600
    return {"rate": rate}


def bursts_came_in_the_evening(posts, evening):
    rows = posts.rng.choice(len(evening), 3000, replace=False)
    nights = START + posts.rng.choice(DAYS - 2, 30, replace=False) * DAY + 19 * HOUR
    posts.time[rows] = posts.rng.choice(nights, 3000) + posts.rng.integers(3 * HOUR, size=3000)
    return {"rate": np.where(np.isin(np.arange(len(evening)), rows), 2, 0.4)}


@pytest.mark.parametrize(
    "confounder",
    [
        popular_accounts_post_then,
        habits_changed_as_the_audience_grew,
        replies_come_by_day,
        a_few_posts_went_viral,
        bursts_came_in_the_evening,
    ],
)
def test_a_time_that_only_looks_good_is_not_advised(confounder, tmp_path):
    posts = Posts.draw()
    advice = posts.study(tmp_path, **confounder(posts, posts.hour >= 18)).timing()
    rates = advice.table["diffusion_rate"].to_pylist()
    assert rates[3] > 1.4 * np.mean(rates[:3])
    assert any("but a lift of only" in note for note in advice.notes)
    assert advice.best is None
    assert "no clear difference" in advice.headline()
    assert advice.table["lift"][3].as_py() == pytest.approx(1, abs=0.2)


def test_each_audience_has_its_own_time(tmp_path):
    posts = Posts.draw(14_000, authors=100)
    posts.author[::7] = 0
    good = posts.hour // 3 == np.where(posts.author % 2, 2, 6)
    study = posts.study(tmp_path, np.where(good, 0.9, 0.3), fans=lambda author: author % 2)
    busy, quiet = study.timing("0"), study.timing("1")
    assert (hours_of(busy.best), hours_of(quiet.best)) == ({18, 19, 20}, {6, 7, 8})
    assert busy.posts <= np.sum(posts.author == 0) < quiet.posts
    assert any("followers and past reposters" in note for note in quiet.notes)
    with pytest.raises(InputError, match="no account"):
        study.timing("nobody")
    with pytest.raises(TooLittleData, match="by the author's audience"):
        study.timing("1003")


def test_few_diffusions_are_too_little_data(planted):
    with pytest.raises(TooLittleData, match="at least 30"):
        planted[2].timing(as_of="2024-01-02T12:00")


@pytest.mark.parametrize(
    ("settings", "hours"),
    [({"best_hours": (19, 20)}, {19, 20}), ({"popular_hours": (19, 20)}, None)],
)
def test_on_a_generated_network(settings, hours, tmp_path):
    network = generate(accounts=300, posts=30_000, **settings)
    build_study(tmp_path, [network.posts], {}, network.timezone)
    best = Study(tmp_path).timing().best
    assert (best and hours_of(best)) == hours


def test_false_alarms_are_rare_and_intervals_cover():
    """Heavy tails, lucky days and evenings, and accounts with hours of their own."""
    hours = np.arange(168) % 24
    windows = np.array([(hours - at) % 24 < span for at in range(24) for span in (1, 3, 6, 12)])
    alarms, covered = 0, []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        account, day = rng.integers(50, size=3000), rng.integers(42, size=3000)
        hour = rng.normal(rng.uniform(6, 22, 50)[account], 4).astype(int) % 24
        luck = rng.normal(0, 0.4, (42, 4))[day, hour // 6] + rng.normal(0, 1, 3000)
        outcome = rng.poisson(0.2 * np.exp(rng.normal(0, 0.6, 50)[account] + luck)).astype(float)
        posts = Comparison(outcome, day % 7 * 24 + hour, day, account, [day // 7, account])
        alarms += posts.best_window(windows, rng) is not None
        low, high = posts.lifts(hours // 6).interval()
        covered += list((low < 1) & (high > 1))
    assert alarms <= 5
    assert 0.86 < np.mean(covered) < 0.98
