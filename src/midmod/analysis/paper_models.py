"""The paper's models and the baselines, trained on the past to predict the future."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from midmod.analysis.display import format_value
from midmod.analysis.labels import Audience, label_edges, require_cases, sample_classes
from midmod.analysis.predictors import LEVEL, Draft, Estimate, Exposures, Reason
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.catalogue import EVERY, FEATURES, GUILLE, PAPER, PAST_COUNT
from midmod.features.history.events import data_span
from midmod.features.paper import PaperFeatures
from midmod.models.periods import Cases, PeriodModel, log_scale, noisy_or
from midmod.models.ranking import Ranking
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY, PERIODS, period_of, show
from midmod.runtime.workers import Workers

FAMILY: dict[str, tuple[str, ...] | int] = {
    "paper": PAPER,
    "paper-top15": 15,
    "paper-top10": 10,
    "guille": GUILLE,
    "past-count": PAST_COUNT,
}
"""Each model's features, or how many of the forest's best it takes."""

_LEAST_WINDOWS, _MOST_WINDOWS, _ENOUGH_POSITIVES = 3, 12, 300
_MOST_POSITIVES, _MOST_NEGATIVES = 4_000, 12_000
_STEPS_PER_WINDOW = 3
_PIECE = 25_000
_REASONS = 3


def fit_family(
    cases: Cases, names: Sequence[str], rng: np.random.Generator, workers: Workers | None = None
) -> tuple[dict[str, PeriodModel], Ranking]:
    """The named models, from cases that have every feature of the catalogue."""
    ranking = Ranking.fit(cases.columns(slice(len(PAPER))), rng)

    def fit(name: str) -> PeriodModel:
        chosen = FAMILY[name]
        features = (
            tuple(PAPER[at] for at in ranking.top(chosen)) if isinstance(chosen, int) else chosen
        )
        return PeriodModel.fit(cases.columns(positions(features)), features)

    models = (workers.threads if workers else map)(fit, names)
    return dict(zip(names, models, strict=True)), ranking


def positions(features: Sequence[str]) -> list[int]:
    return [EVERY.index(name) for name in features]


def training_length(scope: Scope, days: float) -> int:
    """A window leaves at least as much history before it as it is long."""
    return max(1, min(int(days * DAY), data_span(scope.without_silence()) // 2))


def _training_windows(scope: Scope, length: int, found: list[int]) -> Iterator[tuple[int, int]]:
    """Windows back from the cutoff, until the positives ``found`` in them are enough."""
    for count in range(_MOST_WINDOWS):
        end = scope.cutoff - count * length
        enough = sum(found) >= (
            _ENOUGH_POSITIVES if count >= _LEAST_WINDOWS else 3 * _MOST_POSITIVES
        )
        if enough or (count and end - length < scope.start + length // 2):
            return
        yield end - length, end


def _require_training(scope: Scope, pieces: list[Cases], found: int, what: str, first: int) -> None:
    require_cases(
        found,
        sum(int((~cases.y).sum()) for cases in pieces),
        f"{what} passed on {scope.subject.name} from {show(first, scope.timezone)} to the cutoff",
        "Choose a wider topic, another --as-of, or more --reactions.",
    )


def window_cases(scope: Scope, length: int) -> Cases:
    """Edges with their features at the start of a past window, labelled by that window."""
    pieces: list[Cases] = []
    found: list[int] = []
    scope = scope.without_silence()
    rng, start = scope.rng(), scope.start
    for start, end in _training_windows(scope, length, found):
        past = scope.at(start)
        labels = label_edges(past, start, end)
        rows, weights = sample_classes(labels.diffused, _MOST_POSITIVES, _MOST_NEGATIVES, rng)
        edges = labels.edges[rows]
        x = log_scale(PaperFeatures(past).by_period(edges.followee, edges.follower, EVERY))
        pieces.append(Cases.of_edges(x, labels.by_period[:, rows], weights, edges.followee))
        found.append(int(labels.diffused.sum()))
    _require_training(scope, pieces, sum(found), "edges", start)
    return Cases.join(pieces)


def post_cases(scope: Scope, length: int) -> Cases:
    """Past exposures, with features that are refreshed as often as when they are scored."""
    pieces: list[Cases] = []
    found: list[int] = []
    scope = scope.without_silence()
    rng, start, posts = scope.rng(), scope.start, scope.corpus.posts
    for start, end in _training_windows(scope, length, found):
        bounds = np.linspace(start, end, _STEPS_PER_WINDOW + 1).astype(np.int64).tolist()
        for first, last in pairwise(bounds):
            past = scope.at(first)
            exposures, y, weights = Audience.of(past, first, last).sample(
                first, scope.cutoff, _MOST_POSITIVES, _MOST_NEGATIVES, rng
            )
            author = posts.author[exposures.post]
            period = period_of(posts.time[exposures.post], scope.timezone)
            x = PaperFeatures(past).in_period(author, exposures.follower, period, EVERY)
            pieces.append(Cases(log_scale(x), period, y, weights, author))
            found.append(round(weights[y].sum()))
    _require_training(scope, pieces, sum(found), "followers", start)
    return Cases.join(pieces)


def _reasons(model: PeriodModel, values: Floats, period: Ints) -> list[list[Reason]]:
    """From each row's unscaled features in its period."""
    explained = []
    for row, now in zip(values, period, strict=True):
        effects = model.effects(log_scale(row[None]), int(now))[0]
        explained.append(
            [
                Reason(_in_words(model.features[at], float(row[at])), float(effects[at]))
                for at in np.argsort(-np.abs(effects))[:_REASONS]
                if effects[at]
            ]
        )
    return explained


def _in_words(name: str, value: float) -> str:
    is_flag = "has_" in name or "interacted" in name
    shown = bool(value) if is_flag else int(value) if value.is_integer() else value
    return f"{FEATURES[name].label} ({format_value(shown)})"


@dataclass(frozen=True)
class PaperWindowModel:
    model: PeriodModel
    days: float

    def scorer(self, scope: Scope, days: float) -> "PaperScorer":
        return PaperScorer(self.model, PaperFeatures(scope.without_silence()), days / self.days)


@dataclass(frozen=True)
class PaperScorer:
    model: PeriodModel
    features: PaperFeatures
    windows: float
    """The days asked for, in training windows. Each is taken as an independent chance."""

    def estimate(self, edges: Edges) -> Estimate:
        def score(start: int) -> Floats:
            return noisy_or(self._by_period(self._values(edges[start : start + _PIECE])))

        # The first piece leaves the accounts' features ready for the threads.
        rest = self.features.scope.corpus.workers.threads(score, range(_PIECE, len(edges), _PIECE))
        estimates = np.hstack([score(0), *rest])
        return Estimate(*(1 - (1 - estimates) ** self.windows))

    def reasons(self, edges: Edges) -> list[list[Reason]]:
        values = self._values(edges)
        likeliest = self._by_period(values)[:, 0].argmax(axis=0)
        return _reasons(self.model, values[likeliest, np.arange(len(edges))], likeliest)

    def _values(self, edges: Edges) -> Floats:
        return self.features.by_period(edges.followee, edges.follower, self.model.features)

    def _by_period(self, values: Floats) -> Floats:
        scaled = enumerate(log_scale(values))
        return np.array([self.model.with_interval(x, period, LEVEL) for period, x in scaled])


@dataclass(frozen=True)
class PaperPostModel:
    model: PeriodModel
    step: int
    """How often the features are refreshed."""

    @classmethod
    def of(cls, model: PeriodModel, length: int) -> "PaperPostModel":
        return cls(model, max(1, length // _STEPS_PER_WINDOW))

    def scorer(self, scope: Scope, end: int) -> "PaperPostScorer":
        return PaperPostScorer(self.model, self.step, scope)


@dataclass(frozen=True)
class PaperPostScorer:
    """These models know nothing of a post but its author and its period."""

    model: PeriodModel
    step: int
    scope: Scope
    _held: threading.local = field(default_factory=threading.local)

    def __reduce__(self) -> tuple[type["PaperPostScorer"], tuple[PeriodModel, int, Scope]]:
        return PaperPostScorer, (self.model, self.step, self.scope)

    def estimate(self, cases: Exposures | Draft) -> Estimate:
        author, follower, time = self._unpack(cases)
        estimates = np.empty((3, len(time)))
        for rows, features, period in self._groups(time):
            # A busy author repeats the same pair and period many times.
            pairs = Edges.distinct(author[rows], follower[rows])
            scored = self._in_period(features, pairs, period)
            estimates[:, rows] = scored[:, pairs.find(author[rows], follower[rows])]
        return Estimate(*estimates)

    def reasons(self, cases: Exposures | Draft) -> list[list[Reason]]:
        author, follower, time = self._unpack(cases)
        period = period_of(time, self.scope.timezone)
        values = np.empty((len(time), len(self.model.features)), np.float32)
        for rows, features, _ in self._groups(time):
            values[rows] = features.in_period(
                author[rows], follower[rows], period[rows], self.model.features
            )
        return _reasons(self.model, values, period)

    def typical(self, edges: Edges) -> Estimate:
        features = self._features(0)
        shares = features.column("followee_period_post_share", edges.followee, edges.follower)
        shares = np.nan_to_num(shares, nan=1 / len(PERIODS))
        estimates = np.zeros((3, len(edges)))
        for period, share in enumerate(shares.T):
            estimates += share * self._in_period(features, edges, period)
        return Estimate(*np.minimum(estimates, 1))

    def _in_period(self, features: PaperFeatures, pairs: Edges, period: int) -> Floats:
        estimates = np.empty((3, len(pairs)))
        for start in range(0, len(pairs), _PIECE):
            piece = pairs[start : start + _PIECE]
            periods = np.full(len(piece), period)
            x = features.in_period(piece.followee, piece.follower, periods, self.model.features)
            estimates[:, start : start + _PIECE] = self.model.with_interval(
                log_scale(x), period, LEVEL
            )
        return estimates

    def _unpack(self, cases: Exposures | Draft) -> tuple[Ints, Ints, Ints]:
        if isinstance(cases, Draft):
            count = len(cases.followers)
            return np.full(count, cases.author), cases.followers, np.full(count, self.scope.cutoff)
        posts = self.scope.corpus.posts
        return posts.author[cases.post], cases.follower, posts.time[cases.post]

    def _groups(self, time: Ints) -> Iterator[tuple[Ints, PaperFeatures, int]]:
        """The rows that share a period and the latest refresh before their time."""
        steps = (time - self.scope.cutoff) // self.step
        group = steps * len(PERIODS) + period_of(time, self.scope.timezone)
        for number in np.flatnonzero(np.bincount(group)).tolist():
            step, period = divmod(number, len(PERIODS))
            yield np.flatnonzero(group == number), self._features(step), period

    def _features(self, step: int) -> PaperFeatures:
        if getattr(self._held, "step", None) != step:
            then = self.scope.at(self.scope.cutoff + step * self.step)
            self._held.features = PaperFeatures(then.without_silence())
            self._held.step = step
        features: PaperFeatures = self._held.features
        return features
