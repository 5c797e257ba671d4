"""A whole import of a large table of posts, against pandas doing the same work.

pandas reads the table, parses its times, finds entities in the text and writes Parquet. It is
spared sentiment, which midmod also scores: vaderSentiment would take most of its time.
"""

import html
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.inputs import SHARED
from midmod import Study

IDS = ["id", "user_id", "in_reply_to_status_id", "retweeted_status_id", "retweeted_status_user_id"]


def with_pandas(source: Path, folder: Path) -> None:
    if source.suffix == ".csv":
        posts = pd.read_csv(source, dtype=dict.fromkeys(IDS, str))
    else:
        posts = pd.read_parquet(source)
    posts["created_at"] = pd.to_datetime(posts.created_at, utc=True)
    text = posts.text.str.replace(r"^RT @\w+: ", "", regex=True).map(html.unescape)
    posts["text"] = text
    posts["mentions"] = text.str.lower().str.findall(r"(?<!\w)@\w+")
    posts["hashtags"] = text.str.findall(r"(?<!\w)#(\w+)")
    posts["has_url"] = text.str.contains(r"https?://|www\.")
    posts.to_parquet(folder / "posts.parquet", compression="zstd")


def with_midmod(source: Path, folder: Path) -> None:
    Study(folder).add(source)


def seconds(work: Callable[[Path, Path], None], source: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        work(source, Path(folder))
        return time.perf_counter() - start


def run() -> list[dict]:
    if not (tweets := SHARED / "data/congress/tweets.parquet").is_file():
        return []
    with tempfile.TemporaryDirectory() as scratch:
        posts, small, whole = (
            pd.read_parquet(tweets),
            Path(scratch, "a.csv"),
            Path(scratch, "b.csv"),
        )
        posts[:1000].to_csv(small, index=False)
        posts.to_csv(whole, index=False)
        seconds(with_midmod, small)  # Loads the kernels.
        return [
            {"job": f"Import of congress as {source.suffix[1:]}"}
            | {"ours_seconds": seconds(with_midmod, source)}
            | {"peer": "pandas", "peer_seconds": seconds(with_pandas, source)}
            for source in (whole, tweets)
        ]
