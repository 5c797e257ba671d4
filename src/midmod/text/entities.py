"""Mentions, hashtags and links, for posts that come with nothing but their text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import kernel
from midmod.text.batches import Texts, batches, bitmap, column_like, joined, offsets_of
from midmod.text.characters import cells_of
from midmod.text.hashing import EMPTY_HASH, extend_hash, is_new, new_set
from midmod.text.spans import HASHTAG, KIND, LINK, MENTION, ROW, START, STOP, find_spans

_REPOST_PREFIX = r"^RT (?P<handle>@[\w.@-]+):(?: |$)"
_AT, _CAPITAL_A, _CAPITAL_Z = b"@AZ"


@dataclass(frozen=True)
class Entities:
    """One value a text in each array, null where the text is."""

    mentions: pa.Array
    """Lists of distinct handles, in lower case and with their "@"."""
    hashtags: pa.Array
    """Lists of hashtags as written, without their "#"."""
    has_url: pa.Array


def extract_entities(texts: Texts) -> Entities:
    """Find the handles of X, Bluesky and Mastodon, hashtags in any script, and links.

    A link starts with "http://", "https://" or "www.", or is a domain name with a path.
    """
    mentions, hashtags, links = [], [], []
    for data, offsets in batches(texts):
        spans = find_spans(data, cells_of(data), offsets)
        rows = len(offsets) - 1
        mentions.append(_copy_names(data, spans, MENTION, rows))
        hashtags.append(_copy_names(data, spans, HASHTAG, rows))
        links.append(np.bincount(spans[spans[:, KIND] == LINK, ROW], minlength=rows) > 0)
    has_url = column_like(texts, pa.bool_(), bitmap(joined(links, np.bool_)))
    return Entities(_lists(texts, mentions), _lists(texts, hashtags), has_url)


def split_repost_prefix(texts: Texts) -> tuple[Texts, Texts]:
    """For a leading "RT @name: ", the handle in lower case (else null), and the text without it."""
    handles = pc.struct_field(pc.extract_regex(texts, _REPOST_PREFIX), "handle")
    rest = pc.replace_substring_regex(texts, _REPOST_PREFIX, "", max_replacements=1)
    return pc.ascii_lower(handles), rest


def unescape(texts: Texts) -> Texts:
    """Undo the three HTML escapes that X applies to a post's text."""
    # The ampersand comes last, so that a typed "&lt;" is unescaped only once.
    for escape, character in (("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")):
        texts = pc.replace_substring(texts, escape, character)
    return texts


def _lists(texts: Texts, parts: list[tuple[Array, Array, Array]]) -> pa.Array:
    counts = joined((part[0] for part in parts), np.int32)
    lengths = joined((part[1] for part in parts), np.int32)
    letters = joined((part[2] for part in parts), np.uint8)
    buffers = [None, pa.py_buffer(offsets_of(lengths)), pa.py_buffer(letters)]
    names = pa.Array.from_buffers(pa.large_string(), len(lengths), buffers).cast(pa.string())
    starts = pa.py_buffer(offsets_of(counts).astype(np.int32))
    return column_like(texts, pa.list_(pa.string()), starts, names)


@kernel
def _copy_names(data: Array, spans: Ints, kind: int, rows: int) -> tuple[Array, Array, Array]:
    """For the spans of a kind: how many names each row has, their lengths, and their bytes."""
    counts = np.zeros(rows, np.int32)
    lengths = np.empty(len(spans), np.int32)
    letters = np.empty(len(data), np.uint8)
    seen = new_set(len(spans))
    names = used = 0
    for span in range(len(spans)):
        if spans[span, KIND] != kind:
            continue
        row, start, first = spans[span, ROW], spans[span, START], used
        if kind == MENTION:
            letters[used] = _AT
            used += 1
        key = extend_hash(EMPTY_HASH, row)
        for at in range(start + (1 if data[start] < 128 else 3), spans[span, STOP]):
            lowered = kind == MENTION and _CAPITAL_A <= data[at] <= _CAPITAL_Z
            letters[used] = data[at] + 32 * lowered
            key = extend_hash(key, letters[used])
            used += 1
        if kind == HASHTAG or is_new(seen, key):
            counts[row] += 1
            lengths[names] = used - first
            names += 1
        else:
            used = first
    return counts, lengths[:names].copy(), letters[:used].copy()
