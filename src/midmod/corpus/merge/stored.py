"""SQL views of the rows as they are stored, with ids that are unique across platforms."""

from pathlib import Path

import duckdb
import pyarrow as pa

from midmod.store.manifest import Manifest
from midmod.store.schema import SCHEMAS
from midmod.store.segments import SELF_QUALIFYING

Database = duckdb.DuckDBPyConnection


def create_views(db: Database, data_folder: Path, manifest: Manifest) -> None:
    """``stored_posts``, ``stored_accounts`` and so on, each with its ``stored_row`` number."""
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
        db.execute(f"CREATE VIEW stored_{name} AS SELECT {columns}, stored_row FROM ({rows})")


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
