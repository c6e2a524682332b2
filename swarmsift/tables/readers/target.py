"""Finds the label column, and says what is odd about it."""

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.tables import leaks
from swarmsift.tables.labels import class_labels, merged_labels, target_fault
from swarmsift.tables.likely_targets import likely_targets, means_label, plain_target
from swarmsift.tables.table import FEATURE_KINDS, Table
from swarmsift.tables.tasks import Regression, usual_task

from .cells import Cells
from .columns import find
from .options import ReadOptions


def named_target(cells: Cells, names: list[str], options: ReadOptions) -> int | None:
    """By the request or the format."""
    if options.target is not None:
        return find(names, options.target, "target")
    if options.target_index is not None:
        if options.target_index >= len(names):
            raise InvalidInput("unknown_column", f"target_index counts from 0, and the file has {len(names)} columns.")
        return options.target_index
    return cells.declared_target


def expected_target(names: list[str]) -> int | None:
    """The column whose name says that its cells are labels, so that they are not read as ids or amounts."""
    return next((at for at in (len(names) - 1, 0) if means_label(names[at])), None)


def settle_target(table: Table, cells: Cells, named: int | None) -> None:
    chosen = plain_target(table, cells.named) if named is None else table.columns[named].name
    if named is None and chosen and not means_label(chosen) and chosen != table.columns[-1].name:
        message = f"{quoted(chosen)} is taken as the target, because no other column looks like classes."
        cells.warn("target_guessed", message)
    table.target = chosen
    if chosen is None:
        likely = likely_targets(table)
        cells.warn(
            "no_target",
            f"No column is clearly the target, so a job must name one. Likely: {listing(likely) or 'none'}.",
        )
    elif usual_task(table, chosen) == Regression.name:
        return
    elif fault := target_fault(table, chosen):
        cells.warn(fault.code, fault.detail)
    else:
        _describe(table, cells, chosen)


def _describe(table: Table, cells: Cells, target: str) -> None:
    labels, classes = class_labels(table, target)
    if unlabelled := np.flatnonzero(labels < 0).tolist():
        cells.warn(
            "unlabelled_rows",
            f"{len(unlabelled)} rows have no label and are left out; the first is {cells.where(unlabelled[0])}.",
        )
    if message := merged_labels(table, target, classes):
        cells.warn("merged_labels", message)
    features = np.array(
        [at for at, column in enumerate(table.columns) if column.kind in FEATURE_KINDS and column.name != target], int
    )
    if message := leaks.warning(table, features, labels):
        cells.warn("target_leak", message)
