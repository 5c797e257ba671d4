"""The early warning: from a cascade's beginning, the distribution of its final size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from midmod.analysis.trends.crowd import Voter, voter_if_possible
from midmod.analysis.trends.follow_up import FollowUp
from midmod.analysis.trends.question import Question
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import TooLittleData
from midmod.features.cascades import Cascades, Snapshots
from midmod.features.early import Records, audience, log_seconds, pace, time_of_day
from midmod.models.growth import GrowthModel
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.blas import one_blas_thread
from midmod.runtime.clock import show

MOST_CASES = 20_000
_MOST_AGES = 8
_YOUNGEST = 1e-3
"""Of the follow-up: the least age at which cascades in progress are learned from."""
_LEAST_RECENT, _RECENT_SHARE, _DRIFT_SD = 50, 0.05, 0.2


@dataclass(frozen=True)
class Yardstick:
    """What the pace alone promises. Records say how far cascades beat it."""

    usual_age: float
    slopes: Floats

    @classmethod
    def fit(cls, past: Cascades, shots: Snapshots, follow_up: FollowUp) -> Self:
        usual_age = float(np.median(log_seconds(shots.moment - past.posted[shots.cascade])))
        log_size = np.log(_size_when_finished(past, shots, follow_up))
        x = np.column_stack([pace(past, shots, usual_age), np.ones(len(shots))])
        with one_blas_thread:
            slopes = np.linalg.solve(x.T @ x + 1e-3 * np.eye(x.shape[1]), x.T @ log_size)
        return cls(usual_age, slopes)

    def surprise(self, cascades: Cascades, shots: Snapshots, follow_up: FollowUp) -> Floats:
        promised = np.vecdot(pace(cascades, shots, self.usual_age), self.slopes[:-1])
        log_size = np.log(_size_when_finished(cascades, shots, follow_up))
        surprise: Floats = log_size - promised - self.slopes[-1]
        return surprise


@dataclass(frozen=True)
class EarlyWarning:
    """All that is learned comes from ``past``, which ends at the scope's cutoff."""

    scope: Scope
    question: Question
    follow_up: FollowUp
    past: Cascades
    lessons: Snapshots
    """The beginnings of the finished cascades that had yet to reach the size."""
    yardstick: Yardstick
    voter: Voter | None

    @classmethod
    def prepare(cls, scope: Scope, past: Cascades, question: Question) -> Self:
        follow_up = FollowUp.of(scope, past)
        finished = finished_beginnings(past, question, follow_up)
        lessons = finished[finished.seen < question.size]
        reached = int((past.size[lessons.cascade] >= question.size).sum())
        if min(reached, len(lessons) - reached) < LEAST_POSITIVES:
            change = "lower" if reached < LEAST_POSITIVES else "higher"
            raise TooLittleData(
                f"of the cascades{scope.on_subject} that had finished by "
                f"{show(scope.cutoff, scope.timezone)}, {reached:,} went on from their "
                f"{question.evidence} to reach {question.size:,} and {len(lessons) - reached:,} "
                f"did not; {LEAST_POSITIVES} of each are needed. Try a {change} --size, a wider "
                "topic or a later --as-of."
            )
        yardstick = Yardstick.fit(past, finished[:: -(-len(finished) // MOST_CASES)], follow_up)
        return cls(scope, question, follow_up, past, lessons, yardstick, voter_if_possible(scope))

    @cached_property
    def from_beginnings(self) -> GrowthModel:
        """The model for cascades at the moment that the question names."""
        exact = self.question.size - self.question.first if self.question.first else 1
        return self._fit(self.lessons, 1.0, exact)

    @cached_property
    def from_any_age(self) -> GrowthModel:
        """The model for cascades in progress. It learns from finished ones at random ages."""
        past, length = self.past, self.follow_up.length
        ages = int(np.clip(MOST_CASES // len(past), 1, _MOST_AGES))
        cascade, stratum = np.divmod(np.arange(len(past) * ages), ages)
        position = (stratum + self.scope.rng(2).random(len(cascade))) / ages
        moment = past.posted[cascade] + (length * _YOUNGEST**position).astype(np.int64)
        watched = moment + length <= past.end
        return self._fit(past.at(cascade[watched], moment[watched]), 1 / ages)

    def _fit(self, shots: Snapshots, weight: float, exact: int = 1) -> GrowthModel:
        growth = self.past.size[shots.cascade] - shots.seen
        rows, weights = _sample(growth + shots.seen, self.scope.rng(3))
        x = self.features(self.past, shots[rows])
        return GrowthModel.fit(x, growth[rows], weight * weights, exact)

    def features(self, cascades: Cascades, shots: Snapshots) -> Floats:
        """Each row uses its own first reposts, and cascades that had finished by its moment."""
        columns = [
            pace(cascades, shots, self.yardstick.usual_age),
            time_of_day(shots.moment, self.scope.timezone),
            audience(self.scope, cascades, shots),
            self._records(cascades).before(cascades, shots),
        ]
        if self.voter:
            columns.append(self.voter.leaning(self.scope, cascades, shots))
        return np.column_stack(columns)

    def _records(self, cascades: Cascades) -> Records:
        done = finished_beginnings(cascades, self.question, self.follow_up)
        surprise = self.yardstick.surprise(cascades, done, self.follow_up)
        return Records(done, done.moment + self.follow_up.length, surprise)

    def drift(self, cascades: Cascades, moments: Ints) -> Floats:
        """The shift in log odds that best fits the latest cascades to finish by each moment.

        Base rates move, and a model cannot learn how much from a past in which they stood still.
        This is one Newton step from no shift, under a normal prior. The moments are not before
        the cutoff.
        """
        done = finished_beginnings(cascades, self.question, self.follow_up)
        recent = max(_LEAST_RECENT, int(_RECENT_SHARE * len(self.lessons)))
        at_cutoff = np.searchsorted(done.moment + self.follow_up.length, self.past.end, "right")
        done = done[max(int(at_cutoff) - recent, 0) :]
        growth = _size_when_finished(cascades, done, self.follow_up) - done.seen
        misfit = self.from_beginnings.misfit(self.features(cascades, done), growth)
        totals = np.cumsum(np.vstack([[0, 0], misfit]), axis=0)
        known = np.searchsorted(done.moment + self.follow_up.length, moments, "right")
        score, information = (totals[known] - totals[np.maximum(known - recent, 0)]).T
        shift: Floats = score / (information + _DRIFT_SD**-2)
        return shift


def finished_beginnings(cascades: Cascades, question: Question, follow_up: FollowUp) -> Snapshots:
    """In the order in which they finished."""
    shots = question.beginnings(cascades)
    shots = shots[shots.moment + follow_up.length <= cascades.end]
    return shots[np.argsort(shots.moment, kind="stable")]


def _size_when_finished(cascades: Cascades, shots: Snapshots, follow_up: FollowUp) -> Ints:
    return cascades.count(shots.cascade, shots.moment + follow_up.length)


def _sample(sizes: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most about ``MOST_CASES`` rows, and how many each stands for. Large ones are kept most."""
    share = 1.0 if len(sizes) <= MOST_CASES else MOST_CASES * sizes / sizes.sum()
    chance = np.minimum(np.broadcast_to(share, len(sizes)), 1)
    rows = np.flatnonzero(rng.random(len(sizes)) < chance)
    return rows, 1 / chance[rows]
