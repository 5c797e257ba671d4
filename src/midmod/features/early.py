"""What a cascade's beginning shows: its pace, who is in it, and their records.

The timing features follow Cheng et al., Can cascades be predicted? (2014). NaN is unknown.
"""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.cascades import Cascades, Snapshots
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.runtime.clock import DAY, SECOND, wall_clock
from midmod.runtime.kernels import kernel

_MOST_REPOSTERS = 50
"""Of a larger crowd, the earliest stand for all."""


def log_seconds(duration: Array) -> Floats:
    seconds: Floats = np.log1p(np.maximum(duration, 0) / SECOND)
    return seconds


def mean_by_row(row: Ints, values: Array, rows: int) -> Floats:
    """The mean of each row's known values."""
    known = ~np.isnan(values)
    counts = np.bincount(row[known], minlength=rows)
    means: Floats = np.bincount(row[known], values[known], rows) / np.where(counts, counts, np.nan)
    return means


def pace(cascades: Cascades, shots: Snapshots, usual_age: float) -> Floats:
    """How fast the reposts came, and whether they were speeding up.

    Beyond ``usual_age``, in log seconds, age may have another slope: among slow starts, how slow
    matters little.
    """
    posted, start = cascades.posted[shots.cascade], cascades.start[shots.cascade]
    first, quarter, half, most, last = (
        cascades.time[start + (shots.seen - 1) * quarters // 4] for quarters in range(5)
    )
    age = log_seconds(shots.moment - posted)
    columns = [
        age,
        np.maximum(age - usual_age, 0),
        np.log(shots.seen),
        log_seconds(first - posted),
        log_seconds(quarter - posted) - age,
        log_seconds(shots.moment - half) - log_seconds(half - posted),
        log_seconds(shots.moment - most) - age,
        log_seconds(shots.moment - last),
    ]
    return np.column_stack(columns)


def time_of_day(moments: Ints, zone: str) -> Floats:
    angle = 2 * np.pi * (wall_clock(moments, zone) % DAY) / DAY
    return np.column_stack([np.sin(angle), np.cos(angle)])


def audience(scope: Scope, cascades: Cascades, shots: Snapshots) -> Floats:
    """The author's followers, the reposters' followers, and the share who follow the author."""
    followers, follows = scope.corpus.accounts.follower_count, scope.corpus.follows
    author = cascades.author[shots.cascade]
    row, reposter = _first_reposters(cascades, shots)
    follow = Edges(follows.followee, follows.follower).find(author[row], reposter)
    following = np.append(follows.time, cascades.end)[follow] < shots.moment[row]
    if len(scope.follows):
        counted = np.bincount(scope.follows.followee, minlength=len(followers))
        followers = np.where(np.isnan(followers), counted, followers)
    columns = [
        np.log1p(followers[author]),
        mean_by_row(row, np.log1p(followers[reposter]), len(shots)),
        np.log1p(mean_by_row(row, followers[reposter], len(shots))),
        mean_by_row(row, following.astype(float), len(shots)),
    ]
    return np.column_stack(columns)


@dataclass(frozen=True)
class Records:
    """How far finished cascades outgrew their early pace, in the order in which they finished."""

    beginnings: Snapshots
    finished_at: Ints
    surprise: Floats

    def before(self, cascades: Cascades, shots: Snapshots) -> Floats:
        """The mean surprise, by each moment, of the author's cascades and of the reposters'.

        A reposter is credited only with beginnings. Large cascades have more members, so credit
        for joining late would make every record rise with the age of the study. Each mean is
        shrunk towards zero, as if there had been a few ordinary cascades as well.
        """
        done = self.beginnings
        authors = cascades.author[done.cascade], cascades.author[shots.cascade]
        of_author = self._means(np.arange(len(done)), *authors, shots.moment, ordinary=2)
        row, reposter = _first_reposters(cascades, shots)
        joined = _first_reposters(cascades, done)
        of_reposters = self._means(*joined, reposter, shots.moment[row], ordinary=1)
        return np.column_stack([of_author, mean_by_row(row, of_reposters, len(shots))])

    def _means(
        self, record: Ints, member: Ints, asked: Ints, moment: Ints, ordinary: int
    ) -> Floats:
        known = np.searchsorted(record, np.searchsorted(self.finished_at, moment, "right"))
        accounts = int(max(member.max(initial=0), asked.max(initial=0))) + 1
        values, order = self.surprise[record], np.argsort(known)
        return _running_means(values, member, np.full(accounts, ordinary), asked, known, order)


def _first_reposters(cascades: Cascades, shots: Snapshots) -> tuple[Ints, Ints]:
    return cascades.first_reposts(shots.cascade, np.minimum(shots.seen, _MOST_REPOSTERS))


@kernel
def _running_means(
    values: Floats, member: Ints, counts: Ints, asked: Ints, known: Ints, order: Ints
) -> Floats:
    """Each asked account's mean among the first ``known`` values. ``counts`` grows as it goes."""
    totals, means = np.zeros(len(counts)), np.empty(len(asked))
    entry = 0
    for query in order:
        while entry < known[query]:
            totals[member[entry]] += values[entry]
            counts[member[entry]] += 1
            entry += 1
        means[query] = totals[asked[query]] / counts[asked[query]]
    return means
