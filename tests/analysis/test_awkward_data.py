"""Data as it is really collected gives the answer that tidy data would."""

from datetime import timedelta

import pyarrow as pa
import pytest

from midmod import TooLittleData
from midmod.analysis.display import format_days
from midmod.analysis.fitting import choose_model
from midmod.corpus.columns import LIKE, QUOTE, REPLY, REPOST
from midmod.runtime.clock import to_moment
from midmod.synthetic import generate
from tests.conftest import build_study
from tests.studies import add_rows, at, follow, post, scope_of


@pytest.fixture(scope="module")
def network():
    return generate(accounts=100, days=30, posts=6000, follows=1500)


@pytest.fixture(scope="module")
def study(network, tmp_path_factory):
    return build_study(tmp_path_factory.mktemp("tidy"), [network.posts, network.follows], {}, "UTC")


def test_timelines_read_one_after_another_are_all_observed_at_the_end(tmp_path):
    ends = {"a": at(20, 1), "b": at(20, 2), "c": at(20, 3), "failed": at(5)}
    study = add_rows(
        tmp_path,
        posts=[post(name, name, at(1), "hello", crawled=True) for name in ends],
        spans=[{"account_id": a, "observed_from": at(0), "observed_to": ends[a]} for a in ends],
        follows=[follow("a", "b"), follow("b", "c"), follow("failed", "c")],
    )
    result = study.features()
    assert (result.context.cutoff, result.edges) == (to_moment(at(20, 1)), 2)


def test_time_after_the_data_is_not_learned_as_time_without_reposts(network, study):
    later = network.posts["created_at"][-1].as_py() + timedelta(days=20)
    author = network.follows["followee_id"][0].as_py()
    now, then = (study.predict(days=5, model="paper", as_of=as_of) for as_of in (None, later))
    assert then.table.equals(now.table)
    assert then.accounts.equals(now.accounts)
    assert study.predict(author=author, text="Hi", model="paper", as_of=later).expected_reposts > 0
    assert len(study.trend().in_progress) > 0
    assert study.trend(as_of=later).in_progress.equals(study.trend().in_progress)


def test_one_old_post_does_not_stretch_the_training_windows(network, study, tmp_path):
    old = pa.Table.from_pylist([{"post_id": "old", "author_id": "old", "created_at": at(0)}])
    stretched = build_study(tmp_path, [network.posts, network.follows, old], {}, "UTC")
    tidy, awkward = (one.predict(days=30, model="paper") for one in (study, stretched))
    assert awkward.expected_edges == pytest.approx(tidy.expected_edges, rel=0.15)


def test_one_misdated_post_does_not_end_a_silence(network, study, tmp_path):
    stray = network.posts[:1].select(["author_id"]).append_column("post_id", [["stray"]])
    stray = stray.append_column("created_at", [[at(2000)]])
    misdated = build_study(tmp_path, [network.posts, network.follows, stray], {}, "UTC")
    tidy, awkward = (one.predict(days=5, model="paper") for one in (study, misdated))
    assert awkward.table.equals(tidy.table)
    assert any("falls silent on 2024-01-31" in note for note in awkward.notes)


def test_reposts_of_unknown_posts_give_no_chances_per_post(network, tmp_path):
    posts = network.posts.drop_columns(["repost_of_id", "text"])
    study = build_study(tmp_path, [posts, network.follows], {}, "UTC")
    assert study.predict(days=5, model="past-count").expected_edges > 0
    with pytest.raises(TooLittleData, match="cannot be joined to the post"):
        study.edge_probabilities(model="past-count")


def test_an_author_is_expected_to_draw_as_much_alone_as_among_all(study):
    first = study.predict(days=5, model="paper").accounts.to_pylist()[0]
    alone = study.predict(days=5, model="paper", author=first["account_id"]).accounts
    assert alone["expected_caused"][0].as_py() == pytest.approx(first["expected_caused"], rel=1e-4)


def test_reactions_that_the_data_lacks_are_named(study):
    assert any("no dated likes" in note for note in study.features(reactions="likes").notes)
    assert not any("no dated" in note for note in study.features(reactions="replies").notes)


def test_given_reactions_replace_those_of_a_saved_model(study, tmp_path):
    study.fit(model="past-count", reactions="replies").save(tmp_path / "model")
    model = choose_model(tmp_path / "model")
    assert model.applied_to(scope_of(study)).kinds == (REPOST, QUOTE, REPLY)
    assert model.applied_to(scope_of(study, reactions="likes")).kinds == (REPOST, QUOTE, LIKE)


def test_lengths_of_time_are_in_the_unit_that_suits_them():
    shown = [format_days(days) for days in (1000, 1, 0.25, 0.005)]
    assert shown == ["1,000 days", "1 day", "6 hours", "7.2 minutes"]
