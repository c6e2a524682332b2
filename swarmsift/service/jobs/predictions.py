"""Predicts uploaded rows, in a helper process."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import orjson

from swarmsift.selection.delivery import DeliveredModel
from swarmsift.service.bodies import Body
from swarmsift.service.files import FileAnswer
from swarmsift.service.helpers.channel import spooled_file
from swarmsift.service.helpers.tasks import Account
from swarmsift.service.uploads import open_upload
from swarmsift.tables.new_rows import NewRows
from swarmsift.tables.readers.limits import too_large

from .stored_models import stored_model

_NUMBERS_AT_ONCE = 100_000
_CELLS_PER_NUMBER = 10  # a class's probability and score, with its label twice, take about as many bytes as these


def _by_label(classes: list[str], rows: np.ndarray) -> list[dict[str, float]]:
    return [dict(zip(classes, row)) for row in rows.tolist()]


def _lists(model: DeliveredModel, rows: NewRows, threads: int | None) -> dict[str, list[Any]]:
    predicted, probabilities, scores = model.predict(rows, threads)
    if probabilities is None or scores is None:
        return {"predictions": predicted.tolist()}
    return {
        "predictions": np.array(model.classes, object)[predicted].tolist(),
        "probabilities": _by_label(model.classes, probabilities),
        "scores": _by_label(model.classes, scores),
    }


def _pieces(rows: NewRows, n_outputs: int) -> Iterator[NewRows]:
    step = _NUMBERS_AT_ONCE // n_outputs
    for start in range(0, rows.values.shape[1], step):
        yield rows._replace(values=rows.values[:, start : start + step])


def _joined(pieces: Iterator[dict[str, list[Any]]], warnings: list[Any], ids: list[str | None] | None) -> IO[bytes]:
    """The pieces' lists, end to end, as `Predictions`. As objects they would take ten times the memory of its text."""
    items: defaultdict[str, IO[bytes]] = defaultdict(spooled_file)
    for piece in pieces:
        for name, values in piece.items():
            separator = b"," if items[name].tell() else b""
            items[name].write(separator + orjson.dumps(values)[1:-1])
    out = spooled_file()
    out.write(b"{")
    for name, file in items.items():
        with file:
            file.seek(0)
            out.write(b'"%s":[' % name.encode())
            shutil.copyfileobj(file, out)
            out.write(b"],")
    if ids is not None:
        out.write(b'"ids":%s,' % orjson.dumps(ids))
    out.write(b'"warnings":%s}' % orjson.dumps(warnings))
    return out


def predict_rows(account: Account, job_id: str, body: Body) -> FileAnswer:
    from swarmsift.tables.readers.rows_to_predict import read_rows  # the API starts without pandas

    settings = account.settings
    model = stored_model(account, job_id)
    with open_upload(body) as upload:
        options = upload.options()
        reading = read_rows(upload.file, upload.name, options, settings, model.training, model.columns, model.selected)
    n_outputs = len(model.classes) if model.pipeline.decision else 1
    most_rows = settings.max_cells // _CELLS_PER_NUMBER // n_outputs
    if reading.table.n_rows > most_rows:
        raise too_large(f"{reading.table.n_rows:,} rows to predict for {n_outputs} classes", most_rows, "MAX_CELLS")
    rows = model.read(reading.table)
    pieces = (_lists(model, piece, settings.cores) for piece in _pieces(rows, n_outputs))
    warnings = [notice.model_dump() for notice in reading.warnings + rows.warnings]
    return FileAnswer(_joined(pieces, warnings, reading.ids), "application/json")
