"""Everything that is fixed before the first post, and the cascades that follow from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.errors import InputError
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
        self.intercept = self._solve_intercept()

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
            waves = list(self._waves(posts, first, self.intercept, next_id))
            next_id += len(posts) + sum(len(wave.diffusions) for wave in waves)
            yield settings.start + stop * clock.HOUR, waves

    def _solve_intercept(self) -> float:
        """The intercept at which a pilot run has the share of reposts that was asked for."""
        settings = self.settings
        # A small network's pilot is its own posts, which keeps it closest to what was asked.
        pilot = self._originals(self._counts(min(settings.scheduled_posts, _PILOT_POSTS)), 0)
        wanted = settings.posts * settings.repost_share * len(pilot) / settings.scheduled_posts
        exposures = self.graph.follower_counts[pilot.author].sum() + 1
        # Climb from below in short steps: one long step could set off cascades without end.
        intercept = math.log(wanted / exposures / np.exp(self.graph.log_odds).mean()) - 2
        low, high = -math.inf, math.inf
        for _ in range(40):
            reposts = 0
            for wave in self._waves(pilot, 0, intercept):
                reposts += int(np.count_nonzero(wave.collected & ~wave.is_quote))
                if reposts > 2 * wanted:
                    break
            excess = math.log((reposts + 0.5) / (wanted + 0.5))
            low, high = (intercept, high) if excess < 0 else (low, intercept)
            if abs(excess) < 0.01 or high - low < 0.01:
                return intercept
            intercept -= min(max(0.8 * excess, -0.7), 0.7)
            if not low < intercept < high:
                intercept = (low + high) / 2
        raise InputError(
            f"These follows and effects cannot give a repost_share of {settings.repost_share}. "
            "Change it, or ask for more follows."
        )

    def _counts(self, posts: int) -> Ints:
        return self._schedule.counts(posts, self.settings.stream(_COUNTS))

    def _originals(self, counts: Ints, first_hour: int) -> Originals:
        rng = self.settings.stream(_POSTS, first_hour)
        return self._schedule.originals(counts, first_hour, rng)

    def _waves(
        self, posts: Originals, first_hour: int, intercept: float, next_id: int = 0
    ) -> Iterator[Wave]:
        rng = self.settings.stream(_CASCADES, first_hour)
        post_ids: Ints = next_id + np.arange(len(posts))
        next_id += len(posts)
        quoted_ids = quoted_authors = np.full(len(posts), -1)
        while len(posts):
            spread = self.spread.run(posts, intercept, rng)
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
