"""What a user can say about how tables are to be read."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from midmod.errors import InputError
from midmod.runtime.clock import time_zone

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class ReadOptions:
    """Most files need none of these. JSON files ignore them."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """From midmod's name for a column to the file's name for it, or its position from 1."""
    platform: str | None = None
    """For tables whose columns do not say."""
    assume_timezone: str = "UTC"
    """The zone of times that have no offset."""
    date_order: DateOrder | None = None
    """Whether 03/04/2020 is in April (dmy) or March (mdy), where no date in the file shows it."""
    encoding: str | None = None

    def __post_init__(self) -> None:
        time_zone(self.assume_timezone)
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order is dmy or mdy, not {self.date_order!r}.")
        if self.encoding:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(
                    f"--encoding {self.encoding!r} is unknown. Use a name such as utf-8 or cp1251."
                ) from None

    def as_recorded(self) -> dict[str, str]:
        """The options that were given, as the manifest keeps them."""
        given = {
            **{f"column {ours}": theirs for ours, theirs in sorted(self.columns.items())},
            "platform": self.platform,
            "assume_timezone": None if self.assume_timezone == "UTC" else self.assume_timezone,
            "date_order": self.date_order,
            "encoding": self.encoding,
        }
        return {name: value for name, value in given.items() if value}
