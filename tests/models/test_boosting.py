"""Boosting against LightGBM's own estimators, on tables with gaps and categories."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skops.io
from lightgbm import LGBMClassifier, LGBMRegressor

from swarmsift.control import Control, Stop
from swarmsift.models.batch import Batch
from swarmsift.models.boosting import Boosting
from swarmsift.models.boosting import model as boosting_model
from swarmsift.models.boosting.settings import SPACE, settings_for
from swarmsift.models.folded import FoldedRows
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from swarmsift.selection.training_rows import TrainingRows
from swarmsift.tables.encoding import MOST_CATEGORIES, RawEncoding
from swarmsift.tables.tasks import Classification, Regression
from swarmsift.threads import scratch_of
from tests.support.tables import NO_VALIDATION, QUICK, planted, run, table_of, without_timings

DEFAULTS = SPACE.named(SPACE.points(1)[0])


def raw_rows(matrix, truth, n_classes=0, **layout):
    task = Classification(tuple("abc"[:n_classes])) if n_classes else Regression()
    return FoldedRows.of(task, matrix, np.arange(len(matrix) + 1), truth, has_raw_cells=True, **layout)


def shops(n_rows, seed, classes=()):
    """The target hangs on a category of 80 levels, on a gap, and on seconds that float32 cannot tell apart."""
    rng = np.random.default_rng(seed)
    town = rng.integers(0, 80, n_rows)
    seconds = rng.integers(0, 40, n_rows)
    income = np.where(rng.random(n_rows) < 0.3, np.nan, rng.normal(size=n_rows))
    target = (town % 3 == 0) + np.isnan(income) * 1.0 + (seconds > 20) + rng.normal(0, 0.2, n_rows)
    frame = pd.DataFrame({"town": [f"town {one}" for one in town], "stamp": 1.7e9 + seconds, "income": income})
    frame = frame.assign(kind=rng.choice(["kiosk", "mall", None], n_rows), noise=rng.normal(size=n_rows))
    frame.loc[::10, "stamp"] = 0  # so that centring would not help
    return frame.assign(**{"class": pd.qcut(target, len(classes), classes) if classes else 1000 + 50 * target})


def delivered_for(frame, **spec):
    fixed = {"optimizer": "all_features", "classifier": "boosting", "seed": 0, "validation": NO_VALIDATION}
    plan = make_plan(table_of(frame), Spec.parse(fixed | spec))
    result = run_plan(plan, Control()).result
    return result, DeliveredModel.fit(training_table(plan, result), result, plan.balanced, Control())


def predictions(delivered, frame):
    return delivered.predict(delivered.read(table_of(frame)))


@pytest.mark.parametrize("remembered", [0, 1000], ids=["binned afresh", "binned once"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_cross_validation_scores_as_lightgbm_does(monkeypatch, n_classes, remembered):
    monkeypatch.setattr(boosting_model, "_MOST_REMEMBERED_COLUMNS", remembered)
    rng = np.random.default_rng(n_classes)
    matrix = rng.normal(size=(7, 400))
    matrix[0] = 5  # LightGBM drops a constant column
    matrix[2] = rng.integers(0, 12, 400)
    matrix[4] = np.nan
    matrix[5] *= rng.random(400) < 0.1  # and stores a sparse one another way
    truth = matrix[1] + matrix[2] % 3 + matrix[5] + rng.normal(size=400)
    matrix[1:3, ::7] = np.nan
    if n_classes:
        truth = pd.qcut(truth, n_classes, labels=False)
    layout = {"folds": np.arange(400) % 2, "weights": rng.gamma(2, 0.5, 400), "balanced": bool(n_classes)}
    data = raw_rows(matrix, truth, n_classes, category_columns=(2,), **layout)
    masks = np.array([[1, 1, 1, 1, 1, 1, 1], [0, 0, 1, 0, 0, 1, 1], [0, 1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0, 0]], bool)
    points = SPACE.points(4, num_leaves=[8, 24, 3, 8], n_estimators=20, min_child_samples=[5, 30, 2, 5])
    batch = Batch.pending(masks, 400, np.zeros(1, np.int64), data.task.n_outputs)
    Boosting().worker(data, scratch_of(0), Control(1))(batch, SPACE.columns(points))

    trains, target = data.trains(1), truth if n_classes else data.rows.targets
    for mask, point, outputs in zip(masks, points, batch.outputs):
        oracle = (LGBMClassifier if n_classes else LGBMRegressor)(**settings_for(SPACE.named(point)))
        categorical = np.flatnonzero(np.flatnonzero(mask) == 2).tolist()
        cells = matrix[mask].T
        oracle.fit(cells[trains], target[trains], data.training_weights(trains), categorical_feature=categorical)
        expected = oracle.predict(cells[~trains], raw_score=True)
        assert outputs[~trains].ravel() == pytest.approx(expected.ravel(), abs=1e-5)


def test_raw_cells_keep_numbers_and_code_the_commonest_categories():
    codes = np.append(np.repeat(np.arange(1.0, MOST_CATEGORIES + 1), 2), 0)
    encoding, _ = RawEncoding.of(np.array([codes, codes]), np.array([True, False]))
    new = np.array([[1, 100, 0, 500, np.nan], [1.7e9, 1.7e9 + 1, np.nan, -1e200, 0]])
    np.testing.assert_array_equal(encoding.apply(new), [[0, 99, np.nan, np.nan, np.nan], new[1]])


def test_a_result_can_be_rebuilt_with_lightgbm_alone():
    frame, new = shops(1500, 0), shops(300, 1)
    result, delivered = delivered_for(frame)
    as_categories = {"town": "category", "kind": "category"}
    rebuilt = LGBMRegressor(**settings_for(result.parameters))
    rebuilt.fit(frame[result.features.selected].astype(as_categories), frame["class"])
    predicted = predictions(delivered, new).predicted
    assert predicted == pytest.approx(rebuilt.predict(new[result.features.selected].astype(as_categories)), abs=1e-3)
    assert np.corrcoef(predicted, new["class"])[0, 1] > 0.9  # which takes all three of its causes


@pytest.mark.parametrize("num_leaves", [8, 24])
@pytest.mark.parametrize("classes", [(), ("9", "10"), ("9", "10", "11")], ids=len)
def test_both_exports_treat_categories_and_gaps_as_the_service_does(classes, num_leaves):
    task = "classification" if classes else "regression"
    _, delivered = delivered_for(shops(1500, 0, classes), task=task, classifier_params={"num_leaves": num_leaves})
    new = shops(600, 1, classes)
    new.loc[::5, "town"] = "never seen"
    new.loc[::7, ["town", "stamp", "noise"]] = np.nan  # none of these had a gap in training
    predicted, probabilities, _ = predictions(delivered, new)

    stored = delivered.to_skops()
    types = skops.io.get_untrusted_types(data=stored)
    assert not any("swarmsift" in name for name in types)
    pipeline = skops.io.loads(stored, trusted=types)
    inputs = {name: new[[name]].to_numpy() for name in ("stamp", "income", "noise")}
    inputs |= {name: new[[name]].fillna("").to_numpy(object) for name in ("town", "kind")}
    *labels, found = onnxruntime.InferenceSession(delivered.to_onnx()).run(None, inputs)
    expected = probabilities if classes else predicted
    assert found == pytest.approx(expected, abs=1e-9)
    assert (pipeline.predict_proba if classes else pipeline.predict)(new) == pytest.approx(expected, abs=1e-9)
    if classes:
        assert pipeline.predict(new).tolist() == labels[0].tolist() == np.array(delivered.classes)[predicted].tolist()


def test_importances_favour_neither_many_levels_nor_many_values():
    rng = np.random.default_rng(0)
    flag, useful_levels, idle_levels = rng.integers(0, [[2], [30], [100]], (3, 3000))
    truth = 0.3 * flag + 0.6 * (useful_levels % 2) + rng.normal(size=3000)
    matrix = np.array([flag, useful_levels, idle_levels, rng.normal(size=3000), truth])
    mask = np.array([1, 1, 1, 1, 0], bool)
    found = Boosting().importances(raw_rows(matrix, truth, category_columns=(1, 2)), mask, Control(1))
    assert found[:2].min() > found[2:].max()
    assert found[4] == 0


def test_thirty_rows_are_enough():
    result = run(planted(30, 3, shift=4), classifier="boosting", optimizer="all_features")
    assert result.metrics.accuracy > 0.85


def test_a_long_fit_stops_when_its_time_is_up():
    matrix = np.random.default_rng(0).normal(size=(20, 50_000))
    control = Control(1)
    with pytest.raises(Stop), control.deadline(0.05):
        Boosting().fit(raw_rows(matrix, matrix[0]), DEFAULTS | {"n_estimators": 10**9}, control)


def test_the_default_search_finds_the_causes_on_any_number_of_threads():
    spec = {"classifier": "boosting", "classifier_params": {"n_estimators": 30}, "validation": NO_VALIDATION}
    alone, together = (run(shops(1200, 0), control=Control(threads), **spec) for threads in (1, 3))
    assert alone.features.selected == ["town", "stamp", "income"]
    assert without_timings(alone) == without_timings(together)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("optimizer", ["abaco", "acofs", "aicsa"])
def test_heuristics_cope_with_raw_cells(optimizer):
    spec = QUICK | {"optimizer": optimizer, "classifier_params": {"n_estimators": 10}, "max_evaluations": 40}
    result = run(shops(200, 0, ("a", "b")), classifier="boosting", **spec)
    assert "income" in result.features.selected
    assert np.isfinite(result.search.fitness)


def test_a_group_of_columns_keeps_its_categories_apart_from_its_numbers():
    spec = Spec.parse({"classifier": "boosting", "feature_groups": {"place": ["town", "kind"]}})
    plan = make_plan(table_of(shops(200, 0)), spec)
    data = TrainingRows(plan, plan.splits[0], Control(1)).encoded(plan.candidates.features, plan.model, "standard")
    highest_codes = np.nanmax(data.rows.matrix[list(data.category_columns)], axis=1)
    assert highest_codes.tolist() == [len(plan.table.levels["town"]) - 1, 1]
