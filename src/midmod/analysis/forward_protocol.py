"""The forward protocol: learn from the past, and predict the next window at its own base rate."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis import caveats, fitting, paper_models
from midmod.analysis.display import format_days
from midmod.analysis.feature_ranking import FeatureRanking
from midmod.analysis.fitting import Model
from midmod.analysis.forward_scores import TOP_K, Outcomes
from midmod.analysis.labels import (
    Audience,
    label_edges,
    mentions_follower,
    require_cases,
    require_linked_reposts,
    sample_classes,
)
from midmod.analysis.paper_models import FAMILY, PaperPostModel, PaperScorer
from midmod.analysis.predictors import Exposures, PostModel, PostScorer, Scorer
from midmod.analysis.result import Context, TableResult
from midmod.analysis.wording import with_model_names
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.errors import InputError, TooLittleData
from midmod.features.catalogue import PAPER
from midmod.features.paper import PaperFeatures
from midmod.models.metrics import roc_auc
from midmod.models.periods import Cases, log_scale
from midmod.models.ranking import Ranking
from midmod.runtime.arrays import Bools, Floats
from midmod.runtime.clock import DAY, NEVER, show

if TYPE_CHECKING:
    from midmod.charts import Chart

TRAINING_SHARE = 0.75
_LONGEST_DAYS = 90
_MOST_EDGES = 200_000
_MOST_EXPOSURES, _MOST_NEGATIVES = 20_000_000, 2_000_000
_FOREST_EDGES = 3_000
_RANKING_FOLDS = 5
_PIECE = 250_000
_ADVICE = "Choose a wider topic, a longer window or another --as-of."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ForwardEvaluation(TableResult):
    """A row of scores for each model, with intervals."""

    protocol: str = "forward"
    model: str
    trained_on: str
    task: str
    """"edges" for a diffusion within the window, or "posts" for each post and follower."""
    days: float
    cases: int
    positives: int
    gains: pa.Table
    """The model's average precision minus each other model's, on the same resamples."""
    precision_recall: pa.Table
    calibration: pa.Table
    ranking: FeatureRanking | None = None
    without_mentions: pa.Table | None = None
    """For posts: the scores without the posts that mention the follower, which are easy."""

    def score(self, model: str, metric: str = "average_precision") -> float:
        return float(self.table.filter(pc.field("model") == model)[metric][0].as_py())

    def headline(self) -> str:
        cases = "edges" if self.task == "edges" else "pairs of a post and a follower"
        rivals = " and ".join(
            f"{self.score(name):.3f} for {words}"
            for name, words in (("paper", "the paper's model"), ("past-count", "past repost count"))
            if name != self.model
        )
        return (
            f"In the {format_days(self.days)} after the cutoff, {self.positives:,} of "
            f"{self.cases:,} {cases} diffused. Trained on {self.trained_on}, the {self.model} "
            f"model ranks them with average precision {self.score(self.model):.3f}, against "
            f"{rivals}. Chance gives {self.positives / self.cases:.2g}."
        )

    def tables(self) -> dict[str, pa.Table]:
        def brief(table: pa.Table) -> pa.Table:
            ap = "average_precision"
            columns = ["model", ap, f"{ap}_low", f"{ap}_high", "auc", "log_loss"]
            return table.select(columns).rename_columns(["model", ap, "low", "high", *columns[4:]])

        decisions = ["model", "precision", "recall", "f1", f"precision_at_{TOP_K}"]
        tables = {
            "Ranking": brief(self.table),
            f"The {self.model} model's gain in average precision": self.gains,
            "Decisions and calibration": self.table.select([*decisions, "predicted_over_observed"]),
        }
        if self.without_mentions is not None:
            tables["Without the posts that mention the follower"] = brief(self.without_mentions)
        if self.ranking:
            tables[self.ranking.summary()] = self.ranking.top()
        return tables

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import lines, points

        ap = "average_precision"
        charts = {
            "scores": points(
                with_model_names(self.table),
                "model",
                ap,
                low=f"{ap}_low",
                high=f"{ap}_high",
                reference=self.positives / self.cases,
                reference_label="Chance",
                title="How well each model ranks what happened next",
            ),
            "precision_recall": lines(
                with_model_names(self.precision_recall),
                "recall",
                "precision",
                group="model",
                percent=("recall", "precision"),
                title="Precision and recall",
            ),
            "calibration": lines(
                with_model_names(self.calibration),
                "predicted",
                "observed",
                group="model",
                log_x=True,
                log_y=True,
                diagonal=True,
                percent=("predicted", "observed"),
                details=("cases", "positives"),
                title="Calibration",
            ),
        }
        return charts | ({"ranking": self.ranking.chart()} if self.ranking else {})


def usual_cutoff(scope: Scope) -> int:
    """The time by which three quarters of the subject's diffusions had happened."""
    scope.require_posts()
    reactions, rows = scope.corpus.reactions, scope.diffusions(end=NEVER, along_edges=True)
    if not len(rows):
        raise TooLittleData(
            f"no studied account passed on another's post{scope.on_subject}. Add keywords, "
            "or count more --reactions."
        )
    return int(reactions.time[rows[int(TRAINING_SHARE * (len(rows) - 1))]]) + 1


def window_days(scope: Scope, days: float | None, option: str) -> float:
    """The length of the test window, all of which the data must cover."""
    ends = scope.corpus.common_end
    left = (ends - scope.cutoff) / DAY
    if left <= 0:
        raise TooLittleData(
            f"the data ends on {show(ends, scope.timezone)}, so nothing after the cutoff is "
            "there to test on. Choose an earlier --as-of."
        )
    if days is None:
        return fitting.usual_days(scope, min(left, _LONGEST_DAYS))
    # The last item comes a little before the end of the last day.
    if fitting.check_days(days, option) > left + min(1, days / 10):
        raise InputError(
            f"{option} {days:g} runs past the end of the data, which is {format_days(left)} "
            "after the cutoff. Shorten it, or choose an earlier --as-of."
        )
    return float(days)


def evaluate_windows(scope: Scope, test: Scope, model: Model, days: float) -> ForwardEvaluation:
    """Train on the first scope's subject, and test on the second's, which may be the same."""
    end = scope.cutoff + int(days * DAY)
    labels = label_edges(test, test.cutoff, end)
    positives = int(labels.diffused.sum())
    what = f"edges passed on {test.subject.name} in the {format_days(days)} after the cutoff"
    require_cases(positives, len(labels.edges) - positives, what, _ADVICE)
    length = paper_models.training_length(scope, days)
    cases = paper_models.window_cases(scope, length)
    family, ranking = paper_models.fit_family(
        cases, list(FAMILY), scope.rng(), scope.corpus.workers
    )
    features = PaperFeatures(test.without_silence())
    scorers: dict[str, Scorer] = {
        name: PaperScorer(fitted, features, days / (length / DAY))
        for name, fitted in family.items()
    }
    if model not in list(FAMILY):
        chosen = fitting.window_model(scope, model, days).scorer(test, days)
        scorers = {fitting.name_of(model): chosen} | scorers
    rows, weights = sample_classes(labels.diffused, _MOST_EDGES // 4, _MOST_EDGES, scope.rng())
    edges, y = labels.edges[rows], labels.diffused[rows]
    probabilities = {name: scorer.estimate(edges).probability for name, scorer in scorers.items()}
    outcomes = Outcomes(y, weights, edges.followee, probabilities)
    stories = test.corpus.reactions.story[labels.diffusions]
    notes = [*caveats.dominant_posts(stories), *caveats.unknown_features(cases.x)]
    result = _result(scope, test, model, outcomes, notes, task="edges", days=days)
    return replace(result, ranking=_rank_features(test, cases, ranking, edges, y))


def _rank_features(
    scope: Scope, cases: Cases, ranking: Ranking, edges: Edges, y: Bools
) -> FeatureRanking:
    """Importances from folds of the training followees, and the forest's AUC on the test."""
    cases = cases.columns(slice(len(PAPER)))
    fold = scope.rng().permutation(int(cases.followee.max()) + 1)[cases.followee] % _RANKING_FOLDS

    def importances(left_out: int) -> Floats:
        kept = cases.rows(fold != left_out)
        fitted = Ranking.fit(kept, scope.rng(left_out)) if kept.y.any() else ranking
        return fitted.forest.importances

    by_fold = np.array(list(scope.corpus.workers.threads(importances, range(_RANKING_FOLDS))))
    rows, _ = sample_classes(y, _FOREST_EDGES, _FOREST_EDGES, scope.rng())
    x = PaperFeatures(scope).by_period(edges.followee[rows], edges.follower[rows], PAPER)
    return FeatureRanking.of(by_fold, roc_auc(y[rows], ranking.score(log_scale(x))))


def evaluate_posts(scope: Scope, test: Scope, model: Model, days: float) -> ForwardEvaluation:
    end, rng = scope.cutoff + int(days * DAY), scope.rng()
    require_linked_reposts(scope)
    audience = Audience.of(test, test.cutoff, end)
    # Thinning the negatives too far would coarsen the top of the ranking, so thin the posts first.
    thinning = max(1, -(-len(audience) // _MOST_EXPOSURES))
    audience = replace(audience, posts=audience.posts[rng.integers(thinning) :: thinning])
    exposures, y, weights = audience.sample(test.cutoff, NEVER, _MOST_EDGES, _MOST_NEGATIVES, rng)
    what = (
        f"followers passed on a post{test.on_subject} of the {format_days(days)} after the cutoff"
    )
    require_cases(int(y.sum()), int((~y).sum()), what, _ADVICE)
    length = paper_models.training_length(scope, fitting.usual_days(scope))
    cases = paper_models.post_cases(scope, length)
    family, _ = paper_models.fit_family(cases, list(FAMILY), rng, scope.corpus.workers)
    models: dict[str, PostModel] = {
        name: PaperPostModel.of(fitted, length) for name, fitted in family.items()
    }
    if model not in list(FAMILY):
        models = {fitting.name_of(model): fitting.post_model(scope, model)} | models
    pieces = [exposures[start : start + _PIECE] for start in range(0, len(y), _PIECE)]
    probabilities = {
        name: np.concatenate(list(test.corpus.workers.map(_score, one.scorer(test, end), pieces)))
        for name, one in models.items()
    }
    outcomes = Outcomes(y, weights * thinning, exposures.post, probabilities)
    notes = caveats.dominant_posts(exposures.post[y])
    if len(y) < len(audience) * thinning:
        notes.append(f"A weighted sample of {len(y):,} pairs was scored.")
    result = _result(scope, test, model, outcomes, notes, task="posts", days=days)
    hard = outcomes.where(~mentions_follower(test, exposures))
    if not hard.y.any() or len(hard.y) == len(y):
        return result
    return replace(result, without_mentions=hard.compare(result.model, rng)[0])


def _score(scorer: PostScorer, exposures: Exposures) -> Floats:
    return scorer.estimate(exposures).probability


def _result(
    scope: Scope, test: Scope, model: Model, outcomes: Outcomes, notes: list[str], **fields: Any
) -> ForwardEvaluation:
    name = fitting.name_of(model)
    scores, gains = outcomes.compare(name, scope.rng())
    curves, calibration = outcomes.curves(list(dict.fromkeys([name, "paper", "past-count"])))
    return ForwardEvaluation(
        table=scores,
        context=Context.of(test),
        notes=(*notes, *caveats.about_the_cutoff(test), *caveats.not_english(test)),
        model=name,
        trained_on=scope.subject.name if isinstance(model, str) else model.topic,
        cases=round(outcomes.weights.sum()),
        positives=round(outcomes.weights[outcomes.y].sum()),
        gains=gains,
        precision_recall=curves,
        calibration=calibration,
        **fields,
    )
