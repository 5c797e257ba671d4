"""Writing one segment. Any worker may do it while the importing process holds the lock."""

import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from midmod.runtime.files import flush
from midmod.store.manifest import Segment
from midmod.store.schema import SCHEMAS, TableName, conform

SEGMENT_ROWS = 250_000
"""Writers aim for this size: enough to compress well, few enough to hold in memory."""

SELF_QUALIFYING = "^[^@].*[:@]"
"""DIDs, URIs and user@domain name their own network."""


def write_segment(folder: Path, name: TableName, table: pa.Table) -> Segment:
    """Write rows into a study's data folder. They count once a commit names the segment."""
    table = conform(name, table)
    path = folder / f"{name}-{uuid.uuid4().hex}.parquet"
    pq.write_table(
        table,
        path,
        compression="zstd",
        compression_level=1,
        row_group_size=32_768,
        write_statistics=False,
        use_dictionary=["platform", "lang", "author_id", "repost_of_author_id", "follower_id"],
    )
    flush(path)
    return Segment(name, path.name, table.num_rows, _plain_id_platforms(name, table))


def _plain_id_platforms(name: TableName, table: pa.Table) -> tuple[str, ...]:
    if name == "rejected":
        return ()
    qualified = pc.match_substring_regex(table[SCHEMAS[name].names[1]], SELF_QUALIFYING)
    platforms = table["platform"].filter(pc.invert(qualified)).drop_null()
    return tuple(sorted(platforms.unique().to_pylist()))
