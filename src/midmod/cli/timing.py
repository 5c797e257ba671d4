"""When to post."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import command, shared_options, study_argument

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study


@command(
    "timing",
    study_argument,
    click.option("--author", metavar="ACCOUNT", help="Advise on this account's audience."),
    click.option(
        "--by-hour", is_flag=True, help="List the 168 hours of the week, not the periods."
    ),
    shared_options,
)
def timing(study: Study, by_hour: bool, **given: Any) -> Result:
    """When to post: the times at which the same accounts' posts do better."""
    advice = study.timing(**given)
    return advice.by_hour() if by_hour else advice
