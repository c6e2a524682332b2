"""Row weights, groups of columns and repeated validation."""

import numpy as np
import pandas as pd
import pytest

from swarmsift.errors import InvalidInput
from swarmsift.models.registry import models
from tests.support.tables import NO_VALIDATION, codes, noise, planted, run, without_timings

HOLDOUT = {"test_size": 0.3}
REGIONS = [f"region_{letter}" for letter in "abcd"]


def two_populations():
    """x0 tells the class of the many light rows, and x1 that of the few heavy ones."""
    frame, heavy = noise(400, 4), np.arange(400) // 2 % 4 == 0
    is_a = frame["class"] == "a"
    frame.loc[is_a & ~heavy, "x0"] += 4
    frame.loc[is_a & heavy, "x1"] += 4
    return frame.assign(weight=np.where(heavy, 3000, 100))


@pytest.mark.parametrize("classifier", models("classification"))
def test_weights_steer_the_search_and_the_metrics(classifier):
    spec = {"classifier": classifier, "max_features": 1, "validation": HOLDOUT}
    weighted = run(two_populations(), weight_by="weight", **spec)
    assert (weighted.features.selected, weighted.features.excluded) == (["x1"], {"weight": "named in weight_by"})
    assert weighted.metrics.accuracy > 0.78 > np.trace(weighted.metrics.confusion_matrix) / 120
    assert run(two_populations(), exclude=["weight"], **spec).features.selected == ["x0"]


def test_equal_weights_change_nothing():
    frame = planted().assign(weight=250)
    weighted, plain = run(frame, weight_by="weight", validation=HOLDOUT), run(frame, validation=HOLDOUT)
    assert without_timings(weighted) | {"features": None} == without_timings(plain) | {"features": None}


def test_rows_without_weight_are_left_out():
    result = run(planted().assign(weight=np.arange(160) // 40), weight_by="weight", optimizer="all_features")
    assert np.sum(result.metrics.confusion_matrix) == 120
    assert "unlabelled_rows" in codes(result.warnings)


@pytest.mark.parametrize(
    "weights, said",
    [
        ([1, -2], "-2 in row 2"),
        ([1, 2, np.nan], "no value in row 3"),
        (["low", "high"], "holds text"),
        ([1, 0], "class 'b'"),
    ],
)
def test_weights_that_mean_nothing_are_refused(weights, said):
    with pytest.raises(InvalidInput, match=said):
        run(planted().assign(weight=np.resize(weights, 160)), weight_by="weight")


def with_dummies():
    """Only region a matters."""
    frame = noise(160, 5)
    region = np.where(frame["class"] == "a", "a", np.resize(list("bcd"), 160))
    dummies = pd.get_dummies(region, prefix="region").astype(int)
    return pd.concat([dummies.iloc[:, :2], frame, dummies.iloc[:, 2:]], axis=1)


@pytest.mark.parametrize("optimizer", ["auto", "imfo", "bpso", "svm_rfe", "qpaco"])
def test_a_group_is_kept_whole_and_counts_as_one_feature(optimizer):
    spec = {"feature_groups": {"region": REGIONS}, "max_features": 1, "iterations": 3, "validation": HOLDOUT}
    result = run(with_dummies(), optimizer=optimizer, **spec)
    assert (result.features.selected, result.metrics.accuracy) == (REGIONS, 1)
    assert {result.stability.frequency[name] for name in REGIONS} == {1}
    assert all(len(set(REGIONS) & set(subset.selected)) in (0, 4) for subset in result.tradeoff)


def test_a_group_s_name_serves_in_the_other_limits():
    spec = {"feature_groups": {"region": REGIONS, "pair": ["x0", "x3"]}, "validation": NO_VALIDATION}

    def selected(**limits):
        return set(run(with_dummies(), **spec, **limits).features.selected)

    assert selected(always_include=["pair"], max_features=2) == {"x0", "x3", *REGIONS}
    assert selected(always_include=["x3"], max_features=1) == {"x0", "x3"}
    assert not selected(exclude=["region"]) & set(REGIONS)
    assert not selected(feature_costs={"region_a": 2, "region_b": 2}, max_cost=3) & set(REGIONS)


@pytest.mark.parametrize(
    "spec, said",
    [
        ({"feature_groups": {"g": ["x0", "x9"]}}, "no column 'x9'"),
        ({"feature_groups": {"g": ["x0", "class"]}}, "is the target"),
        ({"feature_groups": {"g": ["x0", "x1"], "h": ["x1"]}}, "in both"),
        ({"feature_groups": {"x2": ["x0", "x1"]}}, "name of a column"),
        ({"feature_groups": {"g": ["x0", "x1"]}, "exclude": ["x1"]}, "stays whole"),
        ({"validation": {"method": "none", "repeats": 2}}, "repeats"),
        ({"validation": {"repeats": 2}, "order_by": "x0"}, "only one way"),
    ],
)
def test_groups_and_repeats_that_mean_nothing_are_refused(spec, said):
    with pytest.raises(InvalidInput, match=said):
        run(with_dummies(), **spec)


@pytest.mark.parametrize("validation, n_folds", [({"folds": 3}, 3), (HOLDOUT, 1)])
def test_repeats_add_other_splits_but_no_new_rows(validation, n_folds):
    frame = planted(shift=1)
    once, often = (run(frame, optimizer="all_features", validation=validation | {"repeats": n}).metrics for n in (1, 6))
    assert often.per_fold[:n_folds] == once.per_fold
    assert len({fold.log_loss for fold in often.per_fold}) == 6 * n_folds
    as_if_new_rows = 3.92 * np.sqrt(often.accuracy * (1 - often.accuracy) / 160)
    assert np.ptp(often.intervals["accuracy"]) > 0.85 * as_if_new_rows
