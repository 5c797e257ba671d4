"""What all commands have in common: options, output, progress and exit status.

Nothing heavy is imported until a command runs.
"""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from midmod.errors import InputError, MidmodError
from midmod.runtime.files import TABLE_FILES
from midmod.runtime.progress import logger
from midmod.version import __version__

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study

Decorator = Callable[[Any], Any]

_WORKER_OPTIONS = ("jobs", "memory", "scheduler")
_ORDER = (
    "demo analyze import crawl info topic features evaluate fit predict timing trend reach seed "
    "block report export"
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.commands, key=_ORDER.split().index)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="midmod")
def main() -> None:
    """Who will pass a post on, how far it will go, whom to seed or block, when to post, and
    whether it will trend. Start with: midmod demo"""


def combine(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def as_mapping(form: str, if_repeated: str) -> Callable[..., dict[str, str] | None]:
    """The callback of a repeatable KEY=VALUE option. ``if_repeated`` is formatted with the key."""

    def parse(
        _: click.Context, __: click.Parameter, given: tuple[str, ...]
    ) -> dict[str, str] | None:
        mapping: dict[str, str] = {}
        for pair in given:
            key, _equals, value = (part.strip() for part in pair.partition("="))
            if not key or not value:
                raise click.BadParameter(f"{pair!r} is not {form}.")
            if mapping.setdefault(key, value) != value:
                raise click.BadParameter(if_repeated.format(key))
        return mapping or None

    return parse


study_argument = click.argument("study", type=click.Path(path_type=Path))

timezone_option = click.option(
    "--timezone", metavar="ZONE", help="Sets the periods and the display, e.g. America/New_York."
)

window_options = combine(
    click.option("--since", metavar="TIME", help="Drop earlier data."),
    click.option(
        "--as-of",
        metavar="TIME",
        help="The cutoff: learn from before it, predict after it. UTC unless it has an offset.",
    ),
    click.option(
        "--reactions", metavar="KINDS", help="Also count replies or likes, e.g. replies,likes."
    ),
    timezone_option,
    click.option("--random-state", type=int, help="Seeds the random numbers. [default: 0]"),
)

shared_options = combine(
    click.option("--topic", metavar="NAME", help="One of the study's topics. [default: all posts]"),
    click.option(
        "--type",
        type=click.Choice(["informative", "trending"]),
        help="Pool the topics of an event type.",
    ),
    window_options,
)

model_option = click.option(
    "--model",
    metavar="MODEL",
    help="forecast, paper, paper-top15, guille, or a saved model's path. [default: forecast]",
)


def command(
    name: str,
    *options: Decorator,
    output: str | None = "Write the whole table: .csv, .parquet or .xlsx.",
    endings: tuple[str, ...] = TABLE_FILES,
) -> Callable[[Callable[..., Result]], click.Command]:
    """Register a function that returns a result as a command.

    It is called with the options that the user gave, so the defaults are the method's own. A
    ``study`` argument arrives as a ``Study``. ``-o`` saves the result, unless ``output`` is None.
    """

    def register(function: Callable[..., Result]) -> click.Command:
        @wraps(function)
        def run(as_json: bool, quiet: bool, save_to: Path | None = None, **given: Any) -> None:
            given = {key: value for key, value in given.items() if value not in (None, ())}
            with _reporting_errors(), _showing_progress(quiet):
                if save_to:
                    _check_output(save_to, endings)
                if "study" in given:
                    given["study"] = _open(given)
                result = function(**given)
                if save_to:
                    result.save(save_to)
                    logger.info(f"Wrote {save_to}")
                click.echo(json.dumps(result.to_dict(), allow_nan=False) if as_json else result)

        saving = click.option(
            "-o",
            "--output",
            "save_to",
            type=click.Path(dir_okay=False, path_type=Path),
            help=output,
        )
        decorate = combine(
            *options,
            *([saving] if output else []),
            click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
            click.option("-q", "--quiet", is_flag=True, help="Show no progress."),
            click.option(
                "--jobs", type=int, help="Cores to use. [default: all that --memory has room for]"
            ),
            click.option(
                "--memory",
                metavar="SIZE",
                help="Spill to disk beyond it. [default: 500MB a job, and at least 2GB]",
            ),
            click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler."),
        )
        return main.command(name)(decorate(run))

    return register


def _open(given: dict[str, Any]) -> Study:
    from midmod.study import Study

    return Study(given["study"], **{key: given.pop(key) for key in _WORKER_OPTIONS if key in given})


def _check_output(path: Path, endings: tuple[str, ...]) -> None:
    """Refuse a bad -o before the work, not after it."""
    if endings and path.suffix.lower() not in endings:
        raise InputError(f"-o {path} must end in {' or '.join(endings)}.")
    if not path.parent.is_dir():
        raise InputError(f"-o {path}: the folder {path.parent} does not exist.")


class _BadInput(click.ClickException):
    exit_code = 2


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except MidmodError as error:
        from midmod.analysis.display import printable

        raise _BadInput("\n".join(map(printable, str(error).split("\n")))) from None
    except BrokenPipeError:
        raise  # Click ends quietly when the reader has gone.
    except OSError as error:
        raise click.ClickException(str(error)) from None


@contextmanager
def _showing_progress(quiet: bool) -> Iterator[None]:
    handler, level = logging.StreamHandler(sys.stderr), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
