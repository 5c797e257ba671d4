"""Getting data in and out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import (
    as_mapping,
    combine,
    command,
    model_option,
    shared_options,
    study_argument,
    timezone_option,
)
from midmod.runtime.files import TABLE_FILES

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study


reading_options = combine(
    click.option(
        "--column",
        "columns",
        metavar="OURS=THEIRS",
        multiple=True,
        callback=as_mapping(
            "OURS=THEIRS, as in author_id=user",
            "{} is given twice. Import the files one at a time.",
        ),
        help="A table's own name for a column, or its position, e.g. author_id=user.",
    ),
    click.option("--platform", metavar="NAME", help="For tables whose columns do not show it."),
    click.option(
        "--assume-timezone",
        metavar="ZONE",
        help="The zone of a table's times that have no offset. [default: UTC]",
    ),
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy"]),
        help="Whether 03/04/2020 has the day or the month first.",
    ),
    click.option("--encoding", metavar="NAME", help="Of CSV files, e.g. cp1251."),
)


@command(
    "import",
    study_argument,
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    reading_options,
    timezone_option,
)
def import_files(study: Study, files: tuple[str, ...], **options: Any) -> Result:
    """Add files or folders of posts, follows and profiles to a study."""
    return study.add(*files, **options)


@command("info", study_argument, timezone_option)
def info(study: Study, **options: Any) -> Result:
    """Counts, time span, coverage, and what would mislead."""
    return study.info(**options)


@command(
    "export",
    study_argument,
    click.argument(
        "what",
        type=click.Choice(
            ["posts", "accounts", "follows", "likes", "graph", "edges", "cascades", "rejected"]
        ),
    ),
    click.option(
        "--pseudonymise",
        "--pseudonymize",
        "pseudonymise",
        is_flag=True,
        help="Replace ids by a keyed hash, and drop text, names and handles.",
    ),
    shared_options,
    model_option,
    output="Where to write: .csv, .parquet or .xlsx, and for the graph .graphml or .gexf.",
    endings=(*TABLE_FILES, ".graphml", ".gexf"),
)
def export(study: Study, what: str, **options: Any) -> Result:
    """Write a study's data, its edge probabilities or its cascades to a file.

    The options that choose a topic, a time or a model apply to edges and cascades.
    """
    return study.export(what, **options)
