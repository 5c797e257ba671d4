"""Whether posts do better at some times than comparable posts do at others.

A Poisson regression with fixed effects (Hausman, Hall and Griliches 1984) gives each post's
expected diffusions. Uncertainty treats whole days, and whole accounts, as the things that were
sampled, since posts share their luck within both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.blas import one_blas_thread

FALSE_ALARMS = 0.05
"""At most this often is a best time named when there is none."""
_HOURS = 168
_MOST_CLUSTERS = 1000
"""More days or accounts are dealt into this many groups, which are as independent."""
_LEAST_ACCOUNTS = 20
_LEAST_EXPECTED = 5
"""A time is judged only if this many of its posts, and of the others, should have diffused."""
_FLIPS = 1000
_MOST_ROUNDS = 100
_TOLERANCE = 2e-4
_TINY = 1e-12


@dataclass(frozen=True)
class Ratios:
    """Positive estimates, NaN where unknown, with the standard errors of their logarithms."""

    value: Floats
    error: Floats
    clusters: Floats
    """How many independent days or accounts each rests on, in effect."""

    def interval(self, least_errors: float = 0.0) -> tuple[Floats, Floats]:
        """At 90%, or ``least_errors`` standard errors each way if that is wider."""
        from scipy.special import stdtrit

        freedom = np.where(self.clusters >= 2, self.clusters - 1, np.nan)
        reach = np.exp(
            np.minimum(np.maximum(stdtrit(freedom, 0.95), least_errors) * self.error, 30)
        )
        return self.value / reach, self.value * reach


@dataclass(frozen=True)
class Best:
    window: int
    lift: float
    low: float
    high: float


def _sums(cluster: Ints, slot: Ints, slots: int, values: Floats | None) -> Floats:
    """Clusters x slots."""
    keys = (cluster % _MOST_CLUSTERS).astype(np.intp) * slots + slot
    sums = np.bincount(keys, values, _MOST_CLUSTERS * slots).reshape(-1, slots)
    return sums[: int(cluster.max()) + 1].astype(float)


def _effective(weights: Floats) -> Floats:
    """Kish's effective number of rows, for each column."""
    return np.asarray(weights.sum(axis=0) ** 2 / np.maximum((weights**2).sum(axis=0), _TINY))


def mean_rates(
    outcome: Floats, hour: Ints, groupings: Sequence[Ints], day: Ints, account: Ints
) -> list[Ratios]:
    """Plain means for each grouping of the hours. Errors are by the jackknife.

    It leaves out days, and accounts too if there are enough, and the larger error is kept.
    """
    account = (np.cumsum(np.bincount(account) > 0, dtype=np.int32) - 1)[account]
    sums = [[_sums(by, hour, _HOURS, each) for each in (None, outcome)] for by in (day, account)]
    if _effective(sums[1][0].sum(axis=1)) < _LEAST_ACCOUNTS:
        del sums[1]
    rates = []
    for slots in groupings:
        members = np.eye(int(slots.max()) + 1)[slots]
        each = [_jackknife(posts @ members, found @ members) for posts, found in sums]
        error = np.max([one.error for one in each], axis=0)
        rates.append(Ratios(each[0].value, error, np.min([one.clusters for one in each], axis=0)))
    return rates


def _jackknife(posts: Floats, found: Floats) -> Ratios:
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = found.sum(axis=0) / posts.sum(axis=0)
        moves = (found / rate - posts) / (posts.sum(axis=0) - posts)
        variance = np.maximum((moves**2).sum(axis=0), 1 / found.sum(axis=0))
    return Ratios(rate, np.sqrt(variance), _effective(posts))


@dataclass(frozen=True)
class Comparison:
    """Posts to compare. Every array has an entry for each, and groups are numbered from 0."""

    outcome: Floats
    hour: Ints
    """Of the week."""
    day: Ints
    account: Ints
    factors: Sequence[Ints]
    """Groupings that each get their own level. The last is the stratum: one account for a while."""

    def lifts(self, slot_of_hour: Ints) -> Ratios:
        """For each slot, its posts' diffusions as a multiple of those at all other times."""
        slots, slot = int(slot_of_hour.max()) + 1, slot_of_hour.astype(np.intp)[self.hour]
        due = np.bincount(slot, self._expected, slots).astype(float)
        # Half a diffusion more in each slot keeps the lifts finite when a slot has none.
        outcome = self.outcome + 0.5 * self._expected / (due[slot] + 0.5)
        fitted, effect = _fit(outcome, [slot, *self.factors], self._expected)
        effect = np.pad(effect, (0, slots - len(effect)))
        information = self._information(fitted, slot, slots)
        share = np.bincount(slot, fitted, slots) / fitted.sum()
        variances = [self._dispersion(fitted) * information]
        for scores in self._scores(fitted, slot, slots):
            variances.append(
                ((scores - scores.sum(axis=1, keepdims=True) * share) ** 2).sum(axis=0)
            )
        known = self._has_enough(due)
        # If accounts keep to their own hours, the time's effect cannot be told from theirs.
        known &= information > 0.01 * fitted.sum() * share * (1 - share)
        with np.errstate(divide="ignore", invalid="ignore"):
            elsewhere = (due @ effect - due * effect) / (due.sum() - due)
            return Ratios(
                np.where(known, effect / elsewhere, np.nan),
                np.where(known, np.sqrt(np.max(variances, axis=0)) / information, np.nan),
                _effective(_sums(self.day, slot, slots, fitted)),
            )

    def best_window(self, windows: Bools, rng: np.random.Generator) -> Best | None:
        """The row of windows x hours whose posts do better most surely, if any clearly does.

        A score test of each window is held against the largest that any window reaches when the
        residuals of whole days, and then of whole accounts, have their signs flipped at random:
        Westfall and Young's (1993) max-T, by a wild cluster bootstrap. So is the interval.
        """
        expected, members = self._expected, windows.T.astype(float)
        with one_blas_thread:
            due = np.bincount(self.hour, expected, _HOURS) @ members
            excess = np.bincount(self.hour, self.outcome, _HOURS) @ members - due
            share = due / expected.sum()
            plain = np.sqrt(np.maximum(self._dispersion(expected) * due * (1 - share), _TINY))
            judged = self._has_enough(due)
            clear, bars = judged.copy(), []
            for scores in self._scores(expected, self.hour, _HOURS):
                scores = scores @ members - scores.sum(axis=1, keepdims=True) * share
                # A few clusters can agree by chance, so the error is never below the plain one.
                error = np.maximum(np.sqrt((scores**2).sum(axis=0)), plain)
                signs = rng.choice(np.array([-1, 1], np.float32), (_FLIPS, len(scores)))
                flipped = signs @ (scores / error)[:, judged].astype(np.float32)
                bars.append(float(np.quantile(flipped.max(axis=1, initial=0), 1 - FALSE_ALARMS)))
                clear &= excess / error > bars[-1]
        if not clear.any():
            return None
        window = int(np.argmax(np.where(clear, excess / plain, -np.inf)))
        lift = self.lifts(windows[window].astype(np.intp))
        low, high = lift.interval(max(bars))
        return Best(window, *map(float, (lift.value[1], low[1], high[1]))) if low[1] > 1 else None

    @cached_property
    def _expected(self) -> Floats:
        """If the time of posting made no difference."""
        return _fit(self.outcome, self.factors[::-1], np.ones(len(self.outcome)))[0]

    @cached_property
    def _inflation(self) -> Floats:
        """Fitting draws a small group's residuals in. This restores them, as HC2 does."""
        kept = np.ones(len(self.outcome))
        for factor in self.factors:
            kept *= 1 - self._expected / (np.bincount(factor, self._expected)[factor] + _TINY)
        return np.asarray(np.maximum(kept, 0.1) ** -0.5)

    def _has_enough(self, due: Floats) -> Bools:
        least = _LEAST_EXPECTED * self.outcome[self.outcome > 0].mean()
        return np.asarray(np.minimum(due, self.outcome.sum() - due) >= least)

    def _dispersion(self, fitted: Floats) -> float:
        return float((((self.outcome - fitted) * self._inflation) ** 2).sum() / fitted.sum())

    def _scores(self, fitted: Floats, slot: Ints, slots: int) -> list[Floats]:
        """Summed residuals, as days x slots and, if there are enough, as accounts x slots."""
        residuals = self.outcome - fitted
        scores = [_sums(self.day, slot, slots, residuals * self._inflation)]
        if _effective(np.bincount(self.account, self.outcome).astype(float)) >= _LEAST_ACCOUNTS:
            scores.append(_sums(self.account, slot, slots, residuals))
        return scores

    def _information(self, fitted: Floats, slot: Ints, slots: int) -> Floats:
        """Fisher's, for each slot against the rest, less the part that each factor takes."""
        from scipy.sparse import csr_array

        totals = np.bincount(slot, fitted, slots)
        whole = np.maximum(totals * (1 - totals / totals.sum()), _TINY)
        information = whole.copy()
        for factor in self.factors:
            cells = csr_array((fitted, (factor, slot)), (int(factor.max()) + 1, slots))
            taken = cells.power(2).T @ (1 / (cells.sum(axis=1) + _TINY))
            information *= np.clip((totals - taken) / whole, 0, 1)
        return np.asarray(information)


def _fit(outcome: Floats, factors: Sequence[Ints], start: Floats) -> tuple[Floats, Floats]:
    """Iterative proportional fitting: each post's mean, and the first factor's effects."""
    fitted, totals = start.copy(), [np.bincount(factor, outcome) for factor in factors]
    effect = np.ones(len(totals[0]))
    for _ in range(_MOST_ROUNDS):
        misfit = 0.0
        for factor, found in zip(factors, totals, strict=True):
            due = np.bincount(factor, fitted)
            misfit = max(misfit, np.abs(found - due).sum() / found.sum())
            ratio = found / np.maximum(due, _TINY)
            fitted *= ratio[factor]
            if found is totals[0]:
                effect *= ratio
        if misfit < _TOLERANCE:
            break
    return fitted, effect


def shrunk(lifts: Ratios, towards: Floats | float = 1.0) -> Floats:
    """Each estimate drawn in as far as noise explains their spread (DerSimonian and Laird 1986)."""
    known = lifts.error > 0
    gap, weight = np.log(lifts.value / towards)[known], lifts.error[known] ** -2
    spread = max(0.0, (weight @ gap**2 - len(gap)) / max(weight.sum(), _TINY))
    kept = np.zeros(len(known))
    kept[known] = gap * spread / (spread + 1 / weight)
    return np.asarray(towards * np.exp(kept))
