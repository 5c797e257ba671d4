import itertools
import string

import pyarrow as pa
import pytest

from midmod.text.language import english_share
from midmod.text.tokens import is_hashtag, token_hashes


def tokens(text):
    return token_hashes(pa.array([text]))[1]


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("Café, CAFE\u0301 café!", "cafe"),
        ("@ann hi http://a.b/c @b.bsky.social 🎉", "hi"),
        ("health-care", "care health"),
        ("東京地震", "東京 京地 地震"),
        ("新iPhone発売", "新 iphone 発売"),
    ],
)
def test_texts_with_the_same_tokens(text, same_as):
    assert sorted(tokens(text)) == sorted(tokens(same_as))
    assert len(tokens(text)) == len(same_as.split())


def test_a_hashtag_gives_itself_and_its_parts():
    hashes = tokens("#EndGOPShutdown2013")
    assert set(hashes[~is_hashtag(hashes)]) == set(tokens("end gop shutdown 2013"))
    (whole,) = hashes[is_hashtag(hashes)]
    assert whole in tokens("#endgopshutdown2013")
    assert whole not in tokens("endgopshutdown2013")


def test_hashes_are_spread_like_random_ones():
    words = map("".join, itertools.product(string.ascii_lowercase, repeat=4))
    # Chance alone makes about 49 of these 456,976 words collide in 31 bits.
    assert 26**4 - len(tokens(" ".join(words))) < 80
    assert set(tokens("地震")) != set(tokens("震地"))


def test_hashes_never_change():
    """Saved models depend on them."""
    assert tokens("#Jobs 地震").tolist() == [3882776783, 3882776782, 2822734606]


def test_english_share():
    english = ["Thanks to all of you", "The vote is at noon", "Visiting Rio de Janeiro with my son"]
    other = [
        "Gracias a todos por el apoyo",
        "Das ist nicht gut",
        "Сегодня хорошая погода",
        "今日はいい天気ですね",
        "Tänään eduskunta äänestää uudesta laista joka koskee kaikkia suomalaisia opiskelijoita",
    ]
    silent = ["http://t.co/x", "@ann 🎉", "", None]
    assert english_share(pa.array(english + other + silent)) == 3 / 8
    in_order = pa.chunked_array([english * 3_000, other * 600])
    assert english_share(in_order) == pytest.approx(0.75, abs=0.01)
    assert english_share(pa.array(silent)) == english_share(pa.array([], pa.string())) == 1
