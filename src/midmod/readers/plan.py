"""What every reader hands to the importer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow as pa

from midmod.store.schema import TableName


@dataclass
class Batch:
    """Some rows for the store's tables, with any of each table's columns.

    The importer scores sentiment, and takes from the text the entities that are null.
    """

    tables: dict[TableName, pa.Table]
    records: int
    """How many lines or rows this came from, rejected ones included."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Sound records left out on purpose, by a plural noun such as "private posts"."""
    notes: set[str] = field(default_factory=set)
    """Doubts about the file that arose while reading it, as sentences."""


class Part(Protocol):
    """A share of a file that any worker can read alone. It must be picklable."""

    def read(self) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class Plan:
    """How one file will be read."""

    format: str
    parts: list[Part]
    holds_gil: bool = False
    """Whether the parts spend their time in Python, and are large enough to repay processes."""
    notes: tuple[str, ...] = ()
    is_table: bool = False
