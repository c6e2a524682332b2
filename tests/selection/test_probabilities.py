"""Score metrics, calibration and thresholds in whole jobs."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from swarmsift.control import Control
from swarmsift.errors import InvalidInput
from swarmsift.metrics.accuracy import Accuracy
from swarmsift.models.contract import Outputs
from swarmsift.models.decision import Decision, HeldOutScores
from swarmsift.models.registry import models
from swarmsift.optimizers.registry import optimizers
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from swarmsift.tables.tasks import Classification
from tests.support.tables import NO_VALIDATION, noise, planted, run, table_of, without_timings

SCORE_METRICS = ["roc_auc", "average_precision", "log_loss", "mcc"]
HOLDOUT = {"test_size": 0.3}


def defaults(rows=1500):
    """One row in seven defaults, by a logistic rule. Returns the table and the true chances."""
    frame = noise(rows, 3)
    chances = 1 / (1 + np.exp(2.6 - 1.6 * frame.x0))
    frame["class"] = np.where(np.random.default_rng(1).random(rows) < chances, "bad", "good")
    return frame, chances.to_numpy()


def held_out(frame, **spec):
    plan = make_plan(table_of(frame), Spec.parse({"seed": 0, "optimizer": "all_features", **spec}))
    result, table = run_plan(plan, Control())
    return result, dict(zip(table.positions, table.values))


def test_a_few_columns_picked_among_many_do_not_make_the_probabilities_too_sure():
    frame = planted(1100, 600, useful=4, shift=0.6, seed=1)
    plan = make_plan(table_of(frame[:100]), Spec.parse({"seed": 0, "classifier": "linear"}))
    result, table = run_plan(plan, Control())
    model = DeliveredModel.fit(training_table(plan, result), result, plan.balanced, Control())
    probabilities = model.predict(model.read(table_of(frame[100:]))).probabilities
    assert log_loss(frame["class"][100:], probabilities) < 0.75  # guessing gives 0.69
    assert result.metrics.log_loss < 0.75
    rows = dict(zip(table.positions, table.values))
    assert log_loss(rows["actual"], rows["p_b"]) == pytest.approx(result.metrics.log_loss)
    assert ((rows["p_b"] > result.threshold) == rows["predicted"]).all()


@pytest.mark.parametrize("n_classes, positive", [(2, 0), (2, 1), (4, None)])
def test_tempering_changes_no_label(n_classes, positive):
    rng, task = np.random.default_rng(0), Classification(tuple("abcd"[:n_classes]), positive)
    truth = np.minimum(rng.integers(0, 6, 300), n_classes - 1)
    scores = (np.eye(n_classes)[truth] * 2 + rng.normal(size=(300, n_classes)))[:, -task.n_outputs :]
    held_out = HeldOutScores(scores, truth, np.ones(300), np.bincount(truth) / 300)
    decision = Decision.learn(task, held_out, Accuracy(), balanced=False, threshold=None)
    tempered = decision.tempered(task, 0.2, held_out.shares)
    labels, probabilities = tempered.labels(Outputs(scores)), tempered.calibration.probabilities(scores)
    assert (labels == decision.labels(Outputs(scores))).all()
    assert probabilities.std(axis=0).max() < decision.calibration.probabilities(scores).std(axis=0).max() / 2
    if positive is not None:
        assert ((probabilities[:, positive] > tempered.threshold) == (labels == positive)).all()


@pytest.mark.parametrize("classifier", ["svm", "linear", "boosting"])
def test_probabilities_are_true_to_the_table_even_under_class_weights(classifier):
    frame, chances = defaults()
    result, rows = held_out(frame, classifier=classifier, metric="balanced_accuracy", validation={"folds": 2})
    assert rows["p_bad"].mean() == pytest.approx((frame["class"] == "bad").mean(), abs=0.02)
    assert result.metrics.log_loss < log_loss(frame["class"] == "bad", chances) + 0.06
    assert result.threshold == pytest.approx((frame["class"] == "bad").mean(), abs=0.02)
    assert result.metrics.balanced_accuracy > 0.7


def test_a_sample_that_favours_a_small_class_does_not_inflate_its_probability():
    frame = planted(6000, 2, shift=0.5)
    frame = frame[(frame["class"] == "b") | (frame.index < 240)]
    _, rows = held_out(frame, max_search_rows=150, max_fit_rows=150, validation=HOLDOUT)
    assert rows["p_a"].mean() == pytest.approx(120 / 3120, abs=0.015)


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.8])
def test_a_fixed_threshold_decides_the_labels(threshold):
    result, rows = held_out(defaults(600)[0], threshold=threshold, validation=HOLDOUT)
    assert (result.positive_label, result.threshold) == ("bad", threshold)
    assert ((rows["predicted"] == 0) == (rows["p_bad"] >= threshold)).all()


def test_the_threshold_suits_the_metric():
    frame, spec = defaults()[0], {"classifier": "linear", "validation": {"folds": 2}}
    assert held_out(frame, metric="accuracy", **spec)[0].threshold == 0.5
    chosen, half = (held_out(frame, metric="f_measure", threshold=one, **spec)[0] for one in ("auto", 0.5))
    assert 0.15 < chosen.threshold < 0.4
    assert chosen.metrics.f_measure > half.metrics.f_measure


def test_a_threshold_needs_two_classes():
    with pytest.raises(InvalidInput, match="threshold needs two classes"):
        run(noise(60, 2).assign(**{"class": list("abc") * 20}), threshold=0.3)


@pytest.mark.parametrize("name", optimizers())
@pytest.mark.parametrize("metric", SCORE_METRICS)
def test_every_optimizer_searches_by_every_metric(name, metric):
    spec = {"metric": metric, "population": 6, "iterations": 3, "cv": 3, "size_weight": 0.01}
    result = run(planted(90, 4, useful=1, shift=4), optimizer=name, validation=NO_VALIDATION, **spec)
    assert "x0" in result.features.selected
    assert result.search.score < 0.3 if metric == "log_loss" else result.search.score > 0.8


@pytest.mark.parametrize("classifier", models("classification"))
@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
def test_auto_sheds_noise_under_a_score_metric_on_any_threads(classifier, metric):
    frame = planted(300, 8, useful=3, shift=1.5)
    frame.loc[::3, "class"], frame.loc[::3, "x2"] = "c", frame.x2[::3] - 4
    spec = {"classifier": classifier, "metric": metric, "validation": NO_VALIDATION}
    one, three = (run(frame, control=Control(threads), **spec) for threads in (1, 3))
    assert without_timings(one) == without_timings(three)
    assert "x2" in one.features.selected
    assert len(one.features.selected) <= 6


def test_on_noise_the_reported_auc_is_one_half():
    results = [run(noise(320, 30, seed), metric="roc_auc", validation={"folds": 2}) for seed in range(6)]
    assert np.mean([result.metrics.roc_auc for result in results]) == pytest.approx(0.5, abs=0.04)
