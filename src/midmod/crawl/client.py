"""What the crawler needs from a platform."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from midmod.crawl.addresses import server_origin
from midmod.crawl.budget import Budget
from midmod.crawl.faults import Failed
from midmod.crawl.journal import Job
from midmod.crawl.limits import Limit
from midmod.crawl.network import Network, Reply
from midmod.errors import InputError

CONCURRENCY = 32
"""Lists and timelines read at once from one server, as far as its rate limit allows."""

Caps = dict[Literal["max_accounts", "max_follows", "max_posts"], int]


@dataclass(frozen=True)
class Profile:
    account: str
    handle: str
    followers: int | None
    following: int | None
    address: str
    """What the client needs to ask for this account's lists."""

    def __post_init__(self) -> None:
        for name in (self.account, self.handle, self.address):
            text(name)
        if not all(
            count is None or abs(count) < 2**62 for count in (self.followers, self.following)
        ):
            raise ValueError("a count is out of range")


@dataclass(frozen=True)
class Lookup:
    """Each name's profile, or the status that says why there is none."""

    found: dict[str, Profile | str]
    body: Any
    """The response to keep, if any."""
    server: str | None = None


@dataclass(frozen=True)
class Item:
    """A post, a repost or a list's entry."""

    key: str
    account: str
    """The author, or the listed account."""
    time: int | None
    content: Any
    """None if it is not public. Such an item only tells how far back the page reaches."""

    def __post_init__(self) -> None:
        text(self.key)
        text(self.account)


@dataclass(frozen=True)
class Page:
    items: list[Item]
    """Newest first."""
    cursor: str | None
    body: Callable[[list[Any]], Any]
    """The response as it would be with only these items' content."""
    server: str | None = None


class Client(ABC):
    """One platform's endpoints. Methods raise the errors of ``faults``."""

    platform: ClassVar[str]
    default_server: ClassVar[str]
    default_caps: ClassVar[Caps]
    name_example: ClassVar[str]
    lookup_size: ClassVar[int]
    list_size: ClassVar[int]
    timeline_size: ClassVar[int]
    deepest_timeline: ClassVar[int] = 10**9
    """Past this many items, the end of a timeline may only be the end of what is shown."""
    limit: ClassVar[Limit]
    """The limit that decides how long a crawl takes."""
    post_price: ClassVar[int] = 0
    account_price: ClassVar[int] = 0
    """In thousandths of a US dollar."""

    def __init__(self, server: str, network: Network, budget: Budget) -> None:
        self.server, self.network, self.budget = server, network, budget
        network.trusted.add(server)

    @classmethod
    def server_named(cls, address: str | None) -> str:
        return server_origin(address, "--server") if address else cls.default_server

    @classmethod
    def checked_name(cls, typed: str) -> str:
        name = cls.name_of(typed)
        if name is None:
            raise InputError(
                f"{typed[:80]!r} does not name an account on {cls.platform}. "
                f"Write it like {cls.name_example}, or give its profile's address."
            )
        return name

    @classmethod
    @abstractmethod
    def name_of(cls, typed: str) -> str | None:
        """A handle, an id or a profile's URL in the form that ``look_up`` takes."""

    @staticmethod
    @abstractmethod
    def is_id(name: str) -> bool: ...

    async def prepare(self, names: list[str], *, search: bool) -> list[str]:
        """Learn what must be known before the first look-up. Returns the names completed."""
        return names

    def host_of(self, name: str) -> str:
        """Accounts with the same host share its ``CONCURRENCY``."""
        return self.server

    @abstractmethod
    async def look_up(self, names: list[str]) -> Lookup: ...

    @abstractmethod
    async def page(self, job: Job) -> Page:
        """The page at the job's cursor."""


def text(value: Any) -> str:
    """An id or a cursor from a response."""
    if not isinstance(value, str) or not 0 < len(value) <= 2048:
        raise TypeError("an id is not text")
    return value


def success(reply: Reply) -> Any:
    if reply.status >= 300:
        raise Failed(f"the server answered {reply.problem()}")
    return reply.body
