"""One numbered row for each post, however many files and formats held it."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from midmod.corpus.columns import Posts
from midmod.corpus.merge.stored import Database, quote
from midmod.runtime.arrays import Array

_MOST = 2**31 - 1
# Copies are ranked by one number, which is many times faster to compare than a tuple.
_FETCHED = "(greatest(fetched_at, 0) // 1000000)"
# The text is the first version's, and not an embedded copy's: some formats clip those.
_BEST_TEXT = f"""(
    (((text_row IS NOT NULL)::BIGINT * 4 + (NOT is_edit)::BIGINT * 2 + (NOT embedded)::BIGINT)
    * {2**40} + {_FETCHED})::HUGEINT * {2**48} - stored_row)"""
_MERGED = {
    "platform": "min(platform)",
    "lang": "min(lang)",
    "time": "min(time)",
    "author": "coalesce(min(author) FILTER (NOT embedded), min(author))",
    "embedded": "bool_and(embedded)",
    "is_repost": "bool_or(is_repost)",
    **{name: f"min({name})" for name in ("repost_of_id", "quote_of_id", "reply_to_id", "via_id")},
    **{name: f"min({name})" for name in ("repost_of_author", "quote_of_author", "reply_to_author")},
    **{
        name: f"arg_max({name}, {_BEST_TEXT})"
        for name in ("text_row", "mention_row", "sentiment", "has_hashtag", "has_url")
    },
    "has_media": "bool_or(has_media)",
    **{
        name: f"(max({_FETCHED}::HUGEINT * {_MOST + 1} + {name}) % {_MOST + 1})::BIGINT"
        for name in ("repost_count", "like_count")
    },
    "fetched_at": "max(fetched_at)",
}


def merge_posts(db: Database, folder: Path) -> None:
    """Write ``posts.parquet`` in time order, and leave the view ``posts`` of it."""
    _find_aliases(db)
    db.execute(f"""
        CREATE VIEW copies AS
        SELECT coalesce(own.id, post_id) AS post_id, platform, lang, created_at AS time, embedded,
               coalesce(is_repost, false) OR repost_of_id IS NOT NULL AS is_repost,
               coalesce(reposted.id, repost_of_id) AS repost_of_id,
               coalesce(quoted.id, quote_of_id) AS quote_of_id,
               coalesce(replied.id, reply_to_id) AS reply_to_id,
               coalesce(via.id, via_id) AS via_id,
               a.account AS author, r.account AS repost_of_author,
               q.account AS quote_of_author, p.account AS reply_to_author,
               CASE WHEN sentiment IS NOT NULL THEN stored_row END AS text_row,
               CASE WHEN mentions IS NOT NULL THEN stored_row END AS mention_row,
               sentiment, len(hashtags) > 0 AS has_hashtag, has_url, has_media,
               if(repost_count > {_MOST}, {_MOST}, repost_count) AS repost_count,
               if(like_count > {_MOST}, {_MOST}, like_count) AS like_count,
               own.id IS NOT NULL AS is_edit, fetched_at, stored_row
        FROM kept_posts JOIN refs a ON a.ref = author_id
        LEFT JOIN refs r ON r.ref = repost_of_author_id
        LEFT JOIN refs q ON q.ref = quote_of_author_id
        LEFT JOIN refs p ON p.ref = reply_to_author_id
        LEFT JOIN aliases own ON own.alias = post_id
        LEFT JOIN aliases reposted ON reposted.alias = repost_of_id
        LEFT JOIN aliases quoted ON quoted.alias = quote_of_id
        LEFT JOIN aliases replied ON replied.alias = reply_to_id
        LEFT JOIN aliases via ON via.alias = via_id;

        -- Hashes keep this small. A collision only sends a single copy through the merge.
        CREATE TABLE repeated AS
        SELECT hash(coalesce(id, post_id)) AS hashed
        FROM kept_posts LEFT JOIN aliases ON alias = post_id GROUP BY hashed HAVING count(*) > 1;
    """)
    path = quote(str(folder / "posts.parquet"))
    merged = ", ".join(f"{rule} AS {name}" for name, rule in _MERGED.items())
    db.execute(f"""
        COPY (
            SELECT post_id, {", ".join(_MERGED)}
            FROM copies ANTI JOIN repeated ON hashed = hash(post_id)
            UNION ALL
            SELECT post_id, {merged}
            FROM copies SEMI JOIN repeated ON hashed = hash(post_id) GROUP BY post_id
            ORDER BY time, post_id
        ) TO {path} (ROW_GROUP_SIZE 65536);
        DROP TABLE repeated;
        CREATE VIEW posts AS SELECT *, file_row_number::INTEGER AS post
        FROM read_parquet({path}, hive_partitioning = false);
    """)


def _find_aliases(db: Database) -> None:
    """``aliases(alias, id)``: edits of one post, and Bluesky reposts that a feed gave no id."""
    db.execute("""
        CREATE VIEW kept_posts AS
        FROM stored_posts ANTI JOIN deleted ON record_id = post_id WHERE created_at IS NOT NULL;

        CREATE TABLE aliases AS
        SELECT alias, min(id) AS id FROM (
            SELECT post_id AS alias, edit_of_id AS id FROM kept_posts WHERE edit_of_id != post_id
            UNION ALL
            SELECT unnest(list(DISTINCT post_id)),
                   arg_max(post_id, (post_id LIKE '%/app.bsky.feed.repost/%', post_id))
            FROM kept_posts WHERE platform = 'bluesky' AND repost_of_id IS NOT NULL
            GROUP BY author_id, repost_of_id HAVING min(post_id) != max(post_id))
        GROUP BY alias;
    """)


def read_column(folder: Path, name: str, dtype: type, missing: float = -1) -> Array:
    """A column of ``posts.parquet``, read in pieces so that it is in memory only once."""
    with pq.ParquetFile(folder / "posts.parquet") as file:
        column: Array = np.empty(file.metadata.num_rows, dtype)
        start = 0
        for batch in file.iter_batches(columns=[name], use_threads=False):
            values = batch[0].cast(np.dtype(dtype).name, safe=False)
            values = values.fill_null(missing) if values.null_count else values
            column[start : start + len(values)] = values.to_numpy(zero_copy_only=False)
            start += len(values)
    return column


def save_plain_columns(folder: Path) -> None:
    posts = Posts(folder)
    for name, dtype in (
        ("time", np.int64),
        ("author", np.int32),
        ("embedded", np.bool_),
        ("is_repost", np.bool_),
        ("repost_count", np.int32),
        ("like_count", np.int32),
    ):
        posts.save(**{name: read_column(folder, name, dtype)})
