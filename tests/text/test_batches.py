"""Every function gives the same answer for a text, however Arrow holds it."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

from midmod.errors import InputError
from midmod.text import batches
from midmod.text.entities import extract_entities, split_repost_prefix, unescape
from midmod.text.keywords import Keywords
from midmod.text.sentiment import compound_scores
from midmod.text.tokens import token_hashes

PIECES = [
    *"#@./:_-'&＃ＡßéK地が한😁🇺\u0301\u200d\0   ",
    *("good", "but", "http://", "www.", "a.com", "Ab", "RT @a: ", "&amp;", "n't"),
]


def random_texts(count, seed, pieces=PIECES):
    rng = random.Random(seed)
    return [
        "".join(rng.choices(pieces, k=rng.randrange(12))) if rng.random() < 0.9 else None
        for _ in range(count)
    ]


def answers(texts):
    found = extract_entities(texts)
    columns = [found.mentions, found.hashtags, found.has_url, compound_scores(texts)]
    columns += [*split_repost_prefix(texts), unescape(texts)]
    for column in columns:
        column.validate(full=True)
    offsets, hashes = token_hashes(texts)
    tokens = [hashes[offsets[row] : offsets[row + 1]].tolist() for row in range(len(texts))]
    matches = Keywords(["good", "#ab", "地", "a*"], exclude=["😁"]).match(texts).tolist()
    return list(zip(*(column.to_pylist() for column in columns), tokens, matches, strict=True))


def test_layout_does_not_matter(monkeypatch):
    texts = random_texts(3_000, seed=4)
    expected = answers(pa.array(texts))
    assert answers(pa.array(texts, pa.large_string())[13:77]) == expected[13:77]
    chunks = pa.chunked_array([texts[:9], [], texts[9:]], pa.string())
    assert answers(chunks[3:]) == expected[3:]
    monkeypatch.setattr(batches, "BATCH_BYTES", 1)
    assert answers(pa.array(texts)) == expected


def test_nulls_and_no_texts():
    null = (*[None] * 7, [], False)
    _, offsets, data = pa.array(["good #ab", "good"]).buffers()
    hiding_text = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\2"), offsets, data])
    assert answers(hiding_text) == [null, *answers(pa.array(["good"]))]
    assert answers(pa.array([None], pa.string())) == [null]
    assert answers(pa.array([], pa.string())) == answers(pa.chunked_array([], pa.string())) == []


def test_threads_meeting_new_characters_agree():
    pieces = [*map(chr, range(0xA0, 0xD800, 29)), *PIECES * 30]
    texts = pa.array(random_texts(1_000, seed=5, pieces=pieces))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [texts] * 4)) == [answers(texts)] * 4


@pytest.mark.parametrize("piece", ["#", "#a", "@a.", "@a@", "a.", "a-/", "#good", "Ab", "\u0301"])
def test_huge_repetitive_texts_finish(piece):
    """At this length, quadratic work would take minutes."""
    texts = pa.array(["#" + piece * 200_000 + " 地"])
    assert extract_entities(texts).has_url.to_pylist() == [False]
    assert Keywords(["地", "ababab", "a a b"]).matched_forms(texts)["地"] == 1
    assert np.isin(token_hashes(pa.array(["地"]))[1], token_hashes(texts)[1]).all()


def test_numbers_are_refused():
    with pytest.raises(InputError, match="must be strings"):
        compound_scores(pa.array([1]))
