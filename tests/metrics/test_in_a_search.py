"""The metrics as the cross-validator computes them: in parts, on several threads."""

import numpy as np
import pytest

from swarmsift.control import Control
from swarmsift.metrics.calibration import Calibration
from swarmsift.metrics.registry import metrics
from swarmsift.models import cross_validator
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.registry import models
from swarmsift.tables.tasks import Classification, Regression
from tests.support.tables import oracle_metric

N_ROWS = 90
MASKS = np.tril(np.ones((7, 7), bool))
CASES = [
    (name, n_classes)
    for name, metric in metrics().items()
    for n_classes in ((2, 3) if metric.task == Classification.name else (1,))
    if metric.needs != "labels"
]


def validator_of(name, n_classes, threads=1):
    """The rows are weighted, and some are never held out."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(7, N_ROWS)).astype(np.float32)
    task, truth = Regression(), 50 + 9 * matrix[:3].sum(axis=0, dtype=float)
    if n_classes > 1:
        task = Classification(tuple("abc"[:n_classes]), 0 if n_classes == 2 else None)
        truth = truth.argsort().argsort() * n_classes // N_ROWS
    weights, folds = rng.uniform(0.5, 1.5, N_ROWS), np.arange(N_ROWS) % 4 - 1
    data = FoldedRows.of(task, matrix, np.arange(8), truth, weights=weights, folds=folds)
    return CrossValidator("test", data, models(task.name)["knn"], metrics()[name], Control(threads))


def points_of(validator):
    return validator.model.trial_points()[:1].repeat(len(MASKS), axis=0)


@pytest.mark.parametrize("name, n_classes", CASES)
def test_a_score_is_the_metric_of_the_pooled_outputs(name, n_classes):
    validator = validator_of(name, n_classes)
    data, held = validator.data, validator.data.held_out
    truth, weights = data.truth[held], data.rows.weights[held]
    scores = validator.score(MASKS, points_of(validator)).values
    assert len(set(scores)) > 1
    for score, outputs in zip(scores, validator.predict(MASKS, points_of(validator)).outputs[:, held].astype(float)):
        if data.is_regression:
            outputs = data.target_mean + data.target_spread * outputs[:, 0]
        else:
            shares = np.bincount(truth, weights) / weights.sum()
            outputs = Calibration.fit(outputs, truth, weights, shares).probabilities(outputs)
        expected = oracle_metric(name, truth, outputs, getattr(data.task, "positive", None), weights)
        assert validator.in_metric_units(score) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("name, n_classes", [*CASES, ("mcc", 3)])
def test_small_batches_and_more_threads_change_no_score(name, n_classes, monkeypatch):
    validator = validator_of(name, n_classes)
    at_once = validator.score(MASKS, points_of(validator)).values
    most_cells, sizes, predict = 12 * N_ROWS, [], CrossValidator.predict

    def measured(*arguments):
        batch = predict(*arguments)
        sizes.append(batch.outputs.size + batch.predictions.size)
        return batch

    monkeypatch.setattr(CrossValidator, "predict", measured)
    monkeypatch.setattr(cross_validator, "_MOST_CELLS_IN_A_BATCH", most_cells)
    monkeypatch.setattr(cross_validator, "_CELLS_IN_A_SUMMARY", 1)
    assert validator_of(name, n_classes, threads=3).score(MASKS, points_of(validator)).values.tolist() == list(at_once)
    assert max(sizes) <= most_cells
