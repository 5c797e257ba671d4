"""A study's merged posts, accounts and follows, as tables that import back to the same study."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from midmod.analysis.display import SHOWN_ROWS
from midmod.analysis.pseudonyms import CAVEAT, Pseudonyms
from midmod.analysis.result import Result, StreamedResult
from midmod.corpus.corpus import Corpus
from midmod.runtime.arrays import Bools
from midmod.runtime.clock import NEVER
from midmod.runtime.files import room_in
from midmod.store.schema import POSTS, REJECTED, TIME

if TYPE_CHECKING:
    from midmod.corpus.merge.stored import Database

BATCH_ROWS = 65_536

_ACCOUNT_COLUMNS = """
    account_id handle name description has_description follower_count following_count post_count
    created_at observed_from observed_to platform fetched_at all_handles
"""
_TEXTS = ("text", "mentions", "hashtags")
_LINKS = ("repost_of", "quote_of", "reply_to")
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


def export_posts(corpus: Corpus) -> Export:
    """In time order, with the posts that were seen only inside others marked ``embedded``."""

    def first(rows: int) -> Iterator[pa.Table]:
        accounts = read_accounts(corpus, "account_id", "handle")
        needs_span = _spans_beyond_posts(corpus)
        texts = [_in_time_order(corpus, name, rows) for name in _TEXTS]
        # The texts are dealt before the database takes its share of the memory.
        for *own, (run, merged) in zip(
            *texts, _runs(_merged_posts(corpus, rows), rows), strict=True
        ):
            yield _posts(
                corpus, run, merged, accounts, dict(zip(_TEXTS, own, strict=True)), needs_span
            )

    return _export("posts", len(corpus.posts.time), first)


def _merged_posts(corpus: Corpus, rows: int) -> Iterator[pa.RecordBatch]:
    """The corpus keeps only numbers, so the ids that posts refer to are merged again."""
    from midmod.corpus.merge.posts import IN_ORDER, merge_posts
    from midmod.corpus.merge.stored import record_batches

    links = ", ".join(f"{link}_id, {link}_author" for link in _LINKS)
    few = f"LIMIT {rows}" if rows < len(corpus.posts.time) else ""
    with _stored_rows(corpus) as db:
        db.read_parquet(str(corpus.folder / "refs.parquet")).to_table("refs")
        merge_posts(db)
        columns = f"post_id, {links}, via_id, lang, platform, repost_count, like_count, fetched_at"
        yield from record_batches(db, f"SELECT {columns} FROM posts {IN_ORDER} {few}")


def _posts(
    corpus: Corpus,
    run: slice,
    merged: pa.Table,
    accounts: pa.Table,
    texts: dict[str, pa.Array],
    needs_span: Bools,
) -> pa.Table:
    posts = corpus.posts
    authors = accounts.take(posts.author[run])
    columns = {
        "post_id": merged["post_id"],
        "author_id": authors["account_id"],
        "author_handle": authors["handle"],
        "created_at": pa.array(posts.time[run], TIME),
        "text": texts.pop("text"),
        "lang": merged["lang"],
        "is_repost": posts.is_repost[run],
    }
    for link in _LINKS:
        columns[f"{link}_id"] = merged[f"{link}_id"]
        columns[f"{link}_author_id"] = accounts["account_id"].take(merged[f"{link}_author"])
    flags = {"has_url": posts.has_url[run], "has_media": posts.has_media[run]}
    return pa.table(
        {
            **columns,
            "via_id": merged["via_id"],
            **texts,
            **{name: pa.array(flag > 0, mask=flag < 0) for name, flag in flags.items()},
            "sentiment": pa.array(posts.sentiment[run], mask=np.isnan(posts.sentiment[run])),
            "repost_count": merged["repost_count"],
            "like_count": merged["like_count"],
            "embedded": posts.embedded[run],
            # An import then takes the author's span from the export of accounts.
            "crawled": ~posts.embedded[run] & needs_span[posts.author[run]],
            "platform": merged["platform"],
            "fetched_at": merged["fetched_at"].cast(TIME),
        }
    )


def _spans_beyond_posts(corpus: Corpus) -> Bools:
    """For each account, whether its posts alone would overstate when it was observed."""
    posts, accounts = corpus.posts, corpus.accounts
    overstated = np.zeros(len(accounts.observed_from), bool)
    last = 0
    for start in range(0, len(posts.time), BATCH_ROWS):
        own = start + np.flatnonzero(~posts.embedded[start : start + BATCH_ROWS])
        authors, times = posts.author[own], posts.time[own]
        overstated[authors[times < accounts.observed_from[authors]]] = True
        last = times.max(initial=last)
    ended_early: Bools = accounts.observed_to <= last
    return overstated | ended_early


def _in_time_order(corpus: Corpus, column: str, rows: int) -> Iterator[pa.Array]:
    """A stored column for each run of posts.

    The store has another order, so one pass deals its values to the runs, on disk.
    """
    schema = pa.schema([("post", pa.int64()), POSTS.field(column)])
    pieces: list[list[int]] = [[] for _ in range(0, max(rows, 1), BATCH_ROWS)]
    numbers = count()
    with tempfile.TemporaryFile(dir=room_in(corpus.folder)) as spill:
        with pa.ipc.new_file(
            spill, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
        ) as file:
            for posts, values in corpus.text_batches(np.arange(rows, dtype=np.int32), column):
                order = np.argsort(posts)
                ordered = pa.record_batch(
                    [posts[order], values.take(order).combine_chunks()], schema=schema
                )
                runs, starts, sizes = np.unique(
                    posts[order] // BATCH_ROWS, return_index=True, return_counts=True
                )
                for run, start, size in zip(runs, starts, sizes, strict=True):
                    file.write_batch(ordered.slice(start, size))
                    pieces[run].append(next(numbers))
        dealt = pa.ipc.open_file(spill)
        for run, batches in enumerate(pieces):
            table = pa.Table.from_batches([dealt.get_batch(at) for at in batches], schema)
            posts = np.arange(run * BATCH_ROWS, min((run + 1) * BATCH_ROWS, rows))
            yield table[column].take(pc.index_in(posts, table["post"].combine_chunks()))


def export_accounts(corpus: Corpus) -> Export:
    """Every account that is named anywhere, those with an observed timeline first."""

    renamed = _renamed_accounts(corpus)

    def first(rows: int) -> Iterator[pa.Table]:
        for _, merged in _runs(_file_batches(corpus.folder / "accounts.parquet"), rows):
            known = pc.index_in(merged["account_id"], renamed["account_id"].combine_chunks())
            merged = merged.append_column("all_handles", renamed["handles"].take(known))
            merged = merged.append_column(
                "has_description", pc.not_equal(merged["description"], "")
            )
            yield pa.table(
                {
                    name: merged[name].cast(TIME)
                    if name.endswith(("_at", "_from", "_to"))
                    else merged[name]
                    for name in _ACCOUNT_COLUMNS.split()
                }
            )

    return _export("accounts", len(corpus.accounts.observed_from), first)


def _renamed_accounts(corpus: Corpus) -> pa.Table:
    """The accounts seen under several handles, since mentions of any of them lead there."""
    return _from_stored(
        corpus,
        """
        WITH pairs AS (
            SELECT account_id, max(handle) AS handle FROM stored_accounts
            WHERE handle IS NOT NULL GROUP BY account_id, lower(handle))
        SELECT account_id, list(handle ORDER BY handle) AS handles FROM pairs
        WHERE account_id IN (SELECT account_id FROM pairs GROUP BY ALL HAVING count(*) > 1)
        GROUP BY account_id
    """,
    )


@contextmanager
def _stored_rows(corpus: Corpus) -> Iterator["Database"]:
    from midmod.corpus.merge.stored import create_views
    from midmod.runtime.sql import database

    with database(corpus.workers, room_in(corpus.folder)) as db:
        create_views(db, corpus.store.data_folder, corpus.manifest)
        yield db


def _from_stored(corpus: Corpus, query: str) -> pa.Table:
    with _stored_rows(corpus) as db:
        return db.sql(query).to_arrow_table()


def _file_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        yield pa.RecordBatch.from_pylist([], file.schema_arrow)
        yield from file.iter_batches(BATCH_ROWS, use_threads=False)


def _runs(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[tuple[slice, pa.Table]]:
    """The first rows, in runs of ``BATCH_ROWS``. With no rows, one empty run."""
    held = pa.table(next(batches))
    for start in range(0, max(rows, 1), BATCH_ROWS):
        size = min(BATCH_ROWS, rows - start)
        while held.num_rows < size:
            held = pa.concat_tables([held, pa.table(next(batches))])
        yield slice(start, start + size), held.slice(0, size)
        held = held.slice(size)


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


def export_likes(corpus: Corpus) -> Export:
    """From the stored rows, since the corpus keeps no id of a liked post that it lacks."""
    likes = _from_stored(
        corpus,
        """
        SELECT account_id AS liker_id, post_id, min(post_author_id) AS post_author_id,
               min(created_at) AS liked_at, min(platform) AS platform
        FROM stored_likes ANTI JOIN deleted USING (record_id)
        WHERE created_at IS NOT NULL GROUP BY liker_id, post_id ORDER BY liked_at, liker_id, post_id
    """,
    )
    likes = likes.set_column(3, "liked_at", likes["liked_at"].cast(TIME))
    return _export("likes", likes.num_rows, lambda rows: iter([likes.slice(0, rows)]))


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
    "likes": export_likes,
    "rejected": export_rejected,
}
