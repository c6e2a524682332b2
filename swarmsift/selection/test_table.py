"""Reads a separate test table in the training table's terms."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing
from swarmsift.tables.labels import MAX_CLASSES, class_labels
from swarmsift.tables.spelling import places_among
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Classification


class TestRows(NamedTuple):
    values: np.ndarray  # (features, rows)
    truth: np.ndarray
    task: Classification  # the training table's classes, then those that only these rows have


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
    return TestRows(table.read_like(test, names)[:, codes >= 0], truth, task)
