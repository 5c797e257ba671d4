"""From lessons to calibrated probabilities, their intervals, and the effects behind them."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midmod.analysis.forecast.lessons import Lesson
from midmod.analysis.predictors import LEVEL, Estimate
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import InputError, TooLittleData
from midmod.features.history.pairs import Columns
from midmod.models.blend import Blend, Rows, level_shift
from midmod.models.inputs import standard_errors
from midmod.models.logistic import sigmoid
from midmod.runtime.arrays import Array, Floats
from midmod.runtime.clock import show

_HALF_LIFE = 4.0
"""In stretches: how fast older ones lose their say."""
_LEAST_DRIFT = 0.05
_WIDEST_LEVEL = 2.0
"""A stretch without any diffusion, as in a gap in the collection, counts as this far off."""
_EXPLAINED_ROWS = 2_000


def group_of(name: str) -> str:
    return name.partition(".")[0]


@dataclass(frozen=True)
class Course:
    """Lessons, end to end, with some or all of their columns."""

    lessons: Sequence[Lesson]
    names: tuple[str, ...]

    @classmethod
    def of(cls, lessons: Sequence[Lesson], groups: Collection[str] | None = None) -> "Course":
        names = (name for name in lessons[0].columns if groups is None or group_of(name) in groups)
        return cls(lessons, tuple(names))

    def joined(self, field: str) -> Array:
        return np.concatenate([getattr(lesson, field) for lesson in self.lessons])

    @cached_property
    def age(self) -> Array:
        """For each row, how many stretches came after its own."""
        return np.repeat(np.arange(len(self.lessons))[::-1], [len(one.y) for one in self.lessons])

    @cached_property
    def recency(self) -> Floats:
        """Weights that fade with age, and leave the positives their number."""
        weights: Floats = 0.5 ** (self.age / _HALF_LIFE)
        weights /= weights[self.joined("y")].mean()
        return weights

    @cached_property
    def rows(self) -> Rows:
        columns = np.hstack([as_table(lesson.columns, self.names) for lesson in self.lessons])
        return Rows(columns, self.joined("y"), self.joined("offset"), self.recency)


def as_table(columns: Columns, names: Sequence[str]) -> Floats:
    if missing := [name for name in names if name not in columns]:
        raise InputError(
            f"The model uses the feature {missing[0]!r}, which this version of midmod lacks. "
            "Fit it again."
        )
    return np.array([columns[name] for name in names], np.float32)


def require_positives(scope: Scope, count: int) -> None:
    if count < LEAST_POSITIVES:
        kind = "a follow" if scope.has_graph else "a pair of accounts that had interacted"
        raise TooLittleData(
            f"only {count:,} diffusions of {scope.subject.name} along {kind} can be learned from "
            f"before {show(scope.cutoff, scope.timezone)}, and at least {LEAST_POSITIVES} are "
            "needed. Import more data, or choose a broader topic or a later --as-of."
        )


@dataclass(frozen=True)
class Predictor:
    names: tuple[str, ...]
    blend: Blend
    shift: float
    """Makes the expected number of diffusions in the training rows the observed one."""
    drift: float
    """The standard deviation of the level from one stretch to another."""
    usual: Floats
    """Each feature's mean over all cases, sampled or not."""
    reliance: dict[str, float]
    """Each group's mean effect, of either sign, on the log odds of the cases that diffused."""

    def __post_init__(self) -> None:
        if not (len(self.names),) == self.usual.shape == self.blend.centre.shape:
            raise ValueError("the model's features do not match its weights")
        if not np.isfinite([self.shift, self.drift, *self.usual]).all():
            raise ValueError("the model's weights are not all numbers")

    @classmethod
    def of(cls, course: Course, blend: Blend, rows: Rows | None = None) -> "Predictor":
        rows = rows or course.rows
        logits = blend.logits(rows.columns)[0] + rows.offset
        shift, weights = level_shift(logits, rows.y, rows.weights), rows.weights / course.recency
        stretches = (course.age == age for age in np.unique(course.age))
        levels = [level_shift(logits[at], rows.y[at], weights[at]) for at in stretches]
        spread = float(np.std(np.clip(levels, -_WIDEST_LEVEL, _WIDEST_LEVEL)))
        # The coming stretch strays from the mean level, and so did those that set the shift.
        drift = math.hypot(math.sqrt(2) * spread, _LEAST_DRIFT)
        stands_for = course.joined("weights")
        usual = np.array([np.average(column, weights=stands_for) for column in rows.columns], "f4")
        diffused = rows.columns[:, np.flatnonzero(rows.y)[-_EXPLAINED_ROWS:]]
        effects = _effects(course.names, blend, usual, diffused)
        reliance = {group: float(np.abs(effect).mean()) for group, effect in effects.items()}
        return cls(course.names, blend, shift, drift, usual, reliance)

    def logits(self, columns: Columns) -> tuple[Floats, Floats]:
        """Log odds, and their variance from the fit and from drift."""
        mean, variance = self.blend.logits(as_table(columns, self.names))
        return mean + self.shift, variance + self.drift**2

    def effects(self, columns: Columns) -> dict[str, Floats]:
        return _effects(self.names, self.blend, self.usual, as_table(columns, self.names))


def _effects(names: Sequence[str], blend: Blend, usual: Floats, table: Floats) -> dict[str, Floats]:
    """For each group of features, the log odds that a row would lose if they were usual."""
    groups = np.array([group_of(name) for name in names])
    # A switch is on or off, and usually off.
    usual = np.append(usual[:-1], usual[-1] if len(blend.lines) == 1 else 0).astype(np.float32)
    actual = blend.logits(table)[0]
    effects: dict[str, Floats] = {}
    for group in dict.fromkeys(groups.tolist()):
        plain = np.where((groups == group)[:, None], usual[:, None], table)
        effects[group] = actual - blend.logits(plain)[0]
    return effects


def estimate_of(logits: Floats, variance: Floats) -> Estimate:
    margin = standard_errors(LEVEL) * np.sqrt(variance)
    return Estimate(sigmoid(logits), sigmoid(logits - margin), sigmoid(logits + margin))
