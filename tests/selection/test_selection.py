"""What a result promises, whichever optimizer made it."""

import threading

import numpy as np
import pandas as pd
import pytest

from swarmsift.control import Cancelled, Control
from swarmsift.errors import InvalidInput
from swarmsift.models.registry import models
from swarmsift.selection.plan import make_plan
from swarmsift.selection.result import Result
from swarmsift.selection.spec import Spec
from tests.support.servers import until
from tests.support.tables import (
    NO_VALIDATION,
    bundled,
    codes,
    frame_of,
    noise,
    oracle_search_score,
    planted,
    run,
    table_of,
    without_timings,
)

QUICK = {"optimizer": "imfo", "iterations": 5}


@pytest.mark.parametrize("optimizer", ["auto", "imfo", "all_features"])
@pytest.mark.parametrize(
    "table, spec",
    [
        ("breast_cancer", {}),
        ("breast_cancer", {"metric": "f_measure", "scaling": "standard"}),
        ("breast_cancer", {"metric": "g_mean", "scaling": "quantile"}),
        ("wine", {"metric": "balanced_accuracy", "scaling": "none"}),
        ("wine", {"classifier": "knn"}),
        ("wine", {"classifier": "linear_svm", "metric": "f_measure"}),
    ],
)
def test_scikit_learn_reproduces_the_search_score(optimizer, table, spec):
    frame = bundled(table)
    frame.iloc[::7, 1] = np.nan
    result = run(frame, optimizer=optimizer, iterations=5, validation=NO_VALIDATION, **spec)
    assert result.search.score == pytest.approx(oracle_search_score(frame, result, "metric" in spec), abs=0.01)


@pytest.mark.parametrize("spec", [{}, QUICK, {"classifier": "knn"}])
def test_one_seed_gives_one_result_on_any_number_of_threads(spec):
    first, *others = (
        without_timings(run(bundled("wine"), control=Control(threads), seed=7, **spec)) for threads in (1, 2, 5)
    )
    assert others == [first, first]
    assert without_timings(run(bundled("wine"), seed=8, **spec)) != first


@pytest.mark.parametrize("spec", [{}, {"optimizer": "imfo", "iterations": 15}])
def test_on_noise_the_reported_accuracy_is_chance(spec):
    results = [run(noise(100, 50, seed), validation={"folds": 3}, **spec) for seed in range(6)]
    assert np.mean([result.metrics.accuracy for result in results]) == pytest.approx(0.5, abs=0.06)
    assert all("no_better_than_chance" in codes(result.warnings) for result in results)


def test_the_parts_of_a_result_agree():
    frame = planted().rename(columns={"x0": "größe in cm", "x1": "año"})
    frame.insert(4, "class", frame.pop("class"))
    result = run(frame, **QUICK)
    features, metrics = result.features, result.metrics
    assert features.columns == [name for name in frame if name != "class"]
    assert features.selected == [features.columns[at] for at in features.indices]
    assert features.indices == np.flatnonzero(features.mask).tolist()
    assert {"größe in cm", "año"} <= set(features.selected)
    assert np.sum(metrics.confusion_matrix) == len(frame) == sum(fold.n_rows for fold in metrics.per_fold)
    assert metrics.accuracy == np.trace(metrics.confusion_matrix) / len(frame)
    assert result.baseline.difference.accuracy == pytest.approx(metrics.accuracy - result.baseline.accuracy)
    assert result.search.fitness == pytest.approx(0.99 * (1 - result.search.score) + 0.01 * sum(features.mask) / 10)
    assert result.search.history[-1].fitness == result.search.fitness


def test_holdout_keeps_back_its_share_of_each_class():
    metrics = run(planted(200), validation={"test_size": 0.3}, **QUICK).metrics
    assert metrics.method == "holdout"
    assert np.sum(metrics.confusion_matrix, axis=1).tolist() == [30, 30]


def test_a_test_table_is_matched_by_name_and_teaches_nothing():
    train, test = planted(seed=1), planted(seed=2)
    test = test[test.columns[::-1]].assign(extra=1.5)
    test.loc[:9, "class"] = "new"
    spec = {"validation": {"method": "dataset"}, **QUICK}
    result, wild = run(train, test, **spec), run(train, test.assign(x0=1e6), **spec)
    assert result.metrics.labels == ["a", "b", "new"]
    assert result.metrics.per_class["new"].recall == 0
    assert result.metrics.per_class["a"].recall > 0.8
    assert "unseen_classes" in codes(result.warnings)
    assert (wild.features, wild.parameters, wild.search.score) == (
        result.features,
        result.parameters,
        result.search.score,
    )
    with pytest.raises(InvalidInput, match="x3"):
        run(train, test.drop(columns="x3"), **spec)


def test_test_rows_that_repeat_training_rows_are_left_out_and_counted():
    train, spec = noise(100, 4), {"validation": {"method": "dataset"}, **QUICK}
    result = run(train, pd.concat([train[:30], noise(50, 4, seed=1)]), **spec)
    assert np.sum(result.metrics.confusion_matrix) == 50
    assert any(notice.code == "repeated_test_rows" and "30 rows" in notice.message for notice in result.warnings)
    with pytest.raises(InvalidInput, match="All 60 rows of the test table are training rows"):
        run(train, train.sample(60, random_state=0), **spec)


def test_test_rows_that_equal_training_rows_by_chance_stay():
    train, test = (
        frame_of(bits, bits[:, 0] ^ bits[:, 1]) for bits in np.random.default_rng(0).integers(0, 2, (2, 99, 3))
    )
    assert np.sum(run(train, test, validation={"method": "dataset"}).metrics.confusion_matrix) == 99


@pytest.mark.parametrize("classifier", models("classification"))
def test_a_gap_can_carry_the_signal(classifier):
    frame = noise(300, 4)
    frame.loc[frame["class"] == "a", "x2"] = np.nan
    frame.loc[frame["class"] == "b", "x2"] = np.resize([0, 0, 0, 1, -1], 150)  # its median is no rare value
    result = run(frame, classifier=classifier, validation={"test_size": 0.3})
    assert (result.features.mask, result.metrics.accuracy) == ([0, 0, 1, 0], 1)


def test_rows_with_missing_cells_are_all_used():
    frame = planted(40, 10)
    for row in range(40):
        frame.iloc[row, row % 10] = np.nan
    assert sum(column.missing for column in table_of(frame).columns) == 40
    assert np.sum(run(frame, **QUICK).metrics.confusion_matrix) == 40


def test_a_categorical_column_is_one_bit():
    frame = noise(120, 3).assign(colour=np.resize(["red", "green", "blue", "grey"], 120))
    result = run(frame, optimizer="imfo", iterations=20)
    assert (result.features.mask, result.metrics.accuracy) == ([0, 0, 0, 1], 1)


def test_f_measure_is_that_of_the_positive_label():
    frame = planted(shift=1).assign(**{"class": np.resize(["YES", "NO", "YES"], 160)})
    for label in ("NO", "YES"):
        metrics = run(frame, positive_label=label, **QUICK).metrics
        assert metrics.f_measure == metrics.per_class[label].f_measure
    assert run(frame, **QUICK).positive_label == "NO"
    with pytest.raises(InvalidInput, match="'NO', 'YES'"):
        run(frame, positive_label="MAYBE")


@pytest.mark.parametrize("optimizer", ["auto", "imfo", "random", "all_features"])
def test_parameters_stay_in_their_bounds(optimizer):
    parameters = run(planted(), optimizer=optimizer, iterations=3, C=[0.1, 0.3], gamma=0.25).parameters
    assert 0.1 <= parameters["C"] <= 0.3
    assert parameters["gamma"] == 0.25


def test_a_budget_alone_is_spent_in_full_and_counts_cache_hits():
    search = run(planted(columns=3), optimizer="imfo", classifier="knn", k=1, max_evaluations=5003).search
    assert (search.evaluations, search.stop_reason) == (5003, "max_evaluations")
    assert search.cache_hits >= 5003 - 7


def test_a_settled_spec_settles_to_itself():
    for spec in ({}, {"optimizer": "imfo", "max_evaluations": 50}, {"preset": "nofafs"}):
        settled = make_plan(table_of(planted()), Spec.parse(spec)).spec
        assert make_plan(table_of(planted()), Spec.parse(vars(settled))).spec == settled


def test_cancel_ends_a_search_and_leaves_its_best():
    control = Control()
    threading.Thread(target=lambda: until(lambda: control.progress().best) and control.cancel()).start()
    with pytest.raises(Cancelled):
        run(planted(), control=control, optimizer="imfo", iterations=1_000_000)
    assert control.progress().best.selected


def test_a_result_from_a_later_version_is_not_misread():
    stored = run(planted(), **QUICK).model_dump()
    with pytest.raises(ValueError, match="version"):
        Result.model_validate(stored | {"version": stored["version"] + 1})


@pytest.mark.parametrize(
    "spec, said",
    [
        ({"C": 1e13}, "C: it must lie between"),
        ({"classifier": "knn", "C": 1}, "no such parameter"),
        ({"classifier_params": {"depth": 3}}, "'depth' is not among"),
        ({"classifier": "nonesuch"}, "classifier: .*'svm'"),
        ({"metric": "recall"}, "metric: .*'g_mean'"),
        ({"max_fits": 4}, "takes 5 fits"),
        ({"max_fits": "auto"}, "max_evaluations"),
    ],
)
def test_what_no_model_metric_or_budget_can_mean_is_refused(spec, said):
    with pytest.raises(InvalidInput, match=said):
        run(planted(), **spec)
