"""Saving a table as CSV, Parquet or xlsx."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from midmod.errors import InputError
from midmod.runtime.files import replacing


def save_table(batches: pa.RecordBatchReader, path: Path) -> None:
    writers = {".csv": pyarrow.csv.CSVWriter, ".parquet": pq.ParquetWriter}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path} must end in .csv, .parquet or .xlsx.")
    with replacing(path) as draft, writers[path.suffix.lower()](draft, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
