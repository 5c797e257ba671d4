"""A study's merged posts, accounts and follows, as tables that import back to the same study."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from midmod.analysis.display import SHOWN_ROWS
from midmod.analysis.pseudonyms import CAVEAT, Pseudonyms
from midmod.analysis.result import Result, StreamedResult
from midmod.corpus.corpus import Corpus
from midmod.runtime.clock import NEVER
from midmod.store.schema import REJECTED, TIME

BATCH_ROWS = 65_536

_IN_ORDER_OF_IDS = ("accounts", "follows", "graph", "edges")
_SHOWN_COLUMNS = {
    "posts": ("post_id", "author_id", "author_handle", "created_at", "repost_of_id"),
    "accounts": ("account_id", "handle", "follower_count", "following_count", "observed_from"),
    "follows": ("followee_id", "followee_handle", "follower_id", "follower_handle"),
    "rejected": ("file", "line", "reason"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Export(StreamedResult):
    what: str
    pseudonymised: bool = False

    def headline(self) -> str:
        pseudonymised = ", pseudonymised" * self.pseudonymised
        return f"Export of {self.what}{pseudonymised}: {self.row_count:,} rows."

    def tables(self) -> dict[str, pa.Table]:
        shown = _SHOWN_COLUMNS.get(self.what, self.preview.column_names)
        names = [name for name in self.preview.column_names if name in shown]
        return {"The first rows (-o FILE writes all rows and columns)": self.preview.select(names)}

    def under(self, pseudonyms: Pseudonyms) -> Self:
        def hidden(table: pa.Table) -> pa.Table:
            # The reason for setting a row aside quotes it, and files are often named for accounts.
            return pseudonyms.table(table.select(["line"]) if self.what == "rejected" else table)

        shown = replace(self, pseudonymised=True, notes=(CAVEAT,))
        preview = hidden(self.preview)
        if self.what not in _IN_ORDER_OF_IDS:
            return replace(shown, preview=preview, stream=lambda: map(hidden, self.stream()))
        # In the order of their real ids, pseudonyms could be matched to a public list of accounts.
        table = pa.concat_tables([preview.slice(0, 0), *map(hidden, self.stream())])
        table = table.sort_by(
            [(name, "ascending") for name in table.column_names if name.endswith("_id")]
        )
        pieces = [pa.table(batch) for batch in table.to_batches(BATCH_ROWS)]
        return replace(shown, preview=table.slice(0, SHOWN_ROWS), stream=lambda: iter(pieces))


def as_export(what: str, result: Result) -> Export:
    """Another result's main table, without the sentences about it, which may name accounts."""
    if isinstance(result, StreamedResult):
        return Export(
            what=what,
            context=result.context,
            preview=result.preview,
            row_count=result.row_count,
            stream=result.stream,
        )
    table = result.to_arrow()
    export = _export(what, table.num_rows, lambda rows: iter([table.slice(0, rows)]))
    return replace(export, context=result.context)


def _export(what: str, row_count: int, first: Callable[[int], Iterator[pa.Table]]) -> Export:
    """``first(n)`` yields the first n rows, in one table at least."""
    preview = pa.concat_tables(first(min(SHOWN_ROWS, row_count)))
    return Export(what=what, preview=preview, row_count=row_count, stream=lambda: first(row_count))


_LINKS = ", ".join(
    f"p.{link}_id, {link}.account_id AS {link}_author_id"
    for link in ("repost_of", "quote_of", "reply_to")
)
# Where an author's observed span does not follow from the posts alone, they are marked as crawled,
# and the export of accounts carries the span.
_POSTS = f"""
    WITH plain AS (
        SELECT author FROM (
            SELECT author, min(time) AS first, max(max(time)) OVER () AS last
            FROM read_parquet($posts, hive_partitioning = false) WHERE NOT embedded GROUP BY author)
        JOIN accounts ON account = author WHERE observed_from <= first AND last < observed_to)
    SELECT p.post_id, author.account_id AS author_id, author.handle AS author_handle,
           make_timestamp(p.time) AS created_at, s.text, p.lang, p.is_repost, {_LINKS}, p.via_id,
           s.mentions, s.hashtags, p.has_url, p.has_media, p.sentiment, p.repost_count,
           p.like_count, p.embedded,
           NOT p.embedded AND p.author NOT IN (FROM plain) AS crawled,
           p.platform, make_timestamp(p.fetched_at) AS fetched_at
    FROM read_parquet($posts, hive_partitioning = false, file_row_number = true) p
    LEFT JOIN stored_posts s ON s.stored_row = coalesce(p.text_row, p.mention_row)
    LEFT JOIN accounts author ON author.account = p.author
    LEFT JOIN accounts repost_of ON repost_of.account = p.repost_of_author
    LEFT JOIN accounts quote_of ON quote_of.account = p.quote_of_author
    LEFT JOIN accounts reply_to ON reply_to.account = p.reply_to_author
    WHERE p.file_row_number < $rows ORDER BY p.file_row_number
"""
_ACCOUNTS = """
    SELECT account_id, handle, name, description, description != '' AS has_description,
           follower_count, following_count, post_count, make_timestamp(created_at) AS created_at,
           make_timestamp(observed_from) AS observed_from,
           make_timestamp(observed_to) AS observed_to, platform,
           make_timestamp(fetched_at) AS fetched_at
    FROM accounts WHERE account < $rows ORDER BY account
"""


def export_posts(corpus: Corpus) -> Export:
    """In time order, with the posts that were seen only inside others marked ``embedded``."""
    path = str(corpus.folder / "posts.parquet")
    count = len(corpus.posts.time)
    return _export("posts", count, lambda rows: _query(corpus, _POSTS, rows=rows, posts=path))


def export_accounts(corpus: Corpus) -> Export:
    """Every account that is named anywhere, those with an observed timeline first."""
    count = len(corpus.accounts.observed_from)
    return _export("accounts", count, lambda rows: _query(corpus, _ACCOUNTS, rows=rows))


def _query(corpus: Corpus, query: str, **parameters: int | str) -> Iterator[pa.Table]:
    from midmod.corpus.merge.stored import create_views
    from midmod.runtime.sql import database

    with database(corpus.workers) as db:
        create_views(db, corpus.store.data_folder, corpus.manifest)
        accounts = str(corpus.folder / "accounts.parquet")
        db.read_parquet(accounts, hive_partitioning=False).create_view("accounts")
        reader = db.sql(query, params=parameters).to_arrow_reader(BATCH_ROWS)
        schema = pa.schema(
            field.with_type(TIME) if pa.types.is_timestamp(field.type) else field
            for field in reader.schema
        )
        yield schema.empty_table()
        for batch in reader:
            yield pa.table(batch).cast(schema)


def read_accounts(corpus: Corpus, *columns: str) -> pa.Table:
    with pq.ParquetFile(corpus.folder / "accounts.parquet") as file:
        return file.read(list(columns)).combine_chunks()


def export_follows(corpus: Corpus) -> Export:
    follows = corpus.follows

    def first(rows: int) -> Iterator[pa.Table]:
        accounts = read_accounts(corpus, "account_id", "handle", "platform")
        for start in range(0, max(rows, 1), BATCH_ROWS):
            run = slice(start, min(start + BATCH_ROWS, rows))
            followee, follower = (
                accounts.take(follows.followee[run]),
                accounts.take(follows.follower[run]),
            )
            times = np.asarray(follows.time[run])
            yield pa.table(
                {
                    "followee_id": followee["account_id"],
                    "followee_handle": followee["handle"],
                    "follower_id": follower["account_id"],
                    "follower_handle": follower["handle"],
                    "created_at": pa.array(times, TIME, mask=times == -NEVER),
                    "platform": pc.coalesce(follower["platform"], followee["platform"]),
                    "fetched_at": pa.repeat(
                        pa.scalar(corpus.facts.follows_fetched, TIME), len(times)
                    ),
                }
            )

    return _export("follows", len(follows.time), first)


def export_rejected(corpus: Corpus) -> Export:
    segments = corpus.manifest.segments("rejected")

    def first(rows: int) -> Iterator[pa.Table]:
        yield REJECTED.empty_table()
        for segment in segments:
            if rows > 0:
                with pq.ParquetFile(corpus.store.data_folder / segment.file) as file:
                    yield file.read().slice(0, rows)
            rows -= segment.rows

    return _export("rejected", sum(segment.rows for segment in segments), first)


TABLES = {
    "posts": export_posts,
    "accounts": export_accounts,
    "follows": export_follows,
    "rejected": export_rejected,
}
