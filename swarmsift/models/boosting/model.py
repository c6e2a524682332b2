"""Gradient boosting as a job's model."""

from typing import Any

import numpy as np

from swarmsift.control import Control
from swarmsift.metrics.calibration import by_class
from swarmsift.models.batch import SOUND, Batch
from swarmsift.models.contract import Predictor, RankingModel, Worker
from swarmsift.models.estimators import untaken_candidates
from swarmsift.models.folded import FoldedRows
from swarmsift.tables.encoding import MOST_CATEGORIES
from swarmsift.tables.separation import per_feature
from swarmsift.threads import Scratch

from .bins import FoldBins, binned
from .predictor import BoostedTrees
from .settings import SPACE, settings_for
from .training import raw_scores, trained

# Measured with the default parameters.
_WORK_PER_FIT = 5e7
_WORK_PER_COLUMN = 1e7
_WORK_PER_CELL = 6e3

_MOST_REMEMBERED_CELLS = 50_000_000  # by all threads together, at about 5 bytes each
_MOST_REMEMBERED_COLUMNS = 1500  # over all folds; joining columns takes time with the square of their number

_ROWS_FOR_LARGER_RANKING_TREES = 1000  # these find columns that matter only together


def _ranking_settings(n_rows: int) -> dict[str, Any]:
    """The best of many thresholds, or of all groupings of many categories, gains much by chance alone.

    So the fit that ranks draws its thresholds at random, and sets only one category against the rest.
    """
    small, larger = SPACE.parameters["num_leaves"].grid
    point = SPACE.points(1, num_leaves=small if n_rows < _ROWS_FOR_LARGER_RANKING_TREES else larger)[0]
    return settings_for(SPACE.named(point)) | {"extra_trees": True, "max_cat_to_onehot": MOST_CATEGORIES + 1}


def _record(batch: Batch, candidate: int, held: np.ndarray, scores: np.ndarray) -> None:
    if batch.outputs.shape[2]:
        batch.outputs[candidate, held] = scores
    else:
        batch.predictions[candidate, held] = by_class(scores).argmax(axis=1)


def _trained_on_all(data: FoldedRows, cells: np.ndarray, columns: np.ndarray, settings: dict, control: Control) -> Any:
    booster = trained(data, slice(None), binned(data, cells, columns), settings, control.halt)
    if booster is None:
        control.check()
    return booster


class Boosting(RankingModel):
    name = "boosting"
    title = "gradient boosting"
    tasks = ("classification", "regression")
    space = SPACE
    needs_scaling = False
    takes_raw_cells = True
    is_costly = True
    most_search_rows = 20_000
    most_fit_rows = 1_000_000_000
    most_ranking_rows = 20_000

    def work(self, n_rows: int, n_columns: int, n_folds: int) -> float:
        return n_folds * (_WORK_PER_FIT + n_columns / 2 * (_WORK_PER_COLUMN + _WORK_PER_CELL * n_rows))

    def trial_points(self) -> np.ndarray:
        return self.space.points(1)

    def worker(self, data: FoldedRows, scratch: Scratch, control: Control) -> Worker:
        rows = data.rows
        n_binned_columns = len(rows.matrix) * rows.n_folds
        fits_in_memory = n_binned_columns * data.n_rows * control.threads <= _MOST_REMEMBERED_CELLS
        bins = FoldBins(data, remembers=fits_in_memory and n_binned_columns <= _MOST_REMEMBERED_COLUMNS)

        def cross_validate(batch: Batch, candidate: int, settings: dict[str, Any]) -> None:
            columns = np.flatnonzero(data.columns_of(batch.masks[candidate]))
            for fold in np.unique(rows.folds[data.held_out]).tolist():
                if batch.halt[0]:
                    return
                booster = trained(data, data.trains(fold), bins.dataset(fold, columns), settings, batch.halt)
                if booster is None:
                    return
                held = np.flatnonzero(rows.folds == fold)
                _record(batch, candidate, held, raw_scores(booster, rows.matrix.T[np.ix_(held, columns)]))
            batch.status[candidate] = SOUND

        def work(batch: Batch, parameters: dict[str, np.ndarray]) -> None:
            for candidate in untaken_candidates(batch):
                point = np.array([values[candidate] for values in parameters.values()])
                cross_validate(batch, candidate, settings_for(self.space.named(point)))

        return work

    def fit(self, data: FoldedRows, parameters: dict[str, Any], control: Control) -> Predictor:
        settings = settings_for(parameters)
        booster = _trained_on_all(data, data.rows.matrix, np.arange(len(data.rows.matrix)), settings, control)
        return BoostedTrees.of(booster, data, settings)

    def importances(self, data: FoldedRows, mask: np.ndarray, control: Control) -> np.ndarray:
        columns = np.flatnonzero(data.columns_of(mask))
        booster = _trained_on_all(data, data.rows.matrix[columns], columns, _ranking_settings(data.n_rows), control)
        gains = np.zeros(len(data.rows.matrix))
        gains[columns] = booster.feature_importance("gain")
        return per_feature(data.rows.offsets, gains)
