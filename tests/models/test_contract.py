"""What every model promises."""

import numpy as np
import onnxruntime
import pytest
import skops.io
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from swarmsift.control import Control
from swarmsift.models.batch import FRAGILE, PENDING, SOUND
from swarmsift.models.registry import models
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from tests.core.test_kernels import problem, validator_for
from tests.support.tables import mixed, oracle_classifier, table_of

every_model = pytest.mark.parametrize("model", models().values(), ids=models())


@every_model
def test_its_likely_values_lie_within_its_limits(model):
    for points in (model.space.product(), model.trial_points(), np.array([model.space.low, model.space.high])):
        for name, values in model.space.columns(points).items():
            lowest, highest = model.space.parameters[name].limits
            assert lowest <= values.min() <= values.max() <= highest
    assert model.work(2000, 20, 5) > model.work(1000, 20, 5) > 0


@every_model
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("balanced", [False, True])
def test_a_batch_predicts_out_of_fold_as_scikit_learn_does(model, n_classes, balanced):
    values, labels, folds = problem(1, classes=n_classes, columns=6)
    masks = np.array([[1, 1, 1, 1, 1, 1], [1, 0, 1, 0, 0, 1]], bool)
    points = np.resize(model.trial_points(), (2, len(model.space.names)))
    batch = validator_for(values, labels, folds, model.name, balanced).predict(masks, points)
    sound = batch.status == SOUND
    assert sound[0] and batch.status[1] in (SOUND, FRAGILE)
    for mask, point, predicted in zip(masks[sound], points[sound], batch.predictions[sound]):
        oracle = oracle_classifier(model.name, model.space.named(point), balanced)
        expected = cross_val_predict(oracle, values[:, mask], labels, cv=PredefinedSplit(folds))
        assert (predicted != expected).mean() <= 0.01


@every_model
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_fit_predicts_as_its_cross_validation_does(model, n_classes):
    values, labels, folds = problem(7, classes=n_classes, columns=6)
    validator = validator_for(values, labels, folds, model.name)
    point = model.trial_points()[:1]
    expected = validator.predict(np.ones((1, 6), bool), point).predictions[0, folds == 0]
    training = validator.data.single_split(np.flatnonzero(folds != 0))
    predictor = model.fit(training, model.space.named(point[0]), Control(1))
    assert predictor.predict(values[folds == 0].astype(float)).labels.tolist() == expected.tolist()


@every_model
def test_it_stops_when_told_to(model):
    validator = validator_for(*problem(1, columns=6), model.name)
    validator.control.halt[0] = 1
    status = validator.score(np.ones((1, 6), bool), model.trial_points()[:1]).status
    assert (status.tolist(), validator.fits.count) == ([PENDING], 0)


@every_model
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "classes, scaling", [("ab", "quantile"), ("abc", "minmax"), ("abcd", "standard"), ("ab", "none")]
)
def test_the_metrics_and_both_exports_are_those_of_the_delivered_pipeline(model, classes, scaling):
    test = mixed(500, 1, list(classes))
    spec = {"optimizer": "all_features", "classifier": model.name, "scaling": scaling, "seed": 0}
    spec = Spec.parse(spec | {"validation": {"method": "dataset"}})
    plan = make_plan(table_of(mixed(150, 0, list(classes))), spec, table_of(test))
    result = run_plan(plan, Control())
    delivered = DeliveredModel.fit(training_table(plan, result), result, plan.balanced)
    labels = np.array(delivered.classes)[delivered.predict(delivered.read(table_of(test))).labels]
    confusion = [[int(((test["class"] == a) & (labels == b)).sum()) for b in classes] for a in classes]
    assert result.metrics.confusion_matrix == confusion
    assert result.metrics.accuracy > 1.2 / len(classes)

    stored = delivered.to_skops()
    pipeline = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    assert pipeline.predict(test).tolist() == labels.tolist()
    session = onnxruntime.InferenceSession(delivered.to_onnx())
    inputs = {
        one.name: test[[one.name]].fillna("").to_numpy(object)
        if "string" in one.type
        else test[[one.name]].to_numpy(float)
        for one in session.get_inputs()
    }
    assert session.run(None, inputs)[0].tolist() == labels.tolist()
