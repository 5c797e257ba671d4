"""Opening a study's folder, and changing it whole or not at all."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from midmod.errors import InputError, StudyBusy
from midmod.runtime.files import flush, replacing
from midmod.runtime.progress import say
from midmod.store.manifest import FORMAT_VERSION, Manifest

LOCK_WAIT_SECONDS = 60.0
MOST_POSTS = 2**31 - 3
"""The corpus numbers them in 32 bits."""
_SEGMENT_FILES = "*-" + "[0-9a-f]" * 32 + ".parquet"


class _Header(msgspec.Struct):
    format_version: int


def _check_size(manifest: Manifest) -> None:
    if (rows := sum(segment.rows for segment in manifest.segments("posts"))) > MOST_POSTS:
        raise InputError(
            f"The study would hold {rows:,} rows of posts, and the limit is {MOST_POSTS:,}. "
            "Import one period or one community into each study."
        )


@dataclass(frozen=True)
class Store:
    """A study's folder. Readers need no lock: a commit is the renaming of the manifest."""

    folder: Path

    @property
    def manifest_path(self) -> Path:
        return self.folder / "midmod.json"

    @property
    def data_folder(self) -> Path:
        return self.folder / "tables"

    @property
    def cache_folder(self) -> Path:
        """Everything in it can be computed again."""
        return self.folder / ".midmod-cache"

    def exists(self) -> bool:
        return self.manifest_path.is_file()

    def manifest(self) -> Manifest:
        """What the last commit holds."""
        if not self.exists():
            raise InputError(
                f"{self.folder} is not a study. Make one with: midmod import {self.folder} FILE..."
            )
        content = self.manifest_path.read_bytes()
        try:
            version = msgspec.json.decode(content, type=_Header).format_version
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{self.folder} has format version {version}, and this midmod reads up to "
                    f"{FORMAT_VERSION}. Upgrade midmod."
                )
            return msgspec.json.decode(content, type=Manifest)
        except msgspec.DecodeError as error:
            raise InputError(
                f"{self.manifest_path} is damaged ({error}). Restore it from a copy, "
                "or import the files into a new study."
            ) from None

    @contextmanager
    def transaction(self, wait: float = LOCK_WAIT_SECONDS) -> Iterator[Manifest]:
        """Yield the manifest to change, and commit it if the block succeeds.

        Makes the study if there is none. New segments go into ``data_folder``.
        """
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file, and a study is a folder.")
        made = [path for path in (self.data_folder, *self.data_folder.parents) if not path.exists()]
        self.data_folder.mkdir(parents=True, exist_ok=True)
        with self._lock(wait):
            if not self.exists() and not self._is_unfinished():
                raise InputError(
                    f"{self.folder} has a study's tables but no {self.manifest_path.name}. "
                    "Restore that file, or import into a new folder."
                )
            manifest = self.manifest() if self.exists() else Manifest()
            before = msgspec.json.encode(manifest) if self.exists() else None
            try:
                yield manifest
                _check_size(manifest)
                if (after := msgspec.json.encode(manifest)) != before:
                    flush(self.data_folder)
                    with replacing(self.manifest_path, durable=True) as draft:
                        draft.write_bytes(msgspec.json.format(after))
            finally:
                self._remove_uncommitted()
                if made and not self.exists():
                    self._remove_if_empty(made)

    def _remove_if_empty(self, folders: list[Path]) -> None:
        """A first commit that fails leaves nothing behind."""
        with suppress(OSError):
            for name in (".unfinished", ".lock"):
                (self.data_folder / name).unlink()
            for folder in folders:
                folder.rmdir()

    def _is_unfinished(self) -> bool:
        """Whether the folder has never had a commit, marking it so if it is new."""
        marker = self.data_folder / ".unfinished"
        if not any(self.data_folder.glob(_SEGMENT_FILES)):
            marker.touch()
        return marker.exists()

    def _remove_uncommitted(self) -> None:
        """Delete the segments of failed, killed and replaced imports."""
        kept = set()
        if self.exists():
            kept = {segment.file for segment in self.manifest().segments()}
            (self.data_folder / ".unfinished").unlink(missing_ok=True)
        for path in self.data_folder.glob(_SEGMENT_FILES):
            if path.name not in kept:
                path.unlink(missing_ok=True)

    @contextmanager
    def _lock(self, wait: float) -> Iterator[None]:
        from filelock import FileLock, Timeout

        # The system frees this lock when its process dies, so a kill leaves none behind.
        lock = FileLock(self.data_folder / ".lock")

        def acquired(timeout: float) -> bool:
            # A first commit that fails takes the folder with it.
            with suppress(Timeout, FileNotFoundError):
                self.data_folder.mkdir(parents=True, exist_ok=True)
                lock.acquire(timeout=timeout)
            return lock.is_locked

        if not acquired(0):
            say(f"Another process is writing to {self.folder}. Waiting up to {wait:g} s.")
            deadline = time.monotonic() + wait
            while not acquired(max(deadline - time.monotonic(), 0)):
                if time.monotonic() >= deadline:
                    raise StudyBusy(
                        f"Another process is writing to {self.folder}. "
                        "Try again when it has finished."
                    )
        try:
            yield
        finally:
            lock.release()
