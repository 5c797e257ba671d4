"""Writing a file whole or not at all."""

import errno
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from midmod.errors import InputError

TABLE_FILES = (".csv", ".parquet", ".xlsx")
"""The endings under which a result's table can be saved."""


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of ``path`` if the block succeeds.

    ``durable`` also waits for the disk, so that the file survives a power cut.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        if durable:
            flush(draft)
        draft.replace(path)
        if durable:
            flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def needing_space(message: str) -> Iterator[None]:
    """Turn a full disk into an error with this message."""
    try:
        yield
    except OSError as error:
        # DuckDB gives the system's words but not its number.
        full = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if not any(error.errno == code or os.strerror(code) in str(error) for code in full):
            raise
        raise InputError(message) from None


def room_in(folder: Path) -> Path:
    """Where to spill: the folder, or if that is read-only the system's, which may be in memory."""
    return folder if os.access(folder, os.W_OK) else Path(tempfile.gettempdir())


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
