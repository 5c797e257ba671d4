"""Sentiment scoring on one thread, against the vaderSentiment package."""

import random
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from vaderSentiment.vaderSentiment import BOOSTER_DICT, NEGATE, SentimentIntensityAnalyzer

from midmod.text.sentiment import compound_scores

CONGRESS = Path(__file__).parents[2] / "shared/data/congress/tweets.parquet"
POSTS = 100_000


def _generated_posts(rated: list[str]) -> list[str]:
    rng = random.Random(0)
    plain = ["the", "a", "of", "to", "vote", "Today,", "#budget", "@someone", "http://t.co/a1B2c3"]
    pools = [plain] * 17 + [rated] * 2 + [[*BOOSTER_DICT, *NEGATE, "but", "🎉"]]
    return [
        " ".join(rng.choice(pool) for pool in rng.choices(pools, k=rng.randint(5, 30)))
        for _ in range(POSTS)
    ]


def run() -> list[dict]:
    analyzer = SentimentIntensityAnalyzer()
    if CONGRESS.exists():
        every_post = pq.read_table(CONGRESS, columns=["text"])["text"].drop_null().to_pylist()
        source, posts = "congress", random.Random(0).sample(every_post, POSTS)
    else:
        source, posts = "generated", _generated_posts(list(analyzer.lexicon))
    texts = pa.array(posts)
    compound_scores(texts[:1])  # Both sides load their lexicon before the clock starts.

    started = time.perf_counter()
    ours = compound_scores(texts)
    between = time.perf_counter()
    theirs = [analyzer.polarity_scores(post)["compound"] for post in posts]
    ended = time.perf_counter()

    np.testing.assert_array_equal(ours.to_numpy(), np.array(theirs, np.float32))
    return [
        {
            "job": f"Sentiment of {POSTS:,} {source} posts",
            "ours_seconds": between - started,
            "peer": "vaderSentiment",
            "peer_seconds": ended - between,
        }
    ]


if __name__ == "__main__":
    print(*run(), sep="\n")
