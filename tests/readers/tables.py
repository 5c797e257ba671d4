"""Writing small tables, and reading back what an import stored."""

import csv
import io
from datetime import UTC, datetime

import pyarrow.parquet as pq

from midmod import Study
from midmod.store.store import Store

HEADER = ["post_id", "author_id", "created_at", "text", "repost_of_id", "repost_count"]
ROWS = [
    ["1051234567890123457", "7", "2020-03-04 15:30:00", 'Café, "très" bon; #Paris', "", "1234"],
    ["1051234567890123458", "8", "2020-03-14 00:05:09", "Two\nlines for @Ann", "", "0"],
    ["1051234567890123459", "9", "2020-03-25 12:00:00", "RT @x: bon", "1051234567890123457", ""],
]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def stored(study, table):
    store = Store(study.folder)
    paths = [store.data_folder / segment.file for segment in store.manifest().segments(table)]
    return [row for path in paths for row in pq.ParquetFile(path).read().to_pylist()]


def column(study, table, name):
    return [row[name] for row in stored(study, table)]


def imported(folder, content, name="table.csv", **options):
    """A new study of one file, or of one data frame."""
    place = folder / f"case{len(list(folder.iterdir()))}"
    place.mkdir()
    if isinstance(content, str | bytes):
        (place / name).write_bytes(content.encode() if isinstance(content, str) else content)
        content = place / name
    study = Study(place / "study", jobs=1)
    study.add(content, **options)
    return study
