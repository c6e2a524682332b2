"""Puts a finished job to work. Its model is fitted on first use, and the latest few are kept."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import sqlalchemy as sa
from pydantic_core import to_json

from swarmsift.selection.result import Result
from swarmsift.service.spreadsheets import csv_text, inert
from swarmsift.service.uploads import Upload
from swarmsift.settings import Limits
from swarmsift.store import tables
from swarmsift.store.database import Database
from swarmsift.store.job_spec import JobSpec
from swarmsift.tables.labels import class_labels
from swarmsift.tables.table import Table

if TYPE_CHECKING:
    from swarmsift.selection.delivery import DeliveredModel

_MOST_KEPT = 8
_CHUNK_CELLS = 200_000


class JobModel:
    def __init__(self, database: Database, job: sa.Row) -> None:
        self._database, self._job, self._lock = database, job, threading.Lock()
        self._fitted: DeliveredModel | None = None

    @cached_property
    def result(self) -> Result:
        return Result.model_validate_json(self._job.result)

    def fitted(self) -> "DeliveredModel":
        from swarmsift.selection.delivery import DeliveredModel

        with self._lock:
            if self._fitted is None:
                balanced = JobSpec.model_validate_json(self._job.spec).class_weight == "balanced"
                self._fitted = DeliveredModel.fit(tables.load(self._database, self._job.id), self.result, balanced)
            return self._fitted

    def predictions_json(self, upload: Upload, limits: Limits) -> bytes:
        from swarmsift.tables.readers.rows_to_predict import read_rows

        model = self.fitted()
        features = self.result.features
        reading = read_rows(
            upload.file, upload.name, upload.options(), limits, model.training, features.columns, features.selected
        )
        (winners, scores), classes = model.predict(reading.table), model.classes
        answer = {"predictions": np.array(classes, object)[winners].tolist(), "warnings": reading.warnings}
        return to_json(answer | {"scores": [dict(zip(classes, row)) for row in scores.tolist()]})


class Models:
    def __init__(self, database: Database) -> None:
        self._database, self._lock, self._kept = database, threading.Lock(), OrderedDict[str, JobModel]()

    def of(self, job: sa.Row) -> JobModel:
        with self._lock:
            model = self._kept.setdefault(job.id, JobModel(self._database, job))
            self._kept.move_to_end(job.id)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
            return model

    def forget(self, job_id: str) -> None:
        with self._lock:
            self._kept.pop(job_id, None)


def reduced_csv(table: Table, result: Result) -> Iterator[str]:
    """The selected columns, then the target."""
    import pandas as pd

    def texts(codes: np.ndarray, levels: list[str]) -> np.ndarray:
        return np.array([*map(inert, levels), None], object)[codes]

    def column(name: str) -> object:
        cells = table.values[table.positions[name]]
        if name in table.levels:
            return texts(*table.coded(name))
        return pd.array(cells, "Int64") if not (cells % 1 > 0).any() and not (np.abs(cells) > 2**53).any() else cells

    names = result.features.selected
    frame = pd.DataFrame(dict(enumerate([*map(column, names), texts(*class_labels(table, result.target))])))
    yield csv_text([[*names, result.target]])
    step = max(_CHUNK_CELLS // len(names), 100)
    for start in range(0, len(frame), step):
        yield frame[start : start + step].to_csv(index=False, header=False, lineterminator="\r\n")
