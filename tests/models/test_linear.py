"""Logistic regression and ridge against scikit-learn's, on tables of every shape."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_info, threadpool_limits

from swarmsift.control import Control
from swarmsift.metrics.calibration import by_class
from swarmsift.metrics.registry import metrics
from swarmsift.models.batch import SOUND
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.linear import newton, ridge
from swarmsift.models.linear import softmax as tiles
from swarmsift.models.linear.wald import Fit, wald_statistics
from swarmsift.models.pipeline import one_blas_thread
from swarmsift.models.registry import models
from swarmsift.tables.tasks import Classification, Regression

seeds = st.integers(0, 10_000)
both_tasks = pytest.mark.parametrize("n_classes", [0, 2, 3])  # a regression has 0 classes


def folded(values, signal, n_classes, offsets=None, **layout):
    """The classes are bands of the signal, of unequal size."""
    task, truth = Regression(), 500 + 80 * signal
    if n_classes:
        task = Classification(tuple(f"{label:03}" for label in range(n_classes)))
        truth = np.searchsorted(np.quantile(signal, (np.arange(1, n_classes) / n_classes) ** 1.2), signal)
    offsets = np.arange(values.shape[1] + 1) if offsets is None else np.array(offsets)
    layout = {"folds": np.arange(len(values)) % 5} | layout
    return FoldedRows.of(task, np.ascontiguousarray(values.T, np.float32), offsets, truth, **layout)


def generated(n_rows, n_columns, n_classes, seed=0, **layout):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1))
    signal = values[:, :3].sum(axis=1) + rng.normal(0, rng.choice([0.1, 2]), n_rows)
    return folded(values, signal, n_classes, **layout)


def model_of(data):
    return models(data.task.name)["linear"]


def validator_of(data, metric=None, threads=1):
    metric = metric or ("r2" if data.is_regression else "log_loss")
    return CrossValidator("test", data, model_of(data), metrics()[metric], Control(threads))


def oracle(data, parameter, trains):
    values, weights = data.rows.matrix.T.astype(float), data.training_weights(trains)
    if data.is_regression:
        return Ridge(parameter, solver="svd").fit(values[trains], data.truth[trains], weights)
    return LogisticRegression(C=parameter, solver="newton-cg", tol=1e-10, max_iter=500).fit(
        values[trains], data.truth[trains], weights
    )


def assert_agrees(data, outputs, fitted, rows):
    """`outputs` are as a batch holds them."""
    values = data.rows.matrix.T[rows].astype(float)
    if data.is_regression:
        assert outputs[:, 0] == pytest.approx(
            (fitted.predict(values) - data.target_mean) / data.target_spread, abs=1e-4
        )
    else:
        chances = softmax(by_class(outputs)[:, fitted.classes_], axis=1)
        assert (
            np.abs(chances - fitted.predict_proba(values)).max() < 0.02
        )  # classes that lie apart have logits in the hundreds


def check(data, parameter, folds=None):
    """Both the cross-validation and the fit on all rows."""
    batch = validator_of(data).predict(np.ones((1, data.n_features), bool), np.array([[parameter]]))
    assert batch.status[0] == SOUND
    for fold in folds or range(data.rows.n_folds):
        held = data.rows.folds == fold
        assert_agrees(data, batch.outputs[0, held], oracle(data, parameter, data.trains(fold)), held)
    model, every_row = model_of(data), slice(None)
    predictor = model.fit(data, model.space.named([parameter]), Control(1))
    outputs = (predictor.predict(data.rows.matrix.T.astype(float)).values - data.target_mean) / data.target_spread
    assert_agrees(data, outputs, oracle(data, parameter, every_row), every_row)


@pytest.fixture(autouse=True, scope="module")
def quick_oracles():
    with threadpool_limits(1):
        yield


@settings(max_examples=60)
@given(seeds, st.sampled_from([0, 2, 3, 7]), st.floats(-4, 3), st.booleans(), st.booleans(), st.booleans())
def test_it_fits_as_scikit_learn_does(seed, n_classes, exponent, weighted, balanced, ordered):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = rng.choice([70, 200, 500]), rng.choice([1, 4, 30, 90])
    layout = {"weights": rng.gamma(2, 0.5, n_rows) if weighted else None, "balanced": balanced and n_classes > 0}
    folds = np.arange(n_rows) % 3 - ordered
    check(generated(n_rows, n_columns, n_classes, seed, folds=folds, ordered=ordered, **layout), 10**exponent)


@both_tasks
def test_a_candidate_uses_only_the_columns_of_its_features(n_classes):
    data = generated(120, 7, n_classes, offsets=[0, 1, 4, 5, 7])
    mask = np.array([False, True, False, True])
    outputs = validator_of(data).predict(mask[None], np.ones((1, 1))).outputs[0]
    rows = data.rows._replace(matrix=data.rows.matrix[[1, 2, 3, 5, 6]])
    alone = replace(data, rows=rows)
    held = rows.folds == 3
    assert_agrees(alone, outputs[held], oracle(alone, 1, ~held), held)


@both_tasks
@pytest.mark.parametrize("n_columns", [8, 150])
def test_it_fits_unscaled_constant_and_collinear_columns_and_repeated_rows(n_classes, n_columns):
    rng = np.random.default_rng(1)
    numbers, levels = rng.normal(size=(100, n_columns)), np.eye(6)[rng.integers(0, 6, 100)]
    signal = numbers[:, 0] + numbers[:, 1] + levels[:, 0] + rng.normal(size=100)
    numbers[:, :3] = numbers[:, :3] * [1e3, 1e-2, 30] + [2e3, 0, 500]
    values = np.column_stack([numbers, levels, numbers[:, 0], np.full(100, 7)])
    values[-5:] = values[:5]
    check(folded(values, signal, n_classes), 10)


@both_tasks
def test_neither_a_huge_unit_nor_a_huge_offset_changes_a_barely_penalised_fit(n_classes):
    rng = np.random.default_rng(2)
    values = rng.integers(-50, 50, (300, 3)).astype(float)
    signal = values.sum(axis=1) / 50 + rng.normal(size=300)
    point = np.array([[1e6 if n_classes else 1e-6]])
    plain, odd = (
        validator_of(folded(own, signal, n_classes)).predict(np.ones((1, 3), bool), point).outputs
        for own in (values, values * [1e15, 1, 1] + [0, 1e7, 0])
    )
    assert odd == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize("n_classes, n_columns", [(26, 12), (256, 3)])
def test_it_fits_many_classes(n_classes, n_columns):
    check(generated(1200, n_columns, n_classes), 1, folds=[4])


@pytest.mark.parametrize("n_classes", [3, 4])
def test_a_fold_that_lacks_a_class_fits_the_others_as_scikit_learn_does(n_classes):
    data = generated(150, 4, n_classes)
    check(data.refolded(np.where(data.truth == 1, 2, data.rows.folds)), 0.1)


@both_tasks
@pytest.mark.parametrize("n_columns", [5, 80])
@pytest.mark.parametrize("parameter", [1e-9, 1, 300])
def test_it_leaves_one_out(n_classes, n_columns, parameter):
    weights = np.random.default_rng(0).gamma(2, 0.5, 40)
    data = generated(40, n_columns, n_classes, folds=np.maximum(np.arange(40) - 2, -1), weights=weights)
    check(data, parameter, folds=[0, 17, 37])


@pytest.mark.parametrize("C", [1, 1e4, 1e9])
def test_a_fold_keeps_nothing_that_the_one_before_learnt_from_its_rows(C):
    """Each of the first rows has a column to itself, which tells its class to any fit that has seen it."""
    data = folded(np.eye(2000, 10), np.random.default_rng(0).normal(size=2000), 2)
    outputs = validator_of(data).predict(np.ones((1, 10), bool), np.array([[C]])).outputs[0, :, 0]
    assert outputs[:10] == pytest.approx(outputs[10:20], abs=0.05)


@both_tasks
def test_it_fits_as_well_when_little_may_be_kept_in_memory(n_classes, monkeypatch):
    monkeypatch.setattr(ridge, "_MOST_PRODUCTS", 150)
    monkeypatch.setattr(ridge, "_ROWS_AT_ONCE", 70)
    monkeypatch.setattr(newton, "_LARGEST_WHOLE_HESSIAN", 0)
    monkeypatch.setattr(newton, "_MOST_HESSIAN_CELLS", 30)
    monkeypatch.setattr(tiles, "_MOST_KEPT_CELLS", 0)
    check(generated(1000, 6, n_classes), 1)
    check(generated(1000, 6, n_classes, folds=np.arange(1000) % 5 - 1, ordered=True), 1)


def peak_bytes(function):
    function()  # compiles
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@both_tasks
def test_a_wide_table_needs_no_matrix_of_columns_by_columns(n_classes):
    data = generated(40, 10_000, n_classes)
    model, mask = model_of(data), np.ones(10_000, bool)

    def use():
        assert validator_of(data).predict(mask[None], np.ones((1, 1))).status[0] == SOUND
        model.fit(data, model.space.named([1]), Control(1))
        model.importances(data, mask, Control(1))

    assert peak_bytes(use) < 20 * data.rows.matrix.nbytes


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_fit_does_not_copy_a_tall_table(n_classes):
    data = generated(200_000, 50, n_classes)
    model = model_of(data)
    assert peak_bytes(lambda: model.fit(data, model.space.named([1]), Control(1))) < data.rows.matrix.nbytes / 4


@both_tasks
@pytest.mark.parametrize("shape", [(3000, 40), (60, 400)])
def test_neither_the_threads_nor_the_batch_change_a_candidate(n_classes, shape):
    data, rng = generated(*shape, n_classes), np.random.default_rng(0)
    masks, points = rng.random((60, shape[1])) < rng.uniform(0.2, 1, (60, 1)), 10 ** rng.uniform(-2, 2, (60, 1))
    one = validator_of(data).predict(masks, points).outputs
    assert (validator_of(data, threads=3).predict(masks[::-1], points[::-1]).outputs[::-1] == one).all()


@pytest.mark.parametrize("n_classes", [2, 5])
def test_labels_follow_from_the_scores(n_classes):
    data, candidate = generated(600, 4, n_classes), (np.ones((1, 4), bool), np.ones((1, 1)))
    scores = by_class(validator_of(data).predict(*candidate).outputs[0])
    batch = validator_of(data, "accuracy").predict(*candidate)
    assert (batch.predictions[0] == scores.argmax(axis=1)).all()


@pytest.mark.parametrize("n_columns", [6, 70])
def test_the_wald_statistic_of_ridge_is_what_refitting_without_the_column_loses(n_columns):
    rng = np.random.default_rng(0)
    values, target, weights = rng.normal(size=(40, n_columns)), rng.normal(size=40), rng.gamma(2, 0.5, 40)

    def loss(columns):
        fitted = Ridge(3).fit(columns, target, weights)
        return weights @ (fitted.predict(columns) - target) ** 2 + 3 * fitted.coef_ @ fitted.coef_

    fit = Fit(values.T, Ridge(3).fit(values, target, weights).coef_[None], 3, weights, noise=0, n_free_outputs=1)
    widths = np.array([1, 3, *[1] * (n_columns - 4)])
    owners = np.repeat(np.arange(len(widths)), widths)
    losses = [loss(values[:, owners != feature]) - loss(values) for feature in range(len(widths))]
    assert wald_statistics(fit, widths) == pytest.approx(losses, abs=1e-9)


@both_tasks
def test_a_category_gains_nothing_by_its_many_levels(n_classes):
    """The features: a useless category, a useful one, a weak number in tiny units, one left out, useless numbers."""
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        levels, numbers = np.eye(60)[rng.integers(0, 60, (2, 1500))], rng.normal(size=(1500, 6))
        signal = levels[1] @ rng.normal(0, 0.5, 60) + 0.15 * numbers[:, 0] + numbers[:, 1] / 2 + rng.normal(size=1500)
        data = folded(np.hstack([*levels, numbers / 1000]), signal, n_classes, [0, 60, *range(120, 127)])
        found.append(model_of(data).importances(data, np.arange(8) != 3, Control(1)))
    useless, useful, weak, left_out, *others = np.mean(found, axis=0)
    assert useful > weak > 4 * useless
    assert useless < 2 * np.mean(others)
    assert left_out == 0


def test_the_limit_on_blas_lasts_until_its_last_user_leaves():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == {2}
