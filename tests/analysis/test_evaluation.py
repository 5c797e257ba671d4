import numpy as np
import pytest

from midmod import InputError, TooLittleData
from midmod.analysis.paper_protocol import RULE, WITHHELD, Sample, score_held_out
from midmod.corpus.edges import Edges
from midmod.features.catalogue import EVERY, PAPER
from midmod.models.metrics import roc_auc
from midmod.models.periods import Cases, PeriodModel
from midmod.runtime.clock import NEVER
from tests.studies import add_rows, at, follow, post, scope_of


def test_the_paper_protocol_shows_how_much_the_labels_leak(demo_study):
    result = demo_study.evaluate(protocol="paper", topic="storm")
    rule = {row["model"]: row for row in result.scores().to_pylist()}[RULE]
    assert rule["recall"] == 1
    assert result.f1("paper") > result.f1("paper", WITHHELD) > 0.6
    assert result.f1(RULE) > result.f1(RULE, WITHHELD)
    assert sorted(result.ranking.table["feature"].to_pylist()) == sorted(PAPER)
    assert result.to_dict() == demo_study.evaluate(protocol="paper", topic="storm").to_dict()


def test_selection_inside_the_folds_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    by_period = np.zeros((4, 300), bool)
    by_period[1, :150] = True
    x = np.repeat(rng.random((1, 300, len(EVERY)), np.float32), 4, axis=0)
    sample = Sample(Edges(np.arange(300), np.arange(300)), x, by_period, np.arange(300) % 5)
    scores = np.empty(300)
    for fold in range(5):
        held = sample.fold == fold
        scores[held] = score_held_out(sample, sample, held, ["paper-top10"], rng)[0]["paper-top10"]
    assert roc_auc(sample.y, scores) == pytest.approx(0.5, abs=0.08)


def test_a_thin_period_borrows_its_slopes_and_keeps_its_own_rate():
    rng = np.random.default_rng(0)
    x, period = rng.normal(size=(20_000, 1)), np.arange(20_000) % 4
    y = rng.random(20_000) < 1 / (1 + np.exp(2 - 1.5 * x[:, 0]))
    y[period == 0] = False
    model = PeriodModel.fit(Cases(x, period, y, np.ones(20_000), period), ("x",))
    assert [one.mean[1] for one in model.periods] == pytest.approx([1.5] * 4, abs=0.2)
    rates = [model.probability(x, now).mean() for now in range(4)]
    assert rates[0] < 0.001
    assert rates[1:] == pytest.approx([y[period > 0].mean()] * 3, rel=0.1)


def test_the_forward_protocol_cuts_off_after_three_quarters_of_the_diffusions(demo_study):
    result = demo_study.evaluate()
    scope = scope_of(demo_study).at(result.context.cutoff)
    assert len(scope.diffusions()) / len(scope.diffusions(end=NEVER)) == pytest.approx(
        0.75, abs=0.01
    )
    assert result.table["model"].to_pylist()[:2] == ["forecast", "paper"]
    assert result.score("forecast") > result.score("paper") > 2 * result.positives / result.cases
    assert 0.75 < result.score("forecast", "predicted_over_observed") < 1.33


def test_posts_are_also_scored_without_those_that_mention_the_follower(demo_study):
    result = demo_study.evaluate(next_posts=4)
    hard = result.without_mentions.to_pylist()[0]
    assert hard["average_precision"] < result.score("forecast")
    assert result.score("forecast", "auc") > result.score("paper", "auc") > 0.6
    assert 0.7 < result.score("paper", "predicted_over_observed") < 1.4


def test_a_model_is_tested_on_a_topic_that_it_has_not_seen(demo_study):
    result = demo_study.evaluate(topic="health", test_topic="storm", model="paper", days=15)
    own = demo_study.evaluate(topic="storm", model="paper", days=15)
    assert (result.trained_on, result.context.topic) == ("health", "storm")
    assert result.positives == own.positives
    assert result.score("paper") != own.score("paper")


def test_the_cross_test_has_every_pair_and_a_ranking_for_each_type(demo_study):
    result = demo_study.cross_test()
    pairs = {(row["trained_on"], row["tested_on"]) for row in result.table.to_pylist()}
    assert pairs == {(a, b) for a in ("health", "storm") for b in ("health", "storm")}
    assert min(result.table["f1"].to_pylist()) > 0.6
    assert result.side_by_side().column_names == ["rank", "informative", "trending"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"days": 500}, "runs past the end of the data"),
        ({"days": -1}, "must be above 0"),
        ({"days": float("nan")}, "must be above 0"),
        ({"topic": "tea"}, "no topic 'tea'. It has: health, storm"),
        ({"topic": "storm", "test_topic": "storm"}, "has not seen"),
        ({"test_topic": "storm"}, "give --topic or --type"),
        ({"protocol": "paper", "model": "forecast"}, "--protocol forward"),
        ({"model": "best"}, "neither a file nor one of"),
        ({"as_of": "03/04/2024"}, "is not a date"),
        ({"reactions": "hugs"}, "not 'hugs'"),
    ],
)
def test_bad_options_name_their_cause(demo_study, options, message):
    with pytest.raises(InputError, match=message):
        demo_study.evaluate(**options)


@pytest.mark.parametrize("protocol", ["forward", "paper"])
@pytest.mark.parametrize(("topic", "message"), [("tea", "matches no post"), ("coffee", "only")])
def test_a_thin_topic_gets_no_score(tmp_path, protocol, topic, message):
    posts = [
        post("0", "b", at(0), "hello"),
        post("1", "a", at(0), "coffee"),
        post("2", "b", at(5), repost_of_id="1"),
        post("3", "b", at(9), "bye"),
    ]
    topics = {"tea": ["tea"], "coffee": ["coffee"]}
    study = add_rows(tmp_path, posts=posts, follows=[follow("b", "a")], topics=topics)
    with pytest.raises(TooLittleData, match=message):
        study.evaluate(protocol=protocol, topic=topic)


@pytest.mark.congress
def test_congress_gives_the_known_figures(congress):
    forward = congress.evaluate(as_of="2015-03-01", days=90)
    assert (forward.positives, forward.cases) == (2150, 58127)
    assert 0.12 < forward.score("paper") < 0.16
    assert min(forward.gains["gain_low"].to_pylist()) > 0
    for topic in ("shutdown", "jobs"):
        assert 0.8 < congress.evaluate(protocol="paper", topic=topic).f1("paper") < 0.92
