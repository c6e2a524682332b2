"""The compiled classifiers against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from swarmsift.control import Control
from swarmsift.metrics.accuracy import Accuracy
from swarmsift.models.batch import FRAGILE, SOUND
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.registry import models
from swarmsift.models.svm import model as svm_model
from swarmsift.models.svm.memory import class_layout
from swarmsift.tables.tasks import Classification
from tests.support.tables import oracle_classifier

seeds = st.integers(0, 10_000)


def problem(seed, rows=None, classes=None, columns=None):
    """Shape, balance, overlap and the share of repeated rows all come from the seed."""
    rng = np.random.default_rng(seed)
    rows, classes = rows or int(rng.integers(200, 400)), classes or int(rng.choice([2, 2, 3, 7]))
    columns = columns or int(rng.choice([1, 2, 5, 17, 60]))
    labels = rng.choice(classes, rows, p=rng.dirichlet(np.full(classes, 4)))
    labels[:classes] = np.arange(classes)
    values = rng.normal(size=(rows, columns)) + rng.normal(size=(classes, columns))[labels] * rng.uniform(0, 2)
    copies = rng.integers(classes, rows, (2, int(rng.choice([0, rows // 3]))))
    values[copies[0]], labels[copies[0]] = values[copies[1]], labels[copies[1]]
    values = ((values - values.mean(axis=0)) / np.ptp(values, axis=0)).astype(np.float32)
    return values, labels, rng.permutation(rows) % 5


def validator_for(values, labels, folds, classifier, balanced=False, ordered=False):
    task = Classification(tuple(f"class {label}" for label in range(labels.max() + 1)))
    matrix, offsets = np.ascontiguousarray(values.T), np.arange(values.shape[1] + 1)
    data = FoldedRows.of(task, matrix, offsets, labels, balanced=balanced, folds=folds, ordered=ordered)
    return CrossValidator("test", data, models("classification")[classifier], Accuracy(), Control(1))


def ours(values, labels, folds, classifier, parameters, balanced=False, ordered=False):
    validator = validator_for(values, labels, folds, classifier, balanced, ordered)
    batch = validator.predict(np.ones((1, values.shape[1]), bool), validator.model.space.points(1, **parameters))
    return batch.predictions[0], batch.status[0]


def theirs(values, labels, folds, classifier, parameters, balanced=False):
    model = oracle_classifier(classifier, parameters, balanced)
    return cross_val_predict(model, values.astype(float), labels, cv=PredefinedSplit(folds))


@settings(max_examples=120)
@given(seeds, st.floats(-5, 15), st.floats(-15, 3), st.booleans())
def test_svm_scores_as_libsvm_does(seed, log_c, log_gamma, balanced):
    values, labels, folds = problem(seed)
    parameters = {"C": 2**log_c, "gamma": 2**log_gamma}
    predicted, status = ours(values, labels, folds, "svm", parameters, balanced)
    expected = theirs(values, labels, folds, "svm", parameters, balanced)
    # With class weights and every row at its bound, libsvm's own answer is decided by rounding.
    if not (balanced and status == FRAGILE):
        assert (predicted == labels).mean() == pytest.approx((expected == labels).mean(), abs=0.01)
    assert status in (SOUND, FRAGILE)


@pytest.mark.parametrize("C, gamma", [(1000, 0.3), (10, 3), (30_000, 0.001)])
def test_fits_that_stop_early_give_libsvm_s_labels(C, gamma):
    rng, labels = np.random.default_rng(0), np.arange(360) % 12
    values = ((rng.normal(size=(360, 14)) + rng.normal(size=(12, 14))[labels]) / 8).astype(np.float32)
    folds = np.arange(360) % 5
    assert class_layout(validator_for(values, labels, folds, "svm").data.rows, balanced=False).may_stop_early
    predicted, _ = ours(values, labels, folds, "svm", {"C": C, "gamma": gamma})
    assert (predicted != theirs(values, labels, folds, "svm", {"C": C, "gamma": gamma})).mean() < 0.01


def test_no_fit_stops_early_where_one_changed_vote_would_show():
    rows = validator_for(*problem(0, rows=90, classes=3), "svm").data.rows
    assert not class_layout(rows, balanced=False).may_stop_early


@pytest.mark.parametrize("C, gamma", [(1e-9, 1), (1e6, 1e-7), (1e4, 1e4), (1, 1e9), (1, 1e-12)])
def test_svm_at_extreme_parameters(C, gamma):
    values, labels, folds = problem(3, rows=301, classes=2, columns=5)
    predicted, _ = ours(values, labels, folds, "svm", {"C": C, "gamma": gamma})
    expected = theirs(values, labels, folds, "svm", {"C": C, "gamma": gamma})
    assert (predicted == labels).mean() == pytest.approx((expected == labels).mean(), abs=0.01)


@settings(max_examples=25)
@given(seeds, st.floats(-2, 7))
def test_linear_svm_scores_as_libsvm_does(seed, log_c):
    values, labels, folds = problem(seed)
    predicted, _ = ours(values, labels, folds, "linear_svm", {"C": 2**log_c})
    expected = theirs(values, labels, folds, "linear_svm", {"C": 2**log_c})
    assert (predicted == labels).mean() == pytest.approx((expected == labels).mean(), abs=0.01)


@settings(max_examples=60)
@given(seeds, st.sampled_from([1, 2, 5, 16, 120]))
def test_knn_predicts_as_scikit_learn_does(seed, k):
    values, labels, folds = problem(seed)
    predicted, _ = ours(values, labels, folds, "knn", {"k": k})
    assert (predicted != theirs(values, labels, folds, "knn", {"k": k})).mean() <= 0.01


def test_knn_tells_near_copies_apart_far_from_the_centre():
    values, labels, folds = problem(6, rows=300, classes=2, columns=20)
    values = (values * 1e-3 + np.random.default_rng(0).integers(0, 2, (300, 1))).astype(np.float32)
    assert (ours(values, labels, folds, "knn", {"k": 1})[0] == theirs(values, labels, folds, "knn", {"k": 1})).all()


def test_of_equally_near_rows_the_earliest_wins():
    rng = np.random.default_rng(0)
    values, labels, folds = rng.integers(0, 2, (150, 3)).astype(np.float32), rng.integers(0, 3, 150), np.arange(150) % 5
    predicted, _ = ours(values, labels, folds, "knn", {"k": 1})
    assert (predicted == theirs(values, labels, folds, "knn", {"k": 1})).all()


@pytest.mark.parametrize(
    "classifier, parameters", [("knn", {"k": 1}), ("knn", {"k": 4}), ("svm", {"C": 10, "gamma": 1})]
)
def test_leave_one_out(classifier, parameters):
    values, labels, _ = problem(1, rows=67, classes=3, columns=4)
    predicted, _ = ours(values, labels, np.arange(67), classifier, parameters)
    assert (predicted == theirs(values, labels, np.arange(67), classifier, parameters)).all()


@pytest.mark.parametrize("classifier, parameters", [("knn", {"k": 3}), ("svm", {"C": 10, "gamma": 1}), ("cart", {})])
def test_ordered_folds_train_on_earlier_rows_only(classifier, parameters):
    values, labels, folds = problem(2, classes=3, columns=4)
    predicted, _ = ours(values, labels, folds - 1, classifier, parameters, ordered=True)
    assert (predicted[folds == 0] == -1).all()
    for fold in range(1, 5):
        model = oracle_classifier(classifier, parameters).fit(values[folds < fold], labels[folds < fold])
        assert (predicted[folds == fold] == model.predict(values[folds == fold])).all()


@pytest.mark.parametrize("classes", [2, 4])
def test_a_small_kernel_cache_changes_no_prediction(classes, monkeypatch):
    values, labels, folds = problem(5, classes=classes, columns=60)
    roomy, _ = ours(values, labels, folds, "svm", {"C": 3000, "gamma": 0.01})
    monkeypatch.setattr(svm_model, "MOST_CACHED_KERNEL_VALUES", 1)
    assert (ours(values, labels, folds, "svm", {"C": 3000, "gamma": 0.01})[0] == roomy).all()


def test_a_class_that_a_fold_never_trains_on_is_never_predicted_there():
    values, labels, folds = problem(4, classes=3, columns=4)
    folds[labels == 0] = 2
    predicted, _ = ours(values, labels, folds, "svm", {"C": 10, "gamma": 1})
    assert (predicted == theirs(values, labels, folds, "svm", {"C": 10, "gamma": 1})).mean() > 0.99
    assert (predicted[folds == 2] != 0).all()
