"""Bayesian logistic regression: Newton's method finds the mode, Laplace's gives the spread.

See Bishop, Pattern Recognition and Machine Learning (2006), section 4.5. The prior's scales are
those of Gelman, Jakulin, Pittau and Su (2008), with normal tails so that there is one mode.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from midmod.errors import InputError
from midmod.models.inputs import (
    as_features,
    as_labels,
    as_numbers,
    as_weights,
    blocks,
    standard_errors,
)
from midmod.runtime.arrays import Array, Bools, Floats
from midmod.runtime.blas import one_blas_thread
from midmod.runtime.kernels import kernel

SLOPE_SD = 2.5
INTERCEPT_SD = 10.0

_LARGE = 50_000
_MOST_PASSES = 300
_NEAR = 0.01
"""Newton's method ends within about this many posterior SDs of the mode."""


@dataclass(frozen=True)
class Scaler:
    """Standardises columns. A missing value becomes 0, the mean, and so does a constant column."""

    mean: Floats
    factor: Floats
    """One over the standard deviation of a column's known values, or 0 if they do not vary."""

    @classmethod
    def fit(cls, x: Array, weights: Array | None = None) -> "Scaler":
        x = as_features(x)
        mean, sd = _moments(np.ascontiguousarray(x), as_weights(weights, len(x)))
        if not np.isfinite(mean).all():
            column = np.argmin(np.isfinite(mean))
            raise InputError(f"Feature {column} has an infinite value. Use NaN for unknown.")
        varies = sd > max(float(np.finfo(x.dtype).eps), 1e-13) * np.abs(mean)
        return cls(mean, np.divide(1, sd, out=np.zeros_like(sd), where=varies))

    def transform(self, x: Array) -> Floats:
        """A scaled copy, in single precision if ``x`` is."""
        x = as_features(x, len(self.mean))
        return _scaled(np.ascontiguousarray(x), self.mean, self.factor)


@kernel
def _moments(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean and standard deviation of each column's known values."""
    count, mean, squares = np.zeros(x.shape[1]), np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for row in range(len(x)):
        values, weight = x[row], weights[row]
        for column in range(len(values)):
            known = not math.isnan(values[column])
            count[column] += weight if known else 0.0
            mean[column] += weight * values[column] if known else 0.0
    for column in range(len(mean)):
        count[column] = count[column] if count[column] else 1.0
        mean[column] /= count[column]
    # The gaps' own mean undoes the first pass's rounding, which would make a constant vary.
    gaps = np.zeros(x.shape[1])
    for row in range(len(x)):
        values, weight = x[row], weights[row]
        for column in range(len(values)):
            gap = 0.0 if math.isnan(values[column]) else values[column] - mean[column]
            gaps[column] += weight * gap
            squares[column] += weight * gap * gap
    for column in range(len(mean)):
        error = gaps[column] / count[column]
        mean[column] += error
        squares[column] = math.sqrt(max(squares[column] / count[column] - error * error, 0.0))
    return mean, squares


@kernel
def _scaled(x: Floats, mean: Floats, factor: Floats) -> Floats:
    scaled = np.empty_like(x)
    for row in range(len(x)):
        values, into = x[row], scaled[row]
        for column in range(len(values)):
            value = (values[column] - mean[column]) * factor[column]
            into[column] = 0.0 if math.isnan(value) else value
    return scaled


@dataclass(frozen=True)
class Posterior:
    """A normal distribution over the coefficients, of which the intercept is the first."""

    mean: Floats
    covariance: Floats

    def logits(self, x: Array, offset: Array | float = 0.0) -> Floats:
        """Each row's most probable log odds."""
        x = as_features(x, len(self.mean) - 1)
        logits = np.empty(len(x))
        with one_blas_thread:
            for rows in blocks(x):
                logits[rows] = x[rows] @ self.mean[1:]
        logits += self.mean[0] + offset
        return logits

    def logit_sd(self, x: Array) -> Floats:
        """The posterior standard deviation of each row's log odds."""
        x = as_features(x, len(self.mean) - 1)
        variance = np.empty(len(x))
        with one_blas_thread:
            for rows in blocks(x):
                block = x[rows].astype(np.float64, copy=False)
                mixed = block @ self.covariance[1:, 1:] + 2 * self.covariance[0, 1:]
                variance[rows] = np.vecdot(mixed, block)
        np.maximum(variance + self.covariance[0, 0], 0, out=variance)
        return np.sqrt(variance)

    def probability(self, x: Array, offset: Array | float = 0.0) -> Floats:
        """The posterior predictive probability, by the Laplace bridge (MacKay, 1998).

        This is the mean of the beta distribution that has the same mode and curvature in log
        odds, which comes to the sigmoid of the mode. Averaging over the normal instead ignores
        the posterior's skew, and far overstates rare events in rows with rare features.
        """
        return sigmoid(self.logits(x, offset))

    def interval(
        self, x: Array, level: float = 0.9, offset: Array | float = 0.0
    ) -> tuple[Floats, Floats]:
        """The low and high ends of each row's credible interval for its probability."""
        logits, margin = self.logits(x, offset), standard_errors(level) * self.logit_sd(x)
        return sigmoid(logits - margin), sigmoid(logits + margin)

    def coefficient_interval(self, level: float = 0.9) -> tuple[Floats, Floats]:
        """The low and high ends of each coefficient's credible interval."""
        margin = standard_errors(level) * np.sqrt(np.diag(self.covariance))
        return self.mean - margin, self.mean + margin

    def draws(self, n: int, rng: np.random.Generator) -> Floats:
        """``n`` rows of plausible coefficients."""
        with one_blas_thread:
            return rng.multivariate_normal(self.mean, self.covariance, n, method="cholesky")


def sigmoid(logits: Array) -> Floats:
    with np.errstate(over="ignore"):
        probabilities: Floats = 1 / (1 + np.exp(-logits))
    return probabilities


def fit_logistic(
    x: Array,
    y: Array,
    *,
    weights: Array | None = None,
    offset: Array | None = None,
    prior_mean: Array | float | None = None,
    prior_sd: Array | float = SLOPE_SD,
    start: Array | None = None,
) -> Posterior:
    """The posterior of ``y ~ sigmoid(intercept + x @ slopes + offset)``, for scaled ``x``.

    A row counts as ``weights`` cases. The priors are independent normals. ``prior_mean`` and
    ``prior_sd`` are one number for all slopes or one per slope, and the intercept's prior is then
    wide; with one more value, the first is the intercept's. ``start`` is a guess at the posterior
    mean, such as a similar fit's, and only saves time.
    """
    x = as_features(x)
    rows, columns = x.shape
    if rows < _LARGE:  # Once, and not in every pass.
        x = np.ascontiguousarray(x, np.float64)
    sd = _per_coefficient(prior_sd, columns, INTERCEPT_SD, "prior_sd")
    if (sd <= 0).any():
        raise InputError(f"prior_sd must be above 0, not {sd.min()}.")
    problem = _Problem(
        x,
        as_labels(y, rows),
        as_weights(weights, rows),
        np.zeros(rows) if offset is None else as_numbers(offset, rows, "offsets"),
        _per_coefficient(0.0 if prior_mean is None else prior_mean, columns, 0.0, "prior_mean"),
        sd**-2,
    )
    with one_blas_thread, np.errstate(invalid="ignore"):
        if start is not None:
            return _newton(problem, as_numbers(start, columns + 1, "starting coefficients"))
        return _newton(problem, _first_guess(problem))


def _per_coefficient(values: Array | float, slopes: int, intercept: float, name: str) -> Floats:
    values = np.full(slopes, values) if np.ndim(values) == 0 else np.asarray(values)
    if len(values) == slopes:
        values = np.concatenate(([intercept], values))
    return as_numbers(values, slopes + 1, f"values of {name}")


@dataclass(frozen=True)
class _Problem:
    x: Floats
    y: Bools
    weights: Floats
    offset: Floats
    prior_mean: Floats
    prior_precision: Floats

    def class_weights(self) -> tuple[float, float]:
        positive = float(self.weights @ self.y)
        return positive, float(self.weights.sum()) - positive

    def float_type(self) -> type[np.floating]:
        """Single precision halves the time, but its rounding must not drown the prior.

        The prior is all that holds collinear columns in place.
        """
        if len(self.x) < _LARGE:
            return np.float64
        rounding = min(self.class_weights()) * np.finfo(np.float32).eps
        least = self.prior_precision[1:].min(initial=1.0)
        return np.float32 if rounding < least / 2 else np.float64

    def derivatives(
        self, coefficients: Floats, float_type: type[np.floating]
    ) -> tuple[float, Floats, Floats]:
        """The negative log posterior, its gradient and its Hessian, from one pass over the rows."""
        gradient = self.prior_precision * (coefficients - self.prior_mean)
        loss = float(gradient @ (coefficients - self.prior_mean)) / 2
        hessian = np.diag(self.prior_precision)
        slopes, width = coefficients[1:].astype(float_type), len(coefficients)
        for rows in blocks(self.x):
            x = np.ascontiguousarray(self.x[rows], float_type)
            logits, odds = _logits(x @ slopes, coefficients[0], self.offset[rows])
            np.exp(odds, out=odds)
            rooted, known = (
                np.empty((len(x), width), float_type),
                (self.y[rows], self.weights[rows]),
            )
            loss += _row_terms(x, *known, logits, odds, np.log1p(odds), gradient, rooted)
            hessian += rooted.T @ rooted
        return loss, gradient, hessian

    def is_slight(self, step: Floats) -> bool:
        """Whether the step moves no row's log odds, and so no row's curvature, by over 2%."""
        slopes = step[1:].astype(self.x.dtype)
        return all(abs(self.x[rows] @ slopes + step[0]).max() < 0.02 for rows in blocks(self.x))


@kernel
def _logits(products: Floats, intercept: float, offset: Floats) -> tuple[Floats, Floats]:
    """Each row's log odds, and those of its less likely outcome, whose odds cannot overflow."""
    logits, lesser = np.empty(len(products)), np.empty(len(products))
    for row in range(len(products)):
        logits[row] = products[row] + (offset[row] + intercept)
        lesser[row] = -abs(logits[row])
    return logits, lesser


@kernel
def _row_terms(
    x: Floats,
    y: Bools,
    weights: Floats,
    logits: Floats,
    odds: Floats,
    log1p_odds: Floats,
    gradient: Floats,
    rooted: Floats,
) -> float:
    """Return the loss, add to the gradient, and fill in each row times its curvature's root."""
    loss, by_intercept = 0.0, 0.0
    by_slope, residual = np.zeros(x.shape[1], x.dtype), np.empty(1, x.dtype)
    for row in range(len(logits)):
        sign = -1.0 if y[row] else 1.0
        surprise = sign * logits[row]
        likelier = 1 / (1 + odds[row])
        residual[0] = sign * weights[row] * likelier * (1.0 if surprise > 0 else odds[row])
        rooted[row, 0] = math.sqrt(weights[row] * odds[row]) * likelier
        root, pull, features, scaled = rooted[row, 0], residual[0], x[row], rooted[row, 1:]
        for column in range(len(features)):
            scaled[column] = root * features[column]
            by_slope[column] += pull * features[column]
        by_intercept += pull
        loss += weights[row] * (max(surprise, 0.0) + log1p_odds[row])
    gradient[0] += by_intercept
    for column in range(len(by_slope)):
        gradient[column + 1] += by_slope[column]
    return loss


def _first_guess(problem: _Problem) -> Floats:
    """The fit to a sample of each class if there are many rows, or else the base rate."""
    if len(problem.x) >= _LARGE:
        classes = np.flatnonzero(problem.y), np.flatnonzero(~problem.y)
        kept = [rows[:: max(1, min(16, len(rows) // 4000))] for rows in classes]
        stands_for = [len(rows) / max(1, len(few)) for rows, few in zip(classes, kept, strict=True)]
        rows = np.concatenate(kept)
        y = problem.y[rows]
        weights = problem.weights[rows] * np.where(y, stands_for[0], stands_for[1])
        sample = replace(
            problem, x=problem.x[rows], y=y, weights=weights, offset=problem.offset[rows]
        )
        return _newton(sample, _first_guess(sample), near=10.0).mean
    guess = problem.prior_mean.copy()
    if not guess.any():
        positive, negative = problem.class_weights()
        typical_offset = problem.weights @ problem.offset / (positive + negative or 1)
        guess[0] = math.log((positive + 0.5) / (negative + 0.5)) - typical_offset
    return guess


def _newton(problem: _Problem, coefficients: Floats, near: float = _NEAR) -> Posterior:
    """Newton's method, with each step shortened until it lowers the loss (Armijo's rule)."""
    float_type = problem.float_type()
    loss, gradient, hessian = problem.derivatives(coefficients, float_type)
    if not (math.isfinite(loss) and np.isfinite(hessian).all()):
        raise InputError("The features have missing or infinite values. Scale them first.")
    rounding = 4 * float(np.finfo(float_type).eps)
    step, length = np.linalg.solve(hessian, gradient), 1.0
    for _ in range(_MOST_PASSES):
        decrement = float(gradient @ step)
        if abs(decrement) < near**2 or (decrement < 1 and problem.is_slight(step)):
            covariance = np.linalg.inv(hessian)
            return Posterior(coefficients - step, (covariance + covariance.T) / 2)
        trial = coefficients - length * step
        reached = problem.derivatives(trial, float_type)
        if reached[0] <= loss * (1 + rounding) - 1e-4 * length * decrement:
            coefficients, (loss, gradient, hessian) = trial, reached
            step, length = np.linalg.solve(hessian, gradient), min(1.0, 4 * length)
        else:
            length /= 4
    raise InputError("The regression did not converge. Scale the features, or lower prior_sd.")
