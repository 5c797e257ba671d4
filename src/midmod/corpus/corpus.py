"""A read-only view of one commit: arrays for computing, and ids and text for showing."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from midmod.corpus.build import corpus_folder
from midmod.corpus.columns import Accounts, Follows, Posts, Reactions
from midmod.corpus.edges import pair_keys
from midmod.corpus.facts import FACTS_FILE, Facts
from midmod.errors import InputError
from midmod.runtime.arrays import Ints
from midmod.runtime.clock import WEEK
from midmod.runtime.mapping import keep_within
from midmod.runtime.passes import Passes
from midmod.runtime.workers import Workers
from midmod.store.cache import LEAST_ROOM, Cache
from midmod.store.manifest import Manifest
from midmod.store.store import Store

_ENDING_EARLY = 0.02
_CACHE_PER_ROW = 120
"""Bytes for each post and follow. They hold what a fit and a report use."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """It pickles as its paths, so a worker that shares the folder can be handed one."""

    store: Store
    manifest: Manifest
    workers: Workers
    folder: Path

    @classmethod
    def open(cls, store: Store, workers: Workers) -> Self:
        manifest = store.manifest()
        keep_within(workers.memory)
        return cls(store, manifest, workers, corpus_folder(store, manifest, workers))

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, (self.store, self.manifest, Workers(1, self.workers.memory), self.folder)

    @cached_property
    def posts(self) -> Posts:
        return Posts(self.folder)

    @cached_property
    def reactions(self) -> Reactions:
        return Reactions(self.folder)

    @cached_property
    def follows(self) -> Follows:
        return Follows(self.folder)

    @cached_property
    def accounts(self) -> Accounts:
        return Accounts(self.folder)

    @cached_property
    def facts(self) -> Facts:
        return msgspec.json.decode((self.folder / FACTS_FILE).read_bytes(), type=Facts)

    @cached_property
    def common_end(self) -> int:
        """The end of the data, for nearly all the timelines that reach its last week.

        Timelines that were read one after another end at different moments, and at the very last
        of these hardly any account is observed.
        """
        ends = np.minimum(self.accounts.observed_to[: self.facts.studied], self.facts.end)
        ends = np.sort(ends[ends > self.facts.end - WEEK])
        return int(ends[int(_ENDING_EARLY * len(ends))]) if len(ends) else self.facts.end

    @property
    def cache(self) -> Cache:
        """For values that depend on the data. It goes when the corpus goes."""
        room = max(LEAST_ROOM, _CACHE_PER_ROW * (len(self.posts.time) + len(self.follows.time)))
        return Cache(self.folder / "results", most_bytes=room)

    @property
    def passes(self) -> Passes:
        return Passes(self.workers, self.folder)

    def by_story(self, reactions: Ints) -> Ints:
        """Some reactions in the order of the post that they react to, and then of time."""
        story = self.reactions.story
        keys = self._sorted_pairs(
            len(reactions), lambda run: (story[reactions[run]], reactions[run])
        )
        return self.passes.gathered(slice(0, len(keys)), lambda run: [keys[run].astype(np.int32)])[
            0
        ]

    def _sorted_pairs(self, count: int, pairs: Callable[[slice], tuple[Ints, Ints]]) -> Ints:
        (keys,) = self.passes.gathered(slice(0, count), lambda run: [pair_keys(*pairs(run))])
        keys.sort()
        return keys

    def reactions_to(self, posts: slice) -> Ints:
        """The reactions whose story is in a run of posts."""
        order = self._in_order_of_story
        first_of = partial(bisect_left, order, key=self.reactions.story.__getitem__)
        return order[first_of(posts.start) : first_of(posts.stop)]

    @cached_property
    def _in_order_of_story(self) -> Ints:
        def sort() -> Ints:
            return self.by_story(np.arange(len(self.reactions.time), dtype=np.int32))

        return self.cache.get("reactions-by-story", None, np.ndarray, sort)

    def account_columns(self, accounts: Ints, role: str = "account") -> dict[str, pa.Array]:
        """The ``<role>_id`` and ``<role>_handle`` columns with which results show accounts."""
        accounts = np.asarray(accounts)
        if len(accounts) and 0 <= accounts.min() <= accounts.max() < self.facts.studied:
            names = self._studied_names.take(accounts)
        else:
            names = take_rows(self.folder / "accounts.parquet", ["account_id", "handle"], accounts)
        return {f"{role}_id": names["account_id"], f"{role}_handle": names["handle"]}

    def pair_columns(self, followee: Ints, follower: Ints) -> dict[str, pa.Array]:
        """Both ids, and then both handles."""
        columns = self.account_columns(followee, "followee") | self.account_columns(
            follower, "follower"
        )
        return dict(sorted(columns.items(), key=lambda item: item[0].endswith("_handle")))

    @cached_property
    def _studied_names(self) -> pa.Table:
        studied = np.arange(self.facts.studied)
        return take_rows(self.folder / "accounts.parquet", ["account_id", "handle"], studied)

    def find_accounts(self, names: str | Sequence[str]) -> Ints:
        """Accounts by id or handle, from a list or from one text with commas."""
        names = names.split(",") if isinstance(names, str) else names
        wanted = [text for name in names if (text := str(name).strip())]
        ids = self._studied_names["account_id"]
        found = pc.index_in(pa.array(wanted, pa.string()), ids.combine_chunks()).to_pylist()
        if None in found:
            with pq.ParquetFile(self.folder / "accounts.parquet") as file:
                every = file.read(["account_id", "handle"])
            every = every.append_column("folded", pc.utf8_lower(every["handle"]))
            found = [
                self._find_account(every, name) if at is None else at
                for name, at in zip(wanted, found, strict=True)
            ]
        return np.array(found, dtype=np.int32)

    def _find_account(self, every: pa.Table, name: str) -> int:
        for column, value in (("account_id", name), ("folded", name.removeprefix("@").lower())):
            matches = np.flatnonzero(pc.equal(every[column], value).fill_null(False))
            if len(studied := matches[matches < self.facts.studied]):
                matches = studied
            if len(matches) == 1:
                return int(matches[0])
            if len(matches) > 1:
                ids = ", ".join(every["account_id"].take(matches).to_pylist())
                raise InputError(
                    f"Several accounts have had the handle {name!r}: {ids}. Use an id."
                )
        raise InputError(
            f"The study has no account with the id or handle {name!r}. "
            "`midmod export STUDY accounts` lists them."
        )

    def post_ids(self, posts: Ints) -> pa.ChunkedArray:
        return take_rows(self.folder / "posts.parquet", ["post_id"], posts)["post_id"]

    def find_post(self, post_id: str) -> int:
        with pq.ParquetFile(self.folder / "posts.parquet") as file:
            start = 0
            for batch in file.iter_batches(columns=["post_id"]):
                if (at := pc.index(batch[0], str(post_id).strip()).as_py()) >= 0:
                    return start + int(at)
                start += len(batch)
        raise InputError(f"The study has no post with the id {post_id!r}.")

    def texts(self, posts: Ints, column: str = "text") -> pa.ChunkedArray:
        """The posts' texts, or another stored column that goes with them, such as hashtags."""
        pieces = list(self.text_batches(posts, column))
        position = np.full(len(posts), -1)
        if pieces:
            found = np.concatenate([at for at, _ in pieces])
            position[found] = np.arange(len(found))
        chunks = [chunk for _, texts in pieces for chunk in texts.chunks]
        joined = pa.chunked_array(chunks, None if chunks else pa.string())
        return joined.take(pa.array(position, mask=position < 0))

    def text_batches(
        self, posts: Ints, column: str = "text"
    ) -> Iterator[tuple[Ints, pa.ChunkedArray]]:
        """Positions in ``posts`` and the texts there, a segment at a time, where there is text."""
        text_row, segments = self.posts.text_row, self.manifest.segments("posts")
        keys = self._sorted_pairs(len(posts), lambda run: (text_row[posts[run]], np.r_[run]))
        starts = np.cumsum([0, *(segment.rows for segment in segments)])
        bounds = np.searchsorted(keys, starts << 32)

        def read(at: int) -> tuple[Ints, pa.ChunkedArray]:
            path, own = (
                self.store.data_folder / segments[at].file,
                keys[bounds[at] : bounds[at + 1]],
            )
            return own & 0xFFFFFFFF, take_rows(path, [column], (own >> 32) - starts[at])[column]

        return self.workers.threads(read, np.flatnonzero(np.diff(bounds)).tolist())


def take_rows(path: Path, columns: list[str], rows: Ints) -> pa.Table:
    """Rows of a Parquet file by number, reading only their groups. A row of -1 is all null."""
    rows = np.asarray(rows, dtype=np.int64)
    with pq.ParquetFile(path) as file:
        sizes = np.array(
            [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)], int
        )
        group = np.searchsorted(np.cumsum(sizes), rows, side="right")
        needed = np.zeros(len(sizes) + 1, bool)
        needed[group[rows >= 0]] = True
        skipped = np.append(np.cumsum(sizes * ~needed[:-1]), 0)
        table = file.read_row_groups(np.flatnonzero(needed).tolist(), columns, use_threads=False)
    return table.take(pa.array(rows - skipped[group], mask=rows < 0))
