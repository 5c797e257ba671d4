"""The studies' input files, generated when first asked for."""

import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.json_import import write_v1_lines
from midmod.synthetic import Burst, Topic, generate

SHARED = Path(__file__).parents[2] / "shared"
ZONE = "America/New_York"

_GENERATED = {
    "tiny": {"accounts": 200, "follows": 4_000, "posts": 15_000},
    "tenth": {"accounts": 1_534, "follows": 250_000, "posts": 2_400_000, "repost_share": 0.7},
    "paper": {"accounts": 15_339, "follows": 2_500_000, "posts": 24_000_000, "repost_share": 0.7},
    "wide": {"accounts": 50_919, "follows": 1_100_000, "posts": 3_000_000},
}
SIZES = ("tiny", "congress", "tenth", "wide", "paper")

# About as many diffusions as congress's topics have. With more, the script's forests take hours.
_SMALL_TOPICS = (
    Topic("vaccine", ["vaccine"], 0.001),
    Topic("storm", ["storm"], 0.0002, [Burst(day, 0.0004) for day in (9, 21)]),
)
_SCRIPT_COLUMNS = {
    "post_id": "id",
    "account_id": "id",
    "author_id": "user_id",
    "repost_of_id": "retweeted_status_id",
    "repost_of_author_id": "retweeted_status_user_id",
    "reply_to_author_id": "in_reply_to_screen_name",
    "repost_count": "retweet_count",
    "like_count": "favorite_count",
    "handle": "screen_name",
    "follower_count": "followers_count",
    "following_count": "friends_count",
    "post_count": "statuses_count",
    **{name: name for name in ("created_at", "text", "description")},
}


@dataclass(frozen=True)
class Inputs:
    folder: Path
    random_state: int

    def topics(self, size):
        """An informative topic's keyword, and a trending one's."""
        return ("jobs", "shutdown") if size == "congress" else ("vaccine", "storm")

    def tables(self, size):
        return self._made("tables", size, lambda network, folder: network.write(folder))

    def json_lines(self, size):
        """Posts as zstd-compressed lines of 3 KB, beside a table of follows."""

        def write(network, folder):
            write_v1_lines(network.post_batches(), network.accounts, folder / "posts.jsonl.zst")
            pq.write_table(network.follows, folder / "follows.parquet")

        return self._made("json", size, write)

    def like_congress(self, size):
        """The only layout that the script reads."""
        settings = {"topics": _SMALL_TOPICS, "first_day": date(2015, 1, 1), "quote_share": 0}
        return self._made("script", size, _write_like_congress, **settings)

    def _made(self, kind, size, write, **settings):
        if size == "congress":
            return SHARED / "data/congress"
        folder = self.folder / f"{kind}-{size}-{self.random_state}"
        if not folder.is_dir():
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            settings |= _GENERATED[size] | {"days": 30, "random_state": self.random_state}
            write(generate(**settings), draft)
            draft.rename(folder)
        return folder


def _write_like_congress(network, folder):
    def renamed(table):
        columns = {name: table[name] for name in table.column_names if name in _SCRIPT_COLUMNS}
        columns["created_at"] = columns["created_at"].cast(pa.timestamp("s"), safe=False)
        if "reply_to_author_id" in columns:
            rows = pc.index_in(columns["reply_to_author_id"], network.accounts["account_id"])
            columns["reply_to_author_id"] = network.accounts["handle"].take(rows)
        return pa.table({_SCRIPT_COLUMNS[name]: column for name, column in columns.items()})

    pq.write_table(renamed(network.posts), folder / "tweets.parquet")
    pq.write_table(network.follows, folder / "follows.parquet")
    pyarrow.csv.write_csv(renamed(network.accounts), folder / "profiles.csv")
