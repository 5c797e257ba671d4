"""Arrow strings as NumPy arrays for the kernels, and the kernels' results as Arrow arrays.

Arrays are built from buffers because ``pyarrow.array`` imports pandas, which would double the
start-up time of a worker.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from midmod.errors import InputError
from midmod.runtime.arrays import Array, Bools, Ints

Texts: TypeAlias = pa.Array | pa.ChunkedArray

# Small enough for a batch's working arrays to stay in the processor's cache.
BATCH_BYTES = 1 << 17


class Batch(NamedTuple):
    """Text ``i`` is ``data[offsets[i]:offsets[i + 1]]``, in UTF-8. A null is an empty text."""

    data: Array
    offsets: Ints


def batches(texts: Texts) -> Iterator[Batch]:
    """All the texts in order, a few at a time."""
    for chunk in texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]:
        if len(chunk):
            yield from _split(chunk)


def batch_of(strings: Iterable[str]) -> Batch:
    """Python strings as one batch."""
    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return Batch(np.frombuffer(bytearray(b"".join(encoded)), np.uint8), offsets)


def _split(chunk: pa.Array) -> Iterator[Batch]:
    if chunk.type not in (pa.string(), pa.large_string()):
        if chunk.type not in (pa.null(), pa.string_view()):
            raise InputError(f"texts must be strings, not {chunk.type}: cast the column first")
        chunk = chunk.cast(pa.large_string())
    _, offset_buffer, data_buffer = chunk.buffers()
    width = np.int32 if chunk.type == pa.string() else np.int64
    offsets = np.frombuffer(offset_buffer, width, chunk.offset + len(chunk) + 1)[chunk.offset :]
    data = np.frombuffer(data_buffer or b"", np.uint8)
    valid = _valid(chunk) if chunk.null_count else None
    first = 0
    while first < len(chunk):
        limit = width(min(int(offsets[first]) + BATCH_BYTES, int(offsets[-1])))
        last = max(first + 1, int(offsets.searchsorted(limit, "right")) - 1)
        bounds = offsets[first : last + 1].astype(np.int64)
        # The copy is writable whatever the buffer was, so each kernel is compiled once.
        batch = Batch(data[bounds[0] : bounds[-1]].copy(), bounds - bounds[0])
        yield batch if valid is None else _empty_nulls(batch, valid[first:last])
        first = last


def _empty_nulls(batch: Batch, valid: Bools) -> Batch:
    """Arrow lets a null keep the bytes of the text that it replaced."""
    lengths = np.diff(batch.offsets)
    if not lengths[~valid].any():
        return batch
    return Batch(batch.data[np.repeat(valid, lengths)], offsets_of(lengths * valid))


def _valid(chunk: pa.Array) -> Bools:
    if chunk.null_count in (0, len(chunk)):
        return np.full(len(chunk), chunk.null_count == 0)
    bits = np.frombuffer(chunk.buffers()[0], np.uint8)[chunk.offset // 8 :]
    skipped = chunk.offset % 8
    return np.unpackbits(bits, count=skipped + len(chunk), bitorder="little")[skipped:].view(bool)


def joined(parts: Iterable[Array], dtype: type[np.generic]) -> Array:
    """The batches' results end to end, even if there were no batches."""
    return np.concatenate([np.empty(0, dtype), *parts])


def offsets_of(lengths: Ints) -> Ints:
    """Where each of some consecutive pieces starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def bitmap(flags: Bools) -> pa.Buffer:
    """Arrow's form of booleans."""
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def column_like(
    texts: Texts, kind: pa.DataType, buffer: pa.Buffer, items: pa.Array | None = None
) -> pa.Array:
    """An array with one value a text, null where the text is. ``items`` are those of a list."""
    chunks = texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]
    valid = bitmap(joined(map(_valid, chunks), np.bool_)) if texts.null_count else None
    children = None if items is None else [items]
    return pa.Array.from_buffers(kind, len(texts), [valid, buffer], children=children)
