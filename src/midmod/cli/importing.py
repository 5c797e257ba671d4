"""Getting data in and out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import combine, command, study_argument, timezone_option

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study


def _column_pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    columns: dict[str, str] = {}
    for pair in given:
        ours, _equals, theirs = (part.strip() for part in pair.partition("="))
        if not ours or not theirs:
            raise click.BadParameter(f"{pair!r} is not OURS=THEIRS, as in author_id=user.")
        if columns.setdefault(ours, theirs) != theirs:
            raise click.BadParameter(f"{ours} is given twice. Import the files one at a time.")
    return columns or None


reading_options = combine(
    click.option(
        "--column",
        "columns",
        metavar="OURS=THEIRS",
        multiple=True,
        callback=_column_pairs,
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
