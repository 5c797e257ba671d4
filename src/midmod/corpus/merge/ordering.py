"""Numbering the posts in time order. Only numbers and the posts' own ids go through the sort."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from midmod.corpus.columns import Columns, Posts
from midmod.corpus.merge.posts import IN_ORDER
from midmod.corpus.merge.references import REFERENCES, number_targets
from midmod.corpus.merge.stored import Database, as_arrays, quote, record_batches
from midmod.runtime.arrays import Floats, Ints

_FINAL = ("time", "author", "embedded", "is_repost", "repost_count", "like_count")
_EMBEDDED = 2**31
"""Added to the number of an embedded post, so that it stands in for another as a last resort."""


class Unlinked(Columns):
    """What each post says by itself. A reference is the key of an id, or -1."""

    prefix = "unlinked"
    repost_of: Ints
    quote_of: Ints
    reply_to: Ints
    via: Ints
    repost_of_author: Ints
    quote_of_author: Ints
    reply_to_author: Ints
    text_row: Ints
    mention_row: Ints
    sentiment: Floats
    has_hashtag: Ints
    has_url: Ints
    has_media: Ints


@dataclass(frozen=True)
class Targets:
    """By key, with a last entry for the key -1."""

    post: Ints
    """-1 if the study does not have it."""
    story: Ints
    """``post``, or else the first post that refers to it."""


def order_posts(db: Database, folder: Path, scratch: Path) -> Targets:
    """Write the ids, the columns that no link changes, and in ``scratch`` the others."""
    keys = number_targets(db) + 1
    post, first = np.full(keys, -1, np.int32), np.full(keys, 2**32 - 1, np.uint32)
    path, ids = folder / "posts.parquet", pa.schema({"post_id": pa.string()})
    plain = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
    count = 0
    with (
        pq.ParquetWriter(path, ids, **plain) as id_file,
        Posts(folder).appending() as append_final,
        Unlinked(scratch).appending() as append_unlinked,
    ):
        for batch in record_batches(db, _in_order()):
            if len(batch):
                id_file.write_batch(batch.select(ids.names), row_group_size=65_536)
            columns = as_arrays(batch.drop_columns(ids.names))
            number = np.arange(count, count := count + len(batch), dtype=np.uint32)
            rank = number + columns["embedded"] * np.uint32(_EMBEDDED)
            for name in REFERENCES:
                refers = np.flatnonzero(columns[name] >= 0)
                np.minimum.at(first, columns[name][refers], rank[refers])
            append_final(**{name: columns.pop(name) for name in _FINAL})
            append_unlinked(**columns)
    numbered = f"""
        SELECT key, file_row_number FROM read_parquet({quote(str(path))}, hive_partitioning = false)
        JOIN targets ON id = post_id"""
    for batch in record_batches(db, numbered):
        post[batch[0].to_numpy()] = batch[1].to_numpy()
    return Targets(post, np.where(post >= 0, post, (first % _EMBEDDED).astype(np.int32)))


def _in_order() -> str:
    keyed = {name: f"{name}_id" for name in REFERENCES}
    keyed |= {"repost_of": "coalesce(repost_of_id, text_of_id)"}
    whole = ["repost_count", "like_count", "text_row", "mention_row"]
    whole += [f"{name}_author" for name in REFERENCES if name != "via"]
    flags = ("has_hashtag", "has_url", "has_media")
    columns = [
        *(f"coalesce({name}_target.key, -1) AS {name}" for name in keyed),
        *(f"coalesce({name}, -1)::INTEGER AS {name}" for name in whole),
        *(f"coalesce({name}::TINYINT, -1::TINYINT) AS {name}" for name in flags),
    ]
    # Each join holds its own ids alone, or together they would crowd out the sort.
    joins = [
        f"LEFT JOIN (FROM targets WHERE ways & {1 << at} > 0) {name}_target "
        f"ON {name}_target.id = {keyed[name]}"
        for at, name in enumerate(REFERENCES)
    ]
    return f"""
        SELECT post_id, time, author, embedded, is_repost, {", ".join(columns)},
               coalesce(sentiment, 'NaN'::FLOAT) AS sentiment
        FROM posts LEFT JOIN by_text ON copy_id = post_id {" ".join(joins)} {IN_ORDER}
    """
