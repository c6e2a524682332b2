"""Trains a booster a round at a time, and reads its scores."""

from typing import Any

import numpy as np

from swarmsift.models.folded import FoldedRows

# LightGBM gives a class without training rows a logit of -34, an outlier that would flatten the calibration.
_LOGIT_OF_AN_ABSENT_CLASS = -12.0


def _objective(data: FoldedRows) -> dict[str, Any]:
    if data.is_regression:
        return {"objective": "regression"}
    if data.rows.n_classes == 2:
        return {"objective": "binary"}
    return {"objective": "multiclass", "num_class": data.rows.n_classes}


def _temper_absent_classes(booster: Any, labels: np.ndarray, n_classes: int) -> None:
    """Such a class has one tree, of one leaf, in the first round."""
    for label in np.flatnonzero(np.bincount(labels, minlength=n_classes) == 0).tolist():
        if n_classes == 2:
            booster.set_leaf_output(0, 0, _LOGIT_OF_AN_ABSENT_CLASS if label else -_LOGIT_OF_AN_ABSENT_CLASS)
        else:
            booster.set_leaf_output(label, 0, _LOGIT_OF_AN_ABSENT_CLASS)


def trained(
    data: FoldedRows, trains: np.ndarray | slice, dataset: Any, settings: dict[str, Any], halt: np.ndarray
) -> Any | None:
    """A `Booster`, or None if it was halted. `dataset` holds the rows `trains`. A target is learnt standardised."""
    from lightgbm import Booster

    target = (data.rows.targets if data.is_regression else data.rows.labels)[trains]
    dataset.set_label(target)
    dataset.set_weight(data.training_weights(trains))
    booster = Booster(settings | _objective(data), dataset)
    for _ in range(settings["n_estimators"]):
        if halt[0]:
            return None
        booster.update()
    if not data.is_regression:
        _temper_absent_classes(booster, target, data.rows.n_classes)
    return booster


def raw_scores(booster: Any, matrix: np.ndarray) -> np.ndarray:
    """(rows, outputs) from (rows, columns)."""
    return booster.predict(matrix, raw_score=True, num_threads=1).reshape(len(matrix), -1)
