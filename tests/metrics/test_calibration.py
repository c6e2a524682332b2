"""From scores to probabilities, and from probabilities to labels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from swarmsift.metrics.calibration import Calibration, by_class, self_calibrated
from swarmsift.metrics.registry import metrics
from swarmsift.metrics.thresholds import best_threshold
from swarmsift.tables.tasks import Classification


def drawn(rng, n_rows, n_classes, slope=2.0):
    """Scores, labels that follow from them by chance, and those chances."""
    scores = rng.normal(size=(n_rows, 1 if n_classes == 2 else n_classes))
    logits = slope * by_class(scores) + np.linspace(1, -1, n_classes)
    return scores, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(logits, axis=1)


def fitted(scores, truth, n_classes):
    return Calibration.fit(scores, truth, np.ones(len(truth)), np.bincount(truth, minlength=n_classes) / len(truth))


@pytest.mark.parametrize("n_classes, n_rows", [(2, 20_000), (5, 20_000), (256, 4_000)])
def test_it_finds_the_true_probabilities_whatever_the_unit_of_the_scores(n_classes, n_rows):
    scores, truth, chances = drawn(np.random.default_rng(0), n_rows, n_classes)
    scores = 1e4 + 300 * scores
    calibration = fitted(scores, truth, n_classes)
    assert calibration.slope == pytest.approx(2 / 300, rel=0.04)
    misplaced = np.abs(calibration.probabilities(scores) - chances).sum(axis=1).mean() / 2
    assert misplaced < 0.7 * np.sqrt(n_classes / n_rows)


def test_of_two_classes_it_is_a_logistic_regression_on_slightly_unsure_labels():
    rng = np.random.default_rng(0)
    scores, truth, _ = drawn(rng, 40, 2)
    weights = rng.uniform(0.1, 2, 40)
    shares = np.bincount(truth, weights) / weights.sum()
    targets = (40 * np.eye(2)[truth] + 2 * shares) / 42
    oracle = LogisticRegression(C=np.inf, tol=1e-10)
    oracle.fit(scores.repeat(2, axis=0), [0, 1] * 40, sample_weight=(targets * weights[:, None]).ravel())
    found = Calibration.fit(scores, truth, weights, shares).probabilities(scores)
    assert found == pytest.approx(oracle.predict_proba(scores), abs=1e-6)


@settings(max_examples=300)
@given(
    seed=st.integers(0, 10_000),
    n_classes=st.sampled_from([2, 3, 12]),
    n_rows=st.sampled_from([1, 2, 5, 30, 500]),
    lead=st.sampled_from([-5, 0, 2, 50]),
    kind=st.sampled_from(["plain", "votes", "outlier", "untrained class", "constant"]),
)
def test_the_mean_probabilities_are_the_shares(seed, n_classes, n_rows, lead, kind):
    """On few rows, some classes have none."""
    rng = np.random.default_rng(seed)
    truth, weights = rng.integers(n_classes, size=n_rows), rng.lognormal(size=n_rows)
    shares = rng.dirichlet(np.ones(n_classes))
    scores = rng.normal(size=(n_rows, n_classes)) + lead * np.eye(n_classes)[truth]
    if kind == "votes":
        scores = np.eye(n_classes)[scores.argmax(axis=1)]
    elif kind == "outlier":
        scores[0] *= 1e4
    elif kind == "untrained class":
        scores[::3, -1] = -1e3
    elif kind == "constant":
        scores[:] = 0.3
    scores = scores[:, 1:] if n_classes == 2 else scores
    calibration = Calibration.fit(scores, truth, weights, shares)
    as_in_the_table = weights * shares[truth] / np.bincount(truth, weights)[truth]
    assert calibration.slope > 0
    means = np.average(calibration.probabilities(scores), axis=0, weights=as_in_the_table)
    assert means == pytest.approx(shares, abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classes_that_lie_apart_leave_some_doubt(n_classes):
    truth = np.arange(30) % n_classes
    scores = np.eye(n_classes)[truth][:, 1:] if n_classes == 2 else np.eye(n_classes)[truth]
    of_true_class = fitted(scores, truth, n_classes).probabilities(scores)[np.arange(30), truth]
    assert of_true_class == pytest.approx((30 + 2 / n_classes) / 32)


def test_scores_that_tell_nothing_give_the_shares_to_new_rows_too():
    truth, new_scores = np.array([0, 0, 0, 1] * 5), np.array([[-1.0], [1.0]])
    for scores in (np.full(20, 0.1), -truth):
        probabilities = fitted(scores[:, None], truth, 2).probabilities(new_scores)
        assert probabilities[:, 1] == pytest.approx(0.25, abs=0.01)


def test_a_class_without_a_share_gets_no_probability():
    scores, truth, _ = drawn(np.random.default_rng(0), 100, 3)
    probabilities = fitted(scores, truth.clip(max=1), 3).probabilities(scores)
    assert probabilities[:, 2].max() < 1e-6


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_search_calibrates_each_candidate_as_the_final_model_is(n_classes):
    rng = np.random.default_rng(0)
    scores, truth, _ = drawn(rng, 200, n_classes)
    candidates = np.array([scores, 0 * scores, scores + rng.normal(size=scores.shape)], np.float32)
    expected = [fitted(own, truth, n_classes).probabilities(own) for own in candidates]
    assert self_calibrated(candidates, truth, np.ones(200), n_classes) == pytest.approx(np.array(expected), abs=3e-3)


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy"])
def test_the_thresholds_that_theory_gives(name):
    rng = np.random.default_rng(0)
    chances, weights = rng.beta(1, 4, 500), rng.uniform(0.1, 2, 500)
    expected = 0.5 if name == "accuracy" else np.average(chances, weights=weights)
    assert best_threshold(metrics()[name], chances, weights) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["f_measure", "mcc", "g_mean"])
def test_a_threshold_from_few_rows_is_nearly_the_best_on_many(name):
    metric, rng = metrics()[name], np.random.default_rng(0)
    chances = rng.beta(0.4, 3, 50_000)
    truth = (rng.random(50_000) < chances).astype(int)
    thresholds = np.append(best_threshold(metric, chances[:500], np.ones(500)), np.linspace(0.02, 0.5, 25))
    values = metric.value(Classification(("a", "b"), 1), truth, chances >= thresholds[:, None], np.ones((1, 50_000)))
    assert values[0] > values.max() - 0.01
    assert values[0] > values[-1] + 0.05  # which is one half
