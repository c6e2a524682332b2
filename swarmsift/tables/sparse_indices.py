"""Matches the indices of a LIBSVM file to those of the file that a model was trained on.

A file does not say whether its indices start at 0 or 1, and it leaves out every zero. Read alone, a file in which
index 0 happens to be unused has all its columns one place off, and one with zeros at the end lacks columns.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swarmsift.schemas import Notice

from .table import Column, Table

_COLUMN_NAME = re.compile(r"c[1-9]\d*")
_DECILES = np.linspace(0.1, 0.9, 9)
# To overrule the expected first index, the other must be this much likelier, and by more than the rows' noise.
_LOG_ODDS = math.log(100)
_STANDARD_ERRORS = 3


def _log_likelihood(trained: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Of each cell, under a histogram of the training cells in which a common value, such as 0, has its own bin."""
    edges = np.unique(np.quantile(np.nan_to_num(trained), _DECILES, method="lower"))

    def bins(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")

    counts = np.bincount(bins(trained), minlength=2 * len(edges) + 1) + 1
    return np.log(counts / counts.sum())[bins(cells)]


@dataclass
class _SparseRows:
    """New rows, beside a training file of `n_features`. `first` is always an index that c1 may stand for."""

    rows: Table
    training: Table
    names: list[str]
    n_features: int

    @property
    def own_first(self) -> int:
        return self.rows.read_as["first_index"]

    def source(self, name: str, first: int) -> str:
        """What the rows call a training column."""
        position = int(name[1:]) + first - self.own_first
        return f"c{position}" if position > 0 else ""

    def cells(self, name: str, first: int) -> np.ndarray:
        position = self.rows.positions.get(self.source(name, first))
        return np.zeros(self.rows.n_rows) if position is None else self.rows.values[position]

    def fit_within(self, first: int) -> bool:
        own_end = self.own_first + len(self.rows.columns) - 1
        return first <= self.own_first and own_end <= first + self.n_features

    def clearly_favour(self, first: int) -> bool:
        log_odds = np.zeros(self.rows.n_rows)
        for name in self.names:
            if name not in self.training.levels:
                trained = self.training.values[self.training.positions[name]]
                log_odds += _log_likelihood(trained, self.cells(name, first))
                log_odds -= _log_likelihood(trained, self.cells(name, 1 - first))
        return bool(log_odds.sum() > _LOG_ODDS + _STANDARD_ERRORS * log_odds.std() * math.sqrt(len(log_odds)))

    def first_index(self) -> tuple[int, str | None]:
        """The index that c1 stands for, and any doubt about it."""
        trained = self.training.read_as.get("first_index")
        if trained is None:
            return self._guess_first_index()
        if self.fit_within(trained):
            return trained, None
        other = 1 - trained
        mostly_filled = np.count_nonzero(self.rows.values[1:]) > self.rows.values[1:].size / 2
        if self.fit_within(other) and (mostly_filled or self.clearly_favour(other)):
            return other, f"The training file counts its indices from {trained}, but these rows were read from {other}."
        last = trained + self.n_features - 1
        return trained, f"The training file has the indices {trained} to {last}. Others were left out."

    def _guess_first_index(self) -> tuple[int, str | None]:
        other = 1 - self.own_first
        first = other if self.clearly_favour(other) else self.own_first
        if self.fit_within(first) and not self.fit_within(1 - first):
            return first, None
        doubt = f"The training table does not record its first index, and these rows were read from {first}."
        return first, f"{doubt} To be sure, upload the training file again and repeat the job."


def align_indices(training: Table, n_features: int, rows: Table, names: Sequence[str]) -> tuple[Table, list[Notice]]:
    """The named columns of a LIBSVM file, numbered as in training. Any other table is returned as it is."""
    if "first_index" not in rows.read_as or not all(map(_COLUMN_NAME.fullmatch, names)):
        return rows, []
    sparse = _SparseRows(rows, training, list(names), n_features)
    first, doubt = sparse.first_index()
    values = np.array([sparse.cells(name, first) for name in names])
    levels = {name: rows.levels[source] for name in names if (source := sparse.source(name, first)) in rows.levels}
    columns = [Column(name, "categorical" if name in levels else "numeric") for name in names]
    return Table(columns, values, levels), [Notice(code="sparse_indices", message=doubt)] if doubt else []
