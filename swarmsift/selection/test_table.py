"""Reads a separate test table in the training table's terms."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing
from swarmsift.schemas import Notice
from swarmsift.tables.labels import MAX_CLASSES, class_labels
from swarmsift.tables.repeated_rows import copy_groups, first_equal_rows
from swarmsift.tables.spelling import places_among
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Classification


class TestRows(NamedTuple):
    values: np.ndarray  # (features, rows)
    truth: np.ndarray
    task: Classification  # the training table's classes, then those that only these rows have
    warnings: list[Notice]  # from reading its file
    n_repeated: int = 0  # rows that were left out because training has them too


def read_test_rows(table: Table, test: Table | None, target: str, task: Classification, names: list[str]) -> TestRows:
    if test is None:
        raise InvalidInput("invalid_field", "validation.dataset_id: method dataset needs a test table.")
    test.position(target, "validation.dataset_id")
    codes, labels = class_labels(test, target)
    unseen = [label for label, place in zip(labels, places_among(task.classes, labels)) if place is None]
    if len(unseen) == len(labels) or len(unseen) > MAX_CLASSES:
        detail = f"The test table has the labels {listing(labels)}, but training has {listing(task.classes)}."
        raise InvalidInput("unknown_label", detail)
    task = replace(task, classes=(*task.classes, *unseen))
    truth = np.array(places_among(task.classes, labels))[codes[codes >= 0]]
    return TestRows(table.read_like(test, names)[:, codes >= 0], truth, task, test.warnings)


def without_training_rows(test: TestRows, training: np.ndarray, strata: np.ndarray) -> TestRows:
    """A row that the model trained on tests nothing. Rows that are equal by chance stay, as in any split."""
    n_training = training.shape[1]
    values = np.hstack([training, test.values])
    values += 0.0  # -0 and 0 are the same cell
    columns, rows = (np.arange(length) for length in values.shape)
    strata = np.append(strata, test.task.strata(test.truth))
    repeated = copy_groups(values, columns, rows, strata)[n_training:] < n_training
    if repeated.mean() > 0.5:  # it is a copy, so the rows that chance could explain are copies too
        repeated = first_equal_rows(values, columns, rows)[n_training:] < n_training
    if repeated.all():
        detail = f"All {len(repeated)} rows of the test table are training rows too. Send rows that are new."
        raise InvalidInput("no_test_rows", f"validation.dataset_id: {detail}")
    return test._replace(values=test.values[:, ~repeated], truth=test.truth[~repeated], n_repeated=int(repeated.sum()))
