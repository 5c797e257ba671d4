import time

import pytest

from midmod.errors import InputError, MidmodError
from tests.crawl.crawls import crawl, each_once, on, raw_posts, spans
from tests.crawl.servers import HANG_UP, Answer

pytestmark = on("x")


def test_x_does_not_start_without_a_limit_or_a_token(server, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="--max-cost"):
        crawl(server, tmp_path, max_cost=None)
    monkeypatch.delenv("X_BEARER_TOKEN")
    with pytest.raises(InputError, match="X_BEARER_TOKEN"):
        crawl(server, tmp_path)
    assert not server.calls


def test_the_limit_holds_across_resumes_and_nothing_is_bought_twice(server, tmp_path):
    whole = crawl(server, tmp_path / "whole").cost
    assert whole == server.charged / 1000
    server.charged = 0
    for limit in (0.005, 0.3, 0.3, 0.7):
        summary = crawl(server, tmp_path, max_cost=limit)
        assert limit - 0.075 < summary.cost == server.charged / 1000 <= limit
        assert not summary.finished and "Raise it" in summary.headline()

    assert crawl(server, tmp_path, max_cost=5).cost == whole == server.charged / 1000
    assert raw_posts(tmp_path) == each_once(server, server.world.recent_posts())


def test_a_timeline_that_the_money_cut_short_is_observed_from_its_oldest_post(server, tmp_path):
    summary = crawl(server, tmp_path, depth=0, max_follows=0, max_cost=0.12)
    kept = len(raw_posts(tmp_path))
    oldest = server.world["hub"].posts[kept - 1].time
    assert 0 < kept < 25
    assert spans(server, tmp_path, "hub") == [(oldest, summary.observed_to, "capped")]

    crawl(server, tmp_path, depth=0, max_follows=0, days=31)
    assert list(raw_posts(tmp_path).values()) == [1] * 25


def test_a_lost_response_counts_as_bought(server, tmp_path):
    def charge_and_hang_up(call):
        return "tweets" in call.path and server.answer(call) and HANG_UP

    server.fault = charge_and_hang_up
    summary = crawl(server, tmp_path, depth=0, max_follows=0, max_posts=10, max_cost=0.2)
    assert 10 < server.charged <= summary.cost * 1000 <= 200


@pytest.mark.parametrize(
    "answer",
    [Answer({"title": "CreditsDepleted"}, 402), Answer({"type": "problems/usage-capped"}, 429)],
)
def test_running_out_of_credit_stops_at_once(server, tmp_path, answer):
    server.fault = lambda call: answer
    with pytest.raises(MidmodError, match="Add credit"):
        crawl(server, tmp_path)
    assert len(server.calls) == 1


def test_requests_in_flight_hold_at_most_a_fifth_of_the_limit(server, tmp_path):
    asked, answered, peaks = [], [], []

    def watch(call):
        asked.append(worst := 0.015 * int(call.get("max_results", 0)))
        time.sleep(0.005)
        peaks.append(sum(asked) - sum(answered))
        answered.append(worst)

    server.fault = watch
    crawl(server, tmp_path, server.world.accounts, max_follows=0, max_cost=20)
    assert 1.5 <= max(peaks) <= 4
