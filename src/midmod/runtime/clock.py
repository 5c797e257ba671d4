"""Time. A moment is a whole number of microseconds since 1970, in UTC."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from midmod.errors import InputError
from midmod.runtime.arrays import Ints

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
NEVER = 2**62
"""Later than every moment, with room to add to it."""

PERIODS = ("00-06", "06-12", "12-18", "18-24")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"{name!r} is not a time zone. Use an IANA name such as UTC or America/New_York."
        ) from None


def to_moment(time: str | date, option: str = "The time") -> int:
    """Read an ISO date or time. Without an offset it is UTC."""
    if isinstance(time, str):
        try:
            time = datetime.fromisoformat(time.strip())
        except ValueError:
            raise InputError(
                f"{option} {time!r} is not a date. "
                "Write it like 2015-03-01 or 2015-03-01T09:00-05:00."
            ) from None
    if not isinstance(time, datetime):
        time = datetime(time.year, time.month, time.day)
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def to_datetime(moment: int, zone: str = "UTC") -> datetime:
    return (_EPOCH + timedelta(microseconds=int(moment))).astimezone(time_zone(zone))


def show(moment: int, zone: str) -> str:
    return f"{to_datetime(moment, zone):%Y-%m-%d %H:%M} {zone}"


def wall_clock(moments: Ints, zone: str) -> Ints:
    """The moments as the zone's clocks showed them, daylight saving included."""
    moments = np.asarray(moments, dtype=np.int64)
    if zone == "UTC" or not len(moments):
        return moments
    changes, offsets = _offsets(int(moments.min()), int(moments.max()), zone)
    return moments + offsets[np.searchsorted(changes, moments, side="right")]


def period_of(moments: Ints, zone: str) -> Ints:
    """The position in ``PERIODS`` of each moment."""
    return (wall_clock(moments, zone) % DAY // (6 * HOUR)).astype(np.int8)


def hour_of_week(moments: Ints, zone: str) -> Ints:
    """0 is Monday from 00:00 to 01:00, and 167 is Sunday's last hour."""
    # 1970-01-01 was a Thursday.
    return ((wall_clock(moments, zone) + 3 * DAY) % WEEK // HOUR).astype(np.int16)


def _offsets(first: int, last: int, zone: str) -> tuple[Ints, Ints]:
    """When the zone's offset changed, and the offset before and after each change."""

    def offset(moment: int) -> int:
        return (to_datetime(moment, zone).utcoffset() or timedelta()) // timedelta(microseconds=1)

    changes, offsets = [], [offset(first)]
    for before in range(first, last, WEEK):
        after = min(before + WEEK, last)
        if offset(after) != offsets[-1]:
            while after - before > 1:
                middle = (before + after) // 2
                before, after = (
                    (middle, after) if offset(middle) == offsets[-1] else (before, middle)
                )
            changes.append(after)
            offsets.append(offset(after))
    return np.array(changes, dtype=np.int64), np.array(offsets, dtype=np.int64)
