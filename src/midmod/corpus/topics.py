"""Which posts are on a topic. Each segment's text is searched once for each topic."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from midmod.corpus.corpus import Corpus
from midmod.runtime.arrays import Bools, Ints
from midmod.store.cache import Cache
from midmod.store.manifest import Topic


def on_topic(corpus: Corpus, topics: Sequence[Topic]) -> Bools:
    """For each post, whether it is on any of the topics. A repost is if its original is."""
    segments = corpus.manifest.segments("posts")
    paths = [corpus.store.data_folder / segment.file for segment in segments]
    # Beside the corpus and not in it, so that an import keeps the older segments' matches.
    cache = Cache(corpus.folder.parent / "matches", code="text/*.py")
    # The spare last entry answers for posts without text, whose row is -1.
    matched = np.zeros(sum(segment.rows for segment in segments) + 1, bool)
    for topic in topics:
        start = 0
        found = corpus.workers.map(_matching_rows, (cache, topic.words, topic.exclude), paths)
        for segment, rows in zip(segments, found, strict=True):
            matched[start + rows.astype(np.int64)] = True
            start += segment.rows
    return matched[corpus.posts.text_row]


def _matching_rows(shared: tuple[Cache, tuple[str, ...], tuple[str, ...]], path: Path) -> Ints:
    cache, words, exclude = shared

    def search() -> Ints:
        from midmod.text.keywords import Keywords

        with pq.ParquetFile(path) as file:
            texts = file.read(["text"], use_threads=False)["text"]
        return np.flatnonzero(Keywords(words, exclude).match(texts)).astype(np.int32)

    return cache.get("rows", [path.name, words, exclude], np.ndarray, search)
