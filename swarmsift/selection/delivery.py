"""The pipeline that users get.

A job keeps the rows that it trains on, not the fitted pipeline: that outlives any version of any library.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from swarmsift.control import Control
from swarmsift.models.contract import Predictions
from swarmsift.models.exports.inputs import inputs_of
from swarmsift.models.pipeline import Pipeline, Recipe
from swarmsift.models.registry import models
from swarmsift.tables.new_rows import NewRows, read_new_rows
from swarmsift.tables.table import Column, Table
from swarmsift.tables.tasks import Classification
from swarmsift.threads import release_large_buffers

from .plan import Plan
from .result import Result


def training_table(plan: Plan, result: Result) -> Table:
    """The selected columns, then the target."""
    table, rows, names = plan.table, plan.splits[0].fit, result.features.selected
    positions = np.array([table.positions[name] for name in names])
    columns = [*(table.columns[at] for at in positions), Column(result.target, "categorical")]
    values = np.vstack([table.values[np.ix_(positions, plan.rows[rows])], plan.truth[rows]])
    levels = {name: table.levels[name] for name in names if name in table.levels}
    return Table(
        columns, values, levels | {result.target: list(plan.task.classes)}, result.target, read_as=table.read_as
    )


@dataclass(frozen=True)
class DeliveredModel:
    training: Table
    pipeline: Pipeline

    @classmethod
    def fit(cls, training: Table, result: Result, balanced: bool) -> Self:
        marks_gaps = result.version > 1  # as the pipeline that its metrics describe did
        recipe = Recipe(models()[result.classifier], result.parameters, result.scaling, balanced, marks_gaps)
        task = Classification(tuple(training.levels[result.target]))
        categorical = np.array([name in training.levels for name in result.features.selected])
        truth = training.values[-1].astype(np.int64)
        try:
            return cls(training, Pipeline.fit(recipe, task, training.values[:-1], categorical, truth, Control(1)))
        finally:
            release_large_buffers()

    @property
    def classes(self) -> list[str]:
        return list(self.pipeline.task.classes)

    def read(self, rows: Table) -> NewRows:
        return read_new_rows(self.training, rows, list(self.training.positions)[:-1])

    def predict(self, rows: NewRows) -> Predictions:
        return self.pipeline.predict(rows.values, Control())

    def to_skops(self) -> bytes:
        from swarmsift.models.exports.skops_file import to_skops  # each export needs only its own library

        return to_skops(self.pipeline, inputs_of(self.pipeline, self.training))

    def to_onnx(self) -> bytes:
        from swarmsift.models.exports.onnx_file import to_onnx

        return to_onnx(self.pipeline, inputs_of(self.pipeline, self.training))
