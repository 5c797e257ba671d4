import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from midmod.errors import InputError, TooLittleData
from midmod.models.forest import fit_forest
from midmod.models.logistic import sigmoid
from midmod.models.metrics import roc_auc


def mixed_features(rng, rows):
    """Plain, heavy-tailed, mostly zero and yes-or-no columns, half of which matter."""
    z = rng.normal(size=(rows, 16))
    x = np.hstack((z[:, :4], np.exp(3 * z[:, 4:8]), np.maximum(z[:, 8:12], 1), z[:, 12:] > 0.5))
    logits = z @ np.tile([1.2, 0.6, 0, 0], 4) * 0.8 + z[:, 0] * z[:, 4]
    return x, rng.random(rows) < sigmoid(logits)


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    (x, y), (new_x, new_y) = mixed_features(rng, 1200), mixed_features(rng, 4000)
    ours, theirs = fit_forest(x, y, 0), RandomForestClassifier(random_state=0).fit(x, y)
    np.testing.assert_allclose(ours.importances, theirs.feature_importances_, atol=0.012)
    assert set(np.argsort(-ours.importances)[:3]) == set(
        np.argsort(-theirs.feature_importances_)[:3]
    )
    expected = roc_auc(new_y, theirs.predict_proba(new_x)[:, 1])
    assert roc_auc(new_y, ours.probability(new_x)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("rows", [200, 9000])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e-300, -1])
def test_finds_the_one_column_that_varies(rows, value):
    y = np.arange(rows) >= 0.7 * rows
    x = np.zeros((rows, 9))
    x[:, 0], x[y, 5] = np.nan, value
    forest = fit_forest(x, y, 1, trees=10, rows_per_tree=300)
    assert forest.importances.tolist() == np.eye(9)[5].tolist()
    assert (forest.probability(x) == y).all()


def test_identical_rows_give_their_share_and_no_importance():
    forest = fit_forest(np.ones((1000, 3)), np.arange(1000) < 300, 2)
    assert forest.probability(np.zeros((1, 3))) == pytest.approx(0.3, abs=0.01)
    assert not forest.importances.any()


def test_the_random_state_fixes_the_forest():
    x, y = mixed_features(np.random.default_rng(3), 200)
    first, again, other = (fit_forest(x, y, state).importances.tolist() for state in (4, 4, 5))
    assert first == again != other


def test_bad_input():
    with pytest.raises(TooLittleData):
        fit_forest(np.empty((0, 2)), [], 0)
    with pytest.raises(InputError, match="2 columns"):
        fit_forest(np.eye(2), [0, 1], 0).probability(np.eye(3))
