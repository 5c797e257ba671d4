"""Everything that is fixed before the first post, and the cascades that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.runtime import clock
from midmod.runtime.arrays import Bools, Ints
from midmod.synthetic.population import draw_graph, draw_people
from midmod.synthetic.schedule import Originals, Schedule
from midmod.synthetic.settings import Settings
from midmod.synthetic.spread import Diffusions, Spread
from midmod.synthetic.writing import Writer

_CHUNK_POSTS = 300_000
_PILOT_POSTS = 200_000
_FIRST_ACCOUNT_ID = 1_000_001
# Beyond what a float can hold, as real ids are.
_FIRST_POST_ID = 1_700_000_000_000_000_001
_PEOPLE, _GRAPH, _NAMES, _COUNTS, _POSTS, _CASCADES, PROFILES, WORDS = range(8)


@dataclass(frozen=True)
class Wave:
    """Some originals and their cascades. The quotes among those are the next wave's originals."""

    posts: Originals
    post_ids: Ints
    quoted_ids: Ints
    quoted_authors: Ints
    diffusions: Diffusions
    diffusion_ids: Ints
    is_quote: Bools
    collected: Bools
    """Whether each diffusion came before the end of the collection."""


def as_text(ids: Ints) -> pa.Array:
    """Ids as text, and null where one is negative."""
    return pa.array(ids, mask=ids < 0).cast(pa.string())


class World:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.people = draw_people(settings, settings.stream(_PEOPLE))
        self.graph = draw_graph(settings, self.people, settings.stream(_GRAPH))
        self.writer = Writer(settings, self.people, settings.stream(_NAMES))
        self.account_ids = as_text(_FIRST_ACCOUNT_ID + np.arange(settings.accounts))
        # Followers who are not among the studied accounts.
        self.audience = (
            np.exp(3 + 1.3 * self.people.fame + self.people.influence)
            + 5 * self.graph.follower_counts
        )
        self.spread = Spread(settings, self.people, self.graph)
        self._schedule = Schedule(settings, self.people, self.graph)

        # A small network's pilot is its own posts, which keeps it closest to what was asked.
        pilot = self._originals(self._counts(min(settings.scheduled_posts, _PILOT_POSTS)), 0)
        self.intercept = self.spread.solve_intercept(pilot, self._cascade_seed(0))

    def chunks(self) -> Iterator[tuple[int, list[Wave]]]:
        """For consecutive spans of time, the span's end and what its posts set off."""
        settings = self.settings
        counts = self._counts(settings.scheduled_posts)
        by_hour = counts.sum(axis=1)
        size = _CHUNK_POSTS * settings.scheduled_posts / settings.posts
        chunk_of = np.maximum(np.cumsum(by_hour) - 1, 0) // size
        firsts = [0, *(np.flatnonzero(np.diff(chunk_of)) + 1).tolist()]
        next_id = _FIRST_POST_ID
        for first, stop in zip(firsts, [*firsts[1:], settings.hours], strict=True):
            if not by_hour[first:stop].any():
                continue
            posts = self._originals(counts[first:stop], first)
            rng = np.random.default_rng(self._cascade_seed(first))
            waves = list(self._waves(posts, next_id, rng))
            next_id += len(posts) + sum(len(wave.diffusions) for wave in waves)
            yield settings.start + stop * clock.HOUR, waves

    def _counts(self, posts: int) -> Ints:
        return self._schedule.counts(posts, self.settings.stream(_COUNTS))

    def _originals(self, counts: Ints, first_hour: int) -> Originals:
        rng = self.settings.stream(_POSTS, first_hour)
        return self._schedule.originals(counts, first_hour, rng)

    def _cascade_seed(self, first_hour: int) -> int:
        return int(self.settings.stream(_CASCADES, first_hour).integers(2**63))

    def _waves(self, posts: Originals, next_id: int, rng: np.random.Generator) -> Iterator[Wave]:
        post_ids: Ints = next_id + np.arange(len(posts))
        next_id += len(posts)
        quoted_ids = quoted_authors = np.full(len(posts), -1)
        while len(posts):
            spread = self.spread.run(posts, self.intercept, rng)
            ids = next_id + np.arange(len(spread))
            next_id += len(spread)
            is_quote = rng.random(len(spread)) < self.settings.quote_share
            collected = spread.time < self.settings.end
            yield Wave(
                posts, post_ids, quoted_ids, quoted_authors, spread, ids, is_quote, collected
            )

            quotes = np.flatnonzero(is_quote & collected)
            quoted = spread.original[quotes]
            quoted_ids, quoted_authors = post_ids[quoted], posts.author[quoted]
            post_ids = ids[quotes]
            no_reply = np.full(len(quotes), -1)
            posts = self._schedule.compose(
                spread.time[quotes], spread.account[quotes], posts.topic[quoted], no_reply, rng
            )
