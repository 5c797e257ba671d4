import json

import pytest

from midmod import InputError, Study, TooLittleData
from midmod.analysis import post_prediction
from midmod.synthetic import generate
from tests.conftest import build_study

CUTOFF = "2024-03-10"


@pytest.fixture(scope="module", params=["forecast", "paper"])
def model(request):
    return request.param


def assert_estimates(rows, column):
    assert ((rows.low >= 0) & (rows.low <= rows[column]) & (rows.high <= 1)).all()
    assert (rows[column] <= rows.high).mean() > 0.99


def test_windows_are_ranked_explained_and_summed_by_account(demo_study, model):
    result = demo_study.predict(days=14, as_of=CUTOFF, model=model)
    rows = result.to_pandas()
    assert list(rows.columns[:3]) == ["followee_id", "follower_id", "window_probability"]
    assert rows.window_probability.is_monotonic_decreasing
    assert_estimates(rows, "window_probability")
    assert result.reasons[0][0].words in rows.reasons[0]
    accounts = result.by_account().to_pandas()
    assert accounts.expected_caused.sum() == pytest.approx(accounts.expected_passed_on.sum())
    assert accounts.expected_caused.sum() > result.expected_edges


def test_one_authors_rows_are_those_of_the_whole_table(demo_study, model):
    rows = demo_study.predict(days=14, as_of=CUTOFF, model=model).to_pandas()
    own = demo_study.predict(days=14, as_of=CUTOFF, model=model, author=rows.followee_handle[0])
    expected = rows[rows.followee_id == rows.followee_id[0]].window_probability
    assert own.table["window_probability"].to_pylist() == pytest.approx(list(expected), rel=1e-5)


def test_posts_stream_the_same_rows_for_any_pieces_and_jobs(demo_study, model, monkeypatch):
    ask = {"next_posts": 1, "as_of": CUTOFF, "model": model}
    result = demo_study.predict(**ask)
    rows = result.to_pandas()
    assert list(rows.columns[:3]) == ["post_id", "follower_id", "probability"]
    assert len(rows) == result.row_count
    assert_estimates(rows, "probability")
    assert result.summary.expected_reposts == pytest.approx(rows.probability.sum(), rel=1e-4)
    assert result.summary.likeliest["probability"][0].as_py() == pytest.approx(
        rows.probability.max()
    )
    monkeypatch.setattr(post_prediction, "_PIECE", 4321)
    again = Study(demo_study.folder, jobs=1).predict(**ask).to_pandas()
    assert list(again.probability) == pytest.approx(list(rows.probability), rel=1e-5)


def test_a_saved_model_predicts_the_same_and_applies_to_another_study(demo_study, model, tmp_path):
    path = tmp_path / "model.json"
    demo_study.fit(days=14, as_of=CUTOFF, model=model, topic="health").save(path)
    fresh = demo_study.predict(days=14, as_of=CUTOFF, model=model, topic="health")
    assert demo_study.predict(days=14, as_of=CUTOFF, model=path).table.equals(fresh.table)
    with pytest.raises(InputError, match="has seen what it would predict"):
        demo_study.evaluate(as_of="2024-03-01", model=path)

    network = generate(accounts=300, days=60, posts=20_000, random_state=5)
    other = build_study(tmp_path / "other", [network.posts, network.follows], {}, network.timezone)
    result = other.evaluate(model=path)
    assert result.context.topic == "health"
    assert result.score(f"saved {model}", "auc") > 0.7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a whole model file"),
        ("[1]", "not a whole model file"),
        (json.dumps({"format_version": 1, "name": "paper"}), "not a whole model file"),
        (json.dumps({"format_version": 99}), "Upgrade midmod"),
    ],
)
def test_a_bad_model_file_is_refused(demo_study, tmp_path, content, message):
    (tmp_path / "model").write_text(content)
    with pytest.raises(InputError, match=message):
        demo_study.predict(days=1, model=tmp_path / "model")


def test_a_question_that_cannot_be_answered_says_why(demo_study):
    with pytest.raises(InputError, match="Give one of"):
        demo_study.predict(text="no author")
    with pytest.raises(InputError, match="no account with the id or handle 'nobody'"):
        demo_study.predict(author="nobody", text="hi")
    with pytest.raises(TooLittleData, match="Choose an earlier --as-of"):
        demo_study.predict(next_posts=5)
