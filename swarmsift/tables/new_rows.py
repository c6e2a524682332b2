"""Puts rows to predict or to test in a training table's terms, and says what was not recognised in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.schemas import Notice

from .sparse_indices import align_indices
from .table import Table

# Fewer rows may well share a gap or a new category. This many point to a fault in the file.
FEWEST_ROWS_TO_REFUSE = 10
_MOST_COLUMNS_NAMED = 12
_MOST_EXAMPLES = 5


class NewRows(NamedTuple):
    values: np.ndarray  # (features, rows), with NaN for a gap or a new category
    warnings: list[Notice]


class _Unrecognised(NamedTuple):
    """The cells of one column that tell the model nothing."""

    name: str
    n_gaps: int
    n_unseen: int
    unseen: list[str]  # the commonest first


def _unrecognised(rows: Table, name: str, is_unknown: np.ndarray) -> _Unrecognised:
    n_gaps = int(np.isnan(rows.values[rows.positions[name]]).sum())
    n_unseen = int(is_unknown.sum()) - n_gaps
    if not n_unseen:
        return _Unrecognised(name, n_gaps, 0, [])
    codes, texts = rows.coded(name)
    found, counts = np.unique(codes[is_unknown & (codes >= 0)], return_counts=True)
    return _Unrecognised(name, n_gaps, n_unseen, [texts[code] for code in found[np.argsort(-counts, kind="stable")]])


def _is_implausible(training: Table, column: _Unrecognised) -> bool:
    """Gaps are no surprise in a column that was mostly empty in training."""
    mostly_empty = np.isnan(training.values[training.positions[column.name]]).mean() >= 0.5
    return column.n_unseen + (0 if mostly_empty else column.n_gaps) >= FEWEST_ROWS_TO_REFUSE


def _contrast(training: Table, column: _Unrecognised) -> str:
    came = f"has {listing(column.unseen, _MOST_EXAMPLES)}" if column.unseen else "is empty"
    if column.name in training.levels:
        known = listing(training.levels[column.name])
    else:
        trained = training.values[training.positions[column.name]]
        known = f"numbers from {np.fmin.reduce(trained):g} to {np.fmax.reduce(trained):g}"
    return f"{quoted(column.name)} {came}, but training had {known}"


def _joined(parts: list[str]) -> str:
    n_more = len(parts) - _MOST_COLUMNS_NAMED
    return "; ".join(parts[:_MOST_COLUMNS_NAMED]) + (f"; and {n_more} more columns" if n_more > 0 else "")


def _warnings(columns: list[_Unrecognised], n_rows: int) -> list[Notice]:
    unseen = [
        f"{quoted(column.name)} in {column.n_unseen} of {n_rows} rows ({listing(column.unseen, _MOST_EXAMPLES)})"
        for column in sorted(columns, key=lambda column: -column.n_unseen)
        if column.n_unseen
    ]
    gaps = [
        f"{quoted(column.name)} in {column.n_gaps} of {n_rows} rows"
        for column in sorted(columns, key=lambda column: -column.n_gaps)
        if column.n_gaps
    ]
    kinds = [
        ("unseen_categories", "Categories that training did not have count as missing", unseen),
        ("filled_gaps", "Missing cells were filled, a number with the training median and a category with none", gaps),
    ]
    return [Notice(code=code, message=f"{what}: {_joined(parts)}.") for code, what, parts in kinds if parts]


def read_new_rows(training: Table, rows: Table, names: Sequence[str]) -> NewRows:
    """The named columns of `rows`. Refuses a column in which many rows have nothing that training had."""
    rows, warnings = align_indices(training, len(training.columns) - 1, rows, names)
    values = training.read_like(rows, names)
    is_unknown = np.isnan(values)
    columns = [_unrecognised(rows, name, unknown) for name, unknown in zip(names, is_unknown) if unknown.any()]
    refused = [
        _contrast(training, column)
        for column in columns
        if column.n_gaps + column.n_unseen == rows.n_rows and _is_implausible(training, column)
    ]
    if refused:
        detail = f"None of the {rows.n_rows} rows has a value that the model knows in a column: {_joined(refused)}."
        remedy = "Write the column as in training, or run a job that has it in exclude."
        raise InvalidInput("unrecognised_column", f"{detail} {remedy}")
    return NewRows(values, warnings + _warnings(columns, rows.n_rows))
