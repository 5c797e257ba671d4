"""DuckDB connections that keep to the user's cores and memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from midmod.errors import InputError
from midmod.runtime.workers import Workers


@contextmanager
def database(workers: Workers, spill_in: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty database that spills to a temporary folder when memory runs out."""
    with tempfile.TemporaryDirectory(prefix="spill-", dir=spill_in) as spill:
        config: dict[str, str | bool | int | float | list[str]] = {
            "threads": workers.jobs,
            # The rest is for the arrays that the queries fill, and DuckDB's untracked buffers.
            "memory_limit": f"{int(workers.memory * 0.6)}B",
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as connection:
            # Every join is written with its smaller side on the right, where DuckDB would guess.
            connection.execute("""
                SET enable_progress_bar = false;
                SET disabled_optimizers = 'join_order,build_side_probe_side'
            """)
            try:
                yield connection
            except duckdb.OutOfMemoryException:
                raise InputError(
                    f"{workers.memory / 1e9:g} GB of memory and the free disk space are too little "
                    "for this study. Raise --memory, lower --jobs, or free some disk."
                ) from None
            except duckdb.IOException as error:
                raise OSError(str(error)) from None
