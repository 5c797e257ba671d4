"""What can go wrong in a crawl, by how much it takes with it."""

import httpx

from midmod.errors import MidmodError


class Failed(Exception):
    """One request cannot be completed. Its account or list is marked, and the crawl goes on."""


class Unavailable(Exception):
    """The platform will not show an account."""

    def __init__(self, status: str) -> None:
        super().__init__(status)
        self.status = status


class CursorExpired(Exception):
    """The platform no longer accepts a page's cursor."""


class CrawlStopped(MidmodError):
    """The whole crawl cannot go on now. Running it again resumes it."""


class BudgetSpent(CrawlStopped):
    """The next request could exceed ``--max-cost``."""


MALFORMED = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    OverflowError,
    RecursionError,
    httpx.InvalidURL,
)
"""What reading a response raises when it is JSON of another shape than the documented one."""
