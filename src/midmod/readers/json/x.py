"""What X's formats share: ids, dates, escaped text and the meaning of a link."""

import re
from datetime import datetime
from typing import Any

from midmod.readers.json.fields import BadRecord, iso_time
from midmod.runtime.clock import MINUTE, SECOND, to_moment

PLATFORM = "x"

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DAY = re.compile(r"\w{3} (\w{3}) (\d\d)  ([+-]\d{4}) (\d{4})")
_REPOST_PREFIX = re.compile(r"RT @(\w+): ?")
_POST_LINK = re.compile(r"https?://(?:www\.|mobile\.)?(?:twitter|x)\.com/[\w/]+?/status(?:es)?/\d")
_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_FIRST_SNOWFLAKE = 29_700_859_248


class _Midnights(dict[str, int]):
    def __missing__(self, day: str) -> int:
        if not (match := _DAY.fullmatch(day)):
            raise ValueError(day)
        month = _MONTHS.index(match[1]) + 1
        midnight = datetime.fromisoformat(f"{match[4]}-{month:02}-{match[2]}T00:00{match[3]}")
        if len(self) > 100_000:
            self.clear()
        self[day] = moment = to_moment(midnight)
        return moment


_midnights = _Midnights()
_MINUTES = {f"{n // 60:02}:{n % 60:02}:": n * MINUTE for n in range(24 * 60)}
_SECONDS = {f"{n:02}": n * SECOND for n in range(60)}


def classic_time(text: str) -> int:
    """Read ``Wed Sep 04 13:51:55 +0000 2019``, or the ISO time that some tools put in its place.

    Look-ups are many times faster than ``strptime``, and ignore the locale.
    """
    try:
        return _MINUTES[text[11:17]] + _SECONDS[text[17:19]] + _midnights[text[:11] + text[19:]]
    except (KeyError, ValueError):
        return iso_time(text)


def time_of_id(post_id: str) -> int:
    """When a post was made, as every id since November 2010 tells in its high bits."""
    if post_id.isdecimal() and len(post_id) < 20 and int(post_id) >= _FIRST_SNOWFLAKE:
        return ((int(post_id) >> 22) + _SNOWFLAKE_EPOCH_MS) * 1000
    raise BadRecord("the post has no created_at")


def exact_id(number: Any) -> str:
    """An id given without its ``_str`` twin."""
    if (isinstance(number, str) and number) or type(number) is int:
        return str(number)
    if isinstance(number, float):
        if number.is_integer() and abs(number) < 2**53:
            return str(int(number))
        raise BadRecord(f"the id {number} has lost digits: export ids as text")
    raise BadRecord("an id is missing")


def unescaped(text: str) -> str:
    """X escapes exactly these three characters."""
    if "&" in text:
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text


def split_repost(text: str) -> tuple[str | None, str]:
    """The handle in a leading ``RT @handle:``, and the rest of the text."""
    match = _REPOST_PREFIX.match(text)
    return (match[1], text[match.end() :]) if match else (None, text)


def is_shared_link(url: str | None) -> bool:
    """Links to posts do not count: X adds them for media, quotes and clipped text."""
    return not (url and _POST_LINK.match(url))
