"""midmod installs outside the checkout, and runs the demo there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    return next(folder.glob("midmod-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_midmod_runs_the_demo(tmp_path, source):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(tmp_path / "venv/bin/pip", "install", source(tmp_path), cwd=tmp_path)
    printed = run(tmp_path / "venv/bin/midmod", "demo", "-o", "demo", cwd=tmp_path)
    assert "synthetic" in printed
    assert "synthetic" in (tmp_path / "demo/report.html").read_text(encoding="utf-8")
