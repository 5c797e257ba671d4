"""Topics and their event types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import command, study_argument, window_options

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study


@command(
    "topic",
    study_argument,
    click.argument("name", required=False),
    click.argument("words", metavar="[WORD]...", nargs=-1),
    click.option("--file", metavar="FILE", help="Read keywords from a file, one on each line."),
    click.option("--exclude", metavar="WORD", multiple=True, help="Leave out posts with it."),
    click.option(
        "--type",
        type=click.Choice(["informative", "trending", "auto"]),
        help="Overrule the topic's posting rate, or with auto go by it again.",
    ),
    click.option("--remove", is_flag=True, help="Forget the topic. Its posts stay."),
    window_options,
)
def topic(study: Study, **given: Any) -> Result:
    """Define a topic by keywords, and see whether it is informative or trending.

    With only a NAME, show that topic. With none, list all topics. Quote a phrase, and end a word
    with * to match its other forms.
    """
    return study.topic(**given)
