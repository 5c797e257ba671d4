"""Each post's reposts in time order, and what had been seen of them at a moment."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Bools, Ints, run_starts
from midmod.runtime.kernels import kernel


@dataclass(frozen=True)
class Snapshots:
    """Cascades as they stood at some moments, each with at least one repost."""

    cascade: Ints
    moment: Ints
    seen: Ints
    """How many of the cascade's reposts may be used."""

    def __len__(self) -> int:
        return len(self.cascade)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Snapshots":
        return Snapshots(self.cascade[rows], self.moment[rows], self.seen[rows])


@dataclass(frozen=True)
class Cascades:
    """The posts with a diffusion before ``end``, in time order. Nothing later is in here."""

    end: int
    post: Ints
    posted: Ints
    author: Ints
    start: Ints
    """Cascade c's reposts are the ``size[c]`` from ``start[c]`` on, in the arrays below."""
    size: Ints
    time: Ints
    actor: Ints

    @classmethod
    def of(cls, scope: Scope, end: int) -> Self:
        return scope.at(end).cached("cascade-times", None, cls, lambda: cls._gather(scope, end))

    @classmethod
    def _gather(cls, scope: Scope, end: int) -> Self:
        corpus, is_diffusion = scope.corpus, scope.is_diffusion
        posts, reactions = corpus.posts, corpus.reactions
        # A post from before the collection began has lost its first reposts.
        whole = scope.post_range(int(posts.time[np.argmin(posts.embedded)]), end)

        def wanted(run: slice) -> Bools:
            post = reactions.post[run]
            known: Bools = (whole.start <= post) & (post < whole.stop)
            return known & is_diffusion(run)

        rows = corpus.by_story(corpus.passes.where(scope.reaction_range(end=end), wanted))
        start = run_starts(corpus.passes.take(reactions.post, rows))
        post, size = reactions.post[rows[start]], np.diff(start, append=len(rows))
        time, actor = (
            corpus.passes.take(reactions.time, rows),
            corpus.passes.take(reactions.actor, rows),
        )
        return cls(end, post, posts.time[post], posts.author[post], start, size, time, actor)

    def __len__(self) -> int:
        return len(self.post)

    def count(self, cascade: Ints, moment: Ints) -> Ints:
        """How many reposts each cascade had before its moment."""
        return _count_before(self.time, self.start[cascade], self.size[cascade], moment)

    def at_repost(self, number: int) -> Snapshots:
        cascade = np.flatnonzero(self.size >= number)
        moment = np.maximum(self.time[self.start[cascade] + number - 1], self.posted[cascade])
        return Snapshots(cascade, moment, np.full(len(cascade), number))

    def at(self, cascade: Ints, moment: Ints) -> Snapshots:
        """Those that had been reposted by their moment, if the data reaches it."""
        seen = self.count(cascade, moment)
        return Snapshots(cascade, moment, seen)[(seen > 0) & (moment <= self.end)]

    def first_reposts(self, cascade: Ints, counts: Ints) -> tuple[Ints, Ints]:
        """For the first ``counts`` reposts of each: its position in ``cascade``, and who it was."""
        row = np.repeat(np.arange(len(cascade)), counts)
        shift = self.start[cascade] - (np.cumsum(counts) - counts)
        return row, self.actor[np.arange(len(row)) + shift[row]]


@kernel
def _count_before(time: Ints, start: Ints, size: Ints, moment: Ints) -> Ints:
    counts = np.empty(len(start), np.int64)
    for row in range(len(start)):
        counts[row] = np.searchsorted(time[start[row] : start[row] + size[row]], moment[row])
    return counts
