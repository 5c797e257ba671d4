import math
import time
from email.utils import formatdate

import pytest

from midmod.crawl.limits import Limit, Limiter, reported_window, retry_after


def answered(limiter, now, headers=None):
    limiter.start()
    limiter.finish(headers or {}, now)


def test_without_headers_the_documented_limit_holds():
    limiter = Limiter(Limit("all", 3, 60))
    answered(limiter, 0)
    answered(limiter, 10)
    assert limiter.delay(20) == 0
    limiter.start()
    assert limiter.delay(20) == 40
    assert limiter.delay(60) == 0


def test_one_request_goes_first_to_learn_the_limit():
    limiter = Limiter(Limit("all", 100, 60))
    limiter.start()
    assert limiter.delay(0) == math.inf


def test_a_late_response_does_not_raise_the_remainder():
    limiter, reset = Limiter(Limit("all", 100, 60)), str(int(time.time()) + 50)
    for left in ("0", "5"):
        answered(limiter, 0, {"ratelimit-remaining": left, "ratelimit-reset": reset})
    assert limiter.delay(0) == pytest.approx(50, abs=5)


def test_a_pause_holds_every_request():
    limiter = Limiter(Limit("all", 100, 60))
    limiter.pause(7, now=0)
    assert (limiter.delay(2), limiter.delay(7)) == (5, 0)


@pytest.mark.parametrize(
    ("prefix", "reset", "seconds"),
    [
        ("ratelimit", "1000000300", 301),
        ("x-rate-limit", "1000000900", 901),
        ("x-ratelimit", "2001-09-09T01:47:00.500000Z", 20.5),
    ],
)
def test_windows_are_timed_by_the_servers_clock(prefix, reset, seconds):
    headers = {f"{prefix}-remaining": "7", f"{prefix}-reset": reset, "date": formatdate(1e9)}
    assert reported_window(headers) == (reset, 7, seconds)
    assert reported_window(headers | {f"{prefix}-reset": "soon"}) is None


@pytest.mark.parametrize(("value", "seconds"), [("30", 30), (formatdate(1e9 + 9), 9), ("x", 0)])
def test_retry_after(value, seconds):
    assert retry_after({"retry-after": value, "date": formatdate(1e9)}) == seconds
