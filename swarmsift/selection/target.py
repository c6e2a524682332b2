"""What a job predicts: its target column, its task, and the rows that count, with their weights."""

from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.metrics.registry import metrics
from swarmsift.tables.likely_targets import likely_targets
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Classification, Regression, Target, Task, usual_task

from .defaults import asked_of_classes
from .spec import Spec


class WeightedTarget(NamedTuple):
    rows: np.ndarray  # the table's rows that have a target and any weight
    truth: np.ndarray
    weights: np.ndarray  # their mean is 1, so that a model's parameters mean what they do without weights


def target_name(table: Table, spec: Spec) -> str:
    name = table.target if spec.target is None else spec.target
    if name is None:
        hint = f" Likely columns, best first: {listing(likely)}." if (likely := likely_targets(table)) else ""
        raise InvalidInput("target_required", f"It is not clear which column to predict: set target.{hint}")
    table.position(name, "target")
    return name


def _task_name(table: Table, name: str, spec: Spec) -> str:
    asked = spec.asked()
    if asked.get("task", "auto") != "auto":
        return asked["task"]
    if asked.get("metric", "auto") != "auto":
        return metrics()[asked["metric"]].task
    return Classification.name if any(asked_of_classes(asked).values()) else usual_task(table, name)


def weighted(table: Table, target: Target, weight_by: str | None) -> WeightedTarget:
    """A row of weight 0 is left out."""
    if weight_by is None:
        return WeightedTarget(*target, np.ones(len(target.rows)))
    weights = table.values[table.position(weight_by, "weight_by"), target.rows]
    subject = f"weight_by: {quoted(weight_by)}"
    if weight_by in table.levels:
        raise InvalidInput("invalid_weight", f"{subject} holds text, and weights are numbers.")
    if len(faulty := np.flatnonzero(~(weights >= 0))):
        fault = "no value" if np.isnan(weights[faulty[0]]) else f"{weights[faulty[0]]:g}"
        detail = f"{subject} has {fault} in row {target.rows[faulty[0]] + 1}. Every row needs a weight of 0 or more."
        raise InvalidInput("invalid_weight", detail)
    counts = weights > 0
    if not counts.any():
        raise InvalidInput("invalid_weight", f"{subject} is zero in every row.")
    shares = weights[counts] / weights.max()
    return WeightedTarget(target.rows[counts], target.truth[counts], shares / shares.mean())


def read_target(table: Table, name: str, spec: Spec) -> tuple[Task, WeightedTarget]:
    if _task_name(table, name, spec) == Regression.name:
        regression, target = Regression.of_column(table, name)
        return regression, weighted(table, target, spec.weight_by)
    task, target = Classification.of_column(table, name, spec.positive_label)
    counted = weighted(table, target, spec.weight_by)
    if weightless := sorted(set(task.classes) - {task.classes[label] for label in np.unique(counted.truth)}):
        detail = f"weight_by: every row of the class {listing(weightless)} has the weight 0. Remove those rows."
        raise InvalidInput("invalid_weight", detail)
    return task, counted
