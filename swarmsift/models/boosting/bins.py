"""Training rows as LightGBM takes them, with each column's values sorted into bins."""

from typing import Any

import numpy as np

from swarmsift.models.folded import FoldedRows

from .settings import BINNING, RUNNING


def binned(data: FoldedRows, cells: np.ndarray, columns: np.ndarray) -> Any:
    """A `Dataset` without a target. `cells` is (columns, rows), from those columns of `data`."""
    from lightgbm import Dataset

    names = [f"column_{column}" for column in columns.tolist()]
    categorical = np.flatnonzero(np.isin(columns, data.category_columns)).tolist()
    return Dataset(cells.T, feature_name=names, categorical_feature=categorical, params=BINNING | RUNNING).construct()


class FoldBins:
    """Bins each fold's training rows. If it `remembers`, a column is binned once for all candidates."""

    def __init__(self, data: FoldedRows, remembers: bool) -> None:
        self._data = data
        self._remembers = remembers
        self._by_fold_and_column: dict[tuple[int, int], Any] = {}

    def dataset(self, fold: int, columns: np.ndarray) -> Any:
        from lightgbm import basic

        if not self._remembers:
            return self._afresh(fold, columns)
        joined = self._afresh(fold, columns[:1])
        for column in columns[1:].tolist():
            remembered = self._remembered(fold, column)
            # `Dataset.add_features_from` wraps this call of the C interface, but prints warnings each time.
            basic._safe_call(basic._LIB.LGBM_DatasetAddFeaturesFrom(joined._handle, remembered._handle))
        return joined

    def _afresh(self, fold: int, columns: np.ndarray) -> Any:
        cells = self._data.rows.matrix[columns].compress(self._data.trains(fold), axis=1)
        return binned(self._data, cells, columns)

    def _remembered(self, fold: int, column: int) -> Any:
        if (fold, column) not in self._by_fold_and_column:
            self._by_fold_and_column[fold, column] = self._afresh(fold, np.array([column]))
        return self._by_fold_and_column[fold, column]
