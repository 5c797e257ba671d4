import pytest

from midmod.synthetic import generate
from tests.conftest import build_study


@pytest.fixture(scope="session")
def planted():
    return generate(accounts=200, days=40, posts=24_000, random_state=3)


@pytest.fixture(scope="session")
def study(planted, tmp_path_factory):
    sources = [planted.posts, planted.follows, planted.accounts]
    return build_study(tmp_path_factory.mktemp("spread"), sources, planted.topics, planted.timezone)


@pytest.fixture(scope="session")
def star(study):
    """The account whose posts go furthest."""
    edges = study.edge_probabilities().to_pandas()
    return edges.groupby("followee_id").probability.sum().idxmax()
