"""The paper's protocol (section 3.3): one window, balanced samples and cross-validation.

Features and labels come from the same posts, so the scores are flattering. The rows with the
labelled events withheld from the features show by how much.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis import caveats
from midmod.analysis.feature_ranking import FeatureRanking
from midmod.analysis.labels import EdgeLabels, label_edges, require_cases
from midmod.analysis.paper_models import FAMILY, fit_family, positions
from midmod.analysis.predictors import LEVEL
from midmod.analysis.result import Context, TableResult
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.errors import TooLittleData
from midmod.features.activity import Evidence
from midmod.features.catalogue import EVERY, PAPER
from midmod.features.paper import PaperFeatures
from midmod.models.metrics import clustered_intervals, precision_recall_f1, roc_auc
from midmod.models.periods import Cases, log_scale, noisy_or
from midmod.runtime.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from midmod.charts import Chart

REPEATS, FOLDS = 2, 10
_MOST_POSITIVES = 2_000
_RESAMPLES = 200

PUBLISHED, WITHHELD = "as published", "labels withheld"
CROSS_VALIDATED, HELD_OUT = "10-fold", "80/20"
RULE, FOREST = "follower-interacted", "forest"
_INTERACTED = EVERY.index("follower_interacted")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PaperEvaluation(TableResult):
    """The paper's tables 3 and 4, and in ``ranking`` its table 5."""

    protocol: str = "paper"
    model: str
    trained_on: str
    edges: int
    positives: int
    ranking: FeatureRanking
    withheld_ranking: FeatureRanking

    def scores(self, features: str = PUBLISHED, split: str = CROSS_VALIDATED) -> pa.Table:
        rows = self.table.filter((pc.field("features") == features) & (pc.field("split") == split))
        return rows.drop_columns(["features", "split"])

    def f1(self, model: str, features: str = PUBLISHED) -> float:
        return float(self.scores(features).filter(pc.field("model") == model)["f1"][0].as_py())

    def headline(self) -> str:
        return (
            f"{self.positives:,} of {self.edges:,} edges diffused. Trained on {self.trained_on}, "
            f"the {self.model} model has F1 {self.f1(self.model):.2f} on balanced samples, and "
            f"{self.f1(self.model, WITHHELD):.2f} with the labelled events withheld from its "
            f'features. The rule "the follower interacted" alone has {self.f1(RULE):.2f}.'
        )

    def tables(self) -> dict[str, pa.Table]:
        return {
            "As published, 10-fold": self.scores(),
            "With the labelled events withheld, 10-fold": self.scores(WITHHELD),
            "As published, 80/20 split": self.scores(split=HELD_OUT),
            self.ranking.summary(): self.ranking.top(),
        }

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import points

        rows = self.table.filter(pc.field("split") == CROSS_VALIDATED)
        title = "F1 on balanced samples"
        scores = points(
            rows, "model", "f1", low="f1_low", high="f1_high", group="features", title=title
        )
        return {"scores": scores, "ranking": self.ranking.chart()}


@dataclass(frozen=True)
class Sample:
    """As many edges that diffused as edges that did not."""

    edges: Edges
    x: Floats
    """Periods x edges x every feature."""
    by_period: Bools
    fold: Ints
    """Stratified."""

    @property
    def y(self) -> Bools:
        return np.asarray(self.by_period.any(axis=0))


def balanced_labels(scope: Scope) -> EdgeLabels:
    scope.require_posts()
    if not scope.has_graph:
        raise TooLittleData(
            "the paper protocol needs follows between studied accounts. Import a table of "
            "follows, or use --protocol forward."
        )
    labels = label_edges(scope)
    positives = int(labels.diffused.sum())
    require_cases(
        positives,
        len(labels.edges) - positives,
        f"edges passed on {scope.subject.name}",
        "Add keywords, or count more --reactions.",
    )
    return labels


def draw_samples(scope: Scope, labels: EdgeLabels, features: str, repeats: int) -> list[Sample]:
    """The same edges and folds for either kind of features."""
    withheld = labels.diffusions if features == WITHHELD else None
    source = PaperFeatures(scope, Evidence(counts=True, withheld=withheld))
    classes = [np.flatnonzero(labels.diffused), np.flatnonzero(~labels.diffused)]
    size = min(*map(len, classes), _MOST_POSITIVES)
    samples = []
    for repeat in range(repeats):
        rng = scope.rng(repeat)
        rows = np.concatenate([rng.choice(members, size, replace=False) for members in classes])
        order = np.argsort(rows)
        edges = labels.edges[rows[order]]
        x = log_scale(source.by_period(edges.followee, edges.follower, EVERY))
        fold = np.tile(np.arange(size) % FOLDS, 2)[order]
        samples.append(Sample(edges, x, labels.by_period[:, rows[order]], fold))
    return samples


def score_held_out(
    train: Sample, test: Sample, held: Bools, models: Sequence[str], rng: np.random.Generator
) -> tuple[dict[str, Floats], Floats]:
    """Each model's scores for the held edges, none of which it saw, and the forest's importances.

    Imputing, scaling and selecting all happen here, on the training rows alone.
    """
    unseen = test.edges[held]
    kept = unseen.find(train.edges.followee, train.edges.follower) < 0
    cases = Cases.of_edges(
        train.x[:, kept], train.by_period[:, kept], np.ones(kept.sum()), train.edges.followee[kept]
    )
    fitted, ranking = fit_family(cases, models, rng)
    x = test.x[:, held]
    scores = {}
    for name, model in fitted.items():
        own = enumerate(x[:, :, positions(model.features)])
        scores[name] = noisy_or(np.array([model.probability(rows, period) for period, rows in own]))
    scores[FOREST] = ranking.score(x[:, :, : len(PAPER)])
    scores[RULE] = (x[0, :, _INTERACTED] > 0).astype(float)
    return scores, ranking.forest.importances


@dataclass(frozen=True)
class Scored:
    """Held-out edges of all folds and repeats."""

    y: Bools
    followee: Ints
    scores: dict[str, Floats]
    importances: Floats


def cross_validate(
    scope: Scope,
    train: Sequence[Sample],
    test: Sequence[Sample],
    models: Sequence[str],
    held_folds: Sequence[Sequence[int]],
) -> Scored:
    tasks = [
        (repeat, np.isin(sample.fold, folds), scope.rng(repeat, *folds))
        for repeat, sample in enumerate(test)
        for folds in held_folds
    ]
    outcomes = list(
        scope.corpus.workers.threads(
            lambda task: score_held_out(train[task[0]], test[task[0]], task[1], models, task[2]),
            tasks,
        )
    )
    edges = [test[repeat].edges[held] for repeat, held, _ in tasks]
    return Scored(
        np.concatenate([test[repeat].y[held] for repeat, held, _ in tasks]),
        np.concatenate([held.followee for held in edges]),
        {name: np.concatenate([one[name] for one, _ in outcomes]) for name in outcomes[0][0]},
        np.array([importances for _, importances in outcomes]),
    )


def score_rows(scored: Scored, rng: np.random.Generator) -> list[dict[str, object]]:
    """Each model's metrics, with intervals from resampling the followees."""
    aucs = clustered_intervals(scored.y, scored.scores, scored.followee, None, rng, level=LEVEL)
    accounts, cluster = np.unique(scored.followee, return_inverse=True)
    draws = rng.poisson(size=(_RESAMPLES, len(accounts)))
    rows: list[dict[str, object]] = []
    for model, score in scored.scores.items():
        said = score >= 0.5
        precision, recall, f1 = precision_recall_f1(scored.y, said)
        hits = draws @ np.bincount(cluster, said & scored.y)
        sizes = draws @ (np.bincount(cluster, said) + np.bincount(cluster, scored.y))
        low, high = np.quantile(2 * hits / np.maximum(sizes, 1), [0.5 - LEVEL / 2, 0.5 + LEVEL / 2])
        auc = aucs.estimate(model, "roc_auc")
        rows.append(
            {"model": model, "precision": precision, "recall": recall}
            | {"f1": f1, "f1_low": low, "f1_high": high}
            | {"auc": auc.value, "auc_low": auc.low, "auc_high": auc.high}
        )
    return rows


def evaluate_as_published(scope: Scope, test_scope: Scope, model: str) -> PaperEvaluation:
    """Train on the first scope's subject, and test on the second's, which may be the same."""
    crossed = test_scope is not scope
    train_labels = balanced_labels(scope)
    labels = balanced_labels(test_scope) if crossed else train_labels
    rows, rankings = [], {}
    for features in (PUBLISHED, WITHHELD):
        train = draw_samples(scope, train_labels, features, REPEATS)
        test = draw_samples(test_scope, labels, features, REPEATS) if crossed else train
        splits = {CROSS_VALIDATED: [[fold] for fold in range(FOLDS)], HELD_OUT: [[0, 1]]}
        for split, held_folds in splits.items():
            scored = cross_validate(scope, train, test, list(FAMILY), held_folds)
            variant = {"features": features, "split": split}
            rows += [row | variant for row in score_rows(scored, scope.rng())]
            if split == CROSS_VALIDATED:
                forest_auc = roc_auc(scored.y, scored.scores[FOREST])
                rankings[features] = FeatureRanking.of(scored.importances, forest_auc)
    notes = [
        "Features and labels come from the same window and the classes are balanced, so these "
        "scores do not say how well the future can be predicted. --protocol forward does.",
        *caveats.dominant_posts(scope.corpus.reactions.story[labels.diffusions]),
        *caveats.absent_reactions(scope),
        *caveats.unknown_features(test[0].x),
        *caveats.not_english(scope),
    ]
    return PaperEvaluation(
        table=pa.Table.from_pylist(rows),
        context=Context.of(test_scope),
        notes=tuple(notes),
        model=model,
        trained_on=scope.subject.name,
        edges=len(labels.edges),
        positives=int(labels.diffused.sum()),
        ranking=rankings[PUBLISHED],
        withheld_ranking=rankings[WITHHELD],
    )
