"""Times from cells: ISO, X's own form, numeric and named dates, Unix time and Excel's serials."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.readers.options import DateOrder
from midmod.readers.tables.values import is_text, matches, narrowed, null_where, parse_decimals
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.clock import DAY, HOUR, MINUTE, SECOND, wall_clock
from midmod.store.schema import TIME

_YEAR_2100 = 47_482 * DAY
_EXCEL_1970 = 25_569
_MONTHS = pa.array(
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
)
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6}
_ZONES |= {"pst": -8, "pdt": -7, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}

_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>[a-z]{1,4}|(?:utc|gmt)? ?[-+]\d\d?(?::?\d\d)?(?: utc)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NAME = r"(?P<month>[a-z]{3})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_EITHER_ORDER = r"(?P<first>\d\d?)[-/](?P<next>\d\d?)(?:/|-\d\d)\d\d"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<first>\d\d?)[-/](?P<next>\d\d?)[-/](?P<year>\d{4})",
    r"(?P<first>\d\d?)/(?P<next>\d\d?)/(?P<year>\d\d)",
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|\d\d)",
    rf"{_DAY}[- /]?{_NAME},?[- /]?(?P<year>\d{{4}}|\d\d)",
    rf"{_NAME}[- ]{_DAY},?[- ](?P<year>\d{{4}})",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
)
_FORMS = (
    rf"^{_WEEKDAY}{_NAME} {_DAY} {_CLOCK} (?P<year>\d{{4}})$",
    *(rf"^{_WEEKDAY}{date}(?:(?:t|_|,? (?:at |- )?){_CLOCK})?$" for date in _DATES),
    r"^(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?$",
)


def date_orders(column: pa.Array) -> dict[DateOrder | None, int]:
    """For dates like 03/04/2020, a row that shows each order, and under None one that does not."""
    if not is_text(column) or not matches(column, _EITHER_ORDER.join(("^\\D*", ""))).true_count:
        return {}
    parts = pc.extract_regex(column, rf"^\D*{_EITHER_ORDER}")
    first, second = (_numbers(pc.struct_field(parts, name)) for name in ("first", "next"))
    shown: dict[DateOrder | None, Bools] = {
        "dmy": (first > 12) & (first <= 31) & (second <= 12),
        "mdy": (second > 12) & (second <= 31) & (first <= 12),
        None: (first <= 12) & (second <= 12) & (first != second),
    }
    return {order: int(rows.argmax()) for order, rows in shown.items() if rows.any()}


def parse_times(column: pa.Array, zone: str, order: DateOrder | None) -> pa.Array:
    """Timestamps from 1971 to 2099, or null. ``zone`` is for times without an offset."""
    moments, local = _moments(column, order)
    readable = (moments >= 365 * DAY) & (moments < _YEAR_2100)
    local = local & readable
    if zone != "UTC" and local.any():
        walls = moments[local]
        # The offset near that time gives a first guess, and the offset at the guess is right.
        guess = 2 * walls - wall_clock(walls, zone)
        moments = moments.copy()
        moments[local] = walls - (wall_clock(guess, zone) - guess)
    return pa.array(moments, TIME, mask=~readable)


def _moments(column: pa.Array, order: DateOrder | None) -> tuple[Ints, Bools]:
    """Microseconds (0 if unreadable), and whether each is a reading of a local clock."""
    if is_text(column):
        for kind in (TIME, pa.timestamp("us")):
            try:
                # A failing cast is slow, so a few cells go first.
                column.drop_null()[:3].cast(kind)
                column = column.cast(kind)
                break
            except pa.ArrowInvalid:
                continue
        else:
            return _from_text(column, order)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        has_zone = getattr(column.type, "tz", None) is not None
        column = column.cast(TIME if has_zone else pa.timestamp("us"), safe=False)
        return column.cast(pa.int64()).fill_null(0).to_numpy(), np.full(len(column), not has_zone)
    return _from_text(column.cast(pa.string()), order)


def _from_text(column: pa.Array, order: DateOrder | None) -> tuple[Ints, Bools]:
    moments, local = np.zeros(len(column), np.int64), np.zeros(len(column), bool)
    rows = np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))
    left = pc.ascii_lower(narrowed(column.drop_null()))
    if pc.match_substring(left, "  ").true_count:
        left = pc.replace_substring_regex(left, " +", " ")
    for form in _FORMS:
        fits = matches(left, re.sub(r"\(\?P<\w+>", "(?:", form))
        if fits.true_count:
            chosen = fits.to_numpy(zero_copy_only=False)
            parts = pc.extract_regex(left.filter(fits), form)
            moments[rows[chosen]], local[rows[chosen]] = _from_parts(parts, order)
            rows, left = rows[~chosen], left.filter(pc.invert(fits))
    moments[rows], local[rows] = _from_number(left)
    return moments, local


def _from_number(cells: pa.Array) -> tuple[Ints, Bools]:
    """Unix time in any unit from seconds to nanoseconds, or a spreadsheet's count of days."""
    # 1.42E+09 was cut short by a spreadsheet.
    cells = null_where(matches(cells, r"^\d([.,]\d{0,5})?e"), cells)
    numbers = parse_decimals(cells).fill_null(0).to_numpy().clip(0, 1e19)
    is_serial = (numbers > 32_874) & (numbers < 73_050)  # 1990 to 2100
    units = np.select([numbers < 1e10, numbers < 1e13, numbers < 1e16], [1e6, 1e3, 1], 1e-3)
    serials = np.round((numbers - _EXCEL_1970) * 86_400) * SECOND
    return np.where(is_serial, serials, np.round(numbers * units)).astype(np.int64), is_serial


def _from_parts(parts: pa.StructArray, order: DateOrder | None) -> tuple[Ints, Bools]:
    text = dict(zip(parts.type.names, parts.flatten(), strict=True))
    absent = pa.repeat("", len(parts))
    if "first" in text:
        pair = (text["first"], text["next"])
        text["month"], text["day"] = pair if order == "mdy" else pair[::-1]
    year, day, hour, minute, second = (
        _numbers(text.get(name, absent)) for name in ("year", "day", "hour", "minute", "second")
    )
    if pc.ascii_is_alpha(text["month"]).true_count:
        month = pc.index_in(text["month"], _MONTHS).fill_null(-1).to_numpy() + 1
    else:
        month = _numbers(text["month"])
    year = year + 2000 * (pc.binary_length(text["year"]).to_numpy() == 2)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    am, pm = (
        pc.starts_with(text.get("half", absent), half).to_numpy(zero_copy_only=False)
        for half in "ap"
    )
    zones = text.get("zone", absent).dictionary_encode()
    offsets = np.array([_offset(zone) for zone in zones.dictionary.to_pylist()])[zones.indices]
    valid = (month >= 1) & (month <= 12) & (dates.astype("M8[M]") == months) & ~np.isinf(offsets)
    valid &= (hour <= np.where(am | pm, 12, 23)) & (minute < 60) & (second <= 60)
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    fraction = pc.utf8_slice_codeunits(pc.ascii_rpad(text.get("fraction", absent), 6, "0"), 0, 6)
    minute = minute - np.nan_to_num(offsets, posinf=0).astype(np.int64)
    moments = dates.astype(np.int64) * DAY + hour * HOUR + minute * MINUTE + second * SECOND
    return np.where(valid, moments + _numbers(fraction), 0), np.isnan(offsets)


def _offset(zone: str) -> float:
    """Minutes east of UTC: NaN if none is given, and infinite if the zone is not understood."""
    if given := re.search(r"([-+])(\d\d?):?(\d\d)?", zone):
        return int(given[1] + "1") * (60 * int(given[2]) + int(given[3] or 0))
    return 60 * _ZONES.get(zone, np.inf) if zone else np.nan


def _numbers(digits: pa.Array) -> Ints:
    numbers: Ints = pc.ascii_lpad(digits.fill_null(""), 1, "0").cast(pa.int64()).to_numpy()
    return numbers
