"""What every model promises, in each of its tasks."""

import numpy as np
import onnxruntime
import pytest
import skops.io
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from swarmsift.control import Control
from swarmsift.metrics.calibration import by_class
from swarmsift.metrics.registry import metrics
from swarmsift.models.batch import FRAGILE, PENDING, SOUND, Batch
from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.folded import FoldedRows
from swarmsift.models.registry import models
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from swarmsift.tables.tasks import Classification, Regression
from swarmsift.threads import scratch_of
from tests.models.test_kernels import problem, validator_for
from tests.support.tables import mixed, oracle_classifier, table_of

CLASSIFIERS, REGRESSORS = models("classification"), models("regression")
# A regression has 0 classes.
CASES = [pytest.param(model, n, id=f"{name}-{n}") for name, model in CLASSIFIERS.items() for n in (2, 4)]
CASES += [pytest.param(model, 0, id=f"{name}-0") for name, model in REGRESSORS.items()]
every_case = pytest.mark.parametrize("model, n_classes", CASES)


def folded(n_classes, weighted=False, balanced=False, ordered=False):
    values, truth, folds = problem(7, classes=n_classes or 3, columns=6)
    rng = np.random.default_rng(0)
    task = Classification(tuple("abcd"[:n_classes])) if n_classes else Regression()
    if not n_classes:
        truth = 500 + 80 * (values[:, 0] + values[:, 1] ** 2 + rng.normal(0, 0.05, len(values))).astype(float)
    weights = rng.gamma(2, 0.5, len(truth)) if weighted else None
    layout = {"balanced": balanced, "weights": weights, "folds": folds - ordered, "ordered": ordered}
    return FoldedRows.of(task, np.ascontiguousarray(values.T), np.arange(7), truth, **layout)


def likeliest_point(model, data):
    return model.trial_points()[:1] * model.space.for_spread(data.target_spread).spread_units


def cross_validated(model, data, n_outputs):
    batch = Batch.pending(np.ones((1, 6), bool), data.n_rows, np.zeros(1, np.int64), n_outputs)
    model.worker(data, scratch_of(0), Control(1))(batch, model.space.columns(likeliest_point(model, data)))
    assert batch.status[0] in (SOUND, FRAGILE)
    return batch


@every_case
def test_its_likely_values_lie_within_its_limits(model, n_classes):
    for points in (model.space.product(), model.trial_points(), np.array([model.space.low, model.space.high])):
        for name, values in model.space.columns(points).items():
            lowest, highest = model.space.parameters[name].limits
            assert lowest <= values.min() <= values.max() <= highest
    assert model.work(2000, 20, 5) > model.work(1000, 20, 5) > 0


@pytest.mark.parametrize("model", CLASSIFIERS.values(), ids=CLASSIFIERS)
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


@every_case
@pytest.mark.parametrize("layout", [{}, {"weighted": True, "balanced": True}, {"ordered": True}], ids=str)
def test_a_fit_predicts_as_its_cross_validation_does(model, n_classes, layout):
    data = folded(n_classes, **layout | ({} if n_classes and model.has_class_weights else {"balanced": False}))
    held = data.rows.folds == 2
    parameters = model.space.named(likeliest_point(model, data)[0])
    predictor = model.fit(data.single_split(np.flatnonzero(data.trains(2))), parameters, Control(1))
    values, votes = predictor.predict(data.rows.matrix[:, held].T.astype(float))
    standardised = (values - data.target_mean) / data.target_spread
    errors = np.abs(cross_validated(model, data, data.task.n_outputs).outputs[0, held] - standardised).max(axis=1)
    assert np.quantile(errors, 0.97) < 0.02  # a row on a boundary may lose a whole vote
    if n_classes:
        labels = (by_class(values) if votes is None else votes).argmax(axis=1)
        assert (cross_validated(model, data, 0).predictions[0, held] != labels).mean() <= 0.02


@every_case
def test_heavy_rows_prevail(model, n_classes):
    """Every row has a twin with another target, and the later twin weighs far more."""
    data = folded(n_classes)
    other = (data.truth + 1) % n_classes if n_classes else 1000 - data.truth
    matrix, weights = np.tile(data.rows.matrix, 2), np.repeat([0.02, 1.98], data.n_rows)
    twins = FoldedRows.of(data.task, matrix, np.arange(7), np.append(data.truth, other), weights=weights)
    predictor = model.fit(twins, model.space.named(likeliest_point(model, twins)[0]), Control(1))
    values, votes = predictor.predict(data.rows.matrix.T.astype(float))
    if n_classes:
        assert ((by_class(values) if votes is None else votes).argmax(axis=1) == other).mean() > 0.6
    else:
        assert np.corrcoef(values[:, 0], other)[0, 1] > 0.8


@pytest.mark.parametrize("model", CLASSIFIERS.values(), ids=CLASSIFIERS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_class_that_it_never_trained_on_is_never_predicted(model, n_classes):
    data = folded(n_classes)
    data = data.refolded(np.where(data.truth == 1, 0, data.rows.folds))
    held = data.rows.folds == 0
    assert (cross_validated(model, data, 0).predictions[0, held] != 1).all()
    parameters = model.space.named(likeliest_point(model, data)[0])
    predictor = model.fit(data.single_split(np.flatnonzero(~held)), parameters, Control(1))
    fitted = predictor.predict(data.rows.matrix[:, held].T.astype(float)).values
    for scores in (fitted, cross_validated(model, data, data.task.n_outputs).outputs[0, held]):
        assert np.isfinite(scores).all()
        assert (by_class(scores).argmax(axis=1) != 1).all()


@every_case
def test_it_stops_when_told_to(model, n_classes):
    data = folded(n_classes)
    validator = CrossValidator("test", data, model, metrics()[data.task.default_metric(data.truth)], Control(1))
    validator.control.halt[0] = 1
    status = validator.score(np.ones((1, 6), bool), likeliest_point(model, data)).status
    assert (status.tolist(), validator.fits.count) == ([PENDING], 0)


def mixed_with_weights(n_rows, seed, n_classes):
    frame = mixed(n_rows, seed, list("abcd"[:n_classes]) or range(30))
    if not n_classes:
        frame["class"] = frame["class"].astype(float) * 100.5
    return frame.assign(weight=np.random.default_rng(seed).integers(1, 5, n_rows))


@every_case
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "spec",
    [
        {"scaling": "quantile"},
        {"scaling": "minmax", "weight_by": "weight"},
        {"scaling": "standard", "metric": "g_mean"},
        {"scaling": "none"},
    ],
    ids=str,
)
def test_the_metrics_and_both_exports_are_those_of_the_delivered_pipeline(model, n_classes, spec):
    spec = spec | ({} if n_classes else {"metric": "mae"})
    test = mixed_with_weights(500, 1, n_classes)
    fixed = {"optimizer": "all_features", "classifier": model.name, "seed": 0, "validation": {"method": "dataset"}}
    spec = Spec.parse(spec | fixed)
    plan = make_plan(table_of(mixed_with_weights(220, 0, n_classes)), spec, table_of(test))
    result, held_out = run_plan(plan, Control())
    delivered = DeliveredModel.fit(training_table(plan, result), result, plan.balanced, Control())
    predicted, probabilities, _ = delivered.predict(delivered.read(table_of(test)))
    assert held_out.values[held_out.positions["predicted"]].tolist() == predicted.tolist()
    assert len(set(predicted)) > 1

    stored = delivered.to_skops()
    pipeline = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    session = onnxruntime.InferenceSession(delivered.to_onnx())
    inputs = {
        one.name: test[[one.name]].fillna("").astype(str).to_numpy(object)
        if "string" in one.type
        else test[[one.name]].to_numpy(float)
        for one in session.get_inputs()
    }
    first, *rest = session.run(None, inputs)
    if n_classes:
        assert pipeline.predict(test).tolist() == first.tolist() == np.array(delivered.classes)[predicted].tolist()
        assert pipeline.predict_proba(test) == pytest.approx(probabilities, abs=1e-6)
        assert rest[0] == pytest.approx(probabilities, abs=1e-6)
    else:
        assert pipeline.predict(test) == pytest.approx(predicted, rel=1e-6, abs=1e-3)
        assert first == pytest.approx(predicted, rel=1e-6, abs=1e-3)
