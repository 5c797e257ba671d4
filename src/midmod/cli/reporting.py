"""The report, and the commands that end in one."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import (
    as_mapping,
    command,
    model_option,
    shared_options,
    study_argument,
    window_options,
)
from midmod.cli.importing import reading_options

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study

_pseudonymise_option = click.option(
    "--pseudonymise",
    "--pseudonymize",
    "pseudonymise",
    is_flag=True,
    help="Replace ids by a keyed hash, and leave out handles, file names and posts' words.",
)
_FOLDER = click.Path(file_okay=False, path_type=Path)


@command(
    "demo",
    click.option("-o", "--output", type=_FOLDER, help="The study to make. [default: midmod-demo]"),
    output=None,
)
def demo(**options: Any) -> Result:
    """Make a study of a synthetic network, and write its report."""
    from midmod.study import reporting

    return reporting.demo(**options)


@command(
    "analyze",
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option(
        "--topic",
        "topics",
        metavar="NAME=WORD,WORD",
        multiple=True,
        callback=as_mapping(
            "NAME=WORD,WORD, as in jobs=job,hiring",
            "{!r} is given twice. Join its keywords with commas.",
        ),
        help="A topic and its keywords. Repeat it for more topics.",
    ),
    click.option(
        "-o", "--output", type=_FOLDER, required=True, help="The study to make or add to."
    ),
    reading_options,
    window_options,
    model_option,
    _pseudonymise_option,
    output=None,
)
def analyze(files: tuple[str, ...], **options: Any) -> Result:
    """Import files into a study, define its topics, and write its report."""
    from midmod.study import reporting

    return reporting.analyze(*files, **options)


@command(
    "report",
    study_argument,
    shared_options,
    model_option,
    _pseudonymise_option,
    click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        help="The page, .html; or the short answers, .csv, .parquet or .xlsx. "
        "[default: STUDY/report.html]",
    ),
    output=None,
)
def report(study: Study, **options: Any) -> Result:
    """Answer every question in one offline HTML page."""
    return study.report(**options)
