"""Deleting everything after the cutoff, and scrambling the counts, changes no forecast."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from midmod.synthetic import generate
from tests.conftest import build_study


@pytest.fixture(scope="module", params=[(1, True), (2, False)], ids=["graph", "no graph"])
def twins(request, tmp_path_factory):
    """A study, the same study without its future, and the cutoff between them."""
    seed, has_graph = request.param
    network = generate(accounts=120, days=30, posts=9000, random_state=seed, late_share=0.3)
    rng = np.random.default_rng(seed)
    cutoff = network.posts["created_at"][int(len(network.posts) * rng.uniform(0.6, 0.8))].as_py()
    past = network.posts.filter(pc.field("created_at") < cutoff)
    for name in ("repost_count", "like_count"):
        scrambled = pa.array(rng.integers(0, 50, len(past)))
        past = past.set_column(past.schema.get_field_index(name), name, scrambled)
    rest = [network.accounts, *([network.follows] if has_graph else [])]
    studies = [
        build_study(tmp_path_factory.mktemp("twin"), [posts, *rest], network.topics, "Asia/Tokyo")
        for posts in (network.posts, past)
    ]
    return studies, cutoff


def assert_same(twins, ask):
    studies, cutoff = twins
    whole, past = (ask(study, cutoff).to_arrow() for study in studies)
    assert whole.num_rows > 0
    assert whole.equals(past)


def test_features(twins):
    assert_same(twins, lambda study, cutoff: study.features(as_of=cutoff, topic="health"))


@pytest.mark.parametrize("model", ["forecast", "paper-top15", "guille", "past-count"])
def test_windows(twins, model):
    assert_same(twins, lambda study, cutoff: study.predict(days=5, as_of=cutoff, model=model))


@pytest.mark.parametrize("model", ["forecast", "paper"])
def test_drafts(twins, model):
    studies, cutoff = twins
    author = studies[0].features(as_of=cutoff).to_arrow()["followee_id"][0].as_py()
    draft = {"author": author, "text": "The clinic is open", "model": model}
    assert_same(twins, lambda study, cutoff: study.predict(as_of=cutoff, **draft))
