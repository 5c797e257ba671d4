"""From the stored rows to the corpus's arrays, in DuckDB, which spills when memory runs out."""

import shutil
from pathlib import Path

import msgspec

from midmod.corpus.columns import Posts
from midmod.corpus.facts import FACTS_FILE, Facts
from midmod.corpus.merge.accounts import merge_accounts, merge_follows
from midmod.corpus.merge.links import link_posts
from midmod.corpus.merge.ordering import order_posts
from midmod.corpus.merge.posts import merge_posts
from midmod.corpus.merge.references import save_mentions_and_likes
from midmod.corpus.merge.stored import create_views
from midmod.errors import InputError
from midmod.runtime.files import flush
from midmod.runtime.progress import say
from midmod.runtime.sql import database
from midmod.runtime.workers import Workers
from midmod.store.manifest import Manifest
from midmod.store.store import Store


def merge(store: Store, manifest: Manifest, workers: Workers, folder: Path) -> None:
    """Write the corpus of a commit into an empty folder."""
    for segment in manifest.segments():
        if not (store.data_folder / segment.file).is_file():
            raise InputError(
                f"{store.data_folder / segment.file} is missing. Restore it from a copy, "
                "or import the files into a new study."
            )
    say("Merging the study's tables.")
    scratch = folder / "scratch"
    scratch.mkdir()
    with database(workers, spill_in=scratch) as db:
        create_views(db, store.data_folder, manifest)
        studied, end = merge_accounts(db, folder)
        follows_fetched = merge_follows(db, folder)
        merge_posts(db)
        targets = order_posts(db, folder, scratch)
        save_mentions_and_likes(db, scratch)
    link_posts(folder, scratch, targets, workers)
    shutil.rmtree(scratch)
    # Without any observed timeline, the posts are all there is to date the collection by.
    start, last = Posts(folder).first_and_last_time() or (0, -1)
    facts = Facts(studied, start, last + 1 if end is None else end, follows_fetched)
    (folder / FACTS_FILE).write_bytes(msgspec.json.encode(facts))
    for path in folder.iterdir():
        flush(path)
