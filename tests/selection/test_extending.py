"""A model or a metric is one file, and needs no edit elsewhere."""

import json
import subprocess
import sys

import pytest

MODEL = """
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from swarmsift.models.estimators import EstimatorModel
from swarmsift.models.space import Parameter, Space


class Forest(EstimatorModel):
    name, title, tasks = "forest", "forest", ("classification", "regression")
    space = Space({
        "n_estimators": Parameter(2, 4, grid=(3,), limits=(1, 9), integer=True),
        "max_depth": Parameter(2, 6, grid=(4, 2), limits=(1, 9), integer=True),
        "max_features": Parameter(0.5, 1, grid=(1,), limits=(0.1, 1)),
    })

    def work(self, n_rows, n_columns, n_folds):
        return 1e7

    def fitted_estimator(self, training, parameters):
        kind = ExtraTreesRegressor if training.is_regression else ExtraTreesClassifier
        return kind(random_state=0, **parameters).fit(training.matrix, training.truth, training.weights)

    def onnx(self, op, estimator, matrix):
        raise NotImplementedError
"""
METRIC = """
from swarmsift.metrics.counts import LabelMetric


class Mistakes(LabelMetric):
    name, title, greater_is_better = "mistakes", "mistakes in 100 rows", False

    def of_counts(self, counts, positive):
        return 100 * (1 - counts.hits.sum(axis=-1) / counts.actual.sum(axis=-1))

    def unit(self, task, truth, weights):
        return 100
"""
JOBS = """
import json, sys
import swarmsift.metrics, swarmsift.models
swarmsift.models.__path__.append(sys.argv[1] + "/models")
swarmsift.metrics.__path__.append(sys.argv[1] + "/metrics")
from tests.support.tables import planted, run

spec = {"classifier": "forest", "metric": "mistakes", "classifier_params": {"n_estimators": 4}, "population": 5}
spec |= {"max_evaluations": 25, "cv": 2, "validation": {"test_size": 0.3}}
frame = planted(80, 4, shift=4)
results = [run(frame, optimizer=name, **spec) for name in ("pso", "auto")]
numeric = run(frame.assign(**{"class": 10 * frame["x0"]}), optimizer="pso", **spec | {"metric": "r2"})
print(json.dumps([result.model_dump() for result in [*results, numeric]]))
"""


def test_a_new_model_and_a_new_metric_work_in_a_job(tmp_path):
    for package, source in (("models", MODEL), ("metrics", METRIC)):
        (tmp_path / package).mkdir()
        (tmp_path / package / "added.py").write_text(source)
    *results, numeric = json.loads(subprocess.check_output([sys.executable, "-c", JOBS, tmp_path]))
    assert numeric["metrics"]["r2"] > 0.8
    for result in results:
        parameters, metrics = result["parameters"], result["metrics"]
        assert parameters["n_estimators"] == 4
        assert parameters["max_depth"] in range(2, 7)
        assert 0.5 <= parameters["max_features"] <= 1
        assert result["search"]["score"] < 10
        assert metrics["mistakes"] == pytest.approx(100 * (1 - metrics["accuracy"]))
        assert metrics["intervals"]["mistakes"][1] == pytest.approx(100 * (1 - metrics["intervals"]["accuracy"][0]))
