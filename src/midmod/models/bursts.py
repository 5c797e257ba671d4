"""Bursts in hourly counts: Kleinberg's (2002) two states, over a baseline that bursts cannot move.

Counts come as days x 24, and ``exposure`` says how much of the study each hour holds.
"""

import math

import numpy as np

from midmod.runtime.arrays import Floats, Ints

_BURST_RATE = 6.0
"""The burst state's multiple of the baseline. It wins from (6 - 1) / ln 6 = 2.8 times."""
_LEVEL_DAYS = 45
"""The level is a mean over at most this many days each way. Slower change is gradual."""
_LEAST_REPEATS = 3
_PRIOR_POSTS = 3.0
_ROUNDS = 20


def moving_sum(values: Floats, reach: int) -> Floats:
    """The sum of each value and of up to ``reach`` on either side."""
    totals, at = np.concatenate([[0.0], np.cumsum(values)]), np.arange(len(values))
    sums: Floats = totals[np.minimum(at + reach + 1, len(at))] - totals[np.maximum(at - reach, 0)]
    return sums


def volume_of(others: Ints) -> Floats:
    """An exposure from the counts of other posts, smoothed so that a quiet hour is not zero."""
    hourly = others.ravel().astype(float)
    ordinary = np.minimum(moving_sum(hourly, 84) / 169, np.median(others.mean(axis=1)))
    smooth: Floats = hourly + moving_sum(hourly, 2) / 5 + ordinary / 2 + 0.01
    return smooth.reshape(others.shape)


def baseline(counts: Ints, exposure: Floats, hour_of_week: Ints) -> Floats:
    """The expected counts: exposure x a slow level x the daily and weekly rhythm.

    The factors are fitted in turn to counts that are clipped just above the last fit, a Huber-type
    estimate. What recurs lifts the fit round by round, and what does not stays clipped.
    """
    days = len(counts)
    rhythms = [hour_of_week % 24]
    if np.count_nonzero(exposure) >= _LEAST_REPEATS * 168:
        rhythms += [hour_of_week // 24, hour_of_week]
    # A day on which the rest of the study surges must not outvote the ordinary days.
    daily = exposure.sum(axis=1, keepdims=True)
    weight = 1 / np.maximum(1, daily / np.median(daily[daily > 0]))
    reach = min(_LEVEL_DAYS, days // 2)
    level = np.full((days, 1), counts.sum() / exposure.sum())
    shape = exposure.astype(float)
    factors = [np.ones(168) for _ in rhythms]
    for step in range(_ROUNDS):
        seen = _clipped(counts, level * shape) * weight
        found, due = (moving_sum(each.sum(axis=1), reach) for each in (seen, shape * weight))
        level = ((found + 0.5) / np.maximum(due, 1e-9))[:, None]
        if step < _ROUNDS // 3:
            continue  # The level settles first, or a large burst would be taken for the rhythm.
        for slot, factor in zip(rhythms, factors, strict=True):
            shape /= factor[slot]
            found, due = (
                np.bincount(slot.ravel(), each.ravel(), 168).astype(float)
                for each in (seen, level * shape * weight)
            )
            factor[:] = (found + _PRIOR_POSTS) / (due + _PRIOR_POSTS)
            shape *= factor[slot]
    expected: Floats = level * shape
    return expected


def _clipped(counts: Ints, expected: Floats) -> Floats:
    def ceiling(mean: Floats) -> Floats:
        return np.asarray(1.5 * mean + np.sqrt(mean) + 1)

    hourly = np.minimum(counts, ceiling(expected))
    excess = hourly.sum(axis=1) / ceiling(expected.sum(axis=1))
    clipped: Floats = hourly / np.maximum(excess, 1)[:, None]
    return clipped


def burst_spans(counts: Ints, expected: Floats) -> list[tuple[int, int]]:
    """The runs of hours, as start and stop, that the likeliest path spends in the burst state.

    Entering it costs the logarithm of the number of hours and a little more, so that chance alone
    seldom gives even one burst.
    """
    gains = (counts * math.log(_BURST_RATE) - (_BURST_RATE - 1) * expected).ravel()
    cost = math.log(len(gains)) + 3
    spans: list[tuple[int, int]] = []
    # With two states Viterbi's search is one pass, which follows the gain since ``start``.
    start, stop, gain, best = 0, 0, 0.0, 0.0
    for hour, step in enumerate([*gains.tolist(), -math.inf], start=1):
        gain += step
        if gain > best:
            best, stop = gain, hour
        elif gain <= max(0.0, best - cost):
            if best > cost:
                spans.append((start, stop))
            start, gain, best = hour, 0.0, 0.0
    return spans
