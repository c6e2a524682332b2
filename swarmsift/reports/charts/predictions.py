"""Charts of the held-out predictions."""

from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from sklearn.metrics import precision_recall_curve, roc_curve

from swarmsift.reports.wording import natural_order
from swarmsift.selection.result import Result
from swarmsift.tables.table import Table

from .drawing import ACCENT, GUIDE, SQUARE, WIDE, Key, chart

_MOST_CLASSES = 8
_MOST_POINTS = 1000  # in one line or cloud
_BIN_EDGES = np.linspace(0, 1, 6)[1:-1]
_FEWEST_ROWS_IN_A_BIN = 5
_UNIT_AXES: dict[str, Any] = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}


class _OneAgainstRest(NamedTuple):
    key: Key
    is_member: np.ndarray
    chances: np.ndarray
    weights: np.ndarray


class Plots(NamedTuple):
    charts: dict[str, Markup]  # by title
    keys: tuple[Key, ...] = ()
    n_classes: int = 0  # of which `keys` may show only the largest


def _thinned(*lines: np.ndarray) -> list[np.ndarray]:
    places = np.linspace(0, len(lines[0]) - 1, min(len(lines[0]), _MOST_POINTS)).round().astype(int)
    return [line[places] for line in lines]


@chart(SQUARE)
def _roc(axes: Any, classes: list[_OneAgainstRest]) -> None:
    axes.plot([0, 1], [0, 1], **GUIDE)
    for one in classes:
        false_alarms, hits, _ = roc_curve(one.is_member, one.chances, sample_weight=one.weights)
        axes.plot(*_thinned(false_alarms, hits), **one.key.line)
    axes.set(xlabel="False positive rate", ylabel="True positive rate", **_UNIT_AXES)


@chart(SQUARE)
def _precision_recall(axes: Any, classes: list[_OneAgainstRest]) -> None:
    for one in classes:
        precision, recall, _ = precision_recall_curve(one.is_member, one.chances, sample_weight=one.weights)
        axes.step(*_thinned(recall, precision), where="post", **one.key.line)
    if len(classes) == 1:
        axes.axhline(np.average(classes[0].is_member, weights=classes[0].weights), **GUIDE)
    axes.set(xlabel="Recall", ylabel="Precision", **_UNIT_AXES)


def calibration_points(
    is_member: np.ndarray, chances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean probability and the observed share in each bin.

    Bins end at every fifth of the scale, which a rare class needs, and at every fifth of the rows, which close
    probabilities need.
    """
    bins = np.searchsorted(np.union1d(_BIN_EDGES, np.quantile(chances, _BIN_EDGES, method="lower")), chances)
    is_filled = np.bincount(bins) >= _FEWEST_ROWS_IN_A_BIN
    totals, chance_sums, member_sums = (
        np.bincount(bins, weights * each)[is_filled] for each in (1, chances, is_member)
    )
    return chance_sums / totals, member_sums / totals


@chart(SQUARE)
def _calibration(axes: Any, classes: list[_OneAgainstRest]) -> None:
    axes.plot([0, 1], [0, 1], **GUIDE)
    for one in classes:
        axes.plot(*calibration_points(one.is_member, one.chances, one.weights), marker="o", ms=4, **one.key.line)
    axes.set(xlabel="Predicted probability", ylabel="Observed share", **_UNIT_AXES)


@chart(WIDE)
def _predicted_against_actual(axes: Any, actual: np.ndarray, predicted: np.ndarray) -> None:
    in_order = np.argsort(actual, kind="stable")  # so that thinning keeps both ends
    actual, predicted = _thinned(actual[in_order], predicted[in_order])
    axes.plot(actual[[0, -1]], actual[[0, -1]], **GUIDE)
    axes.plot(actual, predicted, "o", color=ACCENT, markersize=3, markeredgewidth=0, alpha=0.5)
    axes.set(xlabel="Actual", ylabel="Predicted")
    axes.locator_params(nbins=5)


def plots(result: Result, predictions: Table) -> Plots | None:
    """None if the rows hold one class only."""
    cells = dict(zip(predictions.positions, predictions.values))
    if "actual" not in predictions.levels:
        return Plots({"Predicted against actual": _predicted_against_actual(cells["actual"], cells["predicted"])})
    labels = predictions.levels["actual"]
    sizes = dict(zip(labels, np.bincount(cells["actual"].astype(int), minlength=len(labels))))
    present = [label for label in labels if 0 < sizes[label] < predictions.n_rows]
    if result.positive_label is not None:
        present = [label for label in present if label == result.positive_label]
    if not present:
        return None
    shown = sorted(sorted(present, key=sizes.__getitem__, reverse=True)[:_MOST_CLASSES], key=natural_order)
    is_weighted = predictions.columns[-1].name == "weight"  # an id column may have that name too
    weights = cells["weight"] if is_weighted else np.ones(predictions.n_rows)
    classes = [
        _OneAgainstRest(Key.of(number, label), cells["actual"] == labels.index(label), cells[f"p_{label}"], weights)
        for number, label in enumerate(shown)
    ]
    charts = {
        "ROC": _roc(classes),
        "Precision and recall": _precision_recall(classes),
        "Calibration": _calibration(classes),
    }
    return Plots(charts, tuple(one.key for one in classes), len(present))
