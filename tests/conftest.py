from pathlib import Path

import pytest

from midmod.readers.importer import import_sources
from midmod.readers.options import ReadOptions
from midmod.runtime.workers import Workers
from midmod.store.manifest import Topic
from midmod.store.store import Store

SHARED = Path(__file__).parents[2] / "shared"

CONGRESS_TOPICS = {
    **{name: [name] for name in ("shutdown", "sotu", "jobs", "women", "budget")},
    "students": ["student", "students"],
    "veterans": ["veteran", "veterans"],
}


def build_study(folder, sources, topics, timezone):
    from midmod import Study

    store = Store(folder)
    import_sources(store, sources, ReadOptions(), Workers())
    with store.transaction() as manifest:
        manifest.timezone = timezone
        manifest.topics = {name: Topic(tuple(words)) for name, words in topics.items()}
    return Study(folder)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and sample files, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def demo_network():
    from midmod.synthetic import generate

    return generate()


@pytest.fixture(scope="session")
def demo_study(demo_network, tmp_path_factory):
    """Shared by all tests, so none may change it."""
    sources = [demo_network.posts, demo_network.follows, demo_network.accounts]
    folder = tmp_path_factory.mktemp("demo")
    return build_study(folder, sources, demo_network.topics, demo_network.timezone)


@pytest.fixture(scope="session")
def congress(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("congress")
    return build_study(folder, [shared / "data/congress"], CONGRESS_TOPICS, "America/New_York")
