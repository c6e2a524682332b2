"""What every metric promises."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from swarmsift.metrics import intervals, ranking
from swarmsift.metrics.intervals import Answers, bootstrap, interval, measure
from swarmsift.metrics.registry import metrics
from swarmsift.tables.tasks import Classification, Regression
from tests.support.tables import oracle_metric

every_metric = pytest.mark.parametrize("metric", metrics().values(), ids=metrics())
AUC = metrics()["roc_auc"]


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
    assert measure(task, truth, answers, weights[1])[metric.name] == pytest.approx(expected[1])


@every_metric
def test_candidates_in_a_batch_get_their_own_values_and_the_better_one_leads(metric):
    task, truth, poor = case(metric, np.random.default_rng(0), 3, 90, signal=0.5)
    _, _, good = case(metric, np.random.default_rng(0), 3, 90, signal=3)
    outputs = np.array([outputs_of(metric, poor), outputs_of(metric, good)])
    values = metric.value(task, truth, outputs, np.ones((1, 90)))
    assert values.tolist() == [plain_value(metric, task, truth, one) for one in outputs]
    assert (values[1] > values[0]) == metric.greater_is_better


@every_metric
@pytest.mark.parametrize("n_classes, most_rows", [(2, 600), (3, 400)], ids=["all rows", "a sample"])
def test_its_interval_is_that_of_resampling_the_rows(metric, n_classes, most_rows, monkeypatch):
    monkeypatch.setattr(intervals, "_MOST_ROWS", most_rows)
    rng, n_rows = np.random.default_rng(0), 600
    task, truth, answers = case(metric, rng, n_classes, n_rows)
    outputs, weights = outputs_of(metric, answers), rng.uniform(0.5, 1.5, n_rows)
    [draws] = bootstrap(task, truth, weights, np.arange(n_rows), [answers], rng)
    times_drawn = rng.multinomial(n_rows, np.full(n_rows, 1 / n_rows), 2000)
    low, high = np.quantile(metric.value(task, truth, outputs[None], times_drawn * weights), [0.025, 0.975])
    found = interval(measure(task, truth, answers, weights)[metric.name], draws[metric.name])
    assert found == pytest.approx((low, high), abs=0.15 * (high - low))


def test_a_tall_table_gets_intervals_of_its_own_width_in_bounded_memory():
    rng, n_rows = np.random.default_rng(0), 25 * intervals._MOST_ROWS
    task, truth, answers = case(AUC, rng, 2, n_rows)
    accuracy = measure(task, truth, answers, np.ones(n_rows))["accuracy"]
    tracemalloc.start()
    [draws] = bootstrap(task, truth, np.ones(n_rows), np.arange(n_rows), [answers], rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    error = np.sqrt(accuracy * (1 - accuracy) / n_rows)
    assert interval(accuracy, draws["accuracy"]) == pytest.approx(accuracy + error * np.array([-2, 2]), abs=error / 2)
    assert peak < 100e6  # the weights of all the rows would take 800 MB


def test_the_draws_of_a_sample_stay_possible(monkeypatch):
    monkeypatch.setattr(intervals, "_MOST_ROWS", 100)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        task, truth, answers = case(AUC, rng, 2, 400, signal=3.5)
        [draws] = bootstrap(task, truth, np.ones(400), np.arange(400), [answers], rng)
        assert draws.pop("log_loss").min() >= 0
        assert max(values.max() for values in draws.values()) <= 1


@pytest.mark.parametrize("name", ["accuracy", "roc_auc", "average_precision", "mcc"])
def test_a_perfect_score_on_few_rows_is_not_taken_for_certain(name):
    rng = np.random.default_rng(0)
    task, truth, answers = case(AUC, rng, 2, 30, signal=9)
    assert measure(task, truth, answers, np.ones(30))[name] == pytest.approx(1)
    [draws] = bootstrap(task, truth, np.ones(30), np.arange(30), [answers], rng)
    assert 0.6 < interval(1, draws[name])[0] < 0.95


@every_metric
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_rows", [1, 7])
def test_it_is_finite_on_one_class_or_a_constant_target(metric, n_classes, n_rows):
    rng = np.random.default_rng(0)
    task, _, answers = case(metric, rng, n_classes, n_rows)
    weights = rng.uniform(0.1, 1, n_rows)
    for constant in (0.1, 100.3) if metric.task == Regression.name else (0, 1):
        truth = np.full(n_rows, constant)
        [draws] = bootstrap(task, truth, weights, np.zeros(n_rows), [answers], rng)
        value = measure(task, truth, answers, weights)[metric.name]
        assert np.isfinite([value, *draws[metric.name]]).all()
        assert value == {"r2": 0, "mcc": 0, "roc_auc": 0.5}.get(metric.name, value)
        assert metric.unit(task, truth, weights) > 0


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss"])
def test_a_class_that_only_the_test_rows_have_is_not_the_positive_one(name):
    _, truth, answers = case(AUC, np.random.default_rng(0), 2, 40)
    truth[:5] = 2
    probabilities = np.pad(answers.probabilities, ((0, 0), (0, 1)))
    found = plain_value(metrics()[name], Classification(tuple("abc"), 0), truth, probabilities)
    assert found == pytest.approx(oracle_metric(name, truth, probabilities, 0))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_float32_scores_of_any_sign_rank_a_few_classes_at_a_time(name, monkeypatch):
    monkeypatch.setattr(ranking, "_MOST_SORTED_CELLS", 400)
    rng = np.random.default_rng(0)
    truth = rng.choice([0, 1, 3, 4, 5], 200)
    scores = rng.choice([-3e38, -2, -1e-40, -0.0, 0.0, 1e-40, 1, 1 + 2**-23, 3e38], (200, 6)).astype(np.float32)
    found = plain_value(metrics()[name], Classification(tuple("abcdef")), truth, scores)
    assert found == pytest.approx(oracle_metric(name, truth, scores.astype(float)))


@pytest.mark.parametrize("name", ["log_loss", "rmse", "mae"])
def test_its_unit_is_the_loss_of_the_best_guess(name):
    metric, rng = metrics()[name], np.random.default_rng(0)
    task, truth, _ = case(metric, rng, 2, 50)
    weights = rng.uniform(0.1, 2, 50)
    if name == "log_loss":
        guesses = np.linspace([0, 1], [1, 0], 2000)[:, None].repeat(50, axis=1)
    else:
        guesses = np.linspace(90, 110, 2000)[:, None].repeat(50, axis=1)
    least = metric.value(task, truth, guesses, weights[None]).min()
    assert metric.unit(task, truth, weights) == pytest.approx(least, rel=1e-3)


def test_listing_the_metrics_loads_neither_numba_nor_scipy():
    code = "import sys; from swarmsift.metrics.registry import metrics; metrics(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "swarmsift.metrics.roc_auc" in loaded
    assert not {"numba", "scipy"} & set(loaded)


@pytest.mark.parametrize("predicted, g_mean", [([0, 0, 0, 1, 1, 2], 0.630), ([0, 0, 1, 1, 0, 0], 0)])
def test_g_mean(predicted, g_mean):
    found = plain_value(metrics()["g_mean"], Classification(tuple("abc")), np.repeat([0, 1, 2], 2), np.array(predicted))
    assert found == pytest.approx(g_mean, abs=5e-4)
