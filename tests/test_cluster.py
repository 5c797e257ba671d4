"""A real Dask scheduler and two worker processes on loopback give the local results."""

import os
import signal

import pytest

from midmod import InputError, Study
from midmod.analysis import post_prediction
from midmod.features import activity
from midmod.runtime.workers import Workers
from midmod.synthetic import generate

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        local_directory=tmp_path_factory.mktemp("dask"),
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        yield cluster


def _die_once_then_run(shared, numbered):
    function, inner, marker = shared
    number, part = numbered
    if number == 1 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return function(inner, part)


def answers(study, files):
    study.add(*files)
    study.topic("health", "vaccine,clinic")
    author = study.features().to_arrow()["followee_id"][0].as_py()
    return [
        study.export("posts"),
        study.features(topic="health"),
        study.predict(next_posts=2, as_of="2024-01-25"),
        study.reach(from_accounts=author, runs=3000),
        study.seed(3),
        study.block(from_accounts=author, budget=2),
    ]


def test_results_equal_the_local_ones_though_workers_are_killed(cluster, tmp_path, monkeypatch):
    files = generate(accounts=120, days=30, posts=9000).write(tmp_path)
    monkeypatch.setattr(activity, "PART_POSTS", 3000)
    monkeypatch.setattr(post_prediction, "_PIECE", 5000)
    local = [result.to_arrow() for result in answers(Study(tmp_path / "local"), files)]

    stages, plain_map = set(), Workers.map
    victims = ("readers", "post_prediction")

    def deadly_map(self, function, shared, parts, **hints):
        if not self.scheduler:
            return plain_map(self, function, shared, parts, **hints)
        stages.add(function.__module__.split(".")[1])
        stage = next((name for name in victims if name in function.__module__), "")
        shared = (function, shared, tmp_path / stage)
        return plain_map(self, _die_once_then_run, shared, enumerate(parts), **hints)

    monkeypatch.setattr(Workers, "map", deadly_map)
    study = Study(tmp_path / "remote", scheduler=cluster.scheduler_address)
    remote = [result.to_arrow() for result in answers(study, files)]
    assert [ours.equals(theirs) for ours, theirs in zip(local, remote, strict=True)] == [True] * 6
    assert stages >= {"readers", "corpus", "features", "analysis", "cascade"}
    assert all((tmp_path / stage).is_file() for stage in victims)


def test_an_address_that_cannot_be_a_schedulers_is_refused():
    with pytest.raises(InputError, match="No Dask scheduler answers at nonsense://"):
        Workers(scheduler="nonsense://127.0.0.1:1").map(max, 0, [1])
