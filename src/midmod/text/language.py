"""A rough count of the posts that are in English, the only language that VADER reads."""

import numpy as np

from midmod.runtime.arrays import Array, Ints
from midmod.text.batches import Texts, batch_of, offsets_of
from midmod.text.tokens import hash_batch

SAMPLE_SIZE = 2_000
# An English post this long nearly always has one of the common words.
_TOKENS_WITHOUT_ENGLISH = 10
# Of the letters that UTF-8 writes with a first byte in this range, none is Latin.
_FIRST_BYTES_OF_OTHER_SCRIPTS = [*range(0xCE, 0xE1), *range(0xE3, 0xEE)]

_ENGLISH = """
the and of to for with that this you your it is are was were be been have has had not but
what who how why when from about they their our we my will would should can can't don't just more
at by on if all out up get new now today great good thanks thank love people than there here she
"""
# The commonest words of the larger languages in Latin script, less those that English shares.
_OTHER = """
de la el que los las del por para con una es se lo pero como mas muy y le les des et est pas une
du qui dans pour sur je ce der das und ist nicht ein eine ich zu mit auf von fur auch nao um uma
com os da em che di il per non della sono het een van niet ik dat voor och att det som og ikke jeg
yang dan ini itu tidak aku bir ve bu icin cok nie sie jest na ng sa ang mga ja ei khong cua ya kwa
"""


def english_share(texts: Texts) -> float:
    """The share that is in English, of an evenly spaced sample of the texts.

    A text is judged by its script and its commonest words. Those that give no sign, such as a bare
    link, are left out, and the share is one if all are.
    """
    rows = np.linspace(0, len(texts) - 1, min(len(texts), SAMPLE_SIZE)).astype(np.int64)
    # One by one, because taking from a chunked array first copies all of it.
    sample = batch_of(texts[row].as_py() or "" for row in rows.tolist())
    if not len(sample.data):
        return 1.0
    counts, hashes = hash_batch(sample)
    english, other = (
        _sum_by_text(np.isin(hashes, hash_batch(batch_of([common]))[1]), offsets_of(counts))
        for common in (_ENGLISH, _OTHER)
    )
    # Three such letters count as one foreign word.
    other += _sum_by_text(np.isin(sample.data, _FIRST_BYTES_OF_OTHER_SCRIPTS), sample.offsets) // 3
    is_english = english > other
    is_other = (other > english) | ((english == 0) & (counts >= _TOKENS_WITHOUT_ENGLISH))
    judged = np.count_nonzero(is_english | is_other)
    return float(np.count_nonzero(is_english) / judged) if judged else 1.0


def _sum_by_text(flags: Array, offsets: Ints) -> Ints:
    return np.diff(offsets_of(flags)[offsets])
