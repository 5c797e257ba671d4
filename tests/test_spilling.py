"""With no room in memory, large arrays live in files, and every answer stays the same."""

import mmap
import resource

import numpy as np
import pytest

from midmod import InputError, Study
from midmod.runtime import mapping
from midmod.synthetic import generate


def answers(folder, files):
    study = Study(folder)
    study.add(*files)
    study.topic("health", "vaccine,clinic")
    study.topic("storm", "storm,blackout")
    results = [
        study.info(),
        study.features(topic="health"),
        study.predict(days=5, topic="health"),
        study.predict(next_posts=2, as_of="2024-01-25"),
        study.cascades(),
        study.timing(),
        study.trend(),
        study.seed(3),
    ]
    return [result.to_pandas() for result in results]


def test_answers_are_the_same_in_short_runs_and_from_files(tmp_path, monkeypatch):
    files = generate(accounts=120, days=30, posts=9000).write(tmp_path)
    in_memory = answers(tmp_path / "in memory", files)

    accesses, plain_map = [], mapping._PAGES.map
    monkeypatch.setattr(mapping._PAGES, "map", lambda *a: accesses.append(a[1]) or plain_map(*a))
    monkeypatch.setattr(mapping, "_LEAST_MAPPED", 2000)
    for share in ("_HELD_SHARE", "_FULL_SHARE", "_LEAST_GROWTH"):
        monkeypatch.setattr(mapping, share, 0)
    monkeypatch.setattr("midmod.store.cache._SMALL_BYTES", 0)
    monkeypatch.setattr("midmod.runtime.passes.RUN_ROWS", 700)
    monkeypatch.setattr("midmod.features.history.history.RUN_ROWS", 0)
    for ours, theirs in zip(in_memory, answers(tmp_path / "spilled", files), strict=True):
        assert ours.equals(theirs)
    assert accesses.count(mmap.ACCESS_WRITE) > 50


def test_arrays_spill_only_while_the_room_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "_HELD", type(mapping._HELD)())
    monkeypatch.setattr(mapping._PAGES, "memory", 10**7)

    def zeros():
        return mapping.spilling_zeros((150_000, 1), np.int64, tmp_path)

    first, second = zeros(), zeros()
    assert (first.flags.owndata, second.flags.owndata) == (True, False)
    second[-1] = 7
    mapping._PAGES._release()
    assert second.sum() == 7
    del first
    assert zeros().flags.owndata
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_an_error_and_no_crash(tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "_HELD_SHARE", 0)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(InputError, match=r"is full.*raise --memory"):
            mapping.spilling_zeros(10**7, np.int64, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
