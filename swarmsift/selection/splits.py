"""Which rows each of a job's searches works on, and which rows test it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, quoted
from swarmsift.models.folded import fewest_training_rows
from swarmsift.tables.splits import UNUSED, RowSet, sample, split, training_rows
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Classification, Task

from .spec import SettledSpec
from .streams import Stream


class Split(NamedTuple):
    number: int  # 0 for the search on all rows
    train: np.ndarray
    search: np.ndarray  # those of them that it searches on
    folds: np.ndarray  # of those rows
    fit: np.ndarray  # the rows that its pipeline trains on
    test: np.ndarray

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1


def _too_few_rows(spec: SettledSpec) -> InvalidInput:
    detail = (
        "There are too few rows to split: every fold needs distinct rows, and of at least two classes if there are any."
    )
    if spec.group_by:
        detail += f" A group of {quoted(spec.group_by)} counts as one row."
    if spec.order_by:
        detail += f" Later values of {quoted(spec.order_by)} must bring rows, and groups, that are new."
    return InvalidInput("too_few_rows", detail)


def _joined(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Rows that share a number in either array come to share one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(groups)
    links = coo_array((np.ones(size), (groups, size + others)), shape=(3 * size, 3 * size))
    return connected_components(links, directed=False)[1][groups].astype(np.int64)


def _order(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    position = table.positions[name]
    if name in table.levels:
        reason = table.columns[position].reason or "it holds text"
        detail = f"order_by: {quoted(name)} must hold numbers or dates such as 2024-03-31 ({reason})."
        raise InvalidInput("unordered_column", detail)
    order = table.values[position, rows]
    if np.isnan(order).any():
        row = rows[np.isnan(order).argmax()] + 1
        raise InvalidInput("unordered_column", f"order_by: {quoted(name)} has no value in row {row}.")
    return order


def _check_classes(spec: SettledSpec, task: Classification, rows: RowSet) -> None:
    """Two classes must each have rows for both sides of a split."""
    unsplittable = rows.unsplittable_strata()
    if len(task.classes) - len(unsplittable) >= 2:
        return
    label = unsplittable[0]
    size = int(np.count_nonzero(rows.strata == label))
    together = f"all in one group of {quoted(spec.group_by)}" if spec.group_by else "all copies of one"
    cause = "only one row" if size == 1 else f"{size} rows, {together}"
    detail = (
        f"There are too few rows to split: class {quoted(task.classes[label])} of {quoted(spec.target)} has {cause}, "
        "so it cannot be both trained on and tested. Add rows of it, or mend its label if that is a mistake."
    )
    raise InvalidInput("too_few_rows", detail)


def row_set(
    table: Table, spec: SettledSpec, task: Task, rows: np.ndarray, strata: np.ndarray, copies: np.ndarray
) -> RowSet:
    """A row stays with its group and, unless the spec says otherwise, with its copies."""
    groups = copies if spec.repeated_rows == "together" else np.arange(len(rows))
    if spec.group_by is not None:
        cells = table.values[table.positions[spec.group_by], rows]
        groups = _joined(groups, np.unique(cells, return_inverse=True, equal_nan=False)[1])
    found = RowSet(strata, groups, None if spec.order_by is None else _order(table, spec.order_by, rows))
    if isinstance(task, Classification):
        _check_classes(spec, task, found)
    elif len(found.unsplittable_strata()):  # a band of numbers that lies in one group must still be tested
        return replace(found, strata=np.zeros_like(strata))
    return found


def _split(rows: RowSet, spec: SettledSpec, number: int, train: np.ndarray, test: np.ndarray) -> Split:
    rng = Stream.INNER_FOLDS.generator(spec.seed, number)
    strata = rows.strata[train]
    search = train[sample(strata, int(spec.max_search_rows), rng)]
    folds = split(rows[search], spec.cv, rng)
    used = folds != UNUSED
    if not (folds >= 0).any() or not fewest_training_rows(folds[used], rows.order is not None):
        raise _too_few_rows(spec)
    fit = train[sample(strata, int(spec.max_fit_rows), Stream.FIT_SAMPLE.generator(spec.seed, number))]
    return Split(number, train, search[used], folds[used], fit, test)


def make_splits(rows: RowSet, spec: SettledSpec) -> list[Split]:
    """The search on all rows, then one for each outer fold."""
    every_row = np.arange(len(rows.strata))
    splits = [_split(rows, spec, 0, every_row, every_row[:0])]
    scheme = spec.validation.folds or spec.validation.test_size
    if not scheme:
        return splits
    testable = ~np.isin(rows.strata, rows.unsplittable_strata())
    for repeat in range(spec.validation.repeats or 1):
        folds = split(rows, scheme, Stream.OUTER_FOLDS.generator(spec.seed, repeat))
        first_number = splits[-1].number + 1
        for fold in np.unique(folds[testable & (folds >= 0)]).tolist():
            trains = training_rows(folds, fold, rows.order is not None)
            test = every_row[testable & (folds == fold)]
            splits.append(_split(rows, spec, first_number + fold, every_row[trains], test))
    if len(splits) == 1:
        raise _too_few_rows(spec)
    return splits
