import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from vaderSentiment import vaderSentiment as vader

from midmod.text.sentiment import compound_scores

ANALYZER = vader.SentimentIntensityAnalyzer()
RULE_WORDS = [
    *("no", "or", "nor", "kind", "of", "but", "least", "at", "very", "never", "so", "this"),
    *("without", "doubt", "not", "isn't", "x'n'ty", "table", "a", "!", "?", "??"),
    *vader.SPECIAL_CASES,
    *(phrase for phrase in vader.BOOSTER_DICT if " " in phrase),
]
ODD_WORDS = ["\u212aILL", "KİLL", "É", "é", "ǅ", "Ⅷ", "ª", "日本", "ß", "\0", ":-Þ", ":þ", "..é.é"]
BLANKS = [" "] * 20 + ["", "  ", "\n", "\t", "\x1c", "\x85", "\xa0", "\u2003", "\u200b", "\u3000"]


def assert_same_as_vader(texts):
    expected = np.array([ANALYZER.polarity_scores(text)["compound"] for text in texts], np.float32)
    scores = compound_scores(pa.array(texts)).to_numpy()
    assert [texts[row] for row in np.flatnonzero(scores != expected)[:3]] == []


def generated_texts(count, seed):
    rng = random.Random(seed)
    pools = [RULE_WORDS] * 5 + [list(ANALYZER.lexicon)] * 3 + [ODD_WORDS, vader.NEGATE]
    pools += [list(vader.BOOSTER_DICT), [emoji for emoji in ANALYZER.emojis if len(emoji) < 3]]

    def word():
        text = rng.choice([str, str, str, str.upper, str.title])(rng.choice(rng.choice(pools)))
        return rng.choice([""] * 9 + ["#", '("']) + text + rng.choice([""] * 9 + [",", "!", "…"])

    return [
        "".join(word() + rng.choice(BLANKS) for _ in range(rng.randrange(14))) for _ in range(count)
    ]


def test_random_texts_of_rule_words():
    assert_same_as_vader(generated_texts(10_000, seed=1))


def test_every_word_and_emoji_in_the_lists():
    entries = [*ANALYZER.lexicon, *ANALYZER.emojis]
    assert_same_as_vader(entries + [f"a {word.upper()}" for word in ANALYZER.lexicon])


def test_but_rule_scales_the_first_equal_value():
    by_rating = {rating: word for word, rating in ANALYZER.lexicon.items() if word.isalpha()}
    words = [
        by_rating[rating] for rating in (0.5, 1.0, 1.5, 2.0, 3.0, -0.5, -1.0, -1.5, -2.0, -3.0)
    ]
    rng = random.Random(2)
    assert_same_as_vader(
        [" ".join(rng.choices([*words, "but"], k=rng.randrange(30))) for _ in range(1_500)]
    )


def test_ratings_that_cancel_out_ignore_exclamation_marks_as_in_vader():
    by_tenths = {round(r * 10): word for word, r in ANALYZER.lexicon.items() if word.isalpha()}
    sums = [(one, other, -one - other) for one in range(1, 15) for other in range(1, 15)]
    assert_same_as_vader([" ".join(by_tenths[tenths] for tenths in trio) + "!!" for trio in sums])


def test_huge_texts():
    texts = ["good " * 200_000 + "but " + "bad " * 400_000, "😁" * 200_000, "!" * 1_000_000]
    assert compound_scores(pa.array(texts)).to_pylist() == [-1, 1, 0]


@pytest.mark.congress
def test_congress(shared):
    texts = pq.read_table(shared / "data/congress/tweets.parquet", columns=["text"])["text"]
    assert_same_as_vader(texts.to_pylist()[::4])
