"""No held-out row is ever given away by a training row."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmsift.errors import InvalidInput
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from swarmsift.tables.encoding import Encoding
from swarmsift.tables.splits import RowSet, sample, split
from tests.support.tables import codes, frame_of, noise, planted, run, table_of


def every_split(frame, **spec):
    """(training rows, held-out rows) of each outer and inner fold."""
    for one in make_plan(table_of(frame), Spec.parse({"seed": 0, **spec})).splits:
        if len(one.test):
            yield np.union1d(one.fit, one.search), one.test
        for fold in range(one.folds.max() + 1):
            yield (
                one.search[one.folds < fold if "order_by" in spec else one.folds != fold],
                one.search[one.folds == fold],
            )


@given(st.integers(0, 1000), st.integers(2, 7))
def test_folds_are_stratified_and_even(seed, count):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(3), rng.integers(3, 60, 3)))
    cells = pd.crosstab(split(RowSet(labels, np.arange(len(labels)), None), count, rng), labels)
    assert (cells.max() - cells.min() <= 1).all()
    assert np.ptp(cells.sum(axis=1)) <= 1


@pytest.mark.parametrize("spec", [{}, {"cv": "loo"}, {"cv": 0.3, "validation": {"test_size": 0.3}}])
def test_a_group_never_straddles_a_split(spec):
    frame = planted().assign(patient=[f"p{number}" for number in np.random.default_rng(0).integers(0, 30, 160)])
    for train, held in every_split(frame, group_by="patient", **spec):
        assert not set(frame.patient[train]) & set(frame.patient[held])


def test_grouping_removes_the_score_that_came_from_recognising_a_patient():
    rng = np.random.default_rng(0)
    frame = noise(40, 6).loc[np.repeat(np.arange(40), 6)].reset_index(names="patient")
    frame.iloc[:, 1:7] += rng.normal(0, 0.01, (240, 6))
    grouped = run(frame, group_by="patient")
    assert run(frame, exclude=["patient"]).metrics.accuracy > 0.9
    assert grouped.metrics.accuracy < 0.7
    assert grouped.features.excluded == {"patient": "named in group_by"}


@pytest.mark.parametrize("spec", [{}, {"validation": {"test_size": 0.25}}, {"group_by": "batch"}])
def test_training_precedes_validation(spec):
    day = np.random.default_rng(0).permutation(120) // 2
    frame = planted(120).assign(day=day, batch=day // 4)
    for train, held in every_split(frame, order_by="day", **spec):
        assert day[train].max() < day[held].min()
        assert "group_by" not in spec or not set(frame.batch[train]) & set(frame.batch[held])
    result = run(frame, order_by="day", **spec)
    assert result.metrics.accuracy > 0.8
    assert "day" not in result.features.selected


def test_repeated_rows_stay_on_one_side():
    frame = pd.concat([noise(60, 5)] * 3, ignore_index=True)
    for train, held in every_split(frame):
        assert not set(train % 60) & set(held % 60)
    result = run(frame)
    assert result.metrics.accuracy < 0.7
    assert {"repeated_rows", "no_better_than_chance"} <= set(codes(result.warnings))


def test_rows_that_repeat_by_chance_are_split_as_usual():
    bits = np.random.default_rng(0).integers(0, 2, (200, 3))
    result = run(frame_of(bits, bits[:, 0] ^ bits[:, 1]))
    assert (result.metrics.accuracy, result.features.selected, result.warnings) == (1, ["x0", "x1"], [])


def test_a_class_of_one_row_trains_and_is_named():
    frame = planted(41, shift=5)
    frame.loc[40, "class"] = "lonely"
    result = run(frame)
    assert list(result.metrics.per_class) == ["a", "b"]
    assert result.metrics.g_mean > 0.9
    assert result.search.folds[40] == -1
    assert any(notice.code == "rare_class" and "lonely" in notice.message for notice in result.warnings)


@pytest.mark.parametrize("frame, spec", [(planted(3), {}), (planted().assign(site=[0, 1] * 80), {"group_by": "site"})])
def test_too_few_rows_are_refused(frame, spec):
    with pytest.raises(InvalidInput, match="too few rows"):
        run(frame, **spec)


def test_a_sample_keeps_small_classes():
    labels = np.repeat([0, 1, 2], [9000, 990, 10])
    assert np.bincount(labels[sample(labels, 1000, np.random.default_rng(0))]).tolist() == pytest.approx(
        [892, 98, 10], abs=1
    )


@pytest.mark.parametrize("scaling", ["minmax", "standard", "quantile", "none"])
def test_a_row_is_encoded_as_in_training_whatever_rows_come_with_it(scaling):
    values = np.random.default_rng(0).integers(0, 9, (3, 50)).astype(float)
    values[0, ::5] = np.nan
    wild, categorical = values.copy(), np.array([False, False, True])
    wild[:, 40:] = 1e6
    encoding, matrix = Encoding.learn(values[:, :40], categorical, scaling)
    assert (encoding.apply(wild)[:, :40].astype(np.float32) == matrix).all()
