"""What the formats share: the base of their records, checked numbers, ids and times."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from midmod.errors import InputError
from midmod.runtime.clock import SECOND, to_moment

T = TypeVar("T")
_LATEST = to_moment("9999-01-01")

Count = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
Milliseconds = Annotated[float, msgspec.Meta(ge=0, le=2**46)]
Microseconds = Annotated[int, msgspec.Meta(ge=0, le=2**57)]
Name = Annotated[str, msgspec.Meta(min_length=1)]

Items = tuple[msgspec.Raw, ...]
"""A page's items, not yet decoded, so that a bad one spoils no other."""

Json = bytes | memoryview | msgspec.Raw
Keys = dict[str, msgspec.Raw]
"""An object's fields, not yet decoded."""


class Record(msgspec.Struct, gc=False):
    """Part of a JSON record. Fields that are not declared are skipped."""


class BadRecord(Exception):
    """Well-formed JSON that cannot be used. The message is the reason."""


FAULTS = (msgspec.DecodeError, UnicodeError, RecursionError, BadRecord)
"""All that reading one record can raise."""


class Format(NamedTuple):
    """One kind of record."""

    name: str
    matches: Callable[[Keys], bool]
    read: Callable[[Json, Any], None]
    self_checking: bool = False
    """Whether ``read`` fails on every other kind before it adds a row, so can be tried blind."""


def decoder(kind: type[T]) -> Callable[[Json], T]:
    """Accepts ``"12"`` and ``12.0`` for 12, as other tools rewrite them, but not ``1.7``."""
    return msgspec.json.Decoder(kind, strict=False).decode


decode_keys = decoder(Keys)


def has(*names: str) -> Callable[[Keys], bool]:
    wanted = frozenset(names)
    return lambda keys: keys.keys() >= wanted


def start_of(content: Json, size: int = 2**16) -> bytes:
    return bytes(memoryview(content)[:size])


def is_array(content: Json) -> bool:
    return start_of(content, 1) == b"["


def iso_time(text: str) -> int:
    with suppress(InputError):
        if 0 <= (time := to_moment(text)) < _LATEST:
            return time
    raise BadRecord(f"{text[:40]!r} is not a date like 2015-03-01T09:00:00Z")


def plausible_time(text: str | None) -> int | None:
    """None for a time that can be done without. Servers write year 1 or 1970 for "unknown"."""
    try:
        return optional_time(text) or None
    except BadRecord:
        return None


def optional_time(text: str | None) -> int | None:
    return iso_time(text) if text else None


def from_milliseconds(time: float | None) -> int | None:
    """A value that would fall before 1974 was rewritten in seconds."""
    return round(time * (1000 if time > 2**37 else SECOND)) if time else None
