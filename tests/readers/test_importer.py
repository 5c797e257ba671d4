"""An import is whole or nothing, repeats change nothing, and no mishap harms the study."""

import json
import os
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pandas as pd
import pytest
from click.testing import CliRunner

from midmod import Study
from midmod.cli import main
from midmod.errors import InputError
from midmod.readers import importer
from midmod.readers.tables import containers
from midmod.store.store import Store
from tests.readers.tables import HEADER, ROWS, as_csv, column, imported, stored

POSTS = as_csv([HEADER, *ROWS])
FOLLOWS = "follower_id,followee_id\n9,7\n8,7\n"


def write(folder, **files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    return [folder / name for name in files]


def snapshot(study):
    return {path: path.read_bytes() for path in study.folder.rglob("*") if path.is_file()}


def test_a_folder_of_mixed_files(tmp_path):
    tweet = {"id": "5", "author_id": "6", "created_at": "2020-03-01T00:00:00Z", "text": "hi"}
    files = {"posts.csv": POSTS, "deep/er/follows.tsv": FOLLOWS, "more.jsonl": json.dumps(tweet)}
    write(
        tmp_path, **files, **{"README.md": "# Data", ".git/x": "?", "empty.csv": "", "copy": POSTS}
    )
    study = Study(tmp_path / "study")
    summary = study.add(tmp_path)
    assert (summary.added, summary.unchanged) == (3, 1)
    assert all(name in summary.notes[-1] for name in ("README.md", "empty.csv"))
    assert (study.info().posts, study.info().follows) == (4, 2)
    study.export("posts").save(study.folder / "posts.csv")
    before = snapshot(study)
    assert study.add(tmp_path).unchanged == 4
    assert snapshot(study) == before


def test_other_options_replace_the_earlier_reading(tmp_path):
    (path,) = write(tmp_path, follows=FOLLOWS)
    study = Study(tmp_path / "study")
    study.add(path)
    swapped = {"follower_id": "followee_id", "followee_id": "follower_id"}
    assert study.add(path, columns=swapped).replaced == 1
    assert column(study, "follows", "follower_id") == ["7", "7"]


def test_frames_are_told_apart_by_content(tmp_path):
    study, frame = Study(tmp_path), pd.DataFrame({"follower_id": ["1"], "followee_id": ["2"]})
    frames = (frame, frame.copy(), frame.assign(followee_id="3"))
    assert [study.add(frame).added for frame in frames] == [1, 0, 1]
    with pytest.raises(InputError, match="A dict cannot be read"):
        study.add({"follower_id": [1]})


def test_one_bad_file_leaves_the_study_as_it_was(tmp_path):
    first, good, bad = write(tmp_path, a=FOLLOWS, b=POSTS, c=POSTS.replace("2020-", "?"))
    study = Study(tmp_path / "study")
    study.add(first)
    before = snapshot(study)
    with pytest.raises(InputError, match="nothing was imported"):
        study.add(good, bad, timezone="Europe/Paris")
    assert snapshot(study) == before


def test_a_failed_first_import_leaves_nothing_behind(tmp_path):
    (bad,) = write(tmp_path, bad=POSTS.replace("2020-", "?"))
    (tmp_path / "own").mkdir()
    for folder in ("new/study", "own"):
        with pytest.raises(InputError, match="nothing was imported"):
            Study(tmp_path / folder).add(bad)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bad", "own"]


def test_an_import_that_waits_outlives_a_failed_first_one(tmp_path):
    (path,) = write(tmp_path, follows=FOLLOWS)
    study = Study(tmp_path / "study", jobs=1)
    with ThreadPoolExecutor(1) as pool, suppress(KeyError), Store(study.folder).transaction():
        waiting = pool.submit(study.add, path)
        wait([waiting], timeout=0.3)
        raise KeyError
    assert waiting.result().added == 1


def test_a_tar_archive_is_refused_and_not_read_in_part(tmp_path):
    (path,) = write(tmp_path, posts=POSTS)
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as archive:
        archive.add(path)
    with pytest.raises(InputError, match="is a tar archive"):
        Study(tmp_path / "study").add(tmp_path / "all.tgz")


def test_a_folders_side_files_are_passed_over_but_never_its_data(tmp_path):
    side = {"settings.json": '{"query": "flu"}', "errors.json": '[{"method": "a", "status": 400}]'}
    side["headers.json"] = '{"raw/followers.json": {"status": 200}}'
    _, settings, *_ = write(tmp_path / "data", posts=POSTS, **side)
    summary = Study(tmp_path / "study").add(tmp_path / "data")
    assert summary.added == 1
    assert all(name in summary.notes[-1] for name in side)
    with pytest.raises(InputError, match="no known format"):
        Study(tmp_path / "study").add(settings)
    for own_format in ('[{"follower": 1, "of": 2}]', '{"rows": [{"post_id": 1}]}', '{"a": '):
        write(tmp_path / "data", own=own_format)
        with pytest.raises(InputError, match="own is JSON that midmod cannot read"):
            Study(tmp_path / "study").add(tmp_path / "data")


def test_a_post_without_an_author_is_counted(tmp_path):
    rows = [f"{n},{who},2020-03-01" for n, who in enumerate(["", "NA", "@", " ", *"12345"], 1)]
    tweets = [
        {"id": "90", "created_at": "2020-03-01T00:00:00Z", "text": "hi"},
        {"id": "91", "created_at": "2020-03-01T00:00:00Z", "text": "hi", "author_id": "6"},
    ]
    write(
        tmp_path / "data",
        ids="\n".join(["post_id,author_id,created_at", *rows]),
        handles="\n".join(["post_id,author_handle,created_at", *rows]),
        page=json.dumps({"data": tweets}),
    )
    study = Study(tmp_path / "study")
    assert "Left out 1 posts that do not name their author" in str(study.add(tmp_path / "data"))
    assert (study.info().posts, study.info().rejected) == (6, 8)


def test_a_corrupt_byte_costs_only_its_row(tmp_path):
    rows = [f"{n},7,2020-03-01,très café".encode() for n in (1, 2, 3)]
    rows[1] = rows[1].replace(b"caf", b"c\xe9f")
    study = imported(tmp_path, b"\n".join([b"post_id,author_id,created_at,text", *rows]))
    assert column(study, "posts", "text") == ["très café"] * 2
    assert column(study, "rejected", "line") == [3]


def test_likes_export_and_import_back(tmp_path):
    likes = "liker_id,post_id,liked_at\n8,5,2020-03-02\n8,5,2020-03-01\n9,5,2020-03-03\n"
    imported(tmp_path, likes).export("likes").save(tmp_path / "likes.csv")
    copy = stored(imported(tmp_path, tmp_path / "likes.csv"), "likes")
    assert [(row["account_id"], row["post_id"], row["created_at"].day) for row in copy] == [
        ("8", "5", 1),
        ("9", "5", 3),
    ]


def test_the_order_of_files_and_the_number_of_jobs_do_not_matter(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "BATCH_ROWS", 2)
    monkeypatch.setattr(importer, "SEGMENT_ROWS", 2)
    old = pd.DataFrame(ROWS, columns=HEADER).assign(fetched_at="2020-04-01")
    new = old[:1].drop(columns="text").assign(fetched_at="2020-05-01", repost_count=12)
    tables = []
    for jobs, frames in ((1, (old, new)), (2, (new, old))):
        study = Study(tmp_path / str(jobs), jobs=jobs)
        for frame in frames:
            study.add(frame)
        tables.append(study.export("posts").to_arrow())
    assert tables[0] == tables[1]
    assert tables[0]["repost_count"].to_pylist() == [12, 0, None]
    assert tables[0]["text"][0].as_py() == ROWS[0][3]


def test_the_command_line(tmp_path):
    (path,) = write(tmp_path, posts=POSTS.replace("author_id", "who") + "4,7,never,,,\n")

    def run(*arguments):
        return CliRunner().invoke(main, [arguments[0], str(tmp_path / "study"), *arguments[1:]])

    refused = run("import", str(path))
    assert refused.exit_code == 2
    assert "--column author_id=NAME" in refused.stderr
    assert run("import", str(path), "--column", "who").exit_code == 2
    assert (
        "line 6: created_at is 'never'"
        in run("import", str(path), "--column", "author_id=who").stdout
    )
    info = json.loads(run("info", "--json").stdout)
    expected = {
        "posts": 3,
        "reposts": 1,
        "quotes": 0,
        "replies": 0,
        "authors": 3,
        "follows": 0,
        "rejected": 1,
    }
    assert {name: info[name] for name in expected} == expected
    assert run("export", "rejected", "-o", str(tmp_path / "bad.csv")).exit_code == 0
    assert pd.read_csv(tmp_path / "bad.csv").line.tolist() == [6]
    assert run("export", "posts", "--topic", "jobs").exit_code == 2


# Forks one child for each step that an import takes in the study's folder, and kills it there.
MISHAPS = """
import itertools, json, os, resource, shutil, signal, sys
import pyarrow as pa
from midmod import Study
from midmod.errors import InputError
from midmod.readers import importer
from midmod.analysis import import_summary

def follows(start, count):
    return pa.table({"follower_id": range(start, start + count), "followee_id": [0] * count})

def kill_at(step):
    steps = itertools.count()
    def hook(event, arguments):
        if arguments and isinstance(arguments[0], str | os.PathLike):
            if sys.argv[1] in str(arguments[0]) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

def fill_disk_at(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

def in_child(work):
    if not (child := os.fork()):
        try:
            work()
        except InputError as error:
            os._exit(2 if "is full" in str(error) else 1)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

sources = [follows(100, 3000), follows(5000, 20)]
first = sys.argv[1] + "/first"
in_child(lambda: Study(first, jobs=1).add(follows(1, 10)))
outcomes = {}
for mishap, moments in ((kill_at, range(100)), (fill_disk_at, [0, 2000, 10**6])):
    for moment in moments:
        folder = shutil.copytree(first, f"{sys.argv[1]}/{mishap.__name__}{moment}")
        outcomes[folder] = in_child(lambda: (mishap(moment), Study(folder, jobs=1).add(sources)))
        if outcomes[folder] == 0:
            break
print(json.dumps(outcomes))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_kills_and_a_full_disk_leave_a_whole_study(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", MISHAPS, tmp_path], capture_output=True, check=True
    )
    seen = set()
    for folder, status in json.loads(done.stdout).items():
        study = Study(folder, jobs=1)
        rows = len(stored(study, "follows"))
        seen.add((status, rows))
        study.add(pd.DataFrame({"follower_id": [1], "followee_id": [2]}))
        assert len(stored(study, "follows")) == rows + 1
        assert len(list(study.folder.rglob("*.parquet"))) == (2 if rows == 10 else 4)
    assert seen == {(-9, 10), (-9, 3030), (2, 10), (0, 3030)}


@pytest.mark.congress
def test_the_real_tables(shared, tmp_path):
    congress, rumours = Study(tmp_path / "congress"), Study(tmp_path / "rumours")
    congress.add(shared / "data/congress")
    rumours.add(shared / "data/rumour-cascades")
    info = congress.info()
    assert (info.posts, info.reposts, info.authors) == (857_428, 145_289, 513)
    assert (info.follows, info.rejected) == (865_504, 0)
    assert info.explained_share == pytest.approx(0.875, abs=0.001)
    (tmp_path / "export").mkdir()
    for what in ("posts", "accounts", "follows"):
        congress.export(what).save(tmp_path / "export" / f"{what}.csv")
    copy = Study(tmp_path / "copy")
    copy.add(tmp_path / "export")
    assert copy.features().to_pandas().equals(congress.features().to_pandas())
    assert (rumours.info().posts, rumours.info().reposts) == (598_650, 597_160)
