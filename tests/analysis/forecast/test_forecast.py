"""The forecast model on generated networks."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from midmod.analysis.forecast import (
    ForecastPostModel,
    lessons,
    state,
    train_post_model,
    train_window_model,
)
from midmod.analysis.labels import Audience, label_edges, mentions_follower
from midmod.analysis.predictors import Draft, Exposures
from midmod.errors import InputError, TooLittleData
from midmod.features.history import likeness, tokens
from midmod.models.metrics import average_precision, roc_auc
from midmod.runtime.clock import DAY, to_datetime
from midmod.runtime.workers import Workers
from midmod.store.codec import from_json, pack, to_json
from midmod.synthetic import generate
from tests.conftest import build_study
from tests.studies import add_rows, at, follow, post, scope_of


@pytest.fixture(scope="module")
def network():
    return generate(accounts=200, days=30, posts=14_000, random_state=11, late_share=0.2)


def study_of(network, folder, posts=None, graph=True):
    sources = [network.posts if posts is None else posts, *[network.follows] * graph]
    return build_study(folder, [*sources, network.accounts], network.topics, network.timezone)


@pytest.fixture(scope="module")
def scope(network, tmp_path_factory):
    whole = scope_of(study_of(network, tmp_path_factory.mktemp("forecast")))
    return whole.at(network.truth.start + 21 * DAY)


@pytest.fixture(scope="module")
def scored(scope):
    """The next week's exposures, which of them diffused, and the scorer."""
    end = scope.cutoff + 7 * DAY
    audience = Audience.of(scope, scope.cutoff, end)
    numbers = np.arange(len(audience))
    y = np.isin(numbers, audience.positives(scope.cutoff, end + DAY))
    return audience.take(numbers), y, train_post_model(scope).scorer(scope, end)


def past_count(scope):
    reactions, rows = scope.corpus.reactions, scope.diffusions()
    edge = scope.edges.find(reactions.author[rows], reactions.actor[rows])
    return np.bincount(edge[edge >= 0], minlength=len(scope.edges))


@pytest.mark.parametrize(("topic", "days"), [(None, 2), (None, 9), ("health", 9)])
def test_windows_beat_the_past_count_and_are_calibrated(scope, topic, days):
    scope = scope.about(topic)
    found = train_window_model(scope, 9).scorer(scope, days).estimate(scope.edges)
    y = label_edges(scope, scope.cutoff, scope.cutoff + days * DAY).diffused
    assert average_precision(y, found.probability) > 1.15 * average_precision(y, past_count(scope))
    # Diffusions cluster by post and by burst, so their number varies more than a Poisson count.
    assert found.probability.sum() == pytest.approx(y.sum(), rel=0.1 + 3 / y.sum() ** 0.5)
    assert ((found.low < found.probability) & (found.probability < found.high)).all()


def test_longer_windows_are_likelier_and_less_sure_and_a_topic_is_a_part(scope):
    model, health = train_window_model(scope, 365), scope.about("health")
    week, year = (model.scorer(scope, days).estimate(scope.edges) for days in (7, 365))
    assert (week.probability < year.probability).all()
    odds = [one.high / (1 - one.high) * (1 - one.low) / one.low for one in (week, year)]
    assert (odds[0] < odds[1]).all()
    on_topic = train_window_model(health, 365).scorer(health, 7).estimate(scope.edges)
    assert (on_topic.probability < week.probability).all()


def test_posts_beat_the_past_count_and_are_calibrated(scope, scored):
    cases, y, scorer = scored
    chance = scorer.estimate(cases).probability
    edge = scope.edges.find(scope.corpus.posts.author[cases.post], cases.follower)
    assert average_precision(y, chance) > 1.5 * average_precision(y, past_count(scope)[edge])
    mentioned = mentions_follower(scope, cases)
    for rows in (mentioned, ~mentioned):
        assert chance[rows].sum() == pytest.approx(y[rows].sum(), rel=3.5 / y[rows].sum() ** 0.5)
    assert scorer.typical(scope.edges).probability[edge].sum() == pytest.approx(y.sum(), rel=0.15)


def test_a_typical_post_on_a_topic_follows_the_planted_interest(network, scope):
    storm = scope.about("storm")
    plain, on_topic = (
        train_post_model(one).scorer(one, one.cutoff).typical(scope.edges).probability
        for one in (scope, storm)
    )
    truth = network.truth.accounts
    seekers = truth["account_id"].filter(truth["trend_seeker"]).to_pylist()
    seeks = np.isin(scope.edges.follower, scope.corpus.find_accounts(seekers))
    assert roc_auc(seeks, on_topic / plain) > 0.7


def test_a_score_does_not_depend_on_the_rows_beside_it(scored, monkeypatch):
    cases, _, scorer = scored
    whole = scorer.estimate(Exposures(cases.post[:900], cases.follower[:900])).probability
    monkeypatch.setattr(state, "PIECE", 37)
    some = Exposures(cases.post[:900:3], cases.follower[:900:3])
    copy = pickle.loads(pickle.dumps(scorer))
    assert copy.estimate(some).probability == pytest.approx(whole[::3], rel=1e-4)
    none = Exposures(cases.post[:0], cases.follower[:0])
    assert len(scorer.estimate(none).probability) == len(scorer.reasons(none)) == 0


def test_a_draft_scores_like_the_real_post(scope, scored):
    cases, _, _ = scored
    posts = scope.corpus.posts
    plain = ~(posts.is_reply | posts.is_quote | (posts.has_media > 0))[cases.post]
    chosen = cases.post[plain & mentions_follower(scope, cases)][0]
    real = Exposures(cases.post[cases.post == chosen], cases.follower[cases.post == chosen])
    then, text = scope.at(posts.time[chosen]), scope.corpus.texts(real.post[:1])[0].as_py()
    model, draft = train_post_model(scope), Draft(posts.author[chosen], text, real.follower)
    expected = model.scorer(then, then.cutoff + DAY).estimate(real).probability
    scorer = model.scorer(then, then.cutoff)
    assert scorer.estimate(draft).probability == pytest.approx(expected, rel=1e-4)
    named = scorer.reasons(draft)[np.argmax(mentions_follower(scope, real))]
    assert named[0].words == "is mentioned in the post"


def test_reasons_count_the_pairs_reposts(scope):
    counts = past_count(scope)
    top = np.sort(np.argsort(-counts)[:20])
    explained = train_window_model(scope, 9).scorer(scope, 9).reasons(scope.edges[top])
    told = [
        (int(found[1]), count, reason.effect > 0)
        for reasons, count in zip(explained, counts[top], strict=True)
        for reason in reasons
        if (found := re.fullmatch(r"has reposted this author (\d+) times in 21 days", reason.words))
    ]
    assert len(told) > 15
    assert all(said == count and raises for said, count, raises in told)


@pytest.mark.parametrize(("seed", "graph"), [(0, True), (1, False)])
def test_nothing_after_a_post_changes_its_features(network, tmp_path, monkeypatch, seed, graph):
    """With every limit lowered, so that the shortcuts of large studies are taken."""
    monkeypatch.setattr(tokens, "MOST_TEXTS", 3000)
    monkeypatch.setattr("midmod.runtime.passes.RUN_ROWS", 4000)
    monkeypatch.setattr(state, "_CHECKPOINT", 2500 + 900 * seed)
    monkeypatch.setattr(lessons, "_LARGE", 1000)
    monkeypatch.setattr(likeness, "_MOST_ENTRIES", 3000)
    rng, cutoff = np.random.default_rng(seed), network.truth.start + 15 * DAY
    whole = scope_of(study_of(network, tmp_path / "whole", graph=graph)).at(cutoff)
    moment = int(
        whole.corpus.posts.time[rng.choice(whole.originals(cutoff + DAY, cutoff + 9 * DAY))]
    )
    kept = network.posts.filter(pc.field("created_at") <= to_datetime(moment))
    for name in ("repost_count", "like_count"):
        scrambled = pa.array(rng.integers(0, 50, len(kept)))
        kept = kept.set_column(kept.schema.get_field_index(name), name, scrambled)
    cut = scope_of(study_of(network, tmp_path / "cut", kept, graph)).at(cutoff)
    alone = replace(cut.corpus, workers=Workers(1))

    def everything(scope):
        scope, found = scope.about("health"), {}
        posts, windows = train_post_model(scope), train_window_model(scope, 5)
        scorer = posts.scorer(scope.about(None), network.truth.end)
        audience = Audience.of(scope.about(None), moment - DAY // 2, moment + 1)
        cases = audience.take(np.arange(len(audience)))
        found |= scorer._columns(scorer._shown(cases))
        found |= {"posts": scorer.estimate(cases), "reasons": scorer.reasons(cases)}
        found["typical"] = posts.scorer(scope, cutoff).typical(scope.edges)
        edge_columns = windows.scorer(scope, 5)._columns(scope.edges)
        found |= {f"edge {name}": column for name, column in edge_columns.items()}
        found["windows"] = windows.scorer(scope, 5).estimate(scope.edges)
        return {name: pack(value) for name, value in found.items()}

    expected, found = everything(whole), everything(replace(cut, corpus=alone))
    assert [name for name in expected if expected[name] != found[name]] == []


def test_time_after_the_end_of_the_data_is_not_a_lull(scope):
    def chances(cutoff):
        then = scope.at(cutoff)
        windows = train_window_model(then, 7).scorer(then, 7).estimate(scope.edges)
        typical = train_post_model(then).scorer(then, cutoff).typical(scope.edges)
        return windows.probability.sum(), typical.probability.sum()

    end = scope.corpus.facts.end
    assert chances(end + 40 * DAY) == pytest.approx(chances(end))


def test_it_learns_without_text_profiles_or_follows(network, tmp_path):
    study = build_study(tmp_path, [network.posts.drop_columns("text")], {}, "UTC")
    scope = scope_of(study).at(network.truth.start + 21 * DAY)
    chance = train_window_model(scope, 7).scorer(scope, 7).estimate(scope.edges).probability
    y = label_edges(scope, scope.cutoff, scope.cutoff + 7 * DAY).diffused
    assert average_precision(y, chance) > average_precision(y, past_count(scope))
    assert chance.sum() == pytest.approx(y.sum(), rel=0.25)
    strangers = np.array([0, len(scope.observed) - 1, len(scope.observed) + 5])
    found = train_post_model(scope).scorer(scope, scope.cutoff).estimate(Draft(1, "", strangers))
    assert ((found.low > 0) & (found.high < 1)).all()


@pytest.mark.parametrize("follows", [[], [follow("b", "a")]])
def test_too_few_diffusions_are_refused(tmp_path, follows):
    posts = [post(f"p{day}", "a", at(day), "hello") for day in range(20)]
    posts += [post(f"r{day}", "b", at(day, 1), repost_of_id=f"p{day}") for day in range(20)]
    scope = scope_of(add_rows(tmp_path, posts=posts, follows=follows))
    for train in (train_post_model, lambda scope: train_window_model(scope, 3)):
        with pytest.raises(TooLittleData, match=r"only \d+ diffusions of all posts"):
            train(scope)


def test_a_saved_model_scores_the_same_and_an_unknown_feature_is_named(scope):
    model, draft = train_post_model(scope), Draft(0, "The clinic is open", np.arange(1, 9))
    saved = to_json(model)

    def score(content):
        loaded = from_json(content.encode(), ForecastPostModel)
        return loaded.scorer(scope, scope.cutoff).estimate(draft)

    assert pack(score(saved)) == pack(model.scorer(scope, scope.cutoff).estimate(draft))
    with pytest.raises(InputError, match=r"pair\.vanished"):
        score(saved.replace("pair.recency", "pair.vanished"))
