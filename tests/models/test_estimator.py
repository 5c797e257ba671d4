import doctest

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from midmod.models import estimator
from midmod.models.estimator import BayesianLogisticRegression
from midmod.models.logistic import sigmoid


def test_is_a_scikit_learn_estimator():
    check_estimator(BayesianLogisticRegression(), on_skip=None)


def test_the_example_runs():
    assert doctest.testmod(estimator) == (0, 2)


def test_results_are_in_the_features_own_units():
    rng = np.random.default_rng(0)
    x = rng.normal([50, -0.2], [20, 0.05], (5000, 2))
    y = rng.random(5000) < sigmoid(x @ [0.04, 10] - 1)
    padded = np.column_stack((x, np.full(5000, 7)))
    model = BayesianLogisticRegression().fit(padded, y)
    plain = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(x, y)
    assert model.coef_[0] == pytest.approx([*plain.coef_[0], 0], rel=2e-3)
    assert model.intercept_ == pytest.approx(plain.intercept_, rel=2e-3)

    design, p = np.column_stack((np.ones(5000), x)), plain.predict_proba(x)[:, 1]
    errors = np.diag(np.linalg.inv(design.T * (p * (1 - p)) @ design)) ** 0.5
    widths = np.diff([model.intercept_interval(0.95), *model.coef_interval(0.95)]).ravel()
    assert widths == pytest.approx([*(2 * 1.96 * errors), np.inf], rel=5e-3)
    low, high = model.predict_interval(padded).T
    assert ((low < p) & (p < high)).all()
