"""What a crawl is asked to collect."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from midmod.crawl.bluesky import Bluesky
from midmod.crawl.client import Client
from midmod.crawl.mastodon import Mastodon
from midmod.crawl.x import X
from midmod.errors import InputError

CLIENTS: dict[str, type[Client]] = {client.platform: client for client in (Bluesky, Mastodon, X)}
_RANGES = {
    "depth": (0, 6),
    "sample": (1, 10_000),
    "max_accounts": (1, 1_000_000),
    "max_follows": (0, 100_000_000),
    "max_posts": (1, 1_000_000),
    "random_state": (0, 2**31 - 1),
}
_MOST_DAYS = 10_000


@dataclass(frozen=True)
class Settings:
    """An unfinished run is resumed if all of these are the same."""

    platform: str
    server: str
    accounts: tuple[str, ...]
    words: tuple[str, ...]
    sample: int
    depth: int
    days: float
    max_accounts: int
    max_follows: int
    max_posts: int
    via: bool
    random_state: int

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= most:
                raise InputError(
                    f"--{name.replace('_', '-')} must be a whole number from {least} to {most:,}, "
                    f"not {value!r}."
                )
        if not 0 < self.days <= _MOST_DAYS:
            raise InputError(f"--days must be above 0 and at most {_MOST_DAYS:,}, not {self.days}.")
        if not self.accounts and not self.words:
            raise InputError(
                f"Say where to start: --accounts {self.client.name_example} or --topic WORD,WORD."
            )
        if self.seeds > self.max_accounts:
            raise InputError(
                f"There are {self.seeds:,} starting accounts, and --max-accounts is "
                f"{self.max_accounts:,}. Raise it."
            )
        if self.via and self.client is not Bluesky:
            raise InputError("Only Bluesky records through whom a repost came. Leave out --via.")

    @property
    def client(self) -> type[Client]:
        return CLIENTS[self.platform]

    @property
    def seeds(self) -> int:
        return len(self.accounts) + (self.sample if self.words else 0)

    @property
    def search_cap(self) -> int:
        """Posts to read for each word: about four for each account to be drawn."""
        return max(10, math.ceil(4 * self.sample / len(self.words)))


def client_for(platform: str) -> type[Client]:
    name = platform.strip().lower().replace("twitter", "x")
    if name not in CLIENTS:
        raise InputError(f"The platform is bluesky, mastodon or x, not {platform!r}.")
    return CLIENTS[name]


def account_names(client: type[Client], typed: str | Iterable[str | int]) -> tuple[str, ...]:
    """Names as people paste them: between commas, spaces or lines, in any order."""
    joined = typed if isinstance(typed, str) else ",".join(map(str, typed))
    # Copying a handle from Bluesky's app brings invisible direction marks along.
    parts = re.split(r"[,;\s\u200b-\u200f\u202a-\u202e\ufeff]+", joined)
    return tuple(sorted({client.checked_name(part) for part in parts if part}))


def search_words(words: Iterable[str]) -> tuple[str, ...]:
    """No platform searches by prefix, so ``word*`` is searched as ``word``."""
    cleaned = {" ".join(re.sub(r'["*]', " ", word).lower().split()) for word in words}
    return tuple(sorted(word for word in cleaned if re.search(r"\w", word)))


def check_max_cost(client: type[Client], max_cost: float | None, *, dry_run: bool) -> None:
    if max_cost is not None and not 0 < max_cost <= 1e9:
        raise InputError(f"--max-cost must be a positive number of US dollars, not {max_cost}.")
    if max_cost is None and client.post_price and not dry_run:
        raise InputError(
            "X charges for every post and account. Give --max-cost, the most US dollars to spend "
            "on this study. --dry-run estimates the cost."
        )
