"""Keeping to a rate limit: the one in a server's headers, or else the documented one."""

import math
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime

_HEADER_PREFIXES = ("ratelimit-", "x-ratelimit-", "x-rate-limit-")


@dataclass(frozen=True)
class Limit:
    """A documented number of requests per window."""

    name: str
    requests: int
    seconds: float


class Limiter:
    """One limit at one server. Times are those of ``time.monotonic``."""

    def __init__(self, documented: Limit) -> None:
        self._documented = documented
        self._finished: deque[float] = deque(maxlen=documented.requests)
        # Responses arrive out of order, so each window keeps its own lowest remainder.
        self._windows: dict[str, tuple[int, float]] = {}
        self._in_flight = 0
        self._answered = self._has_headers = False

    def delay(self, now: float) -> float:
        """0 if a request may start now, else when to ask again unless a response comes first."""
        self._windows = {key: window for key, window in self._windows.items() if window[1] > now}
        if spent := [ends for left, ends in self._windows.values() if left <= self._in_flight]:
            return max(spent) - now
        if self._in_flight and (not self._answered or (self._has_headers and not self._windows)):
            return math.inf  # One request finds out what a new window allows.
        if self._has_headers:
            return 0
        while self._finished and self._finished[0] + self._documented.seconds <= now:
            self._finished.popleft()
        if len(self._finished) + self._in_flight < self._documented.requests:
            return 0
        return self._finished[0] + self._documented.seconds - now if self._finished else math.inf

    def start(self) -> None:
        self._in_flight += 1

    def finish(self, headers: Mapping[str, str], now: float) -> None:
        self._in_flight -= 1
        self._answered = True
        self._finished.append(now)
        if reported := reported_window(headers):
            key, left, seconds = reported
            lowest, ends = self._windows.get(key, (left, now + seconds))
            self._windows[key] = min(left, lowest), ends
            self._has_headers = True
        else:  # The server may have counted it all the same.
            self._windows = {key: (left - 1, ends) for key, (left, ends) in self._windows.items()}

    def pause(self, seconds: float, now: float) -> None:
        _, ends = self._windows.get("pause", (0, now))
        self._windows["pause"] = 0, max(ends, now + seconds)


def reported_window(headers: Mapping[str, str]) -> tuple[str, int, float] | None:
    """The window's name, the requests left in it, and the seconds until it ends."""
    for prefix in _HEADER_PREFIXES:
        try:
            reset, left = headers[f"{prefix}reset"], int(headers[f"{prefix}remaining"])
            # Whole seconds are rounded down.
            ends = int(reset) + 1 if reset.isdigit() else datetime.fromisoformat(reset).timestamp()
            return reset, left, ends - _server_time(headers)
        except (KeyError, ValueError, OverflowError):
            continue
    return None


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a Retry-After header asks for, or 0."""
    value = headers.get("retry-after", "")
    try:
        if value.isdigit():
            return float(value)
        return max(0, parsedate_to_datetime(value).timestamp() - _server_time(headers))
    except (ValueError, OverflowError):
        return 0


def _server_time(headers: Mapping[str, str]) -> float:
    """This machine's clock, unless the server's coarser Date header shows that it is off."""
    now = time.time()
    try:
        theirs = parsedate_to_datetime(headers.get("date", "")).timestamp()
    except (ValueError, OverflowError):
        return now
    return now if 0 <= now - theirs < 1.5 else theirs
