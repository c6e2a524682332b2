"""Reads a separate test table in the training table's terms."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing
from swarmsift.schemas import Notice
from swarmsift.tables.labels import MAX_CLASSES, class_labels
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.repeated_rows import copy_groups, first_equal_rows
from swarmsift.tables.spelling import places_among
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Classification, Regression, Target, Task

from .spec import SettledSpec
from .target import WeightedTarget, weighted


class TestRows(NamedTuple):
    table: Table
    task: Task  # for classes: the training table's, then those that only these rows have
    values: np.ndarray  # (candidate columns, rows), in the training table's numbers
    target: WeightedTarget
    warnings: list[Notice]  # from reading it
    n_repeated: int = 0  # rows that were left out because training has them too


def _with_its_classes(task: Classification, test: Table, name: str) -> tuple[Task, Target]:
    codes, labels = class_labels(test, name)
    unseen = [label for label, place in zip(labels, places_among(task.classes, labels)) if place is None]
    if len(unseen) == len(labels) or len(unseen) > MAX_CLASSES:
        detail = f"The test table has the labels {listing(labels)}, but training has {listing(task.classes)}."
        raise InvalidInput("unknown_label", detail)
    task = replace(task, classes=(*task.classes, *unseen))
    rows = np.flatnonzero(codes >= 0)
    return task, Target(rows, np.array(places_among(task.classes, labels))[codes[rows]])


def read_test_rows(table: Table, test: Table | None, spec: SettledSpec, task: Task, names: list[str]) -> TestRows:
    if test is None:
        raise InvalidInput("invalid_field", "validation.dataset_id: method dataset needs a test table.")
    for name in filter(None, (spec.target, spec.weight_by)):
        test.position(name, "validation.dataset_id")
    if isinstance(task, Classification):
        task, target = _with_its_classes(task, test, spec.target)
    else:
        task, target = Regression.of_column(test, spec.target)
    counted = weighted(test, target, spec.weight_by)
    values, warnings = read_new_rows(table, test, names)
    return TestRows(test, task, values[:, counted.rows], counted, [*test.warnings, *warnings])


def without_training_rows(test: TestRows, training: np.ndarray, truth: np.ndarray) -> TestRows:
    """A row that the model trained on tests nothing. Rows that are equal by chance stay, as in any split."""
    n_training = training.shape[1]
    values = np.hstack([training, test.values])
    values += 0.0  # -0 and 0 are the same cell
    columns, rows = (np.arange(length) for length in values.shape)
    strata = test.task.strata(np.append(truth, test.target.truth))
    repeated = copy_groups(values, columns, rows, strata)[n_training:] < n_training
    if repeated.mean() > 0.5:  # it is a copy, so the rows that chance could explain are copies too
        repeated = first_equal_rows(values, columns, rows)[n_training:] < n_training
    if repeated.all():
        detail = f"All {len(repeated)} rows of the test table are training rows too. Send rows that are new."
        raise InvalidInput("no_test_rows", f"validation.dataset_id: {detail}")
    target = WeightedTarget(*(field[~repeated] for field in test.target))
    return test._replace(values=test.values[:, ~repeated], target=target, n_repeated=int(repeated.sum()))
