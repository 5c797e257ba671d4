"""The paper's section 4.2.1: does a model of one topic, or of one event type, fit another?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.evaluation import split_subjects
from midmod.analysis.feature_ranking import TOP, FeatureRanking
from midmod.analysis.paper_protocol import (
    FOLDS,
    FOREST,
    PUBLISHED,
    WITHHELD,
    Sample,
    Scored,
    balanced_labels,
    cross_validate,
    draw_samples,
    score_rows,
)
from midmod.analysis.result import Context, TableResult
from midmod.corpus.scope import Scope, Subject
from midmod.errors import TooLittleData
from midmod.models.metrics import roc_auc
from midmod.store.manifest import Topic

if TYPE_CHECKING:
    from midmod.charts import Chart

_FIVE_FOLDS = [[fold, fold + 1] for fold in range(0, FOLDS, 2)]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CrossTest(TableResult):
    """The paper's model on every pair of what to train on and what to test on."""

    rankings: dict[str, FeatureRanking]
    """For each event type, with its topics pooled."""

    def headline(self) -> str:
        rows = self.table.to_pylist()
        own, other = (
            np.mean([row["f1"] for row in rows if (row["trained_on"] == row["tested_on"]) == same])
            for same in (True, False)
        )
        return (
            f"The paper's model has a mean F1 of {own:.2f} on the topic that it learned from, and "
            f"{other:.2f} on a topic that it has not seen."
        )

    def side_by_side(self) -> pa.Table:
        """The paper's table 5."""
        features = {name: ranking.table["feature"][:TOP] for name, ranking in self.rankings.items()}
        return pa.table({"rank": np.arange(TOP) + 1, **features})

    def tables(self) -> dict[str, pa.Table]:
        shares = ", ".join(
            f"{ranking.follower_share:.0%} for {name}" for name, ranking in self.rankings.items()
        )
        title = f"Top features by event type. The follower's share is {shares}."
        return {"": self.table} | ({title: self.side_by_side()} if self.rankings else {})

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import heatmap

        matrix = heatmap(
            self.table,
            "tested_on",
            "trained_on",
            "f1",
            details=("auc", "withheld_f1"),
            title="F1 across topics",
            titles={"auc": "AUC", "withheld_f1": "F1, labels withheld"},
        )
        return {"matrix": matrix}


def cross_test(scope: Scope, pools: Mapping[str, Subject]) -> CrossTest:
    """``pools`` has the pooled topics of each event type."""
    topics = scope.corpus.manifest.topics
    key = [topics, [(name, pool.topics) for name, pool in pools.items()]]
    return scope.cached("cross-test", key, CrossTest, lambda: _cross_test(scope, pools))


def _cross_test(scope: Scope, pools: Mapping[str, Subject]) -> CrossTest:
    samples: dict[tuple[tuple[Topic, ...], str], list[Sample]] = {}

    def sampled(about: Scope, features: str) -> list[Sample]:
        if (key := (about.subject.topics, features)) not in samples:
            samples[key] = draw_samples(about, balanced_labels(about), features, repeats=1)
        return samples[key]

    def score(train: Scope, test: Scope, features: str) -> Scored:
        return cross_validate(
            scope, sampled(train, features), sampled(test, features), ["paper"], _FIVE_FOLDS
        )

    usable, notes = [], []
    for name in scope.corpus.manifest.topics:
        try:
            sampled(topic := scope.about(name), PUBLISHED)
            usable.append(topic)
        except TooLittleData as error:
            notes.append(f"{name} is left out, with {error}")
    if len(usable) < 2:
        raise TooLittleData(" ".join(["cross-testing needs two topics with enough data.", *notes]))
    enough = {topic for one in usable for topic in one.subject.topics}
    pooled = {
        name: replace(scope, subject=Subject(pool.name, members))
        for name, pool in pools.items()
        if (members := tuple(topic for topic in pool.topics if topic in enough))
    }
    rows = []
    for source in [*usable, *(pool for pool in pooled.values() if len(pool.subject.topics) > 1)]:
        for test in usable:
            same = source.subject.topics == test.subject.topics
            train = source if same else split_subjects(source, test.subject.name)[0]
            published, withheld = (
                score_rows(score(train, test, features), scope.rng())[0]
                for features in (PUBLISHED, WITHHELD)
            )
            rows.append(
                {"trained_on": source.subject.name, "tested_on": test.subject.name}
                | {name: published[name] for name in ("f1", "f1_low", "f1_high", "auc")}
                | {"withheld_f1": withheld["f1"]}
            )
    rankings = {}
    for name, pool in pooled.items():
        scored = score(pool, pool, PUBLISHED)
        rankings[name] = FeatureRanking.of(
            scored.importances, roc_auc(scored.y, scored.scores[FOREST])
        )
    notes.append(
        "These are the paper protocol's balanced samples, in five folds. No tested edge is among "
        "the training edges, and an event type is pooled without the topic that it is tested on."
    )
    return CrossTest(
        table=pa.Table.from_pylist(rows),
        context=Context.of(scope),
        notes=tuple(notes),
        rankings=rankings,
    )
