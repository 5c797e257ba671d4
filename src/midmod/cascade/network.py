"""Who follows whom, how likely and how soon a post passes along each edge, and how sure that is."""

import copy
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from midmod.cascade import checks
from midmod.cascade.firing import Table, hazard_of, row_starts, tabulate
from midmod.errors import InputError
from midmod.runtime.arrays import Floats, Ints

MOST_ACCOUNTS = MOST_EDGES = 500_000_000
_MOST_KEPT_EDGES = 8_000_000


class Draws(Protocol):
    """Equally likely values of ``(first, later)``, each in the order that the edges were given in.

    A list of pairs will do. For a large network, pass a picklable object that computes a pair on
    demand, the same each time: a worker holds one at a time.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> tuple[ArrayLike, ArrayLike | None]: ...


class Background(NamedTuple):
    """Reposts that arrive by no edge, say through search. They have the delay of any first hop."""

    rates: Floats
    """For each account, the mean number that a post by it draws at an appeal of 1."""
    shares: Floats
    """For each account, its share of those reposts, on any scale."""


class Network:
    """Edges from followee to follower, stored by followee.

    Args:
        size: The number of accounts.
        followees, followers: The ends of each edge. A pair may appear once.
        first: Each edge's chance of passing on a post that the followee wrote.
        later: The same for a post that the followee reposted. By default, ``first``.
        follows: Which edges are real follows. The others carry reposts, but expose nobody.
        delays: Quantiles of the time that a hop takes, evenly spaced from the least to the most.
        appeal: Equally likely multipliers. Each run draws one, and p becomes 1 - (1 - p) ** appeal.
        draws: The uncertainty in ``first`` and ``later``. The runs are split evenly among them.
        background: The reposts that no edge explains.
    """

    def __init__(
        self,
        size: int,
        followees: ArrayLike,
        followers: ArrayLike,
        first: ArrayLike,
        later: ArrayLike | None = None,
        *,
        follows: ArrayLike | None = None,
        delays: ArrayLike | None = None,
        appeal: ArrayLike = 1.0,
        draws: Draws = (),
        background: Background | None = None,
    ) -> None:
        self.size = checks.count(size, "number of accounts", MOST_ACCOUNTS)
        followees = checks.accounts(followees, size, "followees")
        followers = checks.accounts(followers, size, "followers")
        self._order = _edge_order(size, followees, followers)
        self.starts = row_starts(np.bincount(followees, minlength=size))
        self.followers = followers[self._order]
        self.follows = self._per_edge(True if follows is None else follows, "follow marks") > 0
        self._set_probabilities(first, later)
        self.delays = None if delays is None else _checked_delays(delays)
        self.appeal = checks.numbers(appeal, "appeal multipliers", least=1e-30)
        self.draws = draws
        self.background = None if background is None else _checked_background(background, size)
        self._drawn: dict[int, Network] = {}

    @property
    def followees(self) -> Ints:
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def audience(self) -> tuple[Ints, Ints]:
        """The row starts and the followers of the real follows."""
        if self.follows.all():
            return self.starts, self.followers
        return row_starts(self.follows)[self.starts], self.followers[self.follows]

    @property
    def follower_counts(self) -> Ints:
        return np.diff(self.audience[0])

    @cached_property
    def table(self) -> Table:
        """The later hops, ready to fire."""
        return tabulate(self.starts, self.followers, hazard_of(self.later))

    def drawn(self, index: int) -> "Network":
        """This network with one draw's probabilities taken as certain. Itself, if it has none."""
        if not len(self.draws):
            return self
        if index in self._drawn:
            return self._drawn[index]
        network = copy.copy(self)
        vars(network).pop("table", None)
        network.draws, network._drawn = (), {}
        network._set_probabilities(*self.draws[index])
        if len(self.draws) * (len(self.followers) + self.size) <= _MOST_KEPT_EDGES:
            self._drawn[index] = network
        return network

    def timing(self, needed_for: str) -> Floats:
        if self.delays is None:
            raise InputError(
                f"{needed_for} needs the time that a repost takes, and this network has no "
                "delays. Leave it out, or use a study, which learns them."
            )
        return self.delays

    def _set_probabilities(self, first: ArrayLike, later: ArrayLike | None) -> None:
        self.first = self.later = self._per_edge(first, "probabilities")
        if later is not None:
            self.later = self._per_edge(later, "later-hop probabilities")

    def _per_edge(self, values: ArrayLike, name: str) -> Floats:
        checked = checks.numbers(values, name, length=len(self.followers), most=1)
        return checked.astype(np.float32)[self._order]


def _edge_order(size: int, followees: Ints, followers: Ints) -> Ints | slice:
    if len(followees) != len(followers):
        raise InputError(
            f"There are {len(followees)} followees and {len(followers)} followers. "
            "Give one of each per edge."
        )
    if len(followees) > MOST_EDGES:
        raise InputError(f"A network can have at most {MOST_EDGES:,} edges. Drop the weakest.")
    pairs = followees.astype(np.int64) * size + followers
    if (pairs[1:] > pairs[:-1]).all():
        return slice(None)
    order = np.argsort(pairs)
    repeats = np.flatnonzero(np.diff(pairs[order]) == 0)
    if len(repeats):
        one, other = sorted(order[repeats[0] : repeats[0] + 2])
        raise InputError(
            f"The edges at positions {one} and {other} both run from account {followees[one]} "
            f"to account {followers[one]}. Keep one edge per pair."
        )
    return order


def _checked_delays(delays: ArrayLike) -> Floats:
    table = checks.numbers(delays, "delays")
    if (np.diff(table) < 0).any():
        raise InputError("The delays are a table of quantiles. Put them in rising order.")
    return np.repeat(table, 2 if len(table) == 1 else 1)


def _checked_background(background: Background, size: int) -> Background | None:
    rates = checks.numbers(background.rates, "background rates", length=size)
    shares = checks.numbers(background.shares, "background shares", length=size)
    if not rates.any():
        return None
    if not shares.any():
        raise InputError("The background shares are all 0. Give at least one account a share.")
    return Background(rates, shares / shares.sum())
