"""Each edge's chance of at least one diffusion on the subject in the coming days.

It is the chance of a diffusion on any subject, learned from all of them, times the chance that
one is then on the topic. So a thin topic needs only a handful of terms of its own.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from midmod.analysis.forecast import lessons, state
from midmod.analysis.forecast.fitting import Course, Predictor, estimate_of, require_positives
from midmod.analysis.forecast.reasons import GROUPS, Cases, explain
from midmod.analysis.predictors import Estimate, Reason
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.pairs import Columns, Past, window_columns
from midmod.features.history.topics import TopicShares
from midmod.models.blend import Blend, Prior, fit_blend, level_shift
from midmod.models.logistic import fit_logistic
from midmod.runtime.arrays import Floats
from midmod.runtime.clock import DAY

_PRIOR_SD = 0.05
_PRIOR = (
    ("recency", -0.025),
    ("follower.expected", 0.1),
    ("likeness.", 0.05),
    *((part, 0.025) for part in ("pair.", "contact.", "author.caused")),
    *((part, 0.025) for part in ("follower.passed", "follower.reposted")),
)
"""Slopes per standard deviation, by part of a name: history, contact and likeness all help."""
_EPOCHS = 10
_LEAST_FOR_NETWORKS = 1_000
_USUAL_GROWTH = 0.9
_GROWTH_SD = 0.15
_TOPIC_PRIOR = {
    "author_topic.posted_0": 0.4,
    "author_topic.posted_1": 0.2,
    "author_topic.posted_2": 0.1,
    "author_topic.caused_0": 0.1,
    "follower_topic.posted_0": 0.2,
    "follower_topic.posted_2": 0.1,
    "follower_topic.reposted_0": 0.2,
    "pair_topic.lift": 0.2,
    "pair_topic.volume": 0.7,
}
"""A diffusion is on a topic about as often as its author's posts are, more so if its follower
cares for the topic, and a pair with more diffusions has more chances."""
_TOPIC_PRIOR_SD = 0.1


@dataclass(frozen=True)
class ForecastWindowModel:
    half_life: float
    days: float
    """The length of the windows that it learned from."""
    growth: float
    """The odds of a diffusion grow with the window's length to this power."""
    any_subject: Predictor
    on_topic: Predictor | None = None

    def __post_init__(self) -> None:
        if not all(0 < number < 2**62 for number in (self.half_life, self.days, self.growth)):
            raise ValueError("the model's lengths of time are not all above 0")

    def scorer(self, scope: Scope, days: float) -> "_Scorer":
        scope, shares = scope.without_silence(), None
        if self.on_topic and scope.subject.topics:
            shares = state.shares_at(scope, self.half_life)
        return _Scorer(self, scope, days, state.past_at(scope, self.half_life), shares)

    def importances(self) -> pa.Table:
        """Each group of features' share of the effects on the edges that diffused."""
        reliance = self.any_subject.reliance | (self.on_topic.reliance if self.on_topic else {})
        groups = sorted(reliance, key=lambda group: -reliance[group])
        effects = np.array([reliance[group] for group in groups])
        features = [GROUPS.get(group, group) for group in groups]
        return pa.table({"feature": features, "importance": effects / (effects.sum() or 1)})


@dataclass(frozen=True)
class _Scorer:
    model: ForecastWindowModel
    scope: Scope
    days: float
    past: Past
    shares: TopicShares | None

    def estimate(self, edges: Edges) -> Estimate:
        return estimate_of(*state.edge_logits(self.scope, edges, self._logits))

    def reasons(self, edges: Edges) -> list[list[Reason]]:
        columns = self._columns(edges)
        effects = self.model.any_subject.effects(columns)
        if self.model.on_topic and self.shares:
            effects |= self.model.on_topic.effects(columns)
        time = np.full(len(edges), self.scope.cutoff)
        cases = Cases(self.scope, self.past, time, time, edges.followee, edges.follower, columns)
        return explain(cases, effects, self.model.any_subject)

    def _columns(self, edges: Edges) -> Columns:
        columns = window_columns(self.past, self.scope.cutoff, edges.followee, edges.follower)
        if self.shares:
            columns |= self.shares.columns(edges, self.days * DAY / self.model.half_life)
        return columns

    def _logits(self, edges: Edges) -> tuple[Floats, Floats]:
        model, columns = self.model, self._columns(edges)
        logits, variance = model.any_subject.logits(columns)
        longer = math.log(self.days / model.days)
        logits, variance = logits + model.growth * longer, variance + (_GROWTH_SD * longer) ** 2
        if not (model.on_topic and self.shares):
            return logits, variance
        given, more_variance = model.on_topic.logits(columns)
        given += self.shares.base()
        # The log odds of the product of two chances, and their variance by the delta method.
        both = -np.logaddexp(np.logaddexp(-logits, -given), -logits - given)
        slopes = np.exp([np.logaddexp(0, both) - np.logaddexp(0, one) for one in (logits, given)])
        return both, slopes[0] ** 2 * variance + slopes[1] ** 2 * more_variance


def train_window_model(scope: Scope, days: float) -> ForecastWindowModel:
    scope = scope.without_silence()
    window, everything = lessons.window_length(scope, days), scope.about(None)
    on_topic = _train_topic(scope, window) if scope.subject.topics else None

    def train() -> ForecastWindowModel:
        course = Course.of(lessons.window_lessons(everything, window))
        require_positives(everything, _distinct_events(course))
        predictor = fit_any_subject(everything, course)
        growth = _growth(everything, window, course, predictor.blend)
        return ForecastWindowModel(lessons.half_life_of(scope), window / DAY, growth, predictor)

    model = everything.cached("forecast-window", window, ForecastWindowModel, train)
    return replace(model, on_topic=on_topic)


def fit_any_subject(scope: Scope, course: Course, epochs: int = _EPOCHS) -> Predictor:
    """Overlapping windows repeat their positives, so the prior is tightened to match."""
    events = _distinct_events(course)
    means = [next((mean for part, mean in _PRIOR if part in name), 0) for name in course.names]
    prior = Prior(_PRIOR_SD * math.sqrt(events / course.joined("y").sum()), np.array(means))
    epochs *= events >= _LEAST_FOR_NETWORKS
    return Predictor.of(course, fit_blend(course.rows, prior, epochs, scope.rng()))


def _distinct_events(course: Course) -> int:
    return len(np.unique(course.joined("event")[course.joined("y")]))


def _growth(scope: Scope, window: int, course: Course, blend: Blend) -> float:
    """From how many edges diffused in the windows' first quarters, shrunk toward the usual."""
    rows, weights = course.rows, course.joined("weights")
    starts = np.array([lesson.start for lesson in course.lessons])[::-1][course.age]
    early = rows.y & (scope.corpus.reactions.time[course.joined("event")] < starts + window // 4)
    logits = blend.logits(rows.columns)[0]
    gap = level_shift(logits, rows.y, weights) - level_shift(logits, early, weights)
    trust = early.sum() / (early.sum() + 200)
    return float(np.clip(trust * gap / math.log(4) + (1 - trust) * _USUAL_GROWTH, 0.5, 1.2))


def _train_topic(scope: Scope, window: int) -> Predictor:
    course = Course(lessons.topic_lessons(scope, window), tuple(_TOPIC_PRIOR))
    require_positives(scope, _distinct_events(course))
    rows = course.rows
    posterior = fit_logistic(
        rows.columns.T,
        rows.y,
        weights=rows.weights,
        offset=rows.offset,
        prior_mean=np.array(list(_TOPIC_PRIOR.values())),
        prior_sd=_TOPIC_PRIOR_SD,
    )
    return Predictor.of(course, Blend.of_unscaled(posterior, scope.rng()))
