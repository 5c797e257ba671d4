"""Bayesian logistic regression as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from midmod.errors import InputError
from midmod.models.inputs import as_weights
from midmod.models.logistic import SLOPE_SD, Posterior, Scaler, fit_logistic
from midmod.runtime.arrays import Array, Floats

_ACCEPTED = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class BayesianLogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for two classes, with credible intervals on coefficients and probabilities.

    Features need no scaling, and a missing value counts as the feature's mean. ``prior_sd`` is
    the prior's standard deviation for the change in log odds per standard deviation of a feature.

    After ``fit``, ``coef_`` and ``intercept_`` are the posterior means in the features' own units.

    >>> model = BayesianLogisticRegression().fit([[1], [2], [8], [9]], ["no", "no", "yes", "yes"])
    >>> model.predict([[0], [10]]).tolist()
    ['no', 'yes']
    """

    def __init__(self, prior_sd: float = SLOPE_SD) -> None:
        self.prior_sd = prior_sd

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row with a ``sample_weight`` of 3 counts as three cases, and narrows intervals so."""
        X, y = validate_data(self, X, y, **_ACCEPTED)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) != 2:
            found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
            raise InputError(f"Only binary classification is supported. The labels have {found}.")
        weights = as_weights(sample_weight, len(X))
        if not weights.any():
            raise InputError("The sample weights are all zero. Give some rows a weight above 0.")
        self.classes_, self.scaler_ = classes, Scaler.fit(X, weights)
        self.posterior_ = fit_logistic(
            self.scaler_.transform(X), labels, weights=weights, prior_sd=self.prior_sd
        )
        mean = self._in_own_units().mean
        self.intercept_, self.coef_ = mean[:1], mean[None, 1:]
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log odds of ``classes_[1]``."""
        scaled = self._scaled(X)
        return self.posterior_.logits(scaled)

    def predict_proba(self, X: Any) -> Floats:
        """The posterior predictive probability of each of ``classes_``."""
        scaled = self._scaled(X)
        probability = self.posterior_.probability(scaled)
        return np.column_stack((1 - probability, probability))

    def predict(self, X: Any) -> Array:
        is_second = self.decision_function(X) > 0
        predicted: Array = self.classes_[is_second.astype(np.intp)]
        return predicted

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """For each row, the low and high ends of the probability of ``classes_[1]``."""
        scaled = self._scaled(X)
        return np.column_stack(self.posterior_.interval(scaled, level))

    def coef_interval(self, level: float = 0.9) -> Floats:
        """Each coefficient's low and high ends. They are infinite if its feature never varied."""
        ends = np.column_stack(self._in_own_units().coefficient_interval(level))[1:]
        ends[self.scaler_.factor == 0] = -np.inf, np.inf
        return ends

    def intercept_interval(self, level: float = 0.9) -> tuple[float, float]:
        low, high = self._in_own_units().coefficient_interval(level)
        return float(low[0]), float(high[0])

    def _scaled(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.scaler_.transform(validate_data(self, X, reset=False, **_ACCEPTED))

    def _in_own_units(self) -> Posterior:
        check_is_fitted(self)
        unscale = np.diag(np.concatenate(([1.0], self.scaler_.factor)))
        unscale[0, 1:] = -self.scaler_.mean * self.scaler_.factor
        scaled = self.posterior_
        return Posterior(unscale @ scaled.mean, unscale @ scaled.covariance @ unscale.T)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags
