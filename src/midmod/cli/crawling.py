"""Collecting data from a platform."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from midmod.cli.conventions import command, study_argument

if TYPE_CHECKING:
    from midmod.analysis.result import Result
    from midmod.study import Study


def _number(name: str, description: str) -> Any:
    return click.option(name, type=int, metavar="N", help=description)


@command(
    "crawl",
    study_argument,
    click.argument("platform", metavar="bluesky|mastodon|x"),
    click.option(
        "--accounts", multiple=True, metavar="A,B", help="Start here: handles, ids or profile URLs."
    ),
    click.option(
        "--topic",
        metavar="NAME|WORD,WORD",
        help="Start from a sample of those posting on a topic of the study, or on these words.",
    ),
    _number("--sample", "Accounts to draw for --topic. [default: 50]"),
    _number("--depth", "1 adds their followers, 2 also the followers' followers. [default: 2]"),
    click.option("--days", type=float, metavar="N", help="Days of posts. [default: 30]"),
    _number("--max-accounts", "Accounts to crawl. [default: Bluesky 500, Mastodon 200, X 100]"),
    _number("--max-follows", "Entries of each follow list. [default: 1000, 400, 200]"),
    _number("--max-posts", "Posts of each account. [default: 1000, 400, 300]"),
    click.option(
        "--max-cost",
        type=float,
        metavar="DOLLARS",
        help="The most that this study may spend on X, over all runs. Required for X.",
    ),
    click.option("--via", is_flag=True, help="Also read through whom each Bluesky repost came."),
    click.option("--server", metavar="URL", help="Use this server instead of the public one."),
    _number("--random-state", "Seeds the sampling. [default: 0]"),
    click.option("--dry-run", is_flag=True, help="Only estimate the requests, time and cost."),
    output="Write each account's status and coverage: .csv, .parquet or .xlsx.",
)
def crawl(study: Study, platform: str, **options: Any) -> Result:
    """Collect accounts, their follows and their recent posts into a study.

    Run it again to resume after an interruption, or to add what is new. Bluesky needs no login:

    \b
      midmod crawl mystudy bluesky --accounts alice.bsky.social

    X needs X_BEARER_TOKEN. Searching Bluesky may need BLUESKY_HANDLE and BLUESKY_APP_PASSWORD.
    A Mastodon server may need MASTODON_TOKEN and MASTODON_SERVER.
    """
    return study.crawl(platform, **options)
