"""How well the crowd vote tells trending posts from informative ones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.predictors import LEVEL
from midmod.analysis.result import Context, TableResult
from midmod.analysis.trends.crowd import SEATS, Panel, Voter
from midmod.corpus.scope import Scope
from midmod.models.inputs import tail_of
from midmod.models.metrics import precision_recall_f1
from midmod.runtime.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from midmod.charts import Chart

BY_POST, BY_TOPIC = "crowd vote, unseen posts", "crowd vote, unseen topic"
ALWAYS, PUBLISHED = 'always "trending"', "the paper, on its own data"
_PAPER_SCORES = {"precision": 0.65, "recall": 0.78, "f1": 0.70}
_METRICS = ("precision", "recall", "f1", "accuracy")
_FOLDS, _RESAMPLES = 10, 400


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CrowdVote(TableResult):
    """The table has each method's precision, recall, F1 and accuracy."""

    posts: int
    interactions: int
    topics: pa.Table
    """For each topic, the share of its posts voted trending, with and without it in training."""

    def headline(self) -> str:
        rows = {row["method"]: row for row in self.table.to_pylist()}
        own = rows[BY_POST]
        text = (
            f"The crowd vote tells trending from informative posts with F1 {own['f1']:.2f} "
            f"({own['f1_low']:.2f} to {own['f1_high']:.2f}) and accuracy {own['accuracy']:.2f}"
        )
        if unseen := rows.get(BY_TOPIC):
            text += f", or {unseen['f1']:.2f} and {unseen['accuracy']:.2f} on an unseen topic"
        return (
            f'{text}; always saying "trending" gives {rows[ALWAYS]["f1"]:.2f} and '
            f"{rows[ALWAYS]['accuracy']:.2f}."
        )

    def tables(self) -> dict[str, pa.Table]:
        shown = ["method", "precision", "recall", "f1", "f1_low", "f1_high", "accuracy"]
        return {
            f"Crowd vote on {self.posts:,} posts": self.table.select(shown),
            "Share of each topic's posts voted trending": self.topics,
        }

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import points

        title, titles = "The crowd vote", {"f1": "F1"}
        return {
            "crowd_vote": points(
                self.table, "method", "f1", low="f1_low", high="f1_high", title=title, titles=titles
            )
        }


def score_crowd(scope: Scope) -> CrowdVote:
    panel, rng = Panel.of(scope), scope.rng(1)
    # Dealt in turn within each type, so that every fold is balanced.
    fold = np.empty(len(panel.post), np.int64)
    fold[np.lexsort((rng.random(len(fold)), panel.trending))] = np.arange(len(fold)) % _FOLDS
    by_post, by_topic = held_out_verdicts(panel, fold), held_out_verdicts(panel, panel.topic)
    verdicts = {BY_POST: by_post, BY_TOPIC: by_topic, ALWAYS: np.ones(len(fold))}
    notes = [
        "The crowd vote's label is the event type of a post's topic, not the post's own reach. "
        "Its intervals resample posts, and so do not cover other topics."
    ]
    if np.isnan(by_topic).any():
        del verdicts[BY_TOPIC]
        notes.append(
            "Leaving one topic out needs two topics of each type. Without that test, the crowd "
            "vote may only have learned these topics and their dates."
        )
    draws = rng.multinomial(len(fold), np.full(len(fold), 1 / len(fold)), _RESAMPLES)
    scores = {name: _scores(panel.trending, said > 0, draws) for name, said in verdicts.items()}
    if BY_TOPIC in scores and scores[BY_TOPIC]["accuracy_low"] <= 0.5:
        notes.append(
            "On an unseen topic the crowd vote does not clearly beat chance, so do not use it to "
            "judge a new topic."
        )
    scores[PUBLISHED] = _PAPER_SCORES
    return CrowdVote(
        table=pa.Table.from_pylist([{"method": name, **row} for name, row in scores.items()]),
        context=Context.of(scope.about(None)),
        notes=tuple(notes),
        posts=len(panel.post),
        interactions=len(panel.seats),
        topics=_by_topic(panel, by_post, by_topic),
    )


def held_out_verdicts(panel: Panel, group: Ints) -> Floats:
    """Each post's majority, 1 for trending, by a model that saw nothing of its group.

    NaN where the other groups lack one of the types.
    """
    verdicts = np.full(len(group), np.nan)
    for held in (group == one for one in np.unique(group)):
        if len(np.unique(panel.trending[~held])) == 2:
            rows = held[panel.voted_on]
            votes = Voter.fit(panel, ~held).logits(panel.x[rows], panel.diffused[rows]) > 0
            in_favour = np.bincount(panel.voted_on[rows], panel.seats[rows] * votes, len(group))
            verdicts[held] = in_favour[held] > SEATS / 2
    return verdicts


def _scores(y: Bools, said: Bools, draws: Ints) -> dict[str, float]:
    samples = np.array(
        [
            (*precision_recall_f1(y, said, weights), np.average(y == said, weights=weights))
            for weights in (np.ones(len(y)), *draws)
        ]
    )
    lows, highs = np.quantile(samples[1:], [tail_of(LEVEL), 1 - tail_of(LEVEL)], axis=0)
    return {
        name + ending: float(values[at])
        for at, name in enumerate(_METRICS)
        for ending, values in (("", samples[0]), ("_low", lows), ("_high", highs))
    }


def _by_topic(panel: Panel, by_post: Floats, by_topic: Floats) -> pa.Table:
    rows = []
    for topic in np.unique(panel.topic):
        own = panel.topic == topic
        unseen = float(by_topic[own].mean())
        rows.append(
            {
                "topic": panel.topics[topic],
                "type": "trending" if panel.trending[own][0] else "informative",
                "posts": int(own.sum()),
                "topic_seen": float(by_post[own].mean()),
                "topic_unseen": unseen,
            }
        )
    return pa.Table.from_pylist(rows)
