import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from midmod import Study
from midmod.crawl import journal
from midmod.crawl.client import CONCURRENCY
from midmod.errors import MidmodError, StudyBusy
from midmod.runtime import files
from tests.crawl.crawls import (
    crawl,
    cursor_of,
    each_once,
    is_timeline_of,
    on,
    raw_list_entries,
    raw_posts,
    spans,
)
from tests.crawl.servers import HANG_UP, Answer, html


def assert_whole(server, folder):
    assert raw_posts(folder) == each_once(server, server.world.recent_posts())
    assert raw_list_entries(folder) == 2 * len(server.world.follows())


def key_of(call):
    return call.path, str(call.query)


def test_passing_faults_lose_nothing(server, tmp_path):
    faults = [html(502), html(403), html(200), HANG_UP, Answer(b'{"feed": ['), Answer({}, 429)]
    tries = Counter()

    def fail_twice(call):
        tries[key_of(call)] += 1
        return faults[len(server.calls) % len(faults)] if tries[key_of(call)] <= 2 else None

    server.fault = fail_twice
    assert crawl(server, tmp_path).statuses == {"complete": 12}
    assert_whole(server, tmp_path)


def page_with_cursor(server, cursor):
    if server.platform == "mastodon":
        return Answer([], headers={"link": f'</?max_id={cursor}>; rel="next"'})
    return Answer({"feed": [], "cursor": cursor, "meta": {"next_token": cursor}})


def test_an_empty_page_with_a_cursor_is_not_the_end(server, tmp_path):
    def empty_first(call):
        if is_timeline_of(server, "hub", call) and not cursor_of(call):
            return page_with_cursor(server, "top")
        call.query = {name: value for name, value in call.query.items() if value != ["top"]}
        return None

    server.fault = empty_first
    crawl(server, tmp_path, depth=0)
    assert len(raw_posts(tmp_path)) == 25


def test_a_repeating_cursor_ends_the_timeline_where_it_got_to(server, tmp_path):
    def first_page_again(call):
        for name in ("cursor", "pagination_token", "max_id"):
            call.query.pop(name, None)

    server.fault = first_page_again
    summary = crawl(server, tmp_path, depth=0)
    posts = server.world["hub"].posts[:10]
    assert raw_posts(tmp_path) == each_once(server, posts)
    assert spans(server, tmp_path, "hub") == [(posts[-1].time, summary.observed_to, "capped")]


@on("bluesky")
def test_endless_empty_pages_end(server, tmp_path, monkeypatch):
    monkeypatch.setattr("midmod.crawl.paging.MOST_FRUITLESS_PAGES", 5)
    server.fault = lambda call: (
        is_timeline_of(server, "hub", call) and page_with_cursor(server, f"n{len(server.calls)}")
    )
    crawl(server, tmp_path, ["hub", "user1"], depth=0)
    assert spans(server, tmp_path, "hub") == [(None, None, "failed")]


@pytest.mark.parametrize("answer", [html(500), Answer({"feed": [1], "data": [1]})])
def test_a_failed_timeline_is_not_silence_and_is_tried_again(server, tmp_path, answer):
    server.fault = lambda call: is_timeline_of(server, "user1", call) and answer
    summary = crawl(server, tmp_path, ["hub", "user1"], depth=0)
    assert spans(server, tmp_path, "user1") == [(None, None, "failed")]
    assert "Failures" in " ".join(summary.notes)

    server.fault = lambda call: None
    assert crawl(server, tmp_path, ["hub", "user1"], depth=0).statuses == {"complete": 2}


def test_an_outage_stops_the_crawl_and_it_resumes(server, tmp_path):
    server.fault = lambda call: len(server.calls) > 10 and html(503)
    with pytest.raises(MidmodError, match=r"HTTP 503.*again to resume"):
        crawl(server, tmp_path)
    server.fault = lambda call: None
    crawl(server, tmp_path)
    assert_whole(server, tmp_path)


@on("x")
def test_an_expired_page_token_resumes_by_time(server, tmp_path):
    expired = [Answer({"errors": [{"parameters": {"pagination_token": ["c1"]}}]}, 400)]
    server.fault = lambda call: cursor_of(call) and expired and expired.pop()
    crawl(server, tmp_path, depth=0, max_follows=0)
    assert not expired and list(raw_posts(tmp_path).values()) == [1] * 25
    assert server.charged == 10 + 5 * 26


@on("x")
def test_x_s_newer_vocabulary_is_learned_once(server, tmp_path):
    server.noun = "post"
    crawl(server, tmp_path, depth=0)
    assert len(raw_posts(tmp_path)) == 25
    assert sum("tweet.fields" in call.query for call in server.calls) == 1


def test_the_rate_limit_in_the_headers_is_never_broken(server, tmp_path):
    server.rate_limit = (10 if server.platform == "x" else 25, 0.3)
    crawl(server, tmp_path)
    assert server.refused == 0
    assert max(Counter(map(server.bucket, server.calls)).values()) > server.rate_limit[0]
    assert_whole(server, tmp_path)


@on("bluesky")
def test_a_wait_of_hours_stops_the_crawl(server, tmp_path):
    server.fault = lambda call: Answer({}, 429, {"retry-after": "86400"})
    with pytest.raises(MidmodError, match="resume"):
        crawl(server, tmp_path)
    assert len(server.calls) == 1


@on("bluesky")
def test_requests_overlap(server, tmp_path):
    together = threading.Barrier(12, timeout=20)

    def wait_for_the_others(call):
        if "getAuthorFeed" in call.path and not cursor_of(call):
            together.wait()

    server.fault = wait_for_the_others
    assert crawl(server, tmp_path, server.world.accounts).statuses == {"complete": 12}


@pytest.mark.parametrize(
    ("server", "stop"),
    [("bluesky", signal.SIGINT), ("mastodon", signal.SIGKILL), ("x", signal.SIGKILL)],
    indirect=["server"],
)
def test_a_stopped_process_resumes_with_nothing_lost_or_doubled(server, tmp_path, stop):
    name = server.name(server.world["hub"])
    options = ["--accounts", name, "--server", server.url, "--max-cost", "100"]
    process = subprocess.Popen(
        [sys.executable, "-m", "midmod", "crawl", tmp_path, server.platform, *options]
    )
    once = threading.Lock()

    def stop_midway(call):
        if len(server.calls) >= 25 and once.acquire(blocking=False):
            os.kill(process.pid, stop)
            time.sleep(0.3)

    server.fault = stop_midway
    assert process.wait(60) != 0
    stopped, before = time.time(), [key_of(call) for call in server.calls]

    summary = crawl(server, tmp_path)

    assert_whole(server, tmp_path)
    assert summary.statuses == {"complete": 12} and summary.observed_to.timestamp() < stopped
    again = [call for call in server.calls[len(before) :] if key_of(call) in before]
    assert len(again) <= (0 if stop == signal.SIGINT else CONCURRENCY)
    assert summary.cost >= getattr(server, "charged", 0) / 1000


@on("bluesky")
def test_dying_just_after_writing_a_raw_file_doubles_nothing(server, tmp_path, monkeypatch):
    def die_after_the_rename(path):
        if path.is_dir():
            raise OSError("power cut")

    monkeypatch.setattr(journal, "RAW_FILE_BYTES", 10_000)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="power cut"):
        patch.setattr(files, "flush", die_after_the_rename)
        crawl(server, tmp_path)
    crawl(server, tmp_path)
    assert len(list(tmp_path.glob("raw/*.gz"))) > 1
    assert_whole(server, tmp_path)


@on("bluesky")
def test_a_second_crawler_is_told(server, tmp_path):
    told = []

    def start_another(call):
        if len(server.calls) == 1:
            with pytest.raises(StudyBusy) as busy:
                Study(tmp_path).crawl("bluesky", "hub.test", server=server.url)
            told.append(str(busy.value))

    server.fault = start_another
    crawl(server, tmp_path, depth=0)
    assert "Another crawl" in told[0]
