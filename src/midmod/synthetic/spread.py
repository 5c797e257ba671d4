"""The asynchronous independent cascade (Saito et al., 2009) that makes the reposts.

It shares no code with ``midmod.cascade``, which is tested against it.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from midmod.runtime import clock
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.kernels import kernel
from midmod.synthetic.population import Graph, People
from midmod.synthetic.schedule import Originals
from midmod.synthetic.settings import Settings

FROM_AUTHOR = -1
FROM_OUTSIDE = -2


@dataclass(frozen=True)
class Diffusions:
    """In order of original, then time. Some come after the end of the collection."""

    original: Ints
    account: Ints
    time: Ints
    parent: Ints
    """A position among these diffusions, ``FROM_AUTHOR`` or ``FROM_OUTSIDE``."""
    hop: Ints

    def __len__(self) -> int:
        return len(self.time)


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


class Spread:
    def __init__(self, settings: Settings, people: People, graph: Graph) -> None:
        self._settings, self._people, self._graph = settings, people, graph
        keenest_first = np.lexsort((-graph.log_odds, graph.followee))
        self._follower = graph.follower[keenest_first].astype(np.int64)
        self._odds = np.exp(graph.log_odds[keenest_first])
        self._interest = np.exp(people.interest)

    def first_hop(self, posts: Originals, rows: Ints, edges: Ints, intercept: float) -> Floats:
        """The chance that each of the posts passes along an edge from its author."""
        follower = self._graph.follower[edges]
        log_odds = (
            intercept
            + self._graph.log_odds[edges]
            + self._people.interest[posts.topic[rows], follower]
            + posts.appeal[rows]
            + posts.timing[rows]
            + self._settings.mention_effect * (posts.mentioned[rows] == follower)
        )
        return np.where(self._people.joined[follower] <= posts.time[rows], logistic(log_odds), 0)

    def run(self, posts: Originals, intercept: float, rng: np.random.Generator) -> Diffusions:
        settings = self._settings
        seed = int(rng.integers(2**32))
        arrivals = self._arrivals(posts, intercept, rng)
        rows = _cascades(
            (self._graph.starts, self._follower, self._odds),
            (self._people.joined, self._interest, self._interest.max(axis=1)),
            (posts.time, posts.author, posts.topic, posts.mentioned),
            np.exp(intercept + posts.appeal + posts.timing),
            arrivals,
            math.exp(settings.later_hop),
            (math.log(settings.delay_median_minutes * 60), float(settings.delay_sigma)),
            seed,
        )
        return Diffusions(*rows.reshape(-1, 5).T)

    def _arrivals(self, posts: Originals, intercept: float, rng: np.random.Generator) -> Ints:
        """Post, account and parent for strangers who find a post, and followers named in it."""
        settings = self._settings
        pull = np.exp(posts.appeal + posts.timing)
        expected = settings.outside_share * settings.diffusions_per_post * pull / pull.mean()
        found = np.repeat(np.arange(len(posts)), rng.poisson(expected))
        finder = rng.integers(len(self._people), size=len(found))
        stranger = self._graph.find(posts.author[found], finder) < 0
        stranger &= self._people.joined[finder] <= posts.time[found]

        naming = np.flatnonzero(posts.mentioned >= 0)
        edge = self._graph.find(posts.author[naming], posts.mentioned[naming])
        chance = np.where(edge >= 0, self.first_hop(posts, naming, edge, intercept), 0)
        naming = naming[rng.random(len(naming)) < chance]

        post = np.concatenate([found[stranger], naming])
        account = np.concatenate([finder[stranger], posts.mentioned[naming]])
        parent = np.repeat([FROM_OUTSIDE, FROM_AUTHOR], [stranger.sum(), len(naming)])
        return np.column_stack([post, account, parent])[np.argsort(post, kind="stable")]


@kernel
def _cascades(
    graph: tuple[Ints, Ints, Floats],
    people: tuple[Ints, Floats, Floats],
    posts: tuple[Ints, Ints, Ints, Ints],
    post_odds: Floats,
    arrivals: Ints,
    later_hop: float,
    delay: tuple[float, float],
    seed: int,
) -> Ints:
    """Five numbers for each diffusion: the fields of ``Diffusions``."""
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, one for each thread)
    starts, followers, edge_odds = graph
    joined, interest, most_interest = people
    times, authors, topics, mentioned = posts
    last_shared = np.full(len(joined), -1)
    rows = [0][:0]
    due = [(0, 0, 0)][:0]
    arrival = 0
    for post in range(len(times)):
        topic = topics[post]
        heapq.heappush(due, (times[post], authors[post], FROM_AUTHOR))
        while arrival < len(arrivals) and arrivals[arrival, 0] == post:
            _, account, parent = arrivals[arrival]
            heapq.heappush(due, (times[post] + _delay(delay), account, parent))
            arrival += 1
        while due:
            now, account, parent = heapq.heappop(due)
            if last_shared[account] == post:
                continue
            last_shared[account] = post
            row, odds, named = FROM_AUTHOR, post_odds[post], mentioned[post]
            if account != authors[post]:
                row, odds, named = len(rows) // 5, odds * later_hop, -1
                hop = rows[5 * parent + 4] + 1 if parent >= 0 else 1
                for value in (post, account, now, parent, hop):
                    rows.append(value)
            # Jump between candidates at a rate that bounds all later edges, and then thin them.
            edge, stop = starts[account], starts[account + 1]
            while edge < stop:
                bound = odds * edge_odds[edge] * most_interest[topic]
                jump = -math.log(1 - _uniform()) / math.log1p(bound)
                if jump >= stop - edge:
                    break
                edge += int(jump)
                follower = followers[edge]
                exact = odds * edge_odds[edge] * interest[topic, follower]
                keen = _uniform() * bound * (1 + exact) < exact * (1 + bound)
                able = last_shared[follower] != post and joined[follower] <= now
                if keen and able and follower != named:
                    heapq.heappush(due, (now + _delay(delay), follower, row))
                edge += 1
    return np.array(rows)


@kernel
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002


@kernel
def _delay(delay: tuple[float, float]) -> int:
    """Log-normal, in whole seconds and at least one, so that a parent always comes first."""
    normal = math.sqrt(-2 * math.log(1 - _uniform())) * math.cos(2 * math.pi * _uniform())
    return (int(math.exp(delay[0] + delay[1] * normal)) + 1) * clock.SECOND
