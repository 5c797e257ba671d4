"""What every command promises: a summary, --json, -o, one meaning for each option, and exit 2."""

import json
import shlex
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from midmod import Study
from midmod.cli import main
from midmod.synthetic import generate

CUTOFF = "2024-01-24T00:00:00+00:00"
SHARED_OPTIONS = {"--topic", "--type", "--since", "--as-of", "--reactions", "--timezone"}

# Each command line after STUDY, and the columns that its table must start with.
QUESTIONS = {
    "features": ["followee_id", "follower_id"],
    "evaluate --days 5": ["model"],
    "fit": [],
    "predict --days 7": ["followee_id", "follower_id", "window_probability"],
    "predict --next-posts 1": ["post_id", "follower_id", "probability"],
    "predict --author {author} --text hello": ["follower_id", "probability"],
    "timing": [],
    "trend --size 4 --first 2": ["post_id", "probability"],
    "reach --from {author} --runs 200": [],
    "seed --budget 2": ["account_id", "gain"],
    "block --from {author} --budget 2": ["account_id", "gain"],
    "export edges": ["followee_id", "follower_id", "probability"],
    "export cascades": [],
    "report": [],
}
OTHERS = {"import {files}": [], "info": [], "topic": [], "export posts": ["post_id"]}
# These make a study and take none; their own tests run them.
MAKERS = {"demo", "analyze", "crawl"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files, folder = tmp_path_factory.mktemp("files"), tmp_path_factory.mktemp("study")
    generate(accounts=120, days=30, posts=9000).write(files)
    study = Study(folder)
    study.add(files)
    study.topic("health", "vaccine,clinic,nutrition")
    author = study.features().to_arrow()["followee_handle"][0].as_py()

    def run(line, *more, study=folder):
        name, *rest = shlex.split(line.format(author=author, files=shlex.quote(str(files))))
        cutoff = ["--as-of", CUTOFF] if line in QUESTIONS else []
        arguments = [name, study, *rest, *cutoff, *more]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


def test_every_command_is_covered():
    assert {line.split()[0] for line in QUESTIONS | OTHERS} | MAKERS == set(main.commands)


@pytest.mark.parametrize("name", main.commands)
def test_options_are_shared_and_explained(name):
    options = {flag: one for one in main.commands[name].params for flag in one.opts}
    assert options.keys() >= {"--json", "-o", "--jobs", "--memory", "--scheduler"}
    assert all(one.help for flag, one in options.items() if flag.startswith("-"))
    if name in {line.split()[0] for line in QUESTIONS}:
        assert options.keys() >= SHARED_OPTIONS | {"--random-state"}


@pytest.mark.parametrize(("line", "columns"), (QUESTIONS | OTHERS).items())
def test_a_command_prints_gives_json_and_saves_its_table(run, tmp_path, line, columns):
    as_json = run(line, "--json", "-o", tmp_path / "table.parquet")
    assert as_json.exit_code == 0, as_json.output
    result, table = json.loads(as_json.stdout), pq.read_table(tmp_path / "table.parquet")
    assert table.num_rows == result["row_count"] > 0
    assert table.column_names[: len(columns)] == columns
    printed = " ".join(run(line).stdout.split())
    assert " ".join(result["headline"].split()) in printed
    if line in QUESTIONS:
        assert result["cutoff"] == CUTOFF
        assert "Cutoff: 2024-01-24 00:00 UTC" in printed


@pytest.mark.parametrize("line", [line for line in QUESTIONS if line != "report"])
def test_results_do_not_depend_on_jobs(run, tmp_path, line):
    other = tmp_path.parent / "one-job"
    run("import {files}", "--jobs", 1, study=other)
    run("topic health vaccine,clinic,nutrition", study=other)
    assert run(line, "--json", "--jobs", 1, study=other).stdout == run(line, "--json").stdout


@pytest.mark.parametrize("line", QUESTIONS)
@pytest.mark.parametrize(
    ("option", "value"),
    [("--topic", "tea"), ("--since", "never"), ("--timezone", "Mars"), ("-o", "no/such.csv")],
)
def test_bad_input_exits_with_2_and_names_the_value(run, line, option, value):
    done = run(line, option, value)
    assert (done.exit_code, done.stdout) == (2, "")
    assert value in done.stderr


@pytest.mark.parametrize("line", [*QUESTIONS, "info", "topic", "export posts"])
def test_a_folder_that_is_no_study_is_named_and_not_made(run, tmp_path, line):
    done = run(line, study=tmp_path / "typo")
    assert done.exit_code == 2
    assert "typo is not a study" in done.stderr
    assert not (tmp_path / "typo").exists()


def test_help_imports_nothing_heavy():
    code = "import sys, midmod.cli; print(*{'numpy', 'pyarrow', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
