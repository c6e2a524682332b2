"""Numeric targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, make_friedman1

from swarmsift.control import Control
from swarmsift.errors import InvalidInput
from swarmsift.models.registry import models
from swarmsift.optimizers.registry import optimizers
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from tests.support.tables import NO_VALIDATION, codes, frame_of, noise, oracle_search_score, read, run, without_timings

HOLDOUT = {"test_size": 0.3}
RNG = np.random.default_rng(0)


def amounts(rows=150, columns=6, seed=0):
    """Only x0 and x1 matter."""
    frame = noise(rows, columns, seed)
    error = np.random.default_rng(seed + 99).normal(0, 0.3, rows)
    return frame.assign(**{"class": 5e4 + 1e4 * (frame.x0 - frame.x1 + error)})


def task_of(values, **spec):
    table = read(noise(len(values), 2).drop(columns="class").assign(outcome=values).to_csv(index=False)).table
    return make_plan(table, Spec.parse(spec)).spec.task


@pytest.mark.parametrize(
    "values, task",
    [
        (np.resize([0.5, 1.5, 2.5], 90), "classification"),
        (RNG.integers(1, 27, 1000), "classification"),
        (RNG.choice([3, 4, 5, 6, 7, 8], 500, p=[0.01, 0.04, 0.4, 0.4, 0.14, 0.01]), "classification"),
        (RNG.negative_binomial(1, 0.06, 146), "regression"),
        (RNG.poisson(8, 3000), "regression"),
        (RNG.normal(size=100), "regression"),
    ],
)
def test_the_task_follows_the_target(values, task):
    assert task_of(values) == task


def test_the_spec_overrules_the_target():
    ratings, counts = RNG.integers(1, 6, 200), RNG.poisson(8, 500)
    assert [task_of(ratings, task="regression"), task_of(ratings, metric="mae")] == ["regression"] * 2
    assert [task_of(counts, task="classification"), task_of(counts, metric="accuracy")] == ["classification"] * 2


@pytest.mark.parametrize(
    "spec, said",
    [
        ({"task": "regression", "metric": "accuracy"}, "not for regression"),
        ({"task": "regression", "threshold": 0.3}, "threshold needs classes"),
        ({"task": "regression", "class_weight": "balanced"}, "class_weight needs classes"),
        ({"task": "classification"}, "looks continuous"),
        ({"optimizer": "aicsa"}, "aicsa cannot do regression: it measures"),
        ({"optimizer": "svb_bpso"}, "svb_bpso cannot do regression: it takes"),
    ],
)
def test_what_means_nothing_for_numbers_is_refused(spec, said):
    with pytest.raises(InvalidInput, match=said):
        run(amounts(), **spec)


def test_words_are_no_regression_target():
    with pytest.raises(InvalidInput, match="'class' holds 'a'"):
        run(noise(40, 2), task="regression")


@pytest.mark.parametrize("name", [name for name, one in optimizers().items() if not one.needs_classes])
def test_every_optimizer_scores_as_scikit_learn_does(name):
    frame = amounts(90, 4)
    result = run(frame, optimizer=name, population=6, iterations=3, cv=3, validation=NO_VALIDATION)
    assert (result.task, result.search.metric) == ("regression", "r2")
    assert result.search.score == pytest.approx(oracle_search_score(frame, result), abs=0.01)
    assert result.search.score > 0.4


@pytest.mark.parametrize("classifier", models("regression"))
@pytest.mark.parametrize("metric", ["r2", "rmse", "mae"])
def test_auto_finds_the_columns_for_every_model_and_metric(classifier, metric):
    frame = amounts(200, 10)
    result = run(frame, classifier=classifier, metric=metric, validation=NO_VALIDATION)
    assert result.features.selected[:2] == ["x0", "x1"]
    assert len(result.features.selected) <= 4
    assert result.search.score == pytest.approx(oracle_search_score(frame, result), rel=0.02)


def test_auto_ranks_for_the_model_that_was_asked_for():
    frame = noise(400, 6)
    frame["class"] = frame.x0 + 3 * np.abs(frame.x1) + 2 * frame.x2 * frame.x3
    assert run(frame, validation=NO_VALIDATION).features.selected == ["x0", "x1", "x2", "x3"]
    assert run(frame, classifier="linear", max_features=1, validation=NO_VALIDATION).features.selected == ["x0"]


def test_a_default_result_has_the_svr_s_parameters_and_metrics_for_numbers():
    result = run(frame_of(*make_friedman1(300, 12, noise=0.5, random_state=0)))
    assert result.features.selected[:5] == ["x0", "x1", "x2", "x3", "x4"]
    assert {"C", "gamma"} <= set(result.parameters)
    for measured in (result.metrics, result.baseline):
        assert set(measured.intervals) == {"r2", "rmse", "mae"}
    assert result.metrics.r2 > max(result.baseline.r2, 0.9)
    assert result.baseline.difference.intervals["rmse"][1] < 0
    assert not {"accuracy", "confusion_matrix"} & set(result.model_dump()["metrics"])


def test_the_unit_of_the_target_changes_nothing():
    frame = frame_of(*load_diabetes(return_X_y=True))
    small, large = (
        run(frame.assign(**{"class": frame["class"] * unit + 0.5}), validation=HOLDOUT) for unit in (2**-7, 2**20)
    )
    assert small.features.selected == large.features.selected
    assert small.metrics.r2 == pytest.approx(large.metrics.r2, abs=0.005)


def test_on_noise_the_reported_r2_is_at_most_0():
    results = [run(noise(100, 30, seed).assign(**{"class": RNG.normal(size=100)})) for seed in range(3)]
    assert np.mean([result.metrics.r2 for result in results]) <= 0
    assert all("no_better_than_chance" in codes(result.warnings) for result in results)


@pytest.mark.parametrize(
    "spec",
    [
        {"group_by": "site"},
        {"order_by": "day"},
        {"cv": "loo", "optimizer": "pso", "iterations": 2},
        {"validation": {"classifiers": ["linear", "knn"], "folds": 2, "repeats": 2}},
        {"max_features": 3, "always_include": ["x4"], "feature_costs": {"x3": 5}},
        {"preset": "imfo", "optimizer": "imfo", "iterations": 10},
    ],
    ids=str,
)
def test_every_kind_of_split_and_limit(spec):
    frame = amounts().assign(site=np.arange(150) % 15, day=np.arange(150) // 3)
    result = run(frame, **{"validation": HOLDOUT} | spec)
    assert min(one.r2 for one in (result.metrics, *result.judges.values())) > 0.7


def test_groups_that_each_have_one_target_are_all_tested():
    frame = amounts(120).assign(site=np.arange(120) // 24)
    frame["class"] = frame.site * 1.5
    result = run(frame, task="regression", group_by="site", optimizer="all_features")
    assert sum(fold.n_rows for fold in result.metrics.per_fold) == 120


def test_a_test_table():
    assert run(amounts(), amounts(seed=1), validation={"method": "dataset"}).metrics.r2 > 0.9


def test_the_target_in_another_unit_is_a_leak():
    frame = amounts()
    result = run(
        frame.assign(logged=np.log(frame["class"]).round(3)), optimizer="all_features", validation=NO_VALIDATION
    )
    assert "'logged'" in result.warnings[codes(result.warnings).index("target_leak")].message


@pytest.mark.parametrize("classifier", models("regression"))
def test_a_seed_repeats_on_any_threads_and_a_checkpoint_replays(classifier):
    frame = pd.concat([amounts(80, 3), pd.Series(np.resize(list("rgb"), 80), name="colour")], axis=1)
    recording = Control(3, saved={})
    first = run(frame, control=recording, classifier=classifier, validation=HOLDOUT)
    resuming = Control(1, saved=dict(list(recording.unsaved)[::2]))
    assert without_timings(run(frame, control=resuming, classifier=classifier, validation=HOLDOUT)) == without_timings(
        first
    )
