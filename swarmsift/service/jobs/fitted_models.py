"""The models of finished jobs. One is fitted on first use, and the latest few are kept."""

import threading
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache, cachedmethod
from cachetools.keys import hashkey

from swarmsift.selection.result import Features
from swarmsift.service.uploads import Upload
from swarmsift.settings import Limits
from swarmsift.store import results, tables
from swarmsift.store.database import Database
from swarmsift.store.job_spec import JobSpec

ExportFormat = Literal["skops", "onnx"]
_MOST_KEPT = 8  # each holds its training rows


def _first_identifier(features: Features) -> str | None:
    """The id column of a job of version 1, whose training table does not name it."""
    return next((name for name, reason in features.excluded.items() if reason.startswith("identifier")), None)


def _by_label(classes: list[str], rows: np.ndarray) -> list[dict[str, float]]:
    return [dict(zip(classes, row)) for row in rows.tolist()]


class FittedModel:
    """A succeeded job's model. Its imports are late, so that the API starts without scikit-learn or pandas."""

    def __init__(self, database: Database, job: sa.Row) -> None:
        from swarmsift.selection.delivery import DeliveredModel

        result = results.parse(job)
        balanced = JobSpec.model_validate_json(job.spec).class_weight == "balanced"
        self._features = result.features
        self._training = tables.load(database, job.id)
        self._training.read_as.setdefault("id_column", _first_identifier(result.features))
        self._model = DeliveredModel.fit(self._training, result, balanced)

    def predict(self, upload: Upload, limits: Limits) -> dict[str, Any]:
        """Return the fields of `Predictions` for the uploaded rows."""
        from swarmsift.tables.readers.rows_to_predict import read_rows

        features = self._features
        reading = read_rows(
            upload.file, upload.name, upload.options(), limits, self._training, features.columns, features.selected
        )
        rows = self._model.read(reading.table)
        predicted, probabilities, scores = self._model.predict(rows)
        answer: dict[str, Any] = {}
        if probabilities is None or scores is None:
            answer["predictions"] = predicted.tolist()
        else:
            classes = self._model.classes
            answer["predictions"] = np.array(classes, object)[predicted].tolist()
            answer["probabilities"] = _by_label(classes, probabilities)
            answer["scores"] = _by_label(classes, scores)
        if reading.ids is not None:
            answer["ids"] = reading.ids
        answer["warnings"] = [notice.model_dump() for notice in reading.warnings + rows.warnings]
        return answer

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
