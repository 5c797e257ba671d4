"""The columns that describe a followee, a follower and their pair as of a moment.

A column is named ``group.name``. A group is one reason for a prediction. Every value is finite
and in single precision, and counts are taken per observed day, so that they mean the same after
a week of data as after years.
"""

import math
from dataclasses import dataclass

import numpy as np

from midmod.features.history.history import History
from midmod.features.history.ledger import LEVELS, Reading, half_lives
from midmod.features.history.likeness import KINDS
from midmod.features.history.standing import Standing
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY, HOUR

Columns = dict[str, Floats]
EDGE_GROUPS = ("author", "follower", "pair", "contact", "likeness")

_CONTACTS = (
    ("returned", "pair_passed", False),
    ("names", "pair_named", False),
    ("named", "pair_named", True),
    ("reacted", "pair_reacted", True),
)
"""A name, its ledger, and whether the followee comes first in the ledger's keys."""


@dataclass(frozen=True)
class Past:
    history: History
    standing: Standing

    def read(self, ledger: str, time: Ints, account: Ints, other: Ints | None = None) -> Reading:
        return self.history.read(ledger, time, account, other)

    def observed_days(self, time: Ints, account: Ints) -> Floats:
        """For each half-life, the days for which an account was observed, faded like its events."""
        mean_lives = (half_lives(self.history.half_life) / math.log(2)).astype(np.float32)[:, None]
        age = np.maximum(time - self.standing.start[account], 0).astype(np.float32)
        days: Floats = np.expm1(-(age + mean_lives[-1]) / mean_lives) * (-mean_lives / DAY)
        return days

    def recency(self, reading: Reading) -> Floats:
        """The logarithm of the days since the latest event, between an hour and the data's span."""
        longest = np.float32(2 * self.history.half_life)
        days: Floats = np.log((np.minimum(reading.age, longest) + np.float32(HOUR)) / DAY)
        return days


def levels(name: str, rows: Floats) -> Columns:
    return {f"{name}_{level}": row for level, row in enumerate(rows)}


def _rates(
    past: Past, group: str, wanted: dict[str, int], time: Ints, account: Ints, days: Floats
) -> Columns:
    """Logarithms of events a day, for some ledgers at their few longest half-lives."""
    columns: Columns = {}
    for ledger, count in wanted.items():
        counts = past.read(ledger, time, account).counts[:count]
        columns |= levels(f"{group}.{ledger}", np.log((counts + 0.5) / days[:count]))
    return columns


def author_columns(past: Past, time: Ints, author: Ints) -> Columns:
    standing, days = past.standing, past.observed_days(time, author)
    wanted = {"posted": LEVELS, "caused": LEVELS, "caused_first": 2}
    wanted |= {"reposted": 2, "passed": 1, "was_named": 2}
    return _rates(past, "author", wanted, time, author, days) | {
        "author.followers": standing.followers[author],
        "author.followees": standing.followees[author],
        "author.profile_followers": standing.profile_followers[author],
    }


def pair_columns(past: Past, time: Ints, author: Ints, follower: Ints) -> Columns:
    standing, days = past.standing, past.observed_days(time, follower)
    wanted = {"passed": LEVELS, "passed_first": 2, "reposted": LEVELS, "posted": 3}
    wanted |= {"was_named": 1, "answered": 1}
    columns = _rates(past, "follower", wanted, time, follower, days)
    columns["follower.followees"] = standing.followees[follower]
    columns["follower.profile_followees"] = standing.profile_followees[follower]

    # What the pair would do if the follower shared its reposts out by its followees' draws.
    expected = standing.draw[author] - standing.feed[follower] + columns["follower.passed_1"]
    columns["follower.expected"] = expected
    passed = past.read("pair_passed", time, author, follower)
    lift = np.log((passed.counts[:3] + 0.5) / (np.exp(expected) * days[:3] + 0.5))
    columns |= levels("pair.lift", lift) | levels("pair.passed", np.log1p(2 * passed.counts))
    columns["pair.recency"] = past.recency(passed)

    for name, ledger, forward in _CONTACTS:
        reading = past.read(ledger, time, *((author, follower) if forward else (follower, author)))
        columns |= levels(f"contact.{name}", np.log1p(2 * reading.counts[::2]))
        columns[f"contact.{name}_recency"] = past.recency(reading)
    columns["likeness.mutual"] = standing.is_edge(follower, author).astype(np.float32)
    cosines = standing.likeness.between(author, follower)
    return columns | {f"likeness.{kind}": row for kind, row in zip(KINDS, cosines, strict=True)}


def edge_columns(past: Past, time: int, followee: Ints, follower: Ints) -> Columns:
    followee, follower = past.standing.rows(followee), past.standing.rows(follower)
    times = np.full(len(followee), time)
    return author_columns(past, times, followee) | pair_columns(past, times, followee, follower)


def window_columns(past: Past, time: int, followee: Ints, follower: Ints) -> Columns:
    """An edge's columns, and some that stand in for the texts of posts that are not yet written."""
    columns, likeness = edge_columns(past, time, followee, follower), past.standing.likeness
    followee, follower = past.standing.rows(followee), past.standing.rows(follower)
    times = np.full(len(followee), time)
    for group, account in (("author", followee), ("follower", follower)):
        days, row = past.observed_days(times, account), likeness.row[account]
        columns |= _rates(past, group, {"naming": 1}, times, account, days)
        columns |= {f"{group}.{name}": share[row] for name, share in past.standing.style.items()}
    names = (f"likeness.{kind}_in_detail" for kind in KINDS)
    return columns | dict(zip(names, likeness.in_detail(followee, follower), strict=True))
