"""Nearest neighbours against scikit-learn's, with weights applied by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor

from swarmsift.control import Control
from swarmsift.models.folded import FoldedRows
from swarmsift.models.knn import NearestNeighbours
from swarmsift.tables.tasks import Classification, Regression
from tests.models.test_kernels import seeds
from tests.support.estimators import answers_of, every_answer, out_of_fold, random_rows

KNN = NearestNeighbours()
layouts = st.sampled_from(["five folds", "ordered", "leave one out"])


def expected_answers(data, k):
    """(rows, classes or 1). A weighted mean is the mean of the products over the mean of the weights."""
    values, weights = data.rows.matrix.T.astype(float), data.rows.weights[:, None]
    answers = answers_of(data)
    terms = np.hstack([weights * answers, weights])
    for fold in range(data.rows.n_folds):
        trains, held = data.trains(fold), data.rows.folds == fold
        means = KNeighborsRegressor(k, algorithm="brute").fit(values[trains], terms[trains]).predict(values[held])
        answers[held] = means[:, :-1] / means[:, -1:]
    return answers[data.held_out]


@settings(max_examples=40)
@given(seeds, st.sampled_from([0, 2, 5]), st.booleans(), layouts, st.sampled_from([1, 2, 5, 12]))
def test_cross_validation_weighs_the_neighbours_that_scikit_learn_finds(seed, n_classes, weighted, layout, k):
    data = random_rows(seed, n_classes, weighted=weighted, layout=layout)
    expected = expected_answers(data, k)
    scores = expected[:, -data.task.n_outputs :]
    assert np.isclose(out_of_fold(KNN, data, k=k), scores, atol=1e-4).all(axis=1).mean() >= 0.98
    if n_classes:
        labels = out_of_fold(KNN, data, as_labels=True, k=k)
        assert (labels == expected.argmax(axis=1)).mean() >= 0.98


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("k", [1, 4])
def test_of_equally_near_rows_the_earliest_count_everywhere(n_classes, weighted, k):
    rng = np.random.default_rng(0)
    matrix = rng.integers(0, 2, (4, 120)).astype(np.float32)
    task = Classification(tuple("abc"[:n_classes])) if n_classes else Regression()
    truth = rng.integers(0, n_classes, 120) if n_classes else rng.normal(50, 9, 120)
    weights = rng.gamma(2, 0.5, 120) if weighted else None
    data = FoldedRows.of(task, matrix, np.arange(5), truth, weights=weights, folds=np.repeat([-1, 0], [80, 40]))

    new_rows = matrix.T[80:].astype(float)
    nearest = np.square(new_rows[:, None] - matrix.T[:80]).sum(axis=2).argsort(axis=1, kind="stable")[:, :k]
    shares = data.rows.weights[nearest] / data.rows.weights[nearest].sum(axis=1, keepdims=True)
    expected = (shares[:, :, None] * answers_of(data)[nearest]).sum(axis=1)[:, -task.n_outputs :]

    predictor = KNN.fit(data.single_split(np.arange(80)), {"k": k}, Control(1))
    for found in (out_of_fold(KNN, data, k=k), *every_answer(predictor, new_rows)):
        assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_k_above_the_number_of_rows_takes_them_all(n_classes):
    data = random_rows(0, n_classes, weighted=True)
    predictor = KNN.fit(data, {"k": 10_000}, Control(1))
    expected = np.average(answers_of(data), axis=0, weights=data.rows.weights)
    for found in every_answer(predictor, data.rows.matrix.T[:1].astype(float)):
        assert found[0] == pytest.approx(expected, rel=1e-6)


def test_equal_weights_export_as_a_plain_estimator():
    data = random_rows(0, 3)
    data = FoldedRows.of(data.task, data.rows.matrix, data.rows.offsets, data.truth, weights=data.rows.weights * 0.9)
    assert KNN.fit(data, {"k": 3}, Control(1)).estimator()[-1].weights == "uniform"
