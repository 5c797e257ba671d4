"""What ``reach``, ``seed`` and ``block`` need: a network, and names for its accounts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from midmod.analysis.result import Context
from midmod.cascade import Network, Scenario, checks, simulate
from midmod.cascade.simulation import MOST_RUNS
from midmod.errors import InputError
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.workers import Workers
from midmod.store.codec import Value

Accounts = str | int | Iterable[Any]
"""Ids or handles: a list, or one text with commas."""

_LONGEST_HOURS = 1_000_000
_PILOT_RUNS = (128, 2_048)
"""The second catches the rare huge cascade that the first misses."""
_EDGES_PER_STEP = 20


@dataclass(frozen=True)
class Origin:
    """What spreads: a usual post or a draft by some accounts, or a real post."""

    accounts: tuple[str, ...] = ()
    text: str | None = None
    post: str | None = None

    @classmethod
    def of(cls, accounts: Accounts | None, text: str | None, post: str | int | None) -> "Origin":
        names = () if accounts is None else listed(accounts)
        if bool(names) == (post is not None) or (text is not None and not names):
            raise InputError("Give one of: --from A,B, with --text for a draft; or --post ID.")
        return cls(names, text, None if post is None else str(post))


@dataclass(frozen=True)
class Opening:
    """A cascade that is ready to run. Its times are hours from the cutoff."""

    network: Network
    scenario: Scenario
    uncertain: Callable[[], Network]
    """Gives the network with a draw for each resample of the posts, if there are posts."""
    notes: tuple[str, ...]

    @property
    def accounts(self) -> Ints:
        return np.asarray(self.scenario.accounts)


class Arena(ABC):
    workers: Workers
    random_state: int
    context: Context | None = None
    model: str | None = None

    @property
    def has_graph(self) -> bool:
        """Whether the edges are follows, so that it is known who sees a post."""
        return True

    @abstractmethod
    def find(self, names: tuple[str, ...]) -> Ints: ...

    @abstractmethod
    def columns(self, accounts: Ints) -> dict[str, pa.Array]:
        """``account_id`` and ``account_handle``."""

    @abstractmethod
    def opening(self, origin: Origin) -> Opening: ...

    @abstractmethod
    def seeding(self) -> Opening:
        """For a usual post by anyone. Nobody has started."""

    def posting(self, least: int) -> Bools | None:
        """The accounts that post often enough to be of use, if that is known."""
        return None

    def captured_share(self) -> float | None:
        """Of all the reposts that the accounts draw, those made by accounts of the network."""
        return None

    def cached(
        self, name: str, options: object, kind: type[Value], compute: Callable[[], Value]
    ) -> Value:
        return compute()

    def table(self, accounts: Ints, **columns: Any) -> pa.Table:
        """The id, the columns and then the handle: scripts may count on the first two."""
        names = self.columns(accounts)
        return pa.table({"account_id": names["account_id"]} | columns | names)

    def affordable_runs(self, opening: Opening, steps: float, least: int, most: int) -> int:
        """As many runs as take about so many steps: small cascades need more, and cost less."""
        network = opening.network
        per_account = 1 + len(network.followers) / network.size / _EDGES_PER_STEP
        for pilot in _PILOT_RUNS:
            active = simulate(network, opening.scenario, runs=pilot, exposure=False).active
            runs = float(f"{steps / per_account / active.mean():.1g}")
            if runs < 2 * _PILOT_RUNS[-1]:
                break
        return int(np.clip(runs, least, most))


def listed(accounts: Accounts) -> tuple[str, ...]:
    if isinstance(accounts, str):
        accounts = accounts.split(",")
    names = accounts if isinstance(accounts, Iterable) else [accounts]
    return tuple(dict.fromkeys(text for name in names if (text := str(name).strip())))


def check_hours(hours: float | None, option: str = "--hours") -> float:
    """Infinity for none."""
    if hours is not None and not 0 < hours <= _LONGEST_HOURS:
        raise InputError(f"{option} must be above 0 and at most {_LONGEST_HOURS:,}, not {hours:g}.")
    return math.inf if hours is None else float(hours)


def check_runs(runs: int | None) -> None:
    if runs is not None:
        checks.count(runs, "number of runs", MOST_RUNS)


def hours_after(word: str, hours: float | None) -> str:
    """Such as " within 2 hours", or nothing."""
    return f" {word} {hours:g} hour{'s' * (hours != 1)}" if hours else ""


def among(size: int, context: Context | None) -> str:
    return f"the {size:,} {'studied accounts' if context else 'accounts of the network'}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}') + 0.0:g}"
