"""Small studies written straight into the store, for tests of what lies beyond the readers."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa

from midmod import Study
from midmod.store.manifest import Source, Topic
from midmod.store.schema import SCHEMAS
from midmod.store.segments import write_segment
from midmod.store.store import Store

START = datetime(2020, 1, 6, tzinfo=UTC)


def at(day, hour=0):
    return START + timedelta(days=day, hours=hour)


def post(post_id, author_id, created_at, text=None, **columns):
    if text is not None:
        columns = {"sentiment": 0, "mentions": [], "hashtags": [], "has_url": False} | columns
    return dict(post_id=post_id, author_id=author_id, created_at=created_at, text=text, **columns)


def follow(follower_id, followee_id, **columns):
    return dict(follower_id=follower_id, followee_id=followee_id, **columns)


def add_rows(folder, name="rows", topics=None, **tables):
    """Commit rows, given as dictionaries by table, as one source."""
    store = Store(folder)
    with store.transaction() as manifest:
        segments = tuple(
            write_segment(store.data_folder, table, pa.Table.from_pylist(rows, SCHEMAS[table]))
            for table, rows in tables.items()
        )
        manifest.sources.append(Source(name, name, "test", {}, segments))
        manifest.topics |= {topic: Topic(tuple(words)) for topic, words in (topics or {}).items()}
    return Study(folder)


def scope_of(study, **options):
    return study._scope(options)
