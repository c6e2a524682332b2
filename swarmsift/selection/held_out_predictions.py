"""The predictions behind a result's metrics, as a table from which a user can work them out again."""

import numpy as np

from swarmsift.tables.table import Column, Table
from swarmsift.tables.tasks import Classification

from .plan import Plan
from .validation import HeldOut


def predictions_table(plan: Plan, folds: list[HeldOut]) -> Table:
    """Columns: row (from 0), the id if there is one, fold, actual, predicted, each p_LABEL, and any weight."""
    source, task = (plan.test.table, plan.test.task) if plan.test else (plan.table, plan.task)
    rows, truth, _ = (np.concatenate(field) for field in zip(*(fold.target for fold in folds)))
    cells = {
        "fold": np.repeat(np.arange(len(folds)), [len(fold.target.rows) for fold in folds]),
        "actual": truth,
        "predicted": np.concatenate([fold.subset.predicted for fold in folds]),
    }
    levels = {}
    if isinstance(task, Classification):
        levels = {"actual": list(task.classes), "predicted": list(task.classes)}
        probabilities = np.vstack([fold.subset.probabilities for fold in folds])  # type: ignore[misc]
        cells |= {f"p_{label}": own for label, own in zip(task.classes, probabilities.T)}
    if plan.spec.weight_by:
        cells["weight"] = source.values[source.positions[plan.spec.weight_by], rows]
    leading = {"row": rows}
    if (name := source.id_column) is not None:
        codes, texts = source.coded(name)
        codes = codes[rows]
        used = np.unique(codes[codes >= 0])  # the other rows' ids are not stored
        name = f"{name} (id)" if name in leading | cells else name
        leading[name] = np.where(codes < 0, np.nan, np.searchsorted(used, codes))
        levels[name] = [texts[code] for code in used]
    cells = leading | cells
    columns = [Column(name, "categorical" if name in levels else "numeric") for name in cells]
    in_order = np.argsort(rows, kind="stable")
    return Table(columns, np.ascontiguousarray(np.array(list(cells.values()), float)[:, in_order]), levels)
