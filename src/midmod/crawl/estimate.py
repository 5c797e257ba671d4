"""What a first run would take, without asking the platform anything."""

import math
from dataclasses import dataclass

from midmod.crawl.budget import DOLLAR
from midmod.crawl.client import CONCURRENCY
from midmod.crawl.settings import Settings

ASSUMED_FOLLOWS = 300
ASSUMED_POSTS_PER_DAY = 3
ASSUMED_LATENCY_SECONDS = 0.3
_ASSUMED_SHARE_WITH_ORIGINAL = 0.5


@dataclass(frozen=True)
class Estimate:
    case: str
    accounts: int
    posts: int
    follows: int
    requests: int
    minutes: float
    cost: float
    """US dollars."""


def estimates(settings: Settings) -> list[Estimate]:
    """For ordinary accounts, and for accounts that all reach the caps."""
    most_posts = min(settings.max_posts, settings.client.deepest_timeline)
    follows = min(settings.max_follows, ASSUMED_FOLLOWS)
    posts = min(most_posts, math.ceil(ASSUMED_POSTS_PER_DAY * settings.days))
    return [
        _estimate("ordinary accounts", settings, follows, posts, _ASSUMED_SHARE_WITH_ORIGINAL),
        _estimate("all at the caps", settings, settings.max_follows, most_posts, 2),
    ]


def _estimate(case: str, settings: Settings, follows: int, posts: int, included: float) -> Estimate:
    """``included`` is the number of other posts that come, and are charged, with each post."""
    client = settings.client
    within_depth = settings.seeds * sum(follows**step for step in range(settings.depth + 1))
    accounts = min(settings.max_accounts, within_depth)
    searched = len(settings.words) and len(settings.words) * settings.search_cap
    list_pages = 2 * accounts * math.ceil(follows / client.list_size)
    requests = (
        math.ceil(searched / client.timeline_size)
        + math.ceil(accounts / client.lookup_size)
        + list_pages
        + accounts * math.ceil(posts / client.timeline_size) * (2 if settings.via else 1)
    )
    limited = list_pages if client.limit.name == "lists" else requests
    windows_waited = max(0, math.ceil(limited / client.limit.requests) - 1)
    last_window = requests - windows_waited * client.limit.requests
    seconds = (
        windows_waited * client.limit.seconds + last_window * ASSUMED_LATENCY_SECONDS / CONCURRENCY
    )
    cost = (accounts * posts + searched) * (1 + included) * client.post_price
    cost += accounts * (1 + 2 * follows) * client.account_price
    return Estimate(
        case,
        accounts,
        accounts * posts,
        2 * accounts * follows,
        requests,
        seconds / 60,
        cost / DOLLAR,
    )
