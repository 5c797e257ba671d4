"""Building a commit's corpus once, in the study's cache."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from midmod.runtime.files import needing_space
from midmod.runtime.workers import Workers
from midmod.store.cache import code_version, digest
from midmod.store.manifest import Manifest
from midmod.store.store import Store

_KEPT_CORPORA = 2
"""The one before the newest stays for commands that are still reading it."""


def corpus_folder(store: Store, manifest: Manifest, workers: Workers) -> Path:
    """The folder of the merged arrays for this commit, built now if this is their first use."""
    files = [segment.file for segment in manifest.segments()]
    name = "corpus-" + digest([code_version("corpus/merge/*.py", "corpus/columns.py"), files])
    if (store.cache_folder / name).is_dir():
        return store.cache_folder / name
    from filelock import FileLock

    from midmod.corpus.merge import merge

    root = store.cache_folder if os.access(store.folder, os.W_OK) else Path(_scratch().name)
    root.mkdir(exist_ok=True)
    full = (
        f"The disk that holds {root} is full. The study is whole: free some space, and try again."
    )
    with needing_space(full), FileLock(root / "corpus.lock"):
        if not (root / name).is_dir():
            draft = root / "unfinished"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                merge(store, manifest, workers, draft)
                draft.rename(root / name)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            by_age = sorted(root.glob("corpus-*"), key=lambda path: path.stat().st_mtime_ns)
            for stale in by_age[:-_KEPT_CORPORA]:
                shutil.rmtree(stale, ignore_errors=True)
    return root / name


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Where a read-only study's corpus lives, until the process ends."""
    return tempfile.TemporaryDirectory(prefix="midmod-")
