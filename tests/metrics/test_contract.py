"""What every metric promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from swarmsift.metrics.intervals import Answers, bootstrap, interval
from swarmsift.metrics.registry import metrics
from swarmsift.tables.tasks import Classification, Regression
from tests.support.tables import oracle_metric

every_metric = pytest.mark.parametrize("metric", metrics().values(), ids=metrics())


def case(metric, rng, n_classes, n_rows, signal=1.0):
    """A task of the metric's kind, its target, and a model's answers, many of which are tied."""
    if metric.task == Regression.name:
        truth = rng.normal(100, 3, n_rows)
        return Regression(), truth, Answers((truth + rng.normal(size=n_rows) / signal).round(), None)
    task = Classification(tuple(map(str, range(n_classes))), int(rng.integers(2)) if n_classes == 2 else None)
    truth = rng.permutation(n_rows) % (n_classes + 1) % n_classes
    probabilities = softmax((signal * np.eye(n_classes)[truth] + rng.normal(size=(n_rows, n_classes))).round(), axis=1)
    return task, truth, Answers(probabilities.argmax(axis=1), probabilities)


def outputs_of(metric, answers):
    return answers.predicted if metric.needs in ("labels", "values") else answers.probabilities


def plain_value(metric, task, truth, outputs):
    return metric.value(task, truth, outputs[None], np.ones((1, len(truth))))[0]


@every_metric
@settings(max_examples=15)
@given(seed=st.integers(0, 1000), n_classes=st.integers(2, 5))
def test_it_matches_scikit_learn_under_any_row_weights(metric, seed, n_classes):
    rng = np.random.default_rng(seed)
    task, truth, answers = case(metric, rng, n_classes, 40)
    outputs, positive = outputs_of(metric, answers), getattr(task, "positive", None)
    weights = np.array([np.ones(40), rng.gamma(1, size=40)])
    expected = [oracle_metric(metric.name, truth, outputs, positive, own) for own in weights]
    assert metric.value(task, truth, outputs[None], weights) == pytest.approx(expected)


@every_metric
def test_candidates_in_a_batch_get_their_own_values_and_the_better_one_leads(metric):
    task, truth, poor = case(metric, np.random.default_rng(0), 3, 90, signal=0.5)
    _, _, good = case(metric, np.random.default_rng(0), 3, 90, signal=3)
    outputs = np.array([outputs_of(metric, poor), outputs_of(metric, good)])
    values = metric.value(task, truth, outputs, np.ones((1, 90)))
    assert values.tolist() == [plain_value(metric, task, truth, one) for one in outputs]
    assert (values[1] > values[0]) == metric.greater_is_better


@every_metric
def test_its_interval_is_that_of_resampling_the_rows(metric):
    rng, n_rows = np.random.default_rng(0), 600
    task, truth, answers = case(metric, rng, 2, n_rows)
    outputs = outputs_of(metric, answers)
    [draws] = bootstrap(task, truth, np.ones(n_rows), np.arange(n_rows), [answers], rng)
    resamples = rng.integers(0, n_rows, (1000, n_rows))
    low, high = np.quantile(
        [plain_value(metric, task, truth[rows], outputs[rows]) for rows in resamples], [0.025, 0.975]
    )
    found = interval(plain_value(metric, task, truth, outputs), draws[metric.name])
    assert found == pytest.approx((low, high), abs=0.12 * (high - low))


@pytest.mark.parametrize("predicted, g_mean", [([0, 0, 0, 1, 1, 2], 0.630), ([0, 0, 1, 1, 0, 0], 0)])
def test_g_mean(predicted, g_mean):
    found = plain_value(metrics()["g_mean"], Classification(tuple("abc")), np.repeat([0, 1, 2], 2), np.array(predicted))
    assert found == pytest.approx(g_mean, abs=5e-4)
