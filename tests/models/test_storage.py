"""A fitted model is stored without pickle, and comes back the same."""

import json

import numpy as np
import pytest

from swarmsift.control import Control
from swarmsift.models.registry import models
from swarmsift.models.storage import UnreadableModel, from_bytes, to_bytes
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from swarmsift.tables.table import Column
from tests.support.tables import NO_VALIDATION, mixed, table_of


def delivered(frame, **spec):
    spec = {"optimizer": "all_features", "validation": NO_VALIDATION, "max_evaluations": 1} | spec
    plan = make_plan(table_of(frame), Spec.parse(spec))
    result = run_plan(plan, Control(1)).result
    return DeliveredModel.fit(training_table(plan, result), result, plan.balanced, Control(1))


@pytest.mark.parametrize("weight_by", [None, "weight"])
@pytest.mark.parametrize(
    "task, name", [(task, name) for task in ("classification", "regression") for name in models(task)]
)
def test_every_model_predicts_and_exports_the_same_after_storage(task, name, weight_by):
    frame = mixed(90, 0).assign(weight=np.resize([1.5, 2, 3.5], 90))
    target = "class" if task == "classification" else "label"
    model = delivered(frame, classifier=name, target=target, weight_by=weight_by, scaling="quantile")
    loaded = DeliveredModel.from_bytes(model.to_bytes())
    rows = table_of(mixed(30, 1).assign(weight=1.5))
    np.testing.assert_equal(tuple(loaded.predict(loaded.read(rows))), tuple(model.predict(model.read(rows))))
    assert loaded.to_onnx() == model.to_onnx()


def test_the_sketch_of_many_rows_keeps_their_range_and_gaps():
    frame = mixed(3000, 0)
    frame.loc[7, "label"] = np.nan
    sketch = delivered(frame, classifier="linear").training
    assert sketch.n_rows < 1000
    for name in ("größe (cm)", "label", "visits"):
        cells = sketch.values[sketch.positions[name]]
        assert (np.nanmin(cells), np.nanmax(cells)) == pytest.approx((frame[name].min(), frame[name].max()))
        assert np.isnan(cells).any() == frame[name].isna().any()
        assert np.isnan(cells).mean() == pytest.approx(frame[name].isna().mean(), abs=0.01)


@pytest.mark.parametrize(
    "change",
    [
        {"versions": [0]},
        {"outline": {"record": ["subprocess", "CompletedProcess"], "fields": {"args": [], "returncode": 0}}},
        {"outline": {"record": ["swarmsift.tables.table", "Gone"], "fields": {}}},
        {"outline": {"record": ["swarmsift.tables.table", "Column"], "fields": {"name": "x"}}},
    ],
)
def test_what_this_version_did_not_write_is_not_built(change):
    header = json.loads(to_bytes(Column("x", "numeric")))
    assert from_bytes(json.dumps(header).encode()) == Column("x", "numeric")
    with pytest.raises(UnreadableModel):
        from_bytes(json.dumps(header | change).encode())
