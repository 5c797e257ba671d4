"""Who will pass a post on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import command, model_option, shared_options, study_argument
from midmod.errors import InputError

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study

_protocol = click.option(
    "--protocol",
    type=click.Choice(["forward", "paper"]),
    help="forward keeps to the past; paper reproduces the publication. [default: forward]",
)
_days = click.option("--days", type=float, metavar="N", help="Each edge, over a window of N days.")
_next_posts = click.option(
    "--next-posts", type=float, metavar="N", help="Each follower, for each real post of N days."
)


@command("features", study_argument, _protocol, shared_options)
def features(study: Study, **options: Any) -> Result:
    """The paper's 55 features, per edge and period."""
    return study.features(**options)


@command(
    "evaluate",
    study_argument,
    _protocol,
    _days,
    _next_posts,
    click.option("--test-topic", metavar="NAME", help="Test on this topic, unseen in training."),
    click.option("--matrix", is_flag=True, help="Cross-test every topic and event type."),
    model_option,
    shared_options,
)
def evaluate(study: Study, matrix: bool, **options: Any) -> Result:
    """Score a model beside the paper's and the baselines.

    Without --as-of, the forward protocol cuts off after 75% of the topic's diffusions.
    """
    if not matrix:
        return study.evaluate(**options)
    if options.pop("protocol", "paper") != "paper" or options.keys() & {
        "days",
        "next_posts",
        "test_topic",
        "model",
    }:
        raise InputError(
            "--matrix runs the paper's model in the paper protocol, on every topic. For one pair "
            "of topics with other options, use --topic A --test-topic B."
        )
    return study.cross_test(**options)


@command(
    "fit",
    study_argument,
    _days,
    model_option,
    shared_options,
    output="Save the model, for --model. A .csv, .parquet or .xlsx gets the table instead.",
    endings=(),
)
def fit(study: Study, **options: Any) -> Result:
    """Fit a model, and save it for other studies."""
    return study.fit(**options)


@command(
    "predict",
    study_argument,
    _days,
    _next_posts,
    click.option("--author", metavar="ACCOUNT", help="Only this account's followers."),
    click.option("--text", help="Each follower, for this draft by --author."),
    click.option("--by-account", is_flag=True, help="Rank accounts by expected reposts instead."),
    model_option,
    shared_options,
)
def predict(study: Study, by_account: bool, **options: Any) -> Result:
    """Who will pass a post on, and why."""
    result = study.predict(**options)
    if not by_account:
        return result
    if not hasattr(result, "by_account"):
        raise InputError("--by-account goes with --days or --next-posts, not with a draft.")
    return result.by_account()
