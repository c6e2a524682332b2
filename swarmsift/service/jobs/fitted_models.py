"""The models of finished jobs. One is fitted on first use, and the latest few are kept."""

import threading
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache, cachedmethod
from cachetools.keys import hashkey

from swarmsift.service.uploads import Upload
from swarmsift.settings import Limits
from swarmsift.store import results, tables
from swarmsift.store.database import Database
from swarmsift.store.job_spec import JobSpec

ExportFormat = Literal["skops", "onnx"]
_MOST_KEPT = 8  # each holds its training rows


class FittedModel:
    """A succeeded job's model. Its imports are late, so that the API starts without scikit-learn or pandas."""

    def __init__(self, database: Database, job: sa.Row) -> None:
        from swarmsift.selection.delivery import DeliveredModel

        result = results.parse(job)
        balanced = JobSpec.model_validate_json(job.spec).class_weight == "balanced"
        self._features = result.features
        self._training = tables.load(database, job.id)
        self._model = DeliveredModel.fit(self._training, result, balanced)

    def predict(self, upload: Upload, limits: Limits) -> dict[str, Any]:
        """Return the fields of `Predictions` for the uploaded rows."""
        from swarmsift.tables.readers.rows_to_predict import read_rows

        features = self._features
        reading = read_rows(
            upload.file, upload.name, upload.options(), limits, self._training, features.columns, features.selected
        )
        rows = self._model.read(reading.table)
        predicted, _, scores = self._model.predict(rows)
        assert scores is not None
        classes = self._model.classes
        return {
            "predictions": np.array(classes, object)[predicted].tolist(),
            "warnings": reading.warnings + rows.warnings,
            "scores": [dict(zip(classes, row)) for row in scores.tolist()],
        }

    def export(self, format: ExportFormat) -> bytes:
        return self._model.to_skops() if format == "skops" else self._model.to_onnx()


class FittedModels:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: LRUCache = LRUCache(_MOST_KEPT)
        self._condition = threading.Condition()

    @cachedmethod(
        cache=lambda self: self._cache, key=lambda self, job: hashkey(job.id), condition=lambda self: self._condition
    )
    def of(self, job: sa.Row) -> FittedModel:
        """Requests that come while the job's model is being fitted wait for that one fit."""
        return FittedModel(self._database, job)

    def forget(self, job_id: str) -> None:
        with self._condition:
            self._cache.pop(hashkey(job_id), None)
