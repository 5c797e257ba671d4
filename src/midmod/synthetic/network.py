"""A generated network, as a collector would have it."""

from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from midmod.runtime import clock
from midmod.runtime.files import replacing
from midmod.store.schema import POSTS, TIME
from midmod.synthetic.settings import Settings
from midmod.synthetic.truth import Truth
from midmod.synthetic.world import PROFILES, WORDS, Wave, World, as_text
from midmod.synthetic.writing import take

_COLUMNS = (
    *("post_id", "author_id", "created_at", "text", "is_repost"),
    *("repost_of_id", "repost_of_author_id", "quote_of_id", "quote_of_author_id"),
    *("reply_to_id", "reply_to_author_id", "has_media", "repost_count", "like_count"),
)
_OUTSIDE_REPOST_RATE = 0.0005
_LIKES_PER_REPOST = 4


def generate(**settings: Any) -> "Network":
    """A network with known parameters. The same arguments give the same network.

    The main arguments are ``accounts``, ``days``, ``posts``, ``follows``, ``topics`` and
    ``random_state``. ``Settings`` describes them all, and the model.
    """
    return Network(Settings(**settings))


class Network:
    """Posts, follows and profiles, with the store's column names. ``truth`` is what lies behind."""

    def __init__(self, settings: Settings) -> None:
        self._world = World(settings)
        self.timezone = settings.timezone
        self.topics = {topic.name: list(topic.keywords) for topic in settings.planted_topics}
        self.truth = Truth(self._world)
        columns = (*_COLUMNS, "via_id") if settings.via else _COLUMNS
        self._schema = pa.schema(POSTS.field(name) for name in columns)

    @cached_property
    def follows(self) -> pa.Table:
        ids, graph = self._world.account_ids, self._world.graph
        return pa.table(
            {"followee_id": ids.take(graph.followee), "follower_id": ids.take(graph.follower)}
        )

    @cached_property
    def accounts(self) -> pa.Table:
        world = self._world
        settings, people = world.settings, world.people
        rng = settings.stream(PROFILES)
        following = np.bincount(world.graph.follower, minlength=len(people))
        posts_per_day = people.activity / people.activity.sum() * settings.posts / settings.days
        return pa.table(
            {
                "account_id": world.account_ids,
                "handle": world.writer.handles,
                "name": world.writer.names(),
                "description": world.writer.descriptions(rng),
                "follower_count": world.graph.follower_counts + rng.poisson(world.audience),
                "following_count": following + rng.poisson(rng.lognormal(5, 0.8, len(people))),
                "post_count": rng.poisson(
                    posts_per_day * (settings.end - people.joined) / clock.DAY
                ),
                "created_at": pa.array(people.joined, TIME),
            }
        )

    @cached_property
    def posts(self) -> pa.Table:
        """All posts in order of time. For millions, use ``post_batches`` or ``write``."""
        return pa.concat_tables(self.post_batches())

    def post_batches(self) -> Iterator[pa.Table]:
        """The posts in order of time, a few hundred thousand at once."""
        rng = self._world.settings.stream(WORDS)
        waiting = self._schema.empty_table()
        for end, waves in self._world.chunks():
            tables = [table for wave in waves for table in self._tables(wave, rng)]
            posts = pa.concat_tables([waiting, *tables])
            times = posts["created_at"].cast(pa.int64()).to_numpy()
            posts = posts.take(np.argsort(times, kind="stable"))
            due = np.count_nonzero(times < end)
            yield posts.slice(0, due)
            waiting = posts.slice(due)

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write ``posts``, ``follows`` and ``accounts`` as Parquet files for ``midmod import``."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder, f"{name}.parquet") for name in ("posts", "follows", "accounts")]
        repeating = [name for name in self._schema.names if name.endswith(("author_id", "count"))]
        with (
            replacing(paths[0]) as draft,
            pq.ParquetWriter(draft, self._schema, use_dictionary=repeating) as writer,
        ):
            for batch in self.post_batches():
                writer.write_table(batch)
        for path, table in zip(paths[1:], (self.follows, self.accounts), strict=True):
            with replacing(path) as draft:
                pq.write_table(table, draft)
        return paths

    def _tables(self, wave: Wave, rng: np.random.Generator) -> tuple[pa.Table, pa.Table]:
        """A wave's originals, and its reposts."""
        accounts, posts, spread = self._world.account_ids, wave.posts, wave.diffusions
        ids, authors = as_text(wave.post_ids), accounts.take(posts.author)
        texts = self._world.writer.texts(posts, rng)
        originals = self._table(
            post_id=ids,
            author_id=authors,
            created_at=posts.time,
            text=texts,
            is_repost=np.zeros(len(posts), bool),
            quote_of_id=as_text(wave.quoted_ids),
            quote_of_author_id=take(accounts, wave.quoted_authors),
            reply_to_id=take(ids, posts.reply_to),
            reply_to_author_id=take(authors, posts.reply_to),
            has_media=posts.has_media,
            **self._counts(wave, rng),
        )
        rows = np.flatnonzero(wave.collected & ~wave.is_quote)
        original, parent = spread.original[rows], spread.parent[rows]
        parent_row = np.maximum(parent, 0)
        via_repost = (parent >= 0) & ~wave.is_quote[parent_row]
        reposts = self._table(
            post_id=as_text(wave.diffusion_ids[rows]),
            author_id=accounts.take(spread.account[rows]),
            created_at=spread.time[rows],
            text=texts.take(original),
            is_repost=np.ones(len(rows), bool),
            repost_of_id=ids.take(original),
            repost_of_author_id=authors.take(original),
            has_media=posts.has_media[original],
            via_id=as_text(np.where(via_repost, wave.diffusion_ids[parent_row], -1)),
        )
        return originals, reposts

    def _counts(self, wave: Wave, rng: np.random.Generator) -> dict[str, Any]:
        """As read long after the collection: with late reposts and the outside audience."""
        posts = wave.posts
        inside = np.bincount(wave.diffusions.original[~wave.is_quote], minlength=len(posts))
        chance = np.minimum(_OUTSIDE_REPOST_RATE * np.exp(posts.appeal + posts.timing), 0.1)
        outside = self._world.audience[posts.author] * chance + inside / 2
        return {
            "repost_count": inside + rng.poisson(outside),
            "like_count": rng.poisson(_LIKES_PER_REPOST * (inside + outside)),
        }

    def _table(self, **columns: Any) -> pa.Table:
        count = len(columns["post_id"])
        arrays = [columns.get(field.name, pa.nulls(count, field.type)) for field in self._schema]
        return pa.table(arrays, schema=self._schema)
