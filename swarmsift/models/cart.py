"""Cross-validated predictions of scikit-learn's decision tree."""

import threading
from typing import Any

import numpy as np

from .batch import SOUND, Batch, Rows

_ticket_lock = threading.Lock()


def new_tree(balanced: bool) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(random_state=0, class_weight="balanced" if balanced else None)


def predict_batch(rows: Rows, balanced: bool, batch: Batch) -> None:
    from sklearn import config_context

    while True:
        with _ticket_lock:
            candidate = int(batch.ticket[0])
            batch.ticket[0] += 1
        if candidate >= len(batch.masks):
            return
        values = rows.matrix[np.repeat(batch.masks[candidate], np.diff(rows.offsets))].T
        for fold in range(rows.n_folds):
            if batch.halt[0]:
                return
            held = rows.folds == fold
            trains = rows.folds < fold if rows.ordered else ~held
            with config_context(skip_parameter_validation=True):
                tree = new_tree(balanced).fit(values[trains], rows.labels[trains], check_input=False)
            predicted = tree.predict(values[held], check_input=False)
            batch.predictions[candidate, held] = predicted
            batch.margins[candidate, held] = np.where(predicted == rows.labels[held], 1, -1)
        batch.status[candidate] = SOUND
