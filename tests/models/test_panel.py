"""The quick models that `auto` ranks by, and the tests of association."""

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge

from swarmsift.models.folded import FoldedRows
from swarmsift.models.panel.association import alone, in_a_pair
from swarmsift.models.panel.boosted_trees import stepped
from swarmsift.models.panel.columns import Columns, ColumnSource
from swarmsift.models.panel.kernel_ridge import smooth
from swarmsift.models.panel.ridge import linear
from swarmsift.models.panel.targets import Targets
from swarmsift.tables.tasks import Classification

N_TRAIN, N_ROWS = 400, 600
ONES = np.ones(N_TRAIN)


def columns_of(n_columns, seed=0):
    return Columns.of(np.arange(n_columns), np.random.default_rng(seed).normal(size=(n_columns, N_ROWS)))


MODELS = {
    "line": lambda columns, *rows: linear(columns.numbers, *rows),
    "surface": lambda columns, *rows: smooth(columns.ranks, np.ones(len(columns.owners)), *rows),
    "steps": lambda columns, *rows: stepped(columns.ranks, *rows, seed=0)[0],
}


@pytest.mark.parametrize(
    "model, shape", [("line", lambda a, b: a - b), ("surface", np.multiply), ("steps", lambda a, b: (a > 1) | (b > 1))]
)
def test_each_model_finds_its_kind_of_signal_for_every_output(model, shape):
    columns = columns_of(6)
    targets = np.column_stack([shape(*columns.ranks[:2]), shape(*columns.ranks[1:3])]).astype(np.float32)
    targets -= targets.mean(axis=0)
    importances, predictions = MODELS[model](columns, targets[:N_TRAIN], ONES)
    assert importances[:3].min() > 5 * importances[3:].max()
    assert (np.square(predictions - targets[N_TRAIN:]).mean(axis=0) < 0.2 * targets.var(axis=0)).all()


@pytest.mark.parametrize("model", MODELS)
def test_heavy_rows_count_for_more(model):
    columns, is_heavy = columns_of(3), np.arange(N_TRAIN) % 3 == 0
    targets = np.where(is_heavy, *columns.numbers[:2, :N_TRAIN])[:, None]
    assert MODELS[model](columns, targets, ONES).importances.argmax() == 1
    assert MODELS[model](columns, targets, np.where(is_heavy, 2.8, 0.1)).importances.argmax() == 0


@pytest.mark.parametrize("n_columns", [20, 500])
def test_the_line_sets_its_penalty_about_as_well_as_bayesian_ridge(n_columns):
    numbers, rng = columns_of(n_columns).numbers, np.random.default_rng(1)
    target = rng.normal(size=n_columns) @ numbers / np.sqrt(n_columns) + rng.normal(size=N_ROWS)
    ours = linear(numbers, target[:N_TRAIN, None], ONES).predictions[:, 0]
    theirs = BayesianRidge().fit(numbers.T[:N_TRAIN], target[:N_TRAIN]).predict(numbers.T[N_TRAIN:])
    assert np.square(ours - target[N_TRAIN:]).mean() < 1.1 * np.square(theirs - target[N_TRAIN:]).mean()


def rows_of(matrix, offsets, truth):
    task = Classification(tuple(map(str, range(truth.max() + 1))))
    return FoldedRows.of(task, matrix.astype(np.float32), np.array(offsets), truth)


@pytest.mark.parametrize("n_classes", [2, 4, 40])
@pytest.mark.parametrize("balances", [False, True])
def test_guessing_has_an_error_of_1_and_knowing_of_0(n_classes, balances):
    truth = np.random.default_rng(0).permutation(np.arange(N_ROWS) ** 2 % 97 % n_classes)
    targets, rows = Targets.of(rows_of(np.zeros((1, N_ROWS)), [0, 1], truth), balances), np.arange(N_ROWS)
    assert targets.errors(targets.from_estimates(targets.mean), rows).mean() == pytest.approx(1)
    assert targets.errors(targets.from_estimates(np.eye(truth.max() + 1)[truth]), rows).max() < 1e-10


def test_a_level_s_mean_owes_nothing_to_the_row_s_own_target():
    truth = np.random.default_rng(0).integers(0, 2, N_ROWS)
    data = rows_of(np.eye(150)[:, np.arange(N_ROWS) // 4], [0, 150], truth)
    targets = Targets.of(data, False).values[:N_TRAIN]
    [means] = ColumnSource.of(data.rows).for_split(np.ones(1, bool), np.arange(N_ROWS), targets, ONES).numbers
    assert abs(np.corrcoef(means[:N_TRAIN], truth[:N_TRAIN])[0, 1]) < 0.15


def test_noise_seldom_passes_for_signal():
    rng, columns = np.random.default_rng(1), columns_of(500)
    outcome = (rng.random((N_ROWS, 1)) < 0.1).astype(float)
    weights = rng.lognormal(0, 0.5, N_ROWS)
    for p_values in (alone(columns, outcome, weights, rng), in_a_pair(columns.ranks, outcome, weights)[0]):
        assert 0 < np.mean(p_values < 0.1) < 0.13
