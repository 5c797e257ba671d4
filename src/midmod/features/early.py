"""What a cascade's beginning shows: its pace, who is in it, and their records.

The timing features follow Cheng et al., Can cascades be predicted? (2014). NaN is unknown.
"""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.cascades import Cascades, Snapshots
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.runtime.clock import SECOND
from midmod.runtime.kernels import kernel

MOST_REPOSTERS = 50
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


def audience(scope: Scope, cascades: Cascades, shots: Snapshots) -> Floats:
    """The author's followers, the reposters' followers, and the share who follow the author."""
    followers, follows = scope.corpus.accounts.follower_count, scope.corpus.follows
    author = cascades.author[shots.cascade]
    row, reposter = cascades.first_reposts(shots.cascade, np.minimum(shots.seen, MOST_REPOSTERS))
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
    """Finished cascades, in the order in which they finished."""

    finished: Snapshots
    outcomes: Floats
    """For each, its log size above the usual, and its log growth above what its pace promised."""
    memory: float
    """About how many cascades count as recent."""

    def before(self, cascades: Cascades, shots: Snapshots) -> Floats:
        """How the author's, the reposters' and all recent cascades had turned out by each moment.

        Each mean is shrunk towards zero, as if there had been a few ordinary cascades as well.
        """
        done, each = self.finished, np.arange(len(self.finished))
        authors = cascades.author[done.cascade], cascades.author[shots.cascade]
        of_author = self._means(each, *authors, shots.moment, ordinary=2)
        counts = np.minimum(shots.seen, MOST_REPOSTERS)
        row, reposter = cascades.first_reposts(shots.cascade, counts)
        joined = cascades.first_reposts(done.cascade, done.seen)
        of_reposters = self._means(*joined, reposter, shots.moment[row], ordinary=1)
        everyone = np.zeros(len(done), np.int32), np.zeros(len(shots), np.int32)
        recent = self._means(each, *everyone, shots.moment, ordinary=5, keep=1 - 1 / self.memory)
        of_crowd = [mean_by_row(row, column, len(shots)) for column in of_reposters.T]
        return np.column_stack([of_author, *of_crowd, recent[:, 1]])

    def _means(
        self, record: Ints, member: Ints, asked: Ints, moment: Ints, ordinary: int, keep: float = 1
    ) -> Floats:
        known = np.searchsorted(record, np.searchsorted(self.finished.moment, moment, "right"))
        accounts = int(max(member.max(initial=0), asked.max(initial=0))) + 1
        order = np.argsort(known)
        sums = _running_sums(
            self.outcomes, record, member, float(keep), accounts, asked, known, order
        )
        return sums[:, 1:] / (sums[:, :1] + ordinary)


@kernel
def _running_sums(
    outcomes: Floats,
    record: Ints,
    member: Ints,
    keep: float,
    accounts: int,
    asked: Ints,
    known: Ints,
    order: Ints,
) -> Floats:
    """For each asked account, the count and sums of its outcomes in the first ``known`` entries."""
    width = outcomes.shape[1] + 1
    totals, sums = np.zeros((accounts, width)), np.empty((len(asked), width))
    entry = 0
    for query in order:
        while entry < known[query]:
            for column in range(width):
                value = outcomes[record[entry], column - 1] if column else 1.0
                totals[member[entry], column] = keep * totals[member[entry], column] + value
            entry += 1
        for column in range(width):
            sums[query, column] = totals[asked[query], column]
    return sums
