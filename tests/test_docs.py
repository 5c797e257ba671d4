"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from midmod.cli import main
from midmod.features.catalogue import FEATURES, PAPER

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: (path, path.read_text(encoding="utf-8"))
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page][1], re.MULTILINE | re.DOTALL)


def command_lines(code):
    lines = code.replace("\\\n", " ").split("\n")
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("midmod ")]


def run(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{arguments}\n{done.stderr}"
    return done.stdout


def test_the_tutorial_runs_and_then_every_other_python_example(tmp_path):
    printed = ""
    for language, code in blocks("tutorial.md"):
        if language == "python":
            run("-c", code, folder=tmp_path)
        for line in command_lines(code):
            printed += run("-m", "midmod", *line, folder=tmp_path)
    assert "no clear difference" in " ".join(printed.lower().split())
    for name in ("edges.csv", "study/report.html", "why.svg", "health-model.json"):
        assert (tmp_path / name).stat().st_size > 1000
    examples = [
        code
        for page in PAGES
        for language, code in blocks(page)
        if language == "python" and page != "tutorial.md"
    ]
    run(
        "-c",
        "\n".join(["import midmod; study = midmod.Study('study')", *examples]),
        folder=tmp_path,
    )


@pytest.mark.parametrize("page", PAGES)
def test_every_command_line_parses(page):
    for code in [code for language, code in blocks(page) if language == "sh"]:
        for name, *arguments in command_lines(code):
            command = main.commands[name]
            command.make_context(name, arguments, click.Context(main))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    path, text = PAGES[page]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = path.parent / (file or path.name)
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]


def test_the_reference_has_every_option_and_the_method_every_feature():
    for name, command in main.commands.items():
        assert f"`{name}" in PAGES["reference.md"][1]
        for option in command.params:
            flag = next((flag for flag in option.opts if flag.startswith("--")), "")
            assert flag in PAGES["reference.md"][1]
    for name in PAPER[:27]:
        row = f"`{name.removeprefix('followee_')}` | {FEATURES[name].meaning} |"
        assert row in PAGES["method.md"][1]
