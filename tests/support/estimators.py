"""Random rows for a model, and its answers from cross-validation, the predictor and both exports."""

import numpy as np
import onnxruntime
import skops.io
from onnx import TensorProto, helper
from sklearn.pipeline import make_pipeline

from swarmsift.control import Control
from swarmsift.models.batch import SOUND, Batch
from swarmsift.models.exports.onnx_graph import OPSETS, Graph
from swarmsift.models.folded import FoldedRows
from swarmsift.tables.tasks import Classification, Regression
from swarmsift.threads import scratch_of


def random_rows(seed, n_classes, weighted=False, balanced=False, layout="five folds"):
    """A regression has 0 classes. No two rows are the same."""
    rng = np.random.default_rng(seed)
    n_rows = 70 if layout == "leave one out" else int(rng.integers(100, 250))
    matrix = rng.normal(size=(rng.choice([2, 5, 30]), n_rows)).astype(np.float32)
    signal = matrix[0] + rng.normal(size=n_rows)
    if n_classes:
        task = Classification(tuple("abcde"[:n_classes]))
        truth = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / (n_classes + 1)), signal)
    else:
        task, truth = Regression(), 300 + 20 * signal
    ordered = layout == "ordered"
    folds = rng.permutation(n_rows) % (n_rows if layout == "leave one out" else 5) - ordered
    weights = rng.gamma(2, 0.5, n_rows) if weighted else None
    offsets = np.arange(len(matrix) + 1)
    return FoldedRows.of(task, matrix, offsets, truth, balanced=balanced, weights=weights, folds=folds, ordered=ordered)


def answers_of(data):
    """What a perfect model gives: the target as a column, or a share of 1 for the true class."""
    return data.truth[:, None].copy() if data.is_regression else np.eye(data.rows.n_classes)[data.truth]


def out_of_fold(model, data, as_labels=False, **parameters):
    """For the held-out rows: labels, scores, or the target in its own units."""
    masks = np.ones((1, data.n_features), bool)
    batch = Batch.pending(masks, data.n_rows, np.zeros(1, np.int64), 0 if as_labels else data.task.n_outputs)
    model.worker(data, scratch_of(0), Control(1))(batch, model.space.columns(model.space.points(1, **parameters)))
    assert batch.status[0] == SOUND
    if as_labels:
        return batch.predictions[0, data.held_out]
    return data.target_mean + data.target_spread * batch.outputs[0, data.held_out].astype(float)


def _from_skops(predictor, matrix):
    stored = skops.io.dumps(make_pipeline(predictor.estimator()))
    types = skops.io.get_untrusted_types(data=stored)
    assert not [name for name in types if "swarmsift" in name]
    estimator = skops.io.loads(stored, trusted=types)
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(matrix).reshape(len(matrix), -1)
    if not hasattr(estimator, "predict_proba"):
        return estimator.predict(matrix)[:, None]
    shares = estimator.predict_proba(matrix)
    assert (estimator.predict(matrix) == estimator.classes_[shares.argmax(axis=1)]).all()
    return shares[:, 1:] if shares.shape[1] == 2 else shares


def _from_onnx(predictor, matrix):
    op = Graph(reserved={"matrix"})
    names = "matrix", predictor.onnx(op, "matrix").values
    given, found = (helper.make_tensor_value_info(name, TensorProto.DOUBLE, [None, None]) for name in names)
    graph = helper.make_graph(op.nodes, "test", [given], [found], op.constants)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid(*one) for one in OPSETS.items()])
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"matrix": matrix})[0]


def every_answer(predictor, matrix):
    """The values that the predictor gives, then its skops export, then its ONNX export."""
    return predictor.predict(matrix).values, _from_skops(predictor, matrix), _from_onnx(predictor, matrix)
