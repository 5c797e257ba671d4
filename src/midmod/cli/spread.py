"""How far a post will go, and whom to seed or block."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import combine, command, model_option, shared_options
from midmod.errors import InputError

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study

_FLAGS = {"from_accounts": "--from"}

_network = combine(
    click.argument("study", type=click.Path(path_type=Path), required=False),
    click.option(
        "--edges",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="In place of STUDY: followee_id, follower_id and probability, per post.",
    ),
)
_budget = click.option("--budget", type=int, metavar="K", help="How many accounts to choose.")
_runs = click.option(
    "--runs", type=int, metavar="N", help="Simulations. [default: more for smaller cascades]"
)


def _accounts(*names: str, help: str) -> Callable[[Any], Any]:
    """A list with commas, which may be given more than once."""
    return click.option(
        *names,
        metavar="A,B",
        multiple=True,
        callback=lambda _context, _option, given: ",".join(given) if given else None,
        help=help,
    )


_origin = combine(
    _accounts("--from", "from_accounts", help="The accounts that post it, by id or handle."),
    click.option("--text", help="Their draft. [default: a usual post]"),
    click.option("--post", metavar="ID", help="A real post, as it stood at the cutoff."),
)


@command(
    "reach",
    _network,
    _origin,
    click.option("--hours", type=float, metavar="H", help="Stop H hours after the cutoff."),
    _runs,
    click.option("--by-hour", is_flag=True, help="Make the counts by hour the table for -o."),
    click.option("--backtest", is_flag=True, help="Compare with real posts after the cutoff."),
    click.option("--days", type=float, metavar="N", help="With --backtest: the posts of N days."),
    model_option,
    shared_options,
)
def reach(backtest: bool, by_hour: bool, **options: Any) -> Result:
    """How far a post will go, by when, and whom it will reach."""
    result = _ask("reach", "backtest_reach" if backtest else None, options)
    if not by_hour:
        return result
    if not hasattr(result, "by_hour"):
        raise InputError("--by-hour does not go with --backtest.")
    return result.by_hour()  # type: ignore[no-any-return]


@command(
    "seed",
    _network,
    _budget,
    click.option(
        "--objective",
        type=click.Choice(["reposts", "exposed"]),
        help="Aim for reposts, or for accounts that see the post. [default: reposts]",
    ),
    _accounts("--candidates", help="Choose among these. [default: those that post]"),
    _accounts("--exclude", help="Never choose these."),
    click.option("--hours", type=float, metavar="H", help="Count only the first H hours."),
    _runs,
    click.option("--backtest", is_flag=True, help="Judge past choices by their real posts."),
    click.option("--cutoffs", type=int, metavar="N", help="With --backtest. [default: 6]"),
    click.option("--days", type=float, metavar="N", help="With --backtest: days between cutoffs."),
    model_option,
    shared_options,
)
def seed(backtest: bool, **options: Any) -> Result:
    """The accounts whose post would go furthest."""
    return _ask("seed", "backtest_seeds" if backtest else None, options)


@command(
    "block",
    _network,
    _origin,
    _budget,
    _accounts("--protect", help="Never block these."),
    click.option("--after-hours", type=float, metavar="H", help="Block H hours after the cutoff."),
    _runs,
    model_option,
    shared_options,
)
def block(**options: Any) -> Result:
    """The accounts whose removal would cut a post's spread most."""
    return _ask("block", None, options)


def _ask(name: str, backtest: str | None, options: dict[str, Any]) -> Result:
    """Call the study's method, or the function for edges, with the options that it takes."""
    from midmod.study import spread
    from midmod.study.base import Options

    study: Study | None = options.pop("study", None)
    if (study is None) == ("edges" not in options):
        raise InputError("Give one of: a STUDY, or --edges FILE.")
    if study is None and backtest:
        raise InputError("--backtest needs real posts. Give a STUDY in place of --edges.")
    function = getattr(spread, name) if study is None else getattr(study, backtest or name)
    parameters = inspect.signature(function).parameters
    shared = (spread.RunOptions if study is None else Options).__annotations__
    for option in options:
        if option not in parameters and option not in shared:
            fault = "does not go with --backtest" if backtest else "goes with --backtest"
            if study is None:
                fault = "needs a study: --edges has probabilities, but no posts or delays"
            raise InputError(f"{_flag(option)} {fault}.")
    for option, parameter in parameters.items():
        if parameter.default is parameter.empty and option not in {*options, "options"}:
            raise InputError(f"{name} needs {_flag(option)}.")
    return function(**options)  # type: ignore[no-any-return]


def _flag(option: str) -> str:
    return _FLAGS.get(option, "--" + option.replace("_", "-"))
