"""The few numbers that describe a corpus as a whole."""

import msgspec

FACTS_FILE = "facts.json"


class Facts(msgspec.Struct, frozen=True):
    studied: int
    """Accounts below this number have an observed timeline."""
    start: int
    """The time of the first item."""
    end: int
    """The first moment after the collection."""
    follows_fetched: int | None
