"""Where a cascade starts, what is already known of it, and who is blocked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from midmod.cascade import checks
from midmod.cascade.firing import Table, hazard_of, positions, row_starts, tabulate
from midmod.cascade.network import Network
from midmod.errors import InputError
from midmod.runtime.arrays import Bools, Floats, Ints

_APPEAL_GRID = 48


@dataclass(frozen=True, eq=False)
class Scenario:
    """The start of a cascade.

    For a post in progress, give everyone active so far, their times, the present time and the
    author. An edge that has had time to fire and has not is then less likely to, and the post's
    appeal is drawn in the light of how it has done.

    Attributes:
        accounts: The accounts that are active at the start.
        since: When each became active.
        now: Nobody else has become active up to this time. By default, the latest of ``since``.
        authors: Those of the accounts that wrote the post. By default, all of them.
        blocked: Accounts that cannot become active from ``blocked_at`` on. One that is active
            before then has already passed the post on.
        blocked_at: When blocks take effect. By default, now.
    """

    accounts: ArrayLike
    since: ArrayLike = 0.0
    now: float | None = None
    authors: ArrayLike | None = None
    blocked: ArrayLike = ()
    blocked_at: float | None = None


class Opening(NamedTuple):
    """The edges that leave the starting accounts: a row for each, then one for the background."""

    table: Table
    accounts: Ints
    since: Floats
    passed: Floats
    """The share of delays that would have run out by now."""
    row_of: Ints


class Start:
    """A scenario, checked against a network."""

    def __init__(self, network: Network, scenario: Scenario) -> None:
        size = network.size
        given = checks.accounts(scenario.accounts, size, "starting accounts")
        if not len(given):
            raise InputError("A cascade needs at least one starting account.")
        since = checks.numbers(scenario.since, "starting times", length=len(given), least=-1e30)
        by_time = np.argsort(since, kind="stable")
        self.accounts, earliest = np.unique(given[by_time], return_index=True)
        self.since = since[by_time][earliest]
        self.now = _not_before(scenario.now, self.since.max(), "present time")
        self.wrote = _authors(scenario, self.accounts, size)
        self.blocked = checks.marked(scenario.blocked, size, "blocked accounts")
        self.blocked_at = _not_before(scenario.blocked_at, self.now, "time of the block")
        self.acts_late = self.blocked_at > self.now
        self.in_progress = bool(self.since.min() < self.now)
        if self.acts_late:
            network.timing("Blocking late")
        self.passed: Floats = np.zeros(len(self.since))
        if self.in_progress:
            self.passed = _share_under(network.timing("A post in progress"), self.now - self.since)
        self.appeal_weights = self._appeal_weights(network)

    def closed(self) -> Bools:
        """The accounts that no edge can activate."""
        closed = self.blocked & (not self.acts_late)
        closed[self.accounts] = True
        return closed

    def opening(self, network: Network) -> Opening:
        edges, lengths, hazards = self._leaving(network)
        followers, accounts = network.followers[edges], self.accounts
        since, passed = self.since, self.passed
        if network.background is not None and self.wrote.any():
            rates, shares = network.background
            author = np.argmin(np.where(self.wrote, since, np.inf))
            followers = np.append(followers, np.arange(network.size))
            hazards = np.append(hazards, rates[accounts[self.wrote]].sum() * shares)
            lengths, accounts = np.append(lengths, network.size), np.append(accounts, network.size)
            since, passed = np.append(since, since[author]), np.append(passed, passed[author])
        table = tabulate(row_starts(lengths), followers, hazards)
        row_of = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return Opening(table, accounts.astype(np.int64), since, passed, row_of)

    def _leaving(self, network: Network) -> tuple[Ints, Ints, Floats]:
        """The edges of the starting accounts, their number per account, and their hazards."""
        edges = positions(network.starts, self.accounts)
        lengths = network.starts[self.accounts + 1] - network.starts[self.accounts]
        wrote = np.repeat(self.wrote, lengths)
        chances = np.where(wrote, network.first[edges], network.later[edges])
        return edges, lengths, hazard_of(chances)

    def _appeal_weights(self, network: Network) -> Floats:
        """The chance of each appeal, given who has reposted so far and who has not."""
        appeal = network.appeal
        if np.ptp(appeal) == 0 or (self.wrote.all() and not self.in_progress):
            return np.full(len(appeal), 1 / len(appeal))
        grid = np.unique(appeal)
        if len(grid) > _APPEAL_GRID:
            grid = np.geomspace(grid[0], grid[-1], _APPEAL_GRID)
        scores = np.interp(np.log(appeal), np.log(grid), self._log_likelihoods(network, grid))
        weights: Floats = np.exp(scores - scores.max())
        return weights / float(weights.sum())

    def _log_likelihoods(self, network: Network, appeals: Floats) -> Floats:
        """Up to a constant, with the same density of delays for each possible parent."""
        opening = self.opening(network)
        followers, hazards = opening.table.edges["account"], opening.table.edges["hazard"]
        until = np.full(network.size, self.now)
        until[self.accounts] = np.where(self.wrote, -np.inf, self.since)
        waited = until[followers] - opening.since[opening.row_of]
        passed: Floats = np.zeros(len(waited))
        if self.in_progress:
            passed = _share_under(network.timing("A post in progress"), waited)
        reposters = self.accounts[~self.wrote]
        heard = np.flatnonzero(np.isin(followers, reposters) & (waited >= 0))
        hearer = np.searchsorted(reposters, followers[heard])
        scores = np.empty(len(appeals))
        for index, appeal in enumerate(appeals):
            chances = -np.expm1(-appeal * hazards)
            silent = np.maximum(1 - chances * passed, 1e-12)
            rates = np.bincount(hearer, chances[heard] / silent[heard], len(reposters))
            # A repost that nothing explains still came at a rate proportional to the appeal.
            scores[index] = np.log(silent).sum() + np.log(np.where(rates > 0, rates, appeal)).sum()
        return scores


def _share_under(delays: Floats, waits: Floats) -> Floats:
    """The chance that a delay is shorter than each wait."""
    just_under = np.nextafter(waits, -np.inf)
    return np.interp(just_under, delays, np.linspace(0, 1, len(delays)))


def _not_before(time: float | None, earliest: float, name: str) -> float:
    if time is not None and not earliest <= time < np.inf:
        raise InputError(f"The {name} must be finite and at least {earliest:g}, not {time:g}.")
    return float(earliest if time is None else time)


def _authors(scenario: Scenario, accounts: Ints, size: int) -> Bools:
    if scenario.authors is None:
        return np.ones(len(accounts), dtype=np.bool_)
    authors = checks.accounts(scenario.authors, size, "authors")
    strangers = np.setdiff1d(authors, accounts)
    if len(strangers):
        raise InputError(f"Author {strangers[0]} is not a starting account. Add it to them.")
    return np.isin(accounts, authors)
