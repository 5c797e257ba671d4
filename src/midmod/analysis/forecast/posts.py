"""Each follower's chance of passing on one post: a real one, a draft, or a typical one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from midmod.analysis.forecast import lessons, state
from midmod.analysis.forecast.fitting import Course, Predictor, estimate_of, require_positives
from midmod.analysis.forecast.reasons import Cases, explain
from midmod.analysis.labels import label_edges
from midmod.analysis.predictors import Draft, Estimate, Exposures, Reason
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.events import timeline_posts
from midmod.features.history.exposures import MENTION, Shown, exposure_columns
from midmod.features.history.pairs import EDGE_GROUPS, Columns, Past, edge_columns
from midmod.features.history.tokens import MOST_TEXTS, TextSample, Tokens
from midmod.features.history.words import WordIndex
from midmod.models.blend import Prior, fit_blend
from midmod.models.logistic import fit_logistic
from midmod.runtime.arrays import Bools, Floats, Ints

_PRIOR = Prior(0.1)
_TYPICAL_PRIOR = Prior(0.05)
_EPOCHS = 15
_TOPIC_SHIFT_SD = 0.2


@dataclass(frozen=True)
class ForecastPostModel:
    half_life: float
    known_post: Predictor
    any_post: Predictor
    """From the accounts and the pair alone, so it is the mean over what might be posted."""

    def __post_init__(self) -> None:
        if not 0 < self.half_life < 2**62:
            raise ValueError("the model's half-life is not above 0")

    def scorer(self, scope: Scope, end: int) -> "_Scorer":
        now, scope = scope.cutoff, scope.without_silence()
        past = state.past_at(scope, self.half_life)
        if end <= now:
            return _Scorer(self, scope, now, past, past, None)
        later = Past(past.history.extended(scope, end), past.standing)
        return _Scorer(self, scope, now, past, later, texts_until(scope, end))


def texts_until(scope: Scope, end: int) -> tuple[WordIndex, Tokens]:
    """The index up to ``end``, and the tokens of the posts to be scored, if they are few enough."""
    sample, originals = TextSample.before(scope), scope.originals(scope.cutoff, end)
    sampled = timeline_posts(scope, scope.cutoff, end)[:: sample.stride].copy()
    wanted = np.union1d(sampled, originals) if len(originals) <= 2 * MOST_TEXTS else sampled
    known = Tokens.read(scope.corpus, wanted)
    return WordIndex.of(scope, sample.tokens.followed_by(known.of(scope.corpus, sampled))), known


@dataclass(frozen=True)
class _Scorer:
    model: ForecastPostModel
    scope: Scope
    now: int
    """When a draft is posted. It is the cutoff, unless the data ended before that."""
    at_cutoff: Past
    later: Past
    texts: tuple[WordIndex, Tokens] | None

    def estimate(self, cases: Exposures | Draft) -> Estimate:
        shown = self._shown(cases)
        pieces = (self._columns(piece) for piece in shown.pieces(state.PIECE))
        return estimate_of(*np.hstack([self.model.known_post.logits(one) for one in pieces]))

    def reasons(self, cases: Exposures | Draft) -> list[list[Reason]]:
        shown, predictor = self._shown(cases), self.model.known_post
        columns, sizes = self._columns(shown), np.diff(shown.first_row)
        time, author, clock = (
            np.repeat(one, sizes) for one in (shown.time, shown.author, shown.clock)
        )
        explained = Cases(self.scope, self.later, time, clock, author, shown.follower, columns)
        return explain(explained, predictor.effects(columns), predictor)

    def typical(self, edges: Edges) -> Estimate:
        def score(piece: Edges) -> tuple[Floats, Floats]:
            ends = piece.followee, piece.follower
            return self.model.any_post.logits(
                edge_columns(self.at_cutoff, self.scope.cutoff, *ends)
            )

        logits, variance = state.edge_logits(self.scope, edges, score)
        if self.scope.subject.topics:
            shares = state.shares_at(self.scope, self.model.half_life)
            interest, doubt = shares.interest(self.scope.edges)
            follower = shares.rows(edges).follower
            logits, variance = logits + np.log(interest[follower]), variance + doubt[follower]
        return estimate_of(logits, variance)

    def _shown(self, cases: Exposures | Draft) -> Shown:
        if isinstance(cases, Draft):
            shown = Shown.of_draft(self.scope, cases.author, cases.text, cases.followers)
            return replace(shown, clock=np.array([self.now]))
        known = self.texts[1] if self.texts else Tokens.read(self.scope.corpus, cases.post[:0])
        return Shown.of_posts(self.scope, known, cases.post, cases.follower)

    @cached_property
    def _words(self) -> WordIndex:
        return self.texts[0] if self.texts else state.words_at(self.scope)

    def _columns(self, shown: Shown) -> Columns:
        return exposure_columns(self.later, self._words, shown, self.scope.timezone)


@dataclass(frozen=True)
class _Learned:
    """The model for all posts, and how it scored its rows, from which a topic takes its level."""

    model: ForecastPostModel
    post: Ints
    y: Bools
    logits: Floats
    weights: Floats


def train_post_model(scope: Scope) -> ForecastPostModel:
    scope = scope.without_silence()
    everything = scope.about(None)
    if scope.subject.topics:
        require_positives(scope, len(label_edges(scope).diffusions))
    learned = everything.cached("forecast-post", None, _Learned, lambda: _learn(everything))
    model = learned.model
    if scope.subject.topics and len(on := np.flatnonzero(scope.on_topic[learned.post])):
        known = {"offset": learned.logits[on], "weights": learned.weights[on]}
        sd = np.array([_TOPIC_SHIFT_SD])
        level = fit_logistic(np.zeros((len(on), 0)), learned.y[on], **known, prior_sd=sd)
        shift = model.known_post.shift + float(level.mean[0])
        model = replace(model, known_post=replace(model.known_post, shift=shift))
    return model


def _learn(scope: Scope) -> _Learned:
    course = Course.of(lessons.post_lessons(scope))
    require_positives(scope, int(course.joined("y").sum()))
    fits: list[Callable[[Scope, Course], Predictor]] = [fit_known_post, _fit_any_post]
    known, typical = scope.corpus.workers.threads(lambda fit: fit(scope, course), fits)
    model, rows = ForecastPostModel(lessons.half_life_of(scope), known, typical), course.rows
    logits = known.blend.logits(rows.columns)[0] + rows.offset
    return _Learned(model, course.joined("event"), rows.y, logits, rows.weights)


def fit_known_post(scope: Scope, course: Course, epochs: int = _EPOCHS) -> Predictor:
    switched = course.names[-1] == MENTION
    return Predictor.of(course, fit_blend(course.rows, _PRIOR, epochs, scope.rng(), switched))


def _fit_any_post(scope: Scope, whole: Course) -> Predictor:
    """The sampling depended on mentions, which this fit cannot see, so weights undo it."""
    course = Course.of(whole.lessons, EDGE_GROUPS)
    weights = course.rows.weights * course.joined("weights")
    weights /= weights[course.rows.y].mean()
    rows = replace(course.rows, offset=np.zeros(len(weights)), weights=weights)
    return Predictor.of(course, fit_blend(rows, _TYPICAL_PRIOR, 0, scope.rng()), rows)
