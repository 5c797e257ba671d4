"""A crawl and its import with 100 ms of latency, against the same with one request at a time.

The local servers enforce each platform's documented limit. Run: python -m benchmarks.crawl
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from midmod import Study
from midmod.crawl import network
from tests.crawl.platforms import SERVERS, TOKEN
from tests.crawl.world import community

LATENCY_SECONDS = 0.1
# Accounts, and the limit. Each crawl fits one window: past that, only the limit sets the time.
CASES = {"bluesky": (150, (3000, 300)), "x": (150, (300, 900)), "mastodon": (70, (300, 300))}


def _seconds(platform: str, accounts: int, limit: tuple[int, int]) -> float:
    world = community(size=accounts, posts_each=20, hub_posts=100)
    with SERVERS[platform](world) as server, TemporaryDirectory() as folder:
        server.latency, server.rate_limit, server.page_size = LATENCY_SECONDS, limit, 1000
        options = {"server": server.url, "max_accounts": accounts, "max_cost": 1000}
        began = time.perf_counter()
        summary = Study(Path(folder)).crawl(platform, server.name(world["hub"]), **options)
        seconds = time.perf_counter() - began
    if server.refused or summary.posts != len(world.recent_posts()):
        raise RuntimeError(f"The crawl of {platform} broke the limit or lost posts.")
    return seconds


def run() -> list[dict]:
    rows = []
    with mock.patch.dict(os.environ, {"X_BEARER_TOKEN": TOKEN, "NO_PROXY": "*"}):
        for name in [name for name in os.environ if name.startswith(("BLUESKY_", "MASTODON_"))]:
            del os.environ[name]
        os.environ.pop("X_SERVER", None)
        _seconds("bluesky", 5, (3000, 300))  # Loads the importer's compiled code.
        for platform, (accounts, limit) in CASES.items():
            ours = _seconds(platform, accounts, limit)
            with mock.patch.object(network, "CONNECTIONS", 1):
                serial = _seconds(platform, accounts, limit)
            rows.append(
                {
                    "job": f"Crawl {accounts} accounts on {platform} at 100 ms a request",
                    "ours_seconds": ours,
                    "peer": "one request at a time",
                    "peer_seconds": serial,
                }
            )
    return rows


if __name__ == "__main__":
    for row in run():
        ours, serial = row["ours_seconds"], row["peer_seconds"]
        print(
            f"{row['job']}: {ours:.1f} s against {serial:.1f} s, {serial / ours:.1f} times faster"
        )
