"""SQL views of the rows as they are stored, with ids that are unique across platforms."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa

from midmod.corpus.columns import Columns
from midmod.runtime.arrays import Array
from midmod.runtime.clock import NEVER
from midmod.store.manifest import Manifest
from midmod.store.schema import SCHEMAS
from midmod.store.segments import SELF_QUALIFYING

Database = duckdb.DuckDBPyConnection

BATCH_ROWS = 2**17
_OWNED = {
    "posts": ["created_at", "author_id"],
    "accounts": ["fetched_at", "account_id"],
    "follows": ["coalesce(created_at, fetched_at)", "follower_id", "followee_id"],
    "likes": ["created_at", "account_id"],
    "spans": ["observed_from", "account_id"],
}
"""For each table, when a row was made, and the accounts without which it is gone."""


def create_views(db: Database, data_folder: Path, manifest: Manifest) -> None:
    """``stored_posts``, ``stored_accounts`` and so on, each with its ``stored_row`` number.

    They leave out what deleted accounts had made. The table ``deleted`` names what else is gone.
    """
    platforms = {name for segment in manifest.segments() for name in segment.plain_id_platforms}
    db.execute(f"""
        CREATE MACRO qualified(platform, id) AS CASE
            WHEN {len(platforms) <= 1} OR regexp_matches(id, '{SELF_QUALIFYING}') THEN id
            WHEN id LIKE '@%' THEN '@' || lower(coalesce(platform, 'x')) || ':' || id[2:]
            ELSE coalesce(platform, 'x') || ':' || id END
    """)
    for name, schema in SCHEMAS.items():
        segments = manifest.segments(name)
        if segments:
            starts, total = [], 0
            for segment in segments:
                starts.append(total)
                total += segment.rows
            files = ", ".join(quote(str(data_folder / segment.file)) for segment in segments)
            rows = f"""
                SELECT *, ({starts}::BIGINT[])[file_index::BIGINT + 1] + file_row_number
                       AS stored_row
                FROM read_parquet([{files}], hive_partitioning = false)"""
        else:
            db.register(f"no_{name}", schema.empty_table())
            rows = f"SELECT *, 0::BIGINT AS stored_row FROM no_{name}"
        columns = ", ".join(_column(field, len(platforms) > 1) for field in schema)
        db.execute(f"CREATE VIEW given_{name} AS SELECT {columns}, stored_row FROM ({rows})")
    db.execute(f"""
        CREATE TABLE deleted AS SELECT record_id, coalesce(max(deleted_at), {NEVER}) AS deleted_at
        FROM given_deletions GROUP BY record_id;
        CREATE TABLE departed AS
        SELECT record_id AS gone, deleted_at AS gone_at FROM deleted WHERE record_id LIKE 'did:%'
    """)
    any_departed = bool(db.sql("FROM departed LIMIT 1").fetchall())
    for table, (time, *accounts) in _OWNED.items():
        without = " ".join(
            f"ANTI JOIN departed {account}_gone ON gone = {account} "
            f"AND coalesce({time}, 0) <= gone_at"
            for account in accounts * any_departed
        )
        db.execute(f"CREATE VIEW stored_{table} AS FROM given_{table} {without}")


def record_batches(db: Database, query: str) -> Iterator[pa.RecordBatch]:
    """The result in one piece at least."""
    reader = db.sql(query).to_arrow_reader(BATCH_ROWS)
    yield pa.RecordBatch.from_pylist([], reader.schema)
    yield from reader


def as_arrays(batch: pa.RecordBatch) -> dict[str, Array]:
    return {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.schema.names}


def save_query(db: Database, query: str, columns: Columns) -> None:
    with columns.appending() as append:
        for batch in record_batches(db, query):
            append(**as_arrays(batch))


def _column(field: pa.Field, qualify: bool) -> str:
    name = field.name
    if pa.types.is_timestamp(field.type):
        return f"epoch_us({name}) AS {name}"
    if qualify and name.endswith("_id"):
        return f"qualified(platform, {name}) AS {name}"
    if qualify and name == "mentions":
        return "list_transform(mentions, lambda id: qualified(platform, id)) AS mentions"
    if name in ("embedded", "crawled"):
        return f"coalesce({name}, false) AS {name}"
    return f'"{name}"'


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
