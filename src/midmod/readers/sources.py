"""From the paths and data frames that a user names to the list of things to read."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from midmod.errors import InputError
from midmod.readers.json.side_files import SIDE_FILE_BYTES, is_side_file
from midmod.store.store import Store

_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|changelog|notes|makefile|requirements)(\.txt)?"
    r"|thumbs\.db|desktop\.ini|~\$.*"
    r"|.*\.(md|rst|pdf|docx?|pptx?|rtf|html?|png|jpe?g|gif|svg|mp4|py|pyc|ipynb|r|rmd|rproj|sh"
    r"|log|toml|ya?ml|cff|bib|graphml|gexf)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Input:
    """One file, or one data frame as an Arrow table."""

    name: str
    content: Path | pa.Table

    def checksum(self) -> str:
        digest = xxhash.xxh3_128()
        if isinstance(self.content, Path):
            with self.content.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        else:
            digest.update(str(self.content.schema.remove_metadata()).encode())
            for batch in self.content.to_batches(65_536):
                digest.update(batch.serialize())
        return f"xxh3_128:{digest.hexdigest()}"


def as_input(source: Any, frame_name: str = "data frame") -> Input:
    """A path to a file, a pandas or Polars frame, or an Arrow table."""
    if not isinstance(source, str | os.PathLike):
        return Input(frame_name, _as_arrow(source))
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_file():
        raise InputError(f"{path} is not a plain file. Save the data to a file, and name that.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read. Check its permissions.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Check that it was saved or downloaded in full.")
    return Input(_shown(path), path.resolve())


def find_inputs(sources: Iterable[Any], study: Store) -> tuple[list[Input], list[str]]:
    """What to read, with folders opened, and the names of files that are plainly not data."""
    inputs: list[Input] = []
    passed_over: list[str] = []
    for position, source in enumerate(sources, 1):
        if not isinstance(source, str | os.PathLike):
            inputs.append(as_input(source, f"data frame {position}"))
            continue
        named = Path(source).expanduser()
        for path in _files_in(named, study) if named.is_dir() else [named]:
            if path.is_file() and (
                _NOT_DATA.fullmatch(path.name) or (path != named and _holds_nothing(path))
            ):
                passed_over.append(_shown(path))
            else:
                inputs.append(as_input(path))
    if not inputs:
        seen = f" These are not data: {', '.join(passed_over[:5])}." if passed_over else ""
        raise InputError(
            f"There is nothing to import.{seen} Name JSON, CSV, Parquet or xlsx files of posts, "
            "follows or profiles, or a folder of them."
        )
    return inputs, passed_over


def _holds_nothing(path: Path) -> bool:
    size = path.stat().st_size
    return not size or (
        size <= SIDE_FILE_BYTES and os.access(path, os.R_OK) and is_side_file(path.read_bytes())
    )


def _files_in(top: Path, study: Store) -> Iterator[Path]:
    """Every visible file below a folder, but for the files of studies."""
    seen = {study.data_folder.resolve()}
    folders = [top]
    while folders:
        folder = folders.pop()
        if folder.resolve() in seen:
            continue
        seen.add(folder.resolve())
        is_study = Store(folder).exists() or folder.resolve() == study.folder.resolve()
        if is_study and folder != top:
            continue
        own = (Store(folder).manifest_path, Store(folder).data_folder) if is_study else ()
        entries = [
            entry
            for entry in sorted(folder.iterdir())
            if not entry.name.startswith((".", "__MACOSX", "_SUCCESS")) and entry not in own
        ]
        yield from (entry for entry in entries if not entry.is_dir())
        folders += reversed([entry for entry in entries if entry.is_dir()])


def _shown(path: Path) -> str:
    # A file's name need not be valid text, and the manifest's must.
    return str(path).encode(errors="replace").decode()


def _as_arrow(frame: Any) -> pa.Table:
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
            frame = frame.reset_index()
        columns = [_pandas_column(column) for _, column in frame.items()]
        return pa.table(columns, names=[str(name) for name in frame.columns])
    if hasattr(frame, "to_arrow") and hasattr(frame, "columns"):
        frame = frame.to_arrow()
    if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "schema"):
        raise InputError(
            f"A {type(frame).__name__} cannot be read. "
            "Give a path, a pandas or Polars DataFrame, or an Arrow table."
        )
    return pa.table(frame)


def _pandas_column(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Python objects of several types.
        return pa.array(column.map(str, na_action="ignore"), pa.string(), from_pandas=True)
