"""What happened in a window: which edges and which exposures diffused, and samples of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midmod.analysis.predictors import Exposures
from midmod.corpus.columns import REPOST
from midmod.corpus.edges import Edges, pair_keys
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import TooLittleData
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import PERIODS, period_of


@dataclass(frozen=True)
class EdgeLabels:
    edges: Edges
    by_period: Bools
    """Periods x edges: whether a post made in that period diffused."""
    diffusions: Ints
    """The reactions along these edges."""

    @cached_property
    def diffused(self) -> Bools:
        return np.asarray(self.by_period.any(axis=0))


def label_edges(scope: Scope, start: int | None = None, end: int | None = None) -> EdgeLabels:
    """The scope's edges, labelled by the diffusions of ``[start, end)``."""
    corpus, edge_of, stays = scope.corpus, scope.edge_of, _stays(scope, end)
    diffusions = scope.diffusions(start, end, along_edges=True)
    if not stays.all():
        diffusions = diffusions[stays[edge_of(diffusions)]]
    by_period = np.zeros((len(PERIODS), len(stays)), bool)

    def cells(run: slice) -> tuple[Ints, Ints]:
        posted = corpus.posts.time[corpus.reactions.story[diffusions[run]]]
        return period_of(posted, scope.timezone), edge_of(diffusions[run])

    for diffused in corpus.passes.in_runs(slice(0, len(diffusions)), cells):
        by_period[diffused] = True
    if stays.all():
        return EdgeLabels(scope.edges, by_period, diffusions)
    return EdgeLabels(scope.edges[stays], by_period[:, stays], diffusions)


def _stays(scope: Scope, end: int | None) -> Bools:
    """For each of the scope's edges, whether it is observed until ``end``: unobserved is not no."""
    edges = scope.edges
    stays = scope.corpus.accounts.observed_to >= (scope.cutoff if end is None else end)
    if stays.all():
        return np.ones(len(edges), bool)
    return stays[edges.followee] & stays[edges.follower]


def sample_classes(
    labels: Bools, most_positives: int, most_negatives: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Rows in order, and for each the number of rows that it stands for."""
    weights = np.zeros(len(labels))
    for members, most in ((labels, most_positives), (~labels, most_negatives)):
        rows = np.flatnonzero(members)
        chosen = rng.choice(rows, most, replace=False) if len(rows) > most else rows
        weights[chosen] = len(rows) / max(len(chosen), 1)
    rows = np.flatnonzero(weights)
    return rows, weights[rows]


def require_cases(positives: int, negatives: int, what: str, advice: str) -> None:
    """``what`` completes "12 ...", such as "edges passed on jobs before 2015-03-01"."""
    if positives < LEAST_POSITIVES:
        what = what.replace("s ", " ", 1) if positives == 1 else what
        raise TooLittleData(
            f"only {positives:,} {what}, and at least {LEAST_POSITIVES} are needed. {advice}"
        )
    if negatives < LEAST_POSITIVES:
        raise TooLittleData(
            f"{positives:,} {what} and only {negatives:,} did not, so there is nothing to tell "
            "apart. Import more follows, or choose a narrower topic."
        )


def require_linked_reposts(scope: Scope) -> None:
    """Reposts that do not say which post they repeat would be learned as posts left alone."""
    reactions, rows = scope.corpus.reactions, scope.about(None).diffusions(along_edges=True)
    item = reactions.item[rows[(reactions.post[rows] < 0) & (reactions.kind[rows] == REPOST)]]
    if (unlinked := int((scope.corpus.posts.text_row[item] < 0).sum())) > len(rows) / 2:
        raise TooLittleData(
            f"{unlinked:,} of {len(rows):,} diffusions cannot be joined to the post that they "
            "repeat, so chances per post cannot be learned. Import the originals with a "
            "repost_of_id or text column. `predict --days` and `evaluate` need neither."
        )


@dataclass(frozen=True)
class Audience:
    """Every exposure of some posts to their authors' followers, numbered but never listed."""

    scope: Scope
    edges: Edges
    posts: Ints

    @classmethod
    def of(cls, scope: Scope, start: int, end: int) -> "Audience":
        stays = _stays(scope, end)
        edges = scope.edges if stays.all() else scope.edges[stays]
        return cls(scope, edges, scope.originals(start, end))

    @cached_property
    def _edge_starts(self) -> Ints:
        return self.edges.starts(self.scope.corpus.facts.studied)

    @cached_property
    def _offsets(self) -> Ints:
        sizes = np.diff(self._edge_starts)[self.scope.corpus.posts.author[self.posts]]
        return np.concatenate([[0], np.cumsum(sizes)])

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def take(self, numbers: Ints) -> Exposures:
        at = np.searchsorted(self._offsets, numbers, side="right") - 1
        post = self.posts[at]
        first_edge = self._edge_starts[self.scope.corpus.posts.author[post]]
        return Exposures(post, self.edges.follower[first_edge + numbers - self._offsets[at]])

    def pieces(self, size: int) -> Iterator[slice]:
        return (slice(at, min(at + size, len(self))) for at in range(0, len(self), size))

    def positives(self, start: int, end: int) -> Ints:
        """The numbers of the exposures that diffused in ``[start, end)``, in order."""
        reactions = self.scope.corpus.reactions
        rows = self.scope.diffusions(start, end, along_edges=True)
        at = np.searchsorted(self.posts, reactions.post[rows])
        ours = np.append(self.posts, -2)[at] == reactions.post[rows]
        rows, at = rows[ours], at[ours]
        author = reactions.author[rows]
        edge = self.edges.find(author, reactions.actor[rows])
        return np.unique((self._offsets[at] + edge - self._edge_starts[author])[edge >= 0])

    def sample(
        self,
        start: int,
        end: int,
        most_positives: int,
        most_negatives: int,
        rng: np.random.Generator,
    ) -> tuple[Exposures, Bools, Floats]:
        """Exposures, whether each diffused, and how many exposures each stands for."""
        positives = self.positives(start, end)
        negatives = len(self) - len(positives)
        drawn = _distinct_draws(negatives, most_negatives, rng)
        # The n-th negative comes after every positive that has at most n negatives before it.
        drawn += np.searchsorted(positives - np.arange(len(positives)), drawn, side="right")
        kept = positives[_distinct_draws(len(positives), most_positives, rng)]
        numbers = np.sort(np.concatenate([kept, drawn]))
        diffused = np.zeros(len(numbers), bool)
        diffused[np.searchsorted(numbers, kept)] = True
        shares = (len(positives) / max(len(kept), 1), negatives / max(len(drawn), 1))
        return self.take(numbers), diffused, np.where(diffused, *shares)


def _distinct_draws(count: int, most: int, rng: np.random.Generator) -> Ints:
    """Up to ``most`` numbers below ``count``, in order: one from each of equal strata."""
    if count <= most:
        return np.arange(count)
    bounds = np.linspace(0, count, most + 1).astype(np.int64)
    return rng.integers(bounds[:-1], bounds[1:])


def mentions_follower(scope: Scope, exposures: Exposures) -> Bools:
    """Whether each post mentions or answers its follower."""
    if not len(exposures.post):
        return np.zeros(0, bool)
    posts = slice(int(exposures.post[0]), int(exposures.post[-1]) + 1)
    addressed = pair_keys(*scope.corpus.posts.addresses(posts))
    keys = pair_keys(exposures.post, exposures.follower)
    found: Bools = np.append(addressed, -1)[np.searchsorted(addressed, keys)] == keys
    return found
