"""The forecast model's columns."""

import numpy as np

from midmod.corpus.scope import Scope
from midmod.features.history.events import History
from midmod.features.history.ledger import half_lives
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY


def pair_columns(
    scope: Scope, history: History, time: Ints, followee: Ints, follower: Ints
) -> dict[str, Floats]:
    lives = half_lives(history.half_life)[:, None]
    start = np.maximum(scope.corpus.accounts.observed_from, scope.since)
    columns = {}
    for name, ledger, account, other in (
        ("pair", "pair_passed", followee, follower),
        ("reverse", "pair_passed", follower, followee),
        ("names", "pair_named", follower, followee),
        ("named", "pair_named", followee, follower),
        ("posted", "posted", followee, None),
        ("caused", "caused", followee, None),
        ("passed", "passed", follower, None),
        ("reposted", "reposted", follower, None),
    ):
        counts = history.ledgers[ledger].read(time, account, other).counts
        age = np.maximum(time - start[account], 0) + lives[-1]
        days = -np.expm1(-age / lives * np.log(2)) * lives / np.log(2) / DAY
        for level, rate in enumerate(np.log(counts / days + 0.3 * DAY / lives)):
            columns[f"{name}_{level}"] = rate.astype(np.float32)
    return columns
