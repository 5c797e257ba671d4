import numpy as np
import pytest

from midmod.analysis.forward_scores import _best_threshold
from midmod.analysis.labels import Audience, label_edges, mentions_follower, sample_classes
from midmod.runtime.clock import DAY, NEVER
from tests.studies import add_rows, at, follow, post, scope_of


@pytest.fixture(scope="module")
def scope(tmp_path_factory):
    posts = [
        *(post(f"hello {name}", name, at(0)) for name in "abc"),
        post("p1", "a", at(2, 7), "@c", mentions=["c"]),
        post("p2", "b", at(2, 20), "alone"),
        post("p3", "c", at(3), "nobody follows c"),
        post("selected", "a", at(3), "seen only in its repost", embedded=True),
        post("r1", "c", at(2, 13), repost_of_id="p1"),
        post("r2", "b", at(3, 1), repost_of_id="selected"),
        post("r3", "a", at(3, 2), repost_of_id="p3"),
    ]
    follows = [follow("b", "a"), follow("c", "a"), follow("a", "b")]
    study = add_rows(tmp_path_factory.mktemp("labels"), posts=posts, follows=follows)
    return scope_of(study, as_of=at(1))


def test_an_edge_is_labelled_in_the_period_of_the_post_not_of_the_repost(scope):
    labels = label_edges(scope, scope.cutoff, scope.cutoff + 5 * DAY)
    assert labels.by_period.T.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    assert not label_edges(scope).diffused.any()


def test_exposures_leave_out_posts_seen_only_in_a_repost(scope):
    audience = Audience.of(scope, scope.cutoff, NEVER)
    exposures, y, weights = audience.sample(scope.cutoff, NEVER, 9, 9, scope.rng())
    assert scope.corpus.post_ids(exposures.post).to_pylist() == ["p1", "p1", "p2"]
    assert (exposures.follower.tolist(), y.tolist()) == ([1, 2, 0], [False, True, False])
    assert weights.tolist() == [1, 1, 1]
    assert mentions_follower(scope, exposures).tolist() == [False, True, False]


def test_sampled_exposures_are_true_negatives_and_stand_for_all(demo_study):
    scope = scope_of(demo_study, topic=next(iter(scope_of(demo_study).corpus.manifest.topics)))
    audience = Audience.of(scope, scope.start, scope.cutoff)
    exposures, y, weights = audience.sample(scope.start, NEVER, 100, 5000, scope.rng())
    reactions, rows = scope.corpus.reactions, scope.diffusions()
    happened = set(zip(reactions.post[rows], reactions.actor[rows], strict=True))
    assert y.tolist() == [pair in happened for pair in zip(*vars(exposures).values(), strict=True)]
    assert (y.sum(), len(y)) == (100, 5100)
    assert weights.sum() == pytest.approx(len(audience))
    assert weights @ y == pytest.approx(len(audience.positives(scope.start, NEVER)))


def test_sampled_classes_keep_their_totals():
    labels = np.arange(1000) % 10 == 0
    rows, weights = sample_classes(labels, 500, 90, np.random.default_rng(0))
    assert (len(rows), weights @ labels[rows], weights.sum()) == (190, 100, 1000)


def test_the_threshold_gives_the_best_expected_f1():
    probabilities = np.random.default_rng(0).beta(0.3, 5, 400)

    def expected_f1(threshold):
        said = probabilities >= threshold
        return 2 * probabilities[said].sum() / (said.sum() + probabilities.sum())

    best = max(map(expected_f1, probabilities))
    assert expected_f1(_best_threshold(probabilities, np.ones(400))) == pytest.approx(best)
