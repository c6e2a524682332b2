"""The decision tree, and with it the base of the models that scikit-learn fits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.class_weight import compute_class_weight

from swarmsift.control import Control
from swarmsift.models.cart import Cart
from tests.models.test_kernels import seeds
from tests.support.estimators import every_answer, out_of_fold, random_rows

CART = Cart()


def coarse_rows(*arguments, **options):
    """Rounded, so that equal rows with other targets share a leaf and their weights matter."""
    data = random_rows(*arguments, **options)
    data.rows.matrix[:] = data.rows.matrix.round()
    return data


def expected_values(data, trains, new_rows):
    values, truth, weights = data.rows.matrix.T[trains], data.truth[trains], data.rows.weights[trains]
    if data.is_regression:
        return DecisionTreeRegressor(random_state=0).fit(values, truth, weights).predict(new_rows)[:, None]
    classes, places = np.unique(truth, return_inverse=True)
    if data.balanced:
        weights = weights * compute_class_weight("balanced", classes=classes, y=truth, sample_weight=weights)[places]
    shares = np.zeros((len(new_rows), data.rows.n_classes))
    shares[:, classes] = DecisionTreeClassifier(random_state=0).fit(values, truth, weights).predict_proba(new_rows)
    return shares[:, -data.task.n_outputs :]


@settings(max_examples=30)
@given(seeds, st.sampled_from([0, 2, 5]), st.booleans(), st.sampled_from(["five folds", "ordered", "leave one out"]))
def test_cross_validation_gives_the_leaves_of_scikit_learns_tree(seed, n_classes, weighted, layout):
    data = coarse_rows(seed, n_classes, weighted=weighted, balanced=n_classes > 0 and not weighted, layout=layout)
    found = out_of_fold(CART, data)
    for fold in range(data.rows.n_folds):
        held = data.rows.folds == fold
        expected = expected_values(data, data.trains(fold), data.rows.matrix.T[held])
        assert found[held[data.held_out]] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_predictor_and_both_exports_give_the_same_leaves(n_classes, weighted):
    data = coarse_rows(1, n_classes, weighted=weighted, balanced=n_classes > 0)
    new_rows = data.rows.matrix.T.astype(float)
    for found in every_answer(CART.fit(data, {}, Control(1)), new_rows):
        assert found == pytest.approx(expected_values(data, slice(None), new_rows))


class Logistic(Cart):
    """An estimator with decision values besides its shares."""

    def fitted_estimator(self, training, parameters):
        return LogisticRegression().fit(training.matrix.astype(float), training.truth)

    def onnx(self, op, estimator, matrix):
        return op("Softmax", op("Add", op("MatMul", matrix, estimator.coef_.T), estimator.intercept_), axis=1)


def test_an_estimator_with_decision_values_is_still_exported_by_its_shares():
    data = random_rows(0, 3)
    shares, *exported = every_answer(Logistic().fit(data, {}, Control(1)), data.rows.matrix.T.astype(float))
    for found in exported:
        assert found == pytest.approx(shares)
