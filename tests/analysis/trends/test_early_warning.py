import json
from datetime import timedelta

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from midmod import Study
from midmod.cli import main
from midmod.errors import InputError, TooLittleData
from tests.analysis.trends.cascades import ASKED, CUTOFF, by_post, cascade, planted_rows, study_of
from tests.studies import at


@pytest.fixture(scope="module")
def rows():
    return planted_rows()


@pytest.fixture(scope="module")
def study(rows, tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("cascades"), rows)


def test_the_authors_record_beats_pace_alone(study):
    result = study.trend(**ASKED)
    scores = result.early_warning
    own, baseline = scores.table.to_pylist()
    assert own["auc"] > 0.9 > 0.75 > baseline["auc"]
    assert own["log_loss"] < baseline["log_loss"]
    assert scores.auc_gain_low > 0
    assert scores.mean_probability == pytest.approx(scores.base_rate, abs=0.06)
    assert 0.85 < scores.coverage < 0.98
    assert result.crowd_vote is None
    assert "no informative and no trending topic" in " ".join(result.notes)
    assert "no follows" in " ".join(result.notes)
    assert "collected as these were" in " ".join(result.notes)


def test_the_scores_are_those_of_the_table(study, rows):
    result = study.trend(**ASKED)
    table = result.to_pandas()
    later = {r["post_id"] for r in rows if not r["is_repost"] and r["created_at"] >= CUTOFF}
    assert list(table.columns[:2]) == ["post_id", "probability"]
    assert sorted(table.post_id) == sorted(later)
    assert table.probability.is_monotonic_decreasing
    assert (table.size_low <= table.size_median).all()
    assert (table.size_median <= table.size_high).all()
    assert ((table.size_median >= 20) == (table.probability > 0.5)).all()
    done = table[table.finished]
    waited = (done.predicted_at - done.posted_at).dt.total_seconds()
    expected = [roc_auc_score(done.observed_size >= 20, s) for s in (done.probability, -waited)]
    assert result.early_warning.table["auc"].to_pylist() == pytest.approx(expected)


def test_chances_follow_a_base_rate_that_moves(tmp_path):
    scores = study_of(tmp_path, planted_rows(later_factor=3)).trend(**ASKED).early_warning
    assert scores.base_rate > scores.earlier_base_rate + 0.2
    assert scores.mean_probability > scores.earlier_base_rate + 0.15


@pytest.mark.parametrize("beginning", [{"first": 4}, {"minutes": 30}])
def test_a_later_post_knows_nothing_after_its_beginning(study, rows, tmp_path, beginning):
    asked = {"size": 20, "as_of": CUTOFF, **beginning}
    whole = study.trend(**asked).table
    end = sorted(whole["predicted_at"].to_pylist())[150]
    cut = study_of(tmp_path, [row for row in rows if row["created_at"] <= end])
    known, every = by_post(cut.trend(**asked).table), by_post(whole)
    assert len(known) >= 150
    assert known == pytest.approx({name: every[name] for name in known}, rel=1e-9)


def test_young_cascades_are_not_finished_however_large(rows, study, tmp_path):
    end = max(row["created_at"] for row in rows)
    day = (end - timedelta(hours=1) - at(0)) / timedelta(days=1)
    quick = cascade("quick", "a0", day, np.linspace(0.01, 0.5, 40))
    slow = cascade("slow", "a0", day, np.linspace(0.01, 0.5, 5))
    result = study_of(tmp_path, rows + quick + slow).trend(**ASKED)
    finished = by_post(result.table, "finished")
    assert not finished["quick"]
    assert not finished["slow"]
    assert result.early_warning.table.equals(study.trend(**ASKED).early_warning.table)


def test_posts_in_progress_are_ranked_on_all_that_is_known(rows, study, tmp_path):
    hot = cascade("hot", "a0", 60 - 0.5 / 24, np.linspace(0.01, 0.49, 12))
    cold = cascade("cold", "a0", 60 - 7 / 24, np.linspace(0.01, 0.49, 12))
    there = cascade("there", "a0", 60 - 1 / 24, np.linspace(0.01, 0.9, 25))
    result = study_of(tmp_path, rows + hot + cold + there).trend(**ASKED)
    chances = by_post(result.in_progress)
    assert chances["there"] == 1 > chances["hot"] > 0.8 > 0.3 > chances["cold"]
    # None of the three had finished, so none was learned from.
    assert result.early_warning.earlier_base_rate == pytest.approx(
        study.trend(**ASKED).early_warning.earlier_base_rate
    )


def test_without_options_it_chooses_a_size_and_tests_on_an_earlier_split(study):
    result = study.trend()
    assert (result.size, result.first) == (30, 5)
    assert result.table.equals(result.in_progress)
    assert result.early_warning.context.cutoff < result.context.cutoff
    assert min(result.later_posts["posted_at"].to_pylist()) > at(60)
    assert repr(study.trend()) == repr(result)
    assert set(result.charts()) == {"warning_calibration"}


def test_a_late_cutoff_gives_chances_without_scores(study):
    result = study.trend(**ASKED | {"as_of": at(98)})
    assert len(result.table) > 0
    assert result.early_warning is None
    assert "too little data to test" in result.notes[0]


def test_too_little_data_names_the_counts(study, tmp_path):
    with pytest.raises(TooLittleData, match=r" 0 went on .* lower --size"):
        study.trend(size=5000, first=4)
    with pytest.raises(TooLittleData, match=r"no post was reposted.*no crowd vote"):
        study_of(tmp_path, cascade("alone", "a", 0, [])).trend()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5, "first": 5}, "--size must be above --first"),
        ({"first": 2, "minutes": 3}, "not both"),
        ({"size": 1}, "--size is a whole number"),
        ({"size": 2.5}, "--size is a whole number"),
        ({"first": 0}, "--first is a whole number"),
        ({"minutes": float("nan")}, "--minutes must be above 0"),
    ],
)
def test_bad_questions(study, options, message):
    with pytest.raises(InputError, match=message):
        study.trend(**options)


def test_the_command(study, tmp_path):
    saved = tmp_path / "chances.csv"
    asked = f"--size 20 --first 4 --as-of {CUTOFF.date()} --json -q".split()
    run = CliRunner().invoke(main, ["trend", str(study.folder), *asked, "-o", str(saved)])
    answer = json.loads(run.stdout)
    assert answer["row_count"] == len(saved.read_text(encoding="utf-8-sig").splitlines()) - 1 > 0
    assert answer["early_warning"]["table"][0]["auc"] > 0.9
    assert CliRunner().invoke(main, ["trend", str(study.folder), "--size", "1"]).exit_code == 2


@pytest.mark.congress
def test_rumours_before_2016(shared, tmp_path):
    study = Study(tmp_path)
    study.add(shared / "data/rumour-cascades")
    table = study.trend(size=300, first=25, as_of="2014-10-15").to_pandas()
    table = table[table.posted_at < "2016-01-01"]
    reached, waited = table.observed_size >= 300, table.predicted_at - table.posted_at
    baseline = roc_auc_score(reached, -waited.dt.total_seconds())
    assert roc_auc_score(reached, table.probability) > baseline
