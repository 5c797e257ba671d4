"""Ids, numbers, flags and lists from cells, however they were written.

Each parser gives null for a cell that it cannot read. ``blank_to_null`` comes first, so that a
caller can tell those from empty cells.
"""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MISSING = pa.array(
    [
        "",
        "NA",
        "N/A",
        "n/a",
        "#N/A",
        "<NA>",
        "NaN",
        "nan",
        "NaT",
        "NULL",
        "null",
        "None",
        "\\N",
        "-",
        "@",
    ]
)
_TRUE = pa.array(["true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "verdadero", "waar"])
_FALSE = pa.array(["false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso", "onwaar"])
_GROUPING = "[,.' \u2019]"
_EXACT_FLOATS = {16: 2**11, 32: 2**24, 64: 2**53}


class DamagedId(Exception):
    """An id that passed through a floating-point number, and so lost digits."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(
            f"{reason}. A spreadsheet or data frame took the ids for numbers, and the lost digits "
            "cannot be restored. Export the data again from its source, with ids as text."
        )
        self.row = row


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type))


def plain(column: pa.Array) -> pa.Array:
    """The column with one type for each kind of content: string, list, or a simple type."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.unit == "ns":  # Only pandas can show nanoseconds.
        return column.cast(pa.timestamp("us", kind.tz), safe=False)
    if pa.types.is_large_list(kind):
        return column.cast(pa.list_(kind.value_type))
    textual = ("large_string", "string_view", "binary", "large_binary", "binary_view", "null")
    if str(kind) in textual or pa.types.is_decimal(kind) or pa.types.is_time(kind):
        return column.cast(pa.string())
    return column


def blank_to_null(column: pa.Array) -> pa.Array:
    """Trim text, and make null of NaN and of the words that programs write for a missing value."""
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if not is_text(column):
        return column
    column = pc.utf8_trim_whitespace(column)
    return null_where(pc.is_in(column, _MISSING), column)


def narrowed(column: pa.Array) -> pa.Array:
    """Text with plain digits and spaces for full-width and no-break ones, and composed accents."""
    if not is_text(column) or not pc.string_is_ascii(column).false_count:
        return column
    cells = [cell and unicodedata.normalize("NFKC", cell) for cell in column.to_pylist()]
    return pa.array(cells, pa.string())


def null_where(mask: pa.Array, column: pa.Array) -> pa.Array:
    return pc.if_else(mask, None, column) if mask.true_count else column


def matches(column: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(column, pattern).fill_null(False)


def clean_ids(column: pa.Array) -> pa.Array:
    """Ids as text: 123, 123.0, '123 and ="123" are all "123". Raises ``DamagedId``."""
    column = blank_to_null(narrowed(plain(column)))
    if pa.types.is_floating(column.type):
        inexact = pc.greater(pc.abs(column), float(_EXACT_FLOATS[column.type.bit_width]))
        _refuse(column, inexact, "is a floating-point number too large to be exact")
        column = pc.if_else(
            pc.equal(pc.floor(column), column),
            column.cast(pa.int64(), safe=False).cast(pa.string()),
            column.cast(pa.string()),
        )
    column = column.cast(pa.string())
    odd = pc.invert(pc.ascii_is_decimal(column)).fill_null(False)
    if odd.true_count and matches(column.filter(odd), r"^['=@]|^[\d.,]+([eE]|[^\pL]*$)").true_count:
        column = pc.replace_with_mask(column, odd, _mended(column, odd))
    _refuse_rounded(column)
    return column


def _mended(column: pa.Array, odd: pa.Array) -> pa.Array:
    exponent = r"^'?\d([.,]\d+[eE]\+?|[eE]\+)\d\d?$"
    _refuse(column, matches(column, exponent), "is in exponent form")
    pointed = matches(column, r"^\d{17,}[.,]0+$")
    if pointed.true_count and all_floats(
        pc.replace_substring_regex(column.filter(pointed), "[.,].*", "")
    ):
        _refuse(column, pointed, "was a floating-point number too large to be exact")
    ids = pc.replace_substring_regex(column.filter(odd), r"""^="(.*)"$|^'(.*)$""", r"\1\2")
    grouped = matches(ids, rf"^[1-9]\d{{0,2}}({_GROUPING}\d{{3}})+([.,]0{{1,2}})?$")
    ungrouped = pc.replace_substring_regex(ids, r"[.,]0{1,2}$|\D", "")
    ids = pc.if_else(grouped, ungrouped, pc.replace_substring_regex(ids, r"^(\d+)[.,]0+$", r"\1"))
    return pc.if_else(pc.starts_with(ids, "@"), pc.utf8_lower(ids), ids)


def _refuse_rounded(ids: pa.Array) -> None:
    """Spreadsheets keep 15 digits and JavaScript 17. By chance, 1 id in 25 ends in 00 at most."""
    long = ids.filter(pc.greater_equal(pc.binary_length(ids), 18))
    if 2 * pc.ends_with(long, "00").true_count <= len(long):
        return
    long = long.unique()
    # A long run of zeros marks made-up ids.
    long = long.filter(pc.and_(pc.ascii_is_decimal(long), pc.invert(matches(long, "0{8}"))))
    for zeros, least in (("000", 3), ("00", 8)):
        rounded = long.filter(pc.ends_with(long, zeros))
        if len(rounded) >= max(least, 0.6 * len(long)):
            how = f"ends in {zeros}, like most long ids here, so they were rounded"
            _refuse(ids, pc.is_in(ids, rounded), how)


def all_floats(ids: pa.Array) -> bool:
    """Whether a 64-bit float can hold each of these whole numbers, as it could if it made them."""
    return all(len(digits) < 300 and float(digits) == int(digits) for digits in map(str, ids))


def looks_rounded(ids: pa.Array) -> bool:
    """Whether long ids may have been through a float and back. 2 in 3 of X's fit one by chance."""
    sample = ids.drop_null()[:2000].unique()
    long = sample.filter(matches(sample, r"^\d{18,}$"))
    return len(long) >= 25 and all_floats(long)


def refuse_rounded_copies(ids: pa.Array, exact: pa.Array) -> None:
    """Raise ``DamagedId`` if some of ``ids`` are what a float makes of one of ``exact``."""
    long = exact.filter(matches(exact, r"^\d{18,20}$")).to_pylist()
    rounded = {str(int(float(digits))) for digits in long}.difference(long)
    copies = pc.is_in(ids, pa.array(list(rounded), pa.string()))
    _refuse(ids, copies, "is a rounded copy of a post's id")


def _refuse(ids: pa.Array, damaged: pa.Array, how: str) -> None:
    if damaged.true_count:
        row = pc.index(damaged, True).as_py()
        raise DamagedId(row, f"the id {ids[row]} {how}")


def unqualified(ids: pa.Array, platforms: pa.Array) -> pa.Array:
    """A study of several platforms exports 123 as x:123, and will qualify it again."""
    if not pc.match_substring(ids, ":").true_count:
        return ids
    at, platform, rest = pc.extract_regex(ids, "^(?P<a>@?)(?P<p>[^:]+):(?P<r>[^:@]+)$").flatten()
    is_own = pc.equal(platform, platforms).fill_null(False)
    return pc.if_else(is_own, pc.binary_join_element_wise(at, rest, ""), ids)


def parse_decimals(column: pa.Array) -> pa.Array:
    """Floats from 0.25, 0,25, 2.5e-1 or 25%. A comma is a decimal mark, never a grouping."""
    column = blank_to_null(narrowed(plain(column)))
    if not is_text(column):
        return column.cast(pa.float64(), safe=False)
    percent = pc.ends_with(column, "%")
    numbers = pc.replace_substring(pc.utf8_rtrim(column, "% "), ",", ".")
    readable = matches(numbers, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    values = null_where(pc.invert(readable), numbers).cast(pa.float64())
    return pc.if_else(percent, pc.divide(values, 100.0), values)


def parse_counts(column: pa.Array) -> pa.Array:
    """Whole numbers from 1234, 1234.0, 1,234, 1.234, 1 234 or 1.2K."""
    if is_text(column):
        if (
            not pc.ascii_is_decimal(column).false_count
            and (pc.max(pc.binary_length(column)).as_py() or 0) < 19
        ):
            return column.cast(pa.int64())
        column = narrowed(column)
        scale = pc.take(
            pa.array([1e3, 1e6]),
            pc.index_in(pc.utf8_upper(pc.utf8_slice_codeunits(column, -1)), pa.array(["K", "M"])),
        )
        grouped = matches(column, rf"^\+?[1-9]\d{{0,2}}({_GROUPING}\d{{3}})+([.,]0{{1,2}})?$")
        ungrouped = pc.replace_substring_regex(column, r"[.,]0{1,2}$|\D", "")
        numbers = parse_decimals(pc.if_else(grouped, ungrouped, pc.utf8_rtrim(column, "kKM ")))
        column = pc.coalesce(pc.round(pc.multiply(numbers, scale)), numbers)
    if pa.types.is_floating(column.type):
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
        column = pc.if_else(whole, column, None)
    return column.cast(pa.int64(), safe=False)


def parse_flags(column: pa.Array) -> pa.Array:
    if not is_text(column):
        return column.cast(pa.bool_())
    words = pc.utf8_lower(column)
    true = pc.is_in(words, _TRUE)
    return null_where(pc.invert(pc.or_(true, pc.is_in(words, _FALSE))), true)


def parse_lists(column: pa.Array) -> pa.ListArray:
    """Words from a list, or from text such as a|b, a b, ["a", "b"] or c("a", "b").

    An empty cell is an empty list. A list of objects is unknown.
    """
    if pa.types.is_list(column.type):
        if pa.types.is_nested(column.type.value_type):
            return pa.nulls(len(column), pa.list_(pa.string()))
        return column.cast(pa.list_(pa.string()))
    column = column.cast(pa.string())
    spaced = pc.replace_substring_regex(
        column, r"""^(c\(|character\(0|list\()|[][(),;|"']""", " "
    ).fill_null("")
    words = pc.utf8_split_whitespace(spaced)
    words = keep_items(words, pc.not_equal(words.flatten(), ""))
    return null_where(pc.match_substring(column, "{").fill_null(False), words)


def with_items(lists: pa.ListArray, items: pa.Array) -> pa.ListArray:
    """The same lists with other items, one for each of ``lists.flatten()``."""
    return _lists_of(pc.list_parent_indices(lists), items, lists)


def keep_items(lists: pa.ListArray, keep: pa.Array) -> pa.ListArray:
    return _lists_of(
        pc.list_parent_indices(lists).filter(keep), lists.flatten().filter(keep), lists
    )


def _lists_of(rows: pa.Array, items: pa.Array, like: pa.ListArray) -> pa.ListArray:
    offsets = rows.to_numpy().searchsorted(np.arange(len(like) + 1)).astype("int32")
    return pa.ListArray.from_arrays(offsets, items, mask=like.is_null())
