"""Each post's words and hashtags as numbers, for measuring how alike two texts are."""

import numpy as np

from midmod.runtime.arrays import Array, Bools, Ints
from midmod.runtime.kernels import inline, kernel
from midmod.text.batches import Batch, Texts, batches, joined, offsets_of
from midmod.text.characters import CODE, DIGIT, LETTER, MARK, UNSPACED
from midmod.text.hashing import EMPTY_HASH, extend_hash
from midmod.text.words import BREAK, IN_HANDLE, IN_HASHTAG, PART, split_words


def token_hashes(texts: Texts) -> tuple[Ints, Array]:
    """Text ``i`` has the distinct uint32 hashes ``hashes[offsets[i]:offsets[i + 1]]``.

    Case and accents are ignored. A hashtag gives a token of its own, and its capitalised parts as
    words. Scripts without spaces give pairs of characters. Links and mentions give nothing. The
    hashes are the same in every process and on every machine.
    """
    parts = [hash_batch(batch) for batch in batches(texts)]
    offsets = offsets_of(joined((counts for counts, _ in parts), np.int64))
    return offsets, joined((hashes for _, hashes in parts), np.uint32)


def is_hashtag(hashes: Array) -> Bools:
    """Which hashes are those of whole hashtags: the odd ones."""
    return (hashes & 1).astype(np.bool_)


def hash_batch(batch: Batch) -> tuple[Ints, Array]:
    """How many tokens each text has, and all their hashes."""
    units, offsets, _ = split_words(batch)
    longest = int(np.diff(offsets).max())
    return _hash_tokens(units, offsets, np.zeros(4 << longest.bit_length(), np.int64))


@kernel
def _hash_tokens(units: Array, offsets: Ints, seen: Ints) -> tuple[Ints, Array]:
    counts = np.zeros(len(offsets) - 1, np.int64)
    hashes = np.empty(2 * len(units), np.uint32)
    used = offsets[0]
    for row in range(len(counts)):
        first = used
        end = _append_tokens(units, offsets[row], offsets[row + 1] - 1, hashes, used)
        # A slot holds its row beside its hash, so the table never needs clearing.
        for token in range(first, end):
            slot, entry = hashes[token] >> 1 & (len(seen) - 1), (row + 1) << 32 | hashes[token]
            while seen[slot] >> 32 == row + 1 and seen[slot] != entry:
                slot = (slot + 1) & (len(seen) - 1)
            hashes[used] = hashes[token]
            used += seen[slot] != entry
            seen[slot] = entry
        counts[row] = used - first
    return counts, hashes[:used].copy()


@kernel
def _append_tokens(units: Array, at: int, end: int, hashes: Array, used: int) -> int:
    hashtag_end = 0
    previous = EMPTY_HASH  # The character before, in a script without spaces.
    while at < end:
        unit = units[np.uint64(at)]
        if unit & IN_HASHTAG and at >= hashtag_end:
            key, hashtag_end = EMPTY_HASH, at
            while units[hashtag_end] & IN_HASHTAG:
                key = extend_hash(key, units[hashtag_end] & CODE)
                hashtag_end += 1
            hashes[used] = _finish(key) | 1
            used += 1
        at += 1
        if not unit & (LETTER | DIGIT) or unit & IN_HANDLE:
            continue
        key = extend_hash(EMPTY_HASH, unit & CODE)
        while not units[np.uint64(at)] & (BREAK | PART):
            key = extend_hash(key, units[np.uint64(at)] & CODE)
            at += 1
        if unit & UNSPACED:
            run_goes_on = units[at] & (UNSPACED | MARK) == UNSPACED
            earlier, previous = previous, key if run_goes_on else EMPTY_HASH
            if earlier != EMPTY_HASH:
                key = extend_hash(_finish(earlier) << 32, _finish(key))
            elif run_goes_on:
                continue
        hashes[used] = _finish(key)
        used += 1
    return used


@inline
def _finish(key: int) -> int:
    """An even 32-bit hash."""
    return extend_hash(key, key >> 32 & 0xFFFFFFFF) >> 32 & 0xFFFFFFFE
