"""The pipeline that users get.

A job keeps the rows that it trains on beside the fitted pipeline: they outlive any version of any library.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swarmsift.control import Control
from swarmsift.metrics.calibration import Calibration
from swarmsift.models import storage
from swarmsift.models.decision import Decision
from swarmsift.models.pipeline import Examples, Pipeline, Predictions, Recipe, held_out_scores
from swarmsift.models.registry import models
from swarmsift.tables.new_rows import NewRows, read_new_rows
from swarmsift.tables.splits import RowSet, sample, split
from swarmsift.tables.table import Column, Table
from swarmsift.tables.tasks import Classification, Regression
from swarmsift.threads import release_large_buffers

from .calibrating import FOLDS
from .plan import Plan
from .result import Features, Result

_SKETCHED_ROWS = 500


def training_table(plan: Plan, result: Result) -> Table:
    """The selected columns, then the target, then any row weights."""
    table, rows, names = plan.table, plan.splits[0].fit, result.features.selected
    positions = np.array([table.positions[name] for name in names])
    columns = [table.columns[at] for at in positions]
    values = [table.values[np.ix_(positions, plan.rows[rows])], plan.truth[rows]]
    levels = {name: table.levels[name] for name in names if name in table.levels}
    if isinstance(plan.task, Classification):
        levels[result.target] = list(plan.task.classes)
    columns.append(Column(result.target, "categorical" if result.target in levels else "numeric"))
    if plan.spec.weight_by is not None:
        columns.append(Column(plan.spec.weight_by, "numeric"))
        values.append(plan.weights[rows])
    read_as = table.read_as | {"id_column": table.id_column}
    return Table(columns, np.vstack(values), levels, result.target, read_as=read_as, units=table.units)


def _examples(training: Table, result: Result) -> Examples:
    n_selected = len(result.features.selected)
    categorical = np.array([name in training.levels for name in result.features.selected])
    truth, *weights = training.values[n_selected:]
    task: Classification | Regression = Regression()
    if result.task == Classification.name:
        task, truth = Classification(tuple(training.levels[result.target])), truth.astype(np.int64)
    return Examples(
        task, training.values[:n_selected], categorical, truth, weights[0] if weights else np.ones(len(truth))
    )


def _calibrated_late(recipe: Recipe, examples: Examples, seed: int, control: Control) -> Decision:
    """For a result of version 1, which has no calibration. Its labels stay the model's own."""
    rng = np.random.default_rng(seed)
    rows = sample(examples.truth, recipe.model.most_search_rows, rng)
    truth, weights = examples.truth[rows], examples.weights[rows]
    some = examples._replace(values=examples.values[:, rows], truth=truth, weights=weights)
    held, scores = held_out_scores(recipe, some, split(RowSet(truth, rows, None), FOLDS, rng), False, control)
    shares = np.bincount(examples.truth, minlength=len(examples.task.classes)) / len(examples.truth)
    return Decision(Calibration.fit(scores, truth[held], weights[held], shares))


def _decision(result: Result, recipe: Recipe, examples: Examples, control: Control) -> Decision | None:
    if not isinstance(examples.task, Classification):
        return None
    if (stored := result.calibration) is None:
        return _calibrated_late(recipe, examples, result.seed, control)
    shifts = None if stored.shifts is None else np.array(stored.shifts)
    return Decision(Calibration(stored.slope, np.array(stored.biases)), shifts, result.threshold)


def _sketch(cells: np.ndarray) -> np.ndarray:
    """Evenly spaced ranks of a column, which keep its least and greatest value and its share of gaps."""
    if len(cells) <= _SKETCHED_ROWS:
        return cells
    known = np.sort(cells[~np.isnan(cells)])
    n_known = _SKETCHED_ROWS * len(known) // len(cells)
    ranks = np.linspace(0, len(known) - 1, max(n_known, min(len(known), 2))).round().astype(int)
    return np.append(known[ranks], np.full(_SKETCHED_ROWS - len(ranks), np.nan))


def _first_identifier(features: Features) -> str | None:
    """The id column of a job of version 1, whose training table does not name it."""
    return next((name for name, reason in features.excluded.items() if reason.startswith("identifier")), None)


@dataclass(frozen=True)
class DeliveredModel:
    training: Table  # a sketch of the selected columns, then of the target, by which new rows are read
    columns: list[str]  # all that the dataset had, apart from its target
    pipeline: Pipeline

    @classmethod
    def fit(cls, training: Table, result: Result, balanced: bool, control: Control) -> Self:
        marks_gaps = result.version > 1  # as the pipeline that its metrics describe did
        recipe = Recipe(models(result.task)[result.classifier], result.parameters, result.scaling, balanced, marks_gaps)
        examples = _examples(training, result)
        try:
            pipeline = Pipeline.fit(recipe, examples, _decision(result, recipe, examples, control), control)
        finally:
            release_large_buffers()
        end = len(result.features.selected) + 1
        sketch = replace(
            training,
            columns=training.columns[:end],
            values=np.array([_sketch(cells) for cells in training.values[:end]]),
            read_as={"id_column": _first_identifier(result.features)} | training.read_as,
        )
        return cls(sketch, result.features.columns, pipeline)

    def to_bytes(self) -> bytes:
        return storage.to_bytes(self)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Raises UnreadableModel."""
        return storage.from_bytes(content)

    @property
    def selected(self) -> list[str]:
        return list(self.training.positions)[:-1]

    @property
    def classes(self) -> list[str]:
        return list(self.pipeline.task.classes)

    def read(self, rows: Table) -> NewRows:
        return read_new_rows(self.training, rows, self.selected)

    def predict(self, rows: NewRows, threads: int | None = None) -> Predictions:
        return self.pipeline.predict(rows.values, Control(threads))

    def to_skops(self) -> bytes:
        from swarmsift.models.exports.skops_file import to_skops  # each export needs only its own library

        return to_skops(self.pipeline, self.training)

    def to_onnx(self) -> bytes:
        from swarmsift.models.exports.onnx_file import to_onnx

        return to_onnx(self.pipeline, self.training)
