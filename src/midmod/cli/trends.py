"""Whether a post will trend."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import command, shared_options, study_argument

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study


@command(
    "trend",
    study_argument,
    click.option(
        "--size", type=int, metavar="N", help="The reposts to reach. [default: from the data]"
    ),
    click.option(
        "--first",
        type=int,
        metavar="K",
        help="Predict from a post's first K reposts. [default: the square root of N]",
    ),
    click.option("--minutes", type=float, metavar="M", help="Or from its first M minutes."),
    shared_options,
)
def trend(study: Study, **options: Any) -> Result:
    """What is taking off, and whether a post will trend.

    Ranks the posts in progress at the cutoff, and scores the early warning and the paper's crowd
    vote. With --size, --first or --minutes, the table has each later post's chance instead.
    """
    return study.trend(**options)
