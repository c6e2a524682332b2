"""Support vector regression, row weights and scores, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR

from swarmsift.control import Control
from swarmsift.models.batch import FRAGILE, SOUND, Batch
from swarmsift.models.folded import FoldedRows
from swarmsift.models.registry import models
from swarmsift.models.svm import model as svm_model
from swarmsift.tables.tasks import Classification, Regression
from swarmsift.threads import scratch_of
from tests.models.test_kernels import problem, seeds

KERNELS = {"svm": "rbf", "linear_svm": "linear"}
each_kernel = pytest.mark.parametrize("name", KERNELS)


def folded(task, values, truth, weighted, **layout):
    weights = np.random.default_rng(0).gamma(2, 0.5, len(truth)) if weighted else None
    offsets = np.arange(values.shape[1] + 1)
    return FoldedRows.of(task, np.ascontiguousarray(values.T), offsets, truth, weights=weights, **layout)


def numbers(seed, rows=130, columns=None, weighted=False, spread=1.0, **layout):
    """A target of that spread, whose noise comes from the seed."""
    values, _, folds = problem(seed, rows, columns=columns)
    rng = np.random.default_rng(seed)
    truth = values[:, 0] + np.sin(6 * values[:, -1]) + rng.normal(0, rng.uniform(0, 0.5), rows)
    return folded(Regression(), values, spread * (3 + truth / truth.std()), weighted, **{"folds": folds} | layout)


def ours(name, data, parameters):
    """The out-of-fold outputs, in the target's units, and the status."""
    model = models(data.task.name)[name]
    batch = Batch.pending(np.ones((1, data.n_features), bool), data.n_rows, np.zeros(1, np.int64), data.task.n_outputs)
    model.worker(data, scratch_of(0), Control(1))(batch, model.space.columns(model.space.points(1, **parameters)))
    return data.target_mean + data.target_spread * batch.outputs[0, data.held_out].astype(float), batch.status[0]


def theirs(name, data, parameters):
    values = data.rows.matrix.T.astype(float)
    outputs = np.zeros((data.n_rows, data.task.n_outputs))
    for fold in range(data.rows.n_folds):
        trains, held = data.trains(fold), data.rows.folds == fold
        oracle = (SVR if data.is_regression else SVC)(kernel=KERNELS[name], tol=1e-4, **parameters)
        oracle.fit(values[trains], data.truth[trains], data.training_weights(trains))
        output = oracle.predict if data.is_regression else oracle.decision_function
        outputs[held] = output(values[held]).reshape(held.sum(), -1)
    return outputs[data.held_out]


def assert_regresses_alike(name, data, parameters):
    predicted, status = ours(name, data, parameters)
    assert status == SOUND
    assert predicted == pytest.approx(theirs(name, data, parameters), abs=0.02 * data.target_spread)


@each_kernel
@settings(max_examples=40)
@given(seeds, st.floats(-5, 8), st.floats(-8, 3), st.floats(-8, 0), st.booleans(), st.sampled_from([1, 300]))
def test_regression_predicts_as_libsvm_does(name, seed, log_c, log_gamma, log_epsilon, weighted, spread):
    parameters = {"C": spread * 2**log_c, "gamma": 2**log_gamma, "epsilon": spread * 2**log_epsilon}
    assert_regresses_alike(name, numbers(seed, weighted=weighted, spread=spread), parameters)


@pytest.mark.parametrize("layout", [{"folds": np.arange(45)}, {"folds": np.arange(45) // 9 - 1, "ordered": True}])
def test_regression_in_leave_one_out_and_ordered_folds(layout):
    assert_regresses_alike("svm", numbers(1, 45, 4, **layout), {"C": 10, "gamma": 1, "epsilon": 0.1})


@pytest.mark.parametrize("columns", [5, 60])
def test_a_small_kernel_cache_changes_no_regression(columns, monkeypatch):
    data, parameters = numbers(2, columns=columns), {"C": 300, "gamma": 0.1}
    roomy, _ = ours("svm", data, parameters)
    monkeypatch.setattr(svm_model, "MOST_CACHED_KERNEL_VALUES", 1)
    assert (ours("svm", data, parameters)[0] == roomy).all()


@each_kernel
@pytest.mark.parametrize("spread", [1e-60, 1e90])
def test_the_units_of_the_target_change_nothing(name, spread):
    model = models("regression")[name]
    predictions = []
    for data in numbers(3, folds=None), numbers(3, spread=spread, folds=None):
        predictor = model.fit(data, model.in_target_units(data, {}), Control(1))
        predictions.append(predictor.predict(data.rows.matrix.T.astype(float)).values)
    assert predictions[1] / spread == pytest.approx(predictions[0], abs=0.01)


@each_kernel
@pytest.mark.parametrize("epsilon", [0.1, 50], ids=["narrow tube", "no support vector"])
def test_a_regression_and_its_estimator_predict_as_libsvm_does(name, epsilon):
    data, parameters = numbers(4, columns=5, weighted=True, folds=None), {"C": 20, "gamma": 1, "epsilon": epsilon}
    values = data.rows.matrix.T.astype(float)
    expected = SVR(kernel=KERNELS[name], **parameters).fit(values, data.truth, data.rows.weights).predict(values)
    predictor = models("regression")[name].fit(data, parameters, Control(1))
    predicted = predictor.predict(values).values[:, 0]
    assert predicted == pytest.approx(expected, abs=0.01)
    assert predictor.estimator().predict(values) == pytest.approx(predicted)


@each_kernel
def test_a_sensitivity_is_the_margin_that_a_regression_loses_with_the_feature(name):
    data, model = numbers(5, columns=5, folds=None), models("regression")[name]
    mask, parameters = np.array([1, 1, 0, 1, 1], bool), {"C": 2, "gamma": 1}
    alphas = model.solve(data, mask, parameters, Control(1)).coefficients[:, 0].astype(float)

    def half_square_norm(columns):
        values = data.rows.matrix[columns].T.astype(float)
        return alphas @ pairwise_kernels(values, metric=KERNELS[name], filter_params=True, gamma=1) @ alphas / 2

    expected = [half_square_norm(mask) - half_square_norm(mask & (np.arange(5) != left)) for left in range(5)]
    assert model.sensitivities(data, mask, parameters, Control(1)) == pytest.approx(expected, rel=1e-3, abs=1e-3)


def classes(seed, n_classes, weighted, balanced):
    values, labels, folds = problem(seed, classes=n_classes)
    folds[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % 5
    return folded(
        Classification(tuple("abcdefg"[:n_classes])), values, labels, weighted, balanced=balanced, folds=folds
    )


@each_kernel
@settings(max_examples=30)
@given(seeds, st.sampled_from([2, 3, 7]), st.floats(0, 7), st.floats(-3, 3), st.booleans(), st.booleans())
def test_scores_are_the_decision_function(name, seed, n_classes, log_c, log_gamma, weighted, balanced):
    data, parameters = classes(seed, n_classes, weighted, balanced), {"C": 2**log_c, "gamma": 2**log_gamma}
    scores, status = ours(name, data, parameters)
    assert status in (SOUND, FRAGILE)
    if status == SOUND:  # even so, a row on the boundary of a pair may lose a whole vote
        assert (np.abs(scores - theirs(name, data, parameters)) < 0.02).mean() > 0.98


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_rows_whose_target_is_hidden_get_the_same_outputs(n_classes):
    data = classes(6, n_classes, True, False) if n_classes else numbers(6)
    held = data.rows.folds == 0
    parameters = {"C": 4, "gamma": 1}
    hidden = data.single_split(np.flatnonzero(~held), np.flatnonzero(held))
    assert ours("svm", hidden, parameters)[0] == pytest.approx(ours("svm", data, parameters)[0][held], abs=0.01)
