"""Showing a crawl's progress: a bar on a terminal, else a line now and then."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from midmod.crawl.crawler import Crawler
from midmod.crawl.network import Network
from midmod.runtime.progress import logger, say

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def meter(crawler: Crawler, network: Network) -> Iterator[Callable[[], None]]:
    """Yield a function to call several times a second."""
    began = last_line = time.monotonic()

    def write_line() -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            say(describe(crawler, network, last_line - began))

    if not (logger.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield write_line
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(16), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda: bar.update(
            task,
            completed=crawler.done,
            total=crawler.expected or None,
            description=describe(crawler, network, time.monotonic() - began),
        )


def describe(crawler: Crawler, network: Network, elapsed: float) -> str:
    done, expected = crawler.done, crawler.expected
    line = f"{done:,} of {expected:,} lists and timelines"
    paused = max(0, network.paused_until - time.monotonic())
    if done:
        line += f", about {duration(paused + elapsed * (expected - done) / done)} left"
    return f"{line} (rate limit: {duration(paused)})" if paused >= 1 else line


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
