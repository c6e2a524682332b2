"""What every metric promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmsift.metrics.intervals import Answers, bootstrap, interval
from swarmsift.metrics.registry import metrics
from swarmsift.tables.tasks import Classification
from tests.support.tables import oracle_metric

every_metric = pytest.mark.parametrize("metric", metrics().values(), ids=metrics())


def case(rng, n_classes, n_rows, right=0.6):
    task = Classification(tuple("abcde"[:n_classes]), 1 if n_classes == 2 else None)
    truth = rng.permutation(n_rows) % (n_classes + 1) % n_classes
    return task, truth, np.where(rng.random(n_rows) < right, truth, rng.integers(0, n_classes, n_rows))


def plain_value(metric, task, truth, outputs):
    return metric.value(task, truth, outputs[None], np.ones((1, len(truth))))[0]


@every_metric
@settings(max_examples=15)
@given(seed=st.integers(0, 1000), n_classes=st.integers(2, 5))
def test_it_matches_scikit_learn_under_any_row_weights(metric, seed, n_classes):
    rng = np.random.default_rng(seed)
    task, truth, outputs = case(rng, n_classes, 40)
    weights = np.array([np.ones(40), rng.gamma(1, size=40)])
    expected = [oracle_metric(metric.name, truth, outputs, task.positive, own) for own in weights]
    assert metric.value(task, truth, outputs[None], weights) == pytest.approx(expected)


@every_metric
def test_candidates_in_a_batch_get_their_own_values_and_the_better_one_leads(metric):
    task, truth, poor = case(np.random.default_rng(0), 3, 90, right=0.3)
    _, _, good = case(np.random.default_rng(0), 3, 90, right=0.9)
    values = metric.value(task, truth, np.array([poor, good]), np.ones((1, 90)))
    assert values.tolist() == [plain_value(metric, task, truth, one) for one in (poor, good)]
    assert (values[1] > values[0]) == metric.greater_is_better


@every_metric
def test_its_interval_is_that_of_resampling_the_rows(metric):
    rng = np.random.default_rng(0)
    task, truth, outputs = case(rng, 2, 600)
    draws = bootstrap(task, truth, np.ones(600), np.arange(600), [Answers(outputs, np.eye(2)[outputs])], rng)[0][
        metric.name
    ]
    resampled = [plain_value(metric, task, truth[rows], outputs[rows]) for rows in rng.integers(0, 600, (1000, 600))]
    low, high = np.quantile(resampled, [0.025, 0.975])
    found = interval(plain_value(metric, task, truth, outputs), draws)
    assert found == pytest.approx((low, high), abs=0.12 * (high - low))


@pytest.mark.parametrize("predicted, g_mean", [([0, 0, 0, 1, 1, 2], 0.630), ([0, 0, 1, 1, 0, 0], 0)])
def test_g_mean(predicted, g_mean):
    found = plain_value(metrics()["g_mean"], Classification(tuple("abc")), np.repeat([0, 1, 2], 2), np.array(predicted))
    assert found == pytest.approx(g_mean, abs=5e-4)
