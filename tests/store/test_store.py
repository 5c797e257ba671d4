import json
import os
import threading

import numpy as np
import pyarrow as pa
import pytest

from midmod import InputError, StudyBusy
from midmod.store import codec
from midmod.store.cache import Cache
from midmod.store.manifest import Segment, Source, Topic
from midmod.store.store import MOST_POSTS, Store
from tests.studies import add_rows, at, post


@pytest.fixture
def store(tmp_path):
    return Store(add_rows(tmp_path, posts=[post("1", "a", at(0))]).folder)


def test_a_second_writer_is_told(store):
    with store.transaction(), pytest.raises(StudyBusy, match="Another process"):
        store.transaction(wait=0.05).__enter__()


def test_a_second_writer_waits_and_loses_nothing(store):
    def define(name):
        with store.transaction() as manifest:
            manifest.topics[name] = Topic((name,))

    second = threading.Thread(target=define, args=["second"])
    with store.transaction() as manifest:
        second.start()
        second.join(0.1)
        manifest.topics["first"] = Topic(("first",))
    second.join()
    assert list(store.manifest().topics) == ["first", "second"]


def test_a_study_past_the_limit_is_refused_and_stays_as_it_was(store):
    before = store.manifest()
    with pytest.raises(InputError, match="the limit is"), store.transaction() as manifest:
        manifest.sources.append(Source("a", "a", "", {}, (Segment("posts", "a", MOST_POSTS),)))
    assert store.manifest() == before


@pytest.mark.parametrize(
    ("content", "message"), [(json.dumps({"format_version": 2}), "Upgrade"), ("{", "is damaged")]
)
def test_an_unreadable_manifest_costs_no_data(store, content, message):
    store.manifest_path.write_text(content)
    with pytest.raises(InputError, match=message), store.transaction():
        pass
    assert len(list(store.data_folder.glob("posts-*"))) == 1


def test_tables_without_their_manifest_are_never_cleared_away(store):
    store.manifest_path.unlink()
    with pytest.raises(InputError, match="Restore that file"), store.transaction():
        pass
    assert len(list(store.data_folder.glob("posts-*"))) == 1


def test_a_value_is_computed_once_and_again_if_its_file_is_damaged(tmp_path):
    cache, values = Cache(tmp_path), iter(range(9))

    def get(key):
        return cache.get("number", key, int, lambda: next(values))

    assert [get("a"), get("b"), get("a")] == [0, 1, 0]
    for path in tmp_path.iterdir():
        path.write_bytes(b"")
    assert get("a") == 2


def test_arrays_tables_and_nan_survive_both_encodings(tmp_path):
    value = (np.arange(6, dtype=np.int16).reshape(2, 3), pa.table({"id": ["007"]}), float("nan"))
    kind = tuple[np.ndarray, pa.Table, float]
    codec.write_mappable(tmp_path / "value", value)
    copies = (
        codec.read_mapped(tmp_path / "value", kind),
        codec.from_json(codec.to_json(value), kind),
    )
    for array, table, number in copies:
        np.testing.assert_array_equal(array, value[0], strict=True)
        assert table.equals(value[1])
        assert np.isnan(number)


def test_a_cut_off_value_is_computed_again(tmp_path):
    cache, value = Cache(tmp_path), np.arange(100_000)[::-1].reshape(-1, 4).T
    cache.get("array", None, np.ndarray, lambda: value)
    (path,) = tmp_path.iterdir()
    for size in (path.stat().st_size - 3, 500_000, 64):
        os.truncate(path, size)
        assert cache.get("array", None, np.ndarray, lambda: value) is value
    np.testing.assert_array_equal(cache.get("array", None, np.ndarray, list), value, strict=True)


def test_a_full_cache_drops_the_large_values_used_longest_ago(tmp_path):
    cache, computed = Cache(tmp_path, most_bytes=7_000_000), []

    def get(key, size=3_000_000):
        value = cache.get(key, None, np.ndarray, lambda: computed.append(key) or np.ones(size, "b"))
        for path in tmp_path.iterdir():  # As if time passed: a file's clock is coarse.
            os.utime(path, ns=(0, path.stat().st_mtime_ns - 10**9))
        return value

    get("small", 10)
    (tmp_path / ".left by a kill").touch()
    os.utime(tmp_path / ".left by a kill", (0, 10**6))
    held = [get(key) for key in "abcad"]
    assert sorted(path.name.split("-")[0] for path in tmp_path.iterdir()) == [*"acd", "small"]
    assert computed == ["small", *"abcd"]
    assert all(value.all() for value in held)
