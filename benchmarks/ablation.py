"""The ablation table of docs/forecast.md, on congress: python -m benchmarks.ablation

Every window ends by 2015-03-01, so the table may guide choices. Later data is kept for reporting.
"""

import tempfile
from collections import defaultdict

import numpy as np

from benchmarks.inputs import SHARED, ZONE
from midmod import Study
from midmod.analysis.forecast import lessons, state
from midmod.analysis.forecast.fitting import Course, group_of
from midmod.analysis.forecast.posts import fit_known_post, texts_until
from midmod.analysis.forecast.windows import fit_any_subject
from midmod.analysis.labels import Audience, label_edges
from midmod.features.history.exposures import MENTION, Shown, exposure_columns
from midmod.features.history.pairs import Past, window_columns
from midmod.models.metrics import average_precision, roc_auc
from midmod.runtime.clock import DAY

CUTOFFS = ("2014-03-01", "2014-06-01", "2014-09-01", "2014-12-01")
WINDOW = 90 * DAY
LEFT_OUT = {
    "the pair's reposts": {"pair"},
    "other contact": {"contact"},
    "likeness": {"likeness"},
    "the two accounts' rates": {"author", "follower"},
    "the mention": {"mention"},
    "words and tags": {"echo", "demand"},
    "the post's form": {"form"},
    "the hour and recent activity": {"clock", "awake"},
}
MEASURES = ("Edges, AP", "Posts, AP", "Posts, AUC", "Posts without a mention, AP")


def variants(scope, taught, fit):
    """Each variant's name and its fitted predictor."""
    groups = {group_of(name) for name in taught[0].columns}
    yield "The whole model", fit(scope, Course.of(taught))
    yield "Without the networks", fit(scope, Course.of(taught), epochs=0)
    for name, left_out in LEFT_OUT.items():
        if left_out <= groups:
            yield f"Without {name}", fit(scope, Course.of(taught, groups - left_out))


def score_edges(scope):
    taught = lessons.window_lessons(scope, lessons.window_length(scope, WINDOW / DAY))
    labels = label_edges(scope, scope.cutoff, scope.cutoff + WINDOW)
    past = state.past_at(scope, lessons.half_life_of(scope))
    columns = window_columns(past, scope.cutoff, labels.edges.followee, labels.edges.follower)
    for name, predictor in variants(scope, taught, fit_any_subject):
        yield name, MEASURES[0], average_precision(labels.diffused, predictor.logits(columns)[0])


def score_posts(scope):
    taught, end = lessons.post_lessons(scope), scope.cutoff + WINDOW
    past = state.past_at(scope, lessons.half_life_of(scope))
    past = Past(past.history.extended(scope, end), past.standing)
    audience = Audience.of(scope, scope.cutoff, end)
    cases, y, _, weights = lessons.sample_exposures(audience, past.history, end, size=20)
    words, tokens = texts_until(scope, end)
    shown = Shown.of_posts(scope, tokens, cases.post, cases.follower)
    columns = exposure_columns(past, words, shown, scope.timezone)
    plain = columns[MENTION] == 0
    for name, predictor in variants(scope, taught, fit_known_post):
        logits = predictor.logits(columns)[0]
        yield name, MEASURES[1], average_precision(y, logits, weights)
        yield name, MEASURES[2], roc_auc(y, logits, weights)
        yield name, MEASURES[3], average_precision(y[plain], logits[plain], weights[plain])


def main():
    scores = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        study = Study(folder)
        study.add(SHARED / "data/congress", timezone=ZONE)
        for cutoff in CUTOFFS:
            scope = study._scope({"as_of": cutoff})
            for name, measure, score in (*score_edges(scope), *score_posts(scope)):
                scores[name][measure].append(score)
    print("| Model |", " | ".join(MEASURES), "|\n|" + "---|" * (1 + len(MEASURES)))
    for name, found in scores.items():
        cells = (f"{np.mean(found[one]):.3f}" if one in found else "" for one in MEASURES)
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
