"""Predicts uploaded rows, in a helper process."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import orjson

from swarmsift.models.pipeline import Predictions
from swarmsift.schemas import Notice
from swarmsift.service.bodies import Body
from swarmsift.service.files import FileAnswer, file_of
from swarmsift.service.helpers.channel import spooled_file
from swarmsift.service.helpers.tasks import Account
from swarmsift.service.responses import file_stem
from swarmsift.service.spreadsheets import CSV_MEDIA_TYPE, csv_lines, csv_text, text_cells
from swarmsift.service.uploads import open_upload

from .stored_models import stored_model

_NUMBERS_AT_ONCE = 100_000
_CELLS_PER_NUMBER = 10  # a class's probability and score, with its label twice, take about as many bytes as these


class _Predicted(NamedTuple):
    file_name: str
    classes: list[str]  # none in regression
    pieces: Iterator[Predictions]  # each is worked out when it is needed
    ids: list[str | None] | None
    warnings: list[Notice]

    def labels(self, piece: Predictions) -> list[Any]:
        return (np.array(self.classes, object)[piece.predicted] if self.classes else piece.predicted).tolist()


def _predict(account: Account, job_id: str, body: Body) -> _Predicted:
    from swarmsift.tables.readers.limits import too_large  # the API starts without pandas
    from swarmsift.tables.readers.rows_to_predict import read_rows

    settings = account.settings
    model = stored_model(account, job_id)
    with open_upload(body) as upload:
        options = upload.options()
        reading = read_rows(upload.file, upload.name, options, settings, model.training, model.columns, model.selected)
    classes = model.classes if model.pipeline.decision else []
    n_rows, n_outputs = reading.table.n_rows, len(classes) or 1
    most_rows = settings.max_cells // _CELLS_PER_NUMBER // n_outputs
    if n_rows > most_rows:
        raise too_large(f"{n_rows:,} rows to predict for {n_outputs} classes", most_rows, "MAX_CELLS")
    rows = model.read(reading.table)
    step = _NUMBERS_AT_ONCE // n_outputs
    pieces = (
        model.predict(rows._replace(values=rows.values[:, start : start + step]), settings.cores)
        for start in range(0, n_rows, step)
    )
    return _Predicted(upload.name, classes, pieces, reading.ids, reading.warnings + rows.warnings)


def _json_lists(predicted: _Predicted, piece: Predictions) -> dict[str, list[Any]]:
    lists = {"predictions": predicted.labels(piece)}
    for name, numbers in (("probabilities", piece.probabilities), ("scores", piece.scores)):
        if numbers is not None:
            lists[name] = [dict(zip(predicted.classes, row)) for row in numbers.tolist()]
    return lists


def as_json(account: Account, job_id: str, body: Body) -> FileAnswer:
    """The text is joined from pieces, since as objects the whole would take ten times its memory."""
    predicted = _predict(account, job_id, body)
    items: defaultdict[str, IO[bytes]] = defaultdict(spooled_file)
    for piece in predicted.pieces:
        for name, values in _json_lists(predicted, piece).items():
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
    if predicted.ids is not None:
        out.write(b'"ids":%s,' % orjson.dumps(predicted.ids))
    out.write(b'"warnings":%s}' % orjson.dumps([notice.model_dump() for notice in predicted.warnings]))
    return FileAnswer(out, "application/json")


def _csv_chunks(predicted: _Predicted) -> Iterator[str]:
    ids = predicted.ids
    yield csv_text([["row", *(["id"] if ids else []), "predicted", *(f"p_{label}" for label in predicted.classes)]])
    start = 0
    for piece in predicted.pieces:
        end = start + len(piece.predicted)
        columns = [np.arange(start, end)]
        if ids:
            columns.append(text_cells(np.arange(end - start), ids[start:end]))
        columns.append(text_cells(piece.predicted, predicted.classes) if predicted.classes else piece.predicted)
        if piece.probabilities is not None:
            columns += list(piece.probabilities.T)
        yield csv_lines(columns)
        start = end


def as_csv(account: Account, job_id: str, body: Body) -> FileAnswer:
    predicted = _predict(account, job_id, body)
    return FileAnswer(
        file_of(_csv_chunks(predicted)), CSV_MEDIA_TYPE, f"{file_stem(predicted.file_name)}-predicted.csv"
    )
