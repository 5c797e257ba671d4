from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from midmod.errors import InputError
from midmod.models.logistic import Posterior, Scaler, fit_logistic, sigmoid
from midmod.runtime.blas import one_blas_thread


def planted(rng, rows, coefficients):
    x = rng.normal(size=(rows, len(coefficients) - 1)) + 0.5 * rng.normal(size=(rows, 1))
    return x, rng.random(rows) < sigmoid(coefficients[0] + x @ coefficients[1:])


def assert_is_laplace(posterior, x, y, weights=1.0, offset=0.0, mean=0.0, sd=None):
    """The textbook gradient vanishes at the mean, and the covariance inverts the Hessian."""
    design = np.column_stack((np.ones(len(x)), x.astype(float)))
    sd = np.r_[10, np.full(x.shape[1], 2.5)] if sd is None else sd
    p = sigmoid(design @ posterior.mean + offset)
    gradient = design.T @ (weights * (p - y)) + (posterior.mean - mean) / sd**2
    covariance = np.linalg.inv((design.T * weights * p * (1 - p)) @ design + np.diag(sd**-2.0))
    assert gradient @ covariance @ gradient < 1e-4
    np.testing.assert_allclose(np.diag(posterior.covariance), np.diag(covariance), rtol=0.05)


def test_agrees_with_metropolis():
    rng = np.random.default_rng(0)
    x, y = planted(rng, 500, np.array([-1, 0.8, -0.5, 0]))
    design, sd = np.column_stack((np.ones(500), x)), np.array([10, 2.5, 2.5, 2.5])

    def density(chains):
        logits = chains @ design.T
        return logits @ y - np.log1p(np.exp(logits)).sum(1) - ((chains / sd) ** 2).sum(1) / 2

    chains, kept = np.zeros((40, 4)), []
    current = density(chains)
    for _ in range(1000):
        proposed = chains + 0.12 * rng.normal(size=chains.shape)
        reached = density(proposed)
        move = np.log(rng.random(40)) < reached - current
        chains, current = (
            np.where(move[:, None], proposed, chains),
            np.where(move, reached, current),
        )
        kept.append(chains)
    draws = np.concatenate(kept[200:])
    posterior = fit_logistic(x, y)
    assert (abs(posterior.mean - draws.mean(0)) < 0.2 * draws.std(0)).all()
    np.testing.assert_allclose(np.diag(posterior.covariance) ** 0.5, draws.std(0), rtol=0.06)
    sampled = sigmoid(draws @ design[:20].T)
    np.testing.assert_allclose(posterior.probability(x[:20]), sampled.mean(0), atol=0.005)
    ends = np.quantile(sampled, [0.05, 0.95], axis=0)
    np.testing.assert_allclose(posterior.interval(x[:20]), ends, atol=0.012)


def test_intervals_cover_planted_parameters_at_their_level():
    rng, truth, new = np.random.default_rng(1), np.array([-2, 1, -0.5, 0]), np.ones((1, 3))
    covered = []
    for _ in range(400):
        posterior = fit_logistic(*planted(rng, 800, truth))
        low, high = np.column_stack((posterior.coefficient_interval(), posterior.interval(new)))
        wanted = np.r_[truth, sigmoid(truth.sum())]
        covered.append((low < wanted) & (wanted < high))
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.9, atol=0.045)


@pytest.mark.parametrize(
    ("rows", "dtype", "weight"),
    [(300, float, 3), (60_000, np.float32, 3), (60_000, float, 3), (60_000, np.float32, 1e4)],
)
def test_weights_offsets_and_priors_with_collinear_columns(rows, dtype, weight):
    rng = np.random.default_rng(2)
    x, y = planted(rng, rows, np.array([-1, 1, -1]))
    x = np.column_stack((x, x.sum(1), np.zeros(rows))).astype(dtype)
    weights, offset = weight * rng.random(rows), rng.normal(size=rows)
    mean, sd = np.array([1, 0.5, 0, 0, 2]), np.array([3, 1, 2, 2, 0.5])
    posterior = fit_logistic(x, y, weights=weights, offset=offset, prior_mean=mean, prior_sd=sd)
    assert_is_laplace(posterior, x, y, weights, offset, mean, sd)
    assert posterior.mean[-1] == pytest.approx(2)


@pytest.mark.parametrize("start", [None, [50, -80, 300], [-1e4, 0, 0]])
@pytest.mark.parametrize("case", ["separated", "none", "all", "outlier", "empty"])
def test_hard_cases_converge(case, start):
    x = np.random.default_rng(3).normal(size=(0 if case == "empty" else 200, 2))
    y = {"none": x[:, 0] > 99, "all": x[:, 0] < 99}.get(case, x[:, 0] > 0)
    if case == "outlier":
        x[0] *= -1000
    posterior = fit_logistic(x, y, start=start)
    assert_is_laplace(posterior, x, y)
    assert np.isfinite(posterior.probability(x)).all()


def test_intercept_only():
    posterior = fit_logistic(np.empty((1000, 0)), np.arange(1000) < 200)
    assert posterior.probability(np.empty((1, 0))) == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("positives", [0, 1, 5])
def test_predictive_probability_of_a_rare_event_with_a_rare_feature(positives):
    """The exact answer, on a grid. Averaging over the normal gives 0.2 with no positives."""
    x, y = np.array([[-0.1], [-0.1], [10], [10]]), np.array([0, 1, 0, 1])
    counts = np.array([9890, 10, 100 - positives, positives])
    grid = np.stack(np.meshgrid(np.linspace(-11, -4, 300), np.linspace(-10, 1.5, 1500)), axis=-1)
    logits = grid[..., :1] + grid[..., 1:] * x[:, 0]
    log_density = (y * logits - np.logaddexp(0, logits)) @ counts - grid**2 @ [0.005, 0.08]
    density = np.exp(log_density - log_density.max())
    exact = np.tensordot(density, sigmoid(logits), 2) / density.sum()
    found = fit_logistic(x, y, weights=counts).probability(x)
    np.testing.assert_allclose(found, exact, rtol=0.01, atol=3e-4 * (positives == 0))


def test_draws_follow_the_posterior():
    posterior = Posterior(np.array([1.0, -2.0]), np.array([[1, 0.6], [0.6, 0.5]]))
    draws = posterior.draws(40_000, np.random.default_rng(4))
    np.testing.assert_allclose(np.cov(draws.T), posterior.covariance, atol=0.02)
    np.testing.assert_allclose(draws.mean(0), posterior.mean, atol=0.02)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scaler(dtype):
    nan = np.nan
    x = np.tile(np.array([[1, nan, 0.1], [nan, nan, 0.1], [5, nan, nan]], dtype), (500_000, 1))
    scaler = Scaler.fit(x)
    scaled = scaler.transform(np.array([[1, 7, 7], [nan, nan, nan], [7, 0, 0]], dtype))
    assert scaled.dtype == dtype
    assert scaled.tolist() == [[-1, 0, 0], [0, 0, 0], [2, 0, 0]]
    with pytest.raises(InputError, match="infinite"):
        Scaler.fit(np.array([[1, np.inf]], dtype))
    with pytest.raises(InputError, match="3 columns"):
        scaler.transform(x[:, :2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [[np.nan], [1]]}, "missing or infinite"),
        ({"x": [[np.inf], [1]]}, "missing or infinite"),
        ({"x": [0, 1]}, "one row per case"),
        ({"y": [0, 2]}, "0 or 1, not 2"),
        ({"y": [0]}, "each of 2 rows"),
        ({"weights": [1, -1]}, "at least 0"),
        ({"offset": [1, np.nan]}, "finite"),
        ({"prior_sd": 0}, "above 0"),
        ({"prior_mean": [0, 0, 0]}, "prior_mean"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        fit_logistic(**{"x": [[0], [1]], "y": [0, 1]} | change)


def test_blas_limit_is_lifted_after_overlapping_fits():
    def threads():
        return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

    x, y = planted(np.random.default_rng(5), 500, np.ones(9))
    with threadpool_limits(2, "blas"):
        before = threads()
        with one_blas_thread:
            assert 1 in threads()
        with ThreadPoolExecutor(4) as pool:
            means = list(pool.map(lambda _: fit_logistic(x, y).mean, range(40)))
        assert threads() == before
    assert (means == means[0]).all()
