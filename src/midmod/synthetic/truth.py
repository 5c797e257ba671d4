"""What was planted, which no collector could see."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from midmod.runtime.arrays import Floats
from midmod.store.schema import TIME
from midmod.synthetic.spread import FROM_AUTHOR, logistic
from midmod.synthetic.world import Wave, World, as_text
from midmod.synthetic.writing import take


class Truth:
    """The tables are made when first asked for. Those about posts are meant for small networks."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.settings = world.settings
        self.intercept = world.intercept
        self.later_hop_effect = world.settings.later_hop
        self.start, self.end = world.settings.start, world.settings.end
        self.topics = {topic.name: topic for topic in world.settings.planted_topics}

    @cached_property
    def accounts(self) -> pa.Table:
        """Each account's traits, with an ``interest_NAME`` column for each topic."""
        people = self._world.people
        return pa.table(
            {
                "account_id": self._world.account_ids,
                "community": people.community,
                "joined_at": pa.array(people.joined, TIME),
                "influence": people.influence,
                "responsiveness": people.responsiveness,
                "trend_seeker": people.trend_seeker,
                **{f"interest_{name}": people.interest[n] for n, name in enumerate(self.topics)},
            }
        )

    @cached_property
    def edges(self) -> pa.Table:
        """Each follow's chances per exposure, for a plain post on no topic.

        ``log_odds`` is for the first hop at an appeal of zero. ``probability`` (first hop) and
        ``later_probability`` are averaged over ``appeal_sd``.
        """
        world, graph = self._world, self._world.graph
        log_odds = self.intercept + graph.log_odds + world.people.interest[-1, graph.follower]
        return pa.table(
            {
                "followee_id": world.account_ids.take(graph.followee),
                "follower_id": world.account_ids.take(graph.follower),
                "log_odds": log_odds,
                "probability": self._over_appeal(log_odds),
                "later_probability": self._over_appeal(log_odds + self.later_hop_effect),
            }
        )

    @cached_property
    def posts(self) -> pa.Table:
        """Each post but the reposts: its ``topic`` (or null), ``appeal`` and ``timing`` effect."""
        names = pa.array(list(self.topics), pa.string())
        return pa.concat_tables(
            pa.table(
                {
                    "post_id": as_text(wave.post_ids),
                    "topic": take(names, wave.posts.topic),
                    "appeal": wave.posts.appeal,
                    "timing": wave.posts.timing,
                }
            )
            for wave in self._waves()
        )

    @cached_property
    def diffusions(self) -> pa.Table:
        """Each repost and quote, with the post through which it arrived.

        The parent is the original on the first hop, and null for an arrival from outside the graph.
        """
        return pa.concat_tables(self._diffusions(wave) for wave in self._waves())

    @cached_property
    def exposures(self) -> pa.Table:
        """The exact first-hop ``probability`` for each post and each follower of its author."""
        return pa.concat_tables(self._exposures(wave) for wave in self._waves())

    def _waves(self) -> Iterator[Wave]:
        for _, waves in self._world.chunks():
            yield from waves

    def _over_appeal(self, log_odds: Floats) -> Floats:
        nodes, weights = np.polynomial.hermite_e.hermegauss(24)
        mean = np.zeros(len(log_odds))
        for node, weight in zip(nodes, weights / weights.sum(), strict=True):
            mean += weight * logistic(log_odds + node * self.settings.appeal_sd)
        return mean

    def _diffusions(self, wave: Wave) -> pa.Table:
        spread, accounts = wave.diffusions, self._world.account_ids
        original_ids = wave.post_ids[spread.original]
        sources = [spread.parent >= 0, spread.parent == FROM_AUTHOR]
        parent = np.maximum(spread.parent, 0)
        parent_ids = np.select(sources, [wave.diffusion_ids[parent], original_ids], -1)
        parent_authors = np.select(
            sources, [spread.account[parent], wave.posts.author[spread.original]], -1
        )
        return pa.table(
            {
                "post_id": as_text(wave.diffusion_ids),
                "author_id": accounts.take(spread.account),
                "created_at": pa.array(spread.time, TIME),
                "original_id": as_text(original_ids),
                "parent_id": as_text(parent_ids),
                "parent_author_id": take(accounts, parent_authors),
                "hop": spread.hop,
                "is_quote": wave.is_quote,
            }
        ).filter(wave.collected)

    def _exposures(self, wave: Wave) -> pa.Table:
        world, graph = self._world, self._world.graph
        counts = graph.follower_counts[wave.posts.author]
        rows = np.repeat(np.arange(len(counts)), counts)
        offsets = graph.starts[wave.posts.author] - (np.cumsum(counts) - counts)
        edges = offsets[rows] + np.arange(len(rows))
        return pa.table(
            {
                "post_id": as_text(wave.post_ids).take(rows),
                "follower_id": world.account_ids.take(graph.follower[edges]),
                "probability": world.spread.first_hop(wave.posts, rows, edges, self.intercept),
            }
        )
