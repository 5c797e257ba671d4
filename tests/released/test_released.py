"""Studies and models that were stored by a release open whole.

Each folder here is a specimen of one format version, and must never be written again.
"""

import json
import shutil
from pathlib import Path

import pytest

from midmod import Study

SPECIMENS = sorted(Path(__file__).parent.glob("version-*"))


@pytest.fixture(params=SPECIMENS, ids=lambda folder: folder.name)
def specimen(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "copy")
    return folder, json.loads((folder / "expected.json").read_bytes())


def test_the_current_format_has_a_specimen():
    from midmod.analysis.fitting import MODEL_FORMAT_VERSION
    from midmod.store.manifest import FORMAT_VERSION

    assert SPECIMENS[-1].name == f"version-{max(FORMAT_VERSION, MODEL_FORMAT_VERSION)}"


def test_a_study_keeps_its_rows_and_settings(specimen):
    folder, expected = specimen
    study = Study(folder / "study")
    info = study.info().to_dict()
    assert {name: info[name] for name in expected["info"]} == expected["info"]
    assert study.topic("health").posts == expected["health_posts"]


@pytest.mark.parametrize("model", ["forecast", "paper-top15"])
def test_a_model_predicts_what_it_did(specimen, model):
    folder, expected = specimen
    study, path = Study(folder / "study"), folder / f"{model}.json"
    window = study.predict(days=5, model=path)
    draft = study.predict(author=expected["author"], text="The clinic is open", model=path)
    totals = [window.expected_edges, draft.expected_reposts]
    assert totals == pytest.approx(expected[model], rel=0.01)
