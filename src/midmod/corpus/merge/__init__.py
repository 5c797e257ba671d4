"""From the stored rows to the corpus's arrays, in DuckDB, which spills when memory runs out."""

from pathlib import Path

import msgspec

from midmod.corpus.columns import Posts
from midmod.corpus.facts import FACTS_FILE, Facts
from midmod.corpus.merge.accounts import merge_accounts, merge_follows
from midmod.corpus.merge.links import link_posts
from midmod.corpus.merge.posts import merge_posts, save_plain_columns
from midmod.corpus.merge.references import find_references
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
    with database(workers, spill_in=folder) as db:
        create_views(db, store.data_folder, manifest)
        db.execute("""
            CREATE TABLE deleted AS SELECT record_id, coalesce(max(deleted_at), 1::BIGINT << 62)
            AS deleted_at FROM stored_deletions GROUP BY record_id
        """)
        studied, end = merge_accounts(db, folder)
        follows_fetched = merge_follows(db, folder)
        merge_posts(db, folder)
        save_plain_columns(folder)
        find_references(db, folder)
    link_posts(folder)
    posts = Posts(folder)
    # Without any observed timeline, the posts are all there is to date the collection by.
    times = posts.time[~posts.embedded]
    start, last = (int(times[0]), int(times[-1])) if len(times) else (0, -1)
    facts = Facts(studied, start, last + 1 if end is None else end, follows_fetched)
    (folder / FACTS_FILE).write_bytes(msgspec.json.encode(facts))
    for path in folder.iterdir():
        flush(path)
