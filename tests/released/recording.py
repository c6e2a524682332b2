"""A release's database and its service's answers, as one gzipped JSON file.

| Key | Holds |
| --- | --- |
| `schema` | The statements that make its tables, for `sqlite` and for `postgresql` |
| `rows` | Every row, by table. Bytes are `{"base64": text}` |
| `keyed_requests` | `[{path, key, body, id}]`: what was sent with an Idempotency-Key, and what that made |
| `answers` | The body that a GET gave, by path |
| `new_rows` | A table to predict, as CSV |
| `predictions` | By job id: the answer of `predict`, and the labels from the `skops` and the `onnx` export |
"""

import base64
import gzip
import io
import json
from pathlib import Path

import onnxruntime
import pandas as pd
import skops.io
import sqlalchemy as sa

from tests.support.servers import Deployment, sqlite_file

FOLDER = Path(__file__).with_name("recordings")


def save(recording, version):
    text = json.dumps(recording, default=lambda data: {"base64": base64.b64encode(data).decode()})
    (FOLDER / f"{version}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def load(path):
    def decoded(found):
        return base64.b64decode(found["base64"]) if list(found) == ["base64"] else found

    return json.loads(gzip.decompress(path.read_bytes()), object_hook=decoded)


def deploy(recording, folder, postgres=None, slots=1):
    """Starts the service on a copy of the recorded database."""
    if postgres:
        url = postgres.new_database()
    else:
        sqlite_file(folder).parent.mkdir()
        url = f"sqlite:///{sqlite_file(folder)}"
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.begin() as connection:
        for statement in recording["schema"][engine.dialect.name]:
            connection.exec_driver_sql(statement)
        tables = sa.MetaData()
        tables.reflect(connection)
        for table in tables.sorted_tables:
            connection.execute(table.insert(), recording["rows"][table.name])
    return Deployment(folder, postgres, slots, **{"database_url": url} if postgres else {})


def send(service, request):
    body = request["body"]
    if "files" in body:  # JSON has turned httpx's (name, content) into a list
        body = body | {"files": {field: tuple(file) for field, file in body["files"].items()}}
    return service.client.post(request["path"], headers={"Idempotency-Key": request["key"]}, **body)


def body_of(response):
    return response.json() if "json" in response.headers["content-type"] else response.text


def predict(service, job_id, rows_csv):
    return service.client.post(f"/v1/jobs/{job_id}/predict", files={"file": rows_csv}).raise_for_status().json()


def exported_labels(service, job_id, export_format, rows_csv):
    """Downloads a model, and runs it as the manual says to."""
    download = service.client.get(f"/v1/jobs/{job_id}/model", params={"format": export_format})
    model = download.raise_for_status().content
    rows = pd.read_csv(io.StringIO(rows_csv))
    if export_format == "skops":
        return skops.io.loads(model, trusted=skops.io.get_untrusted_types(data=model)).predict(rows).tolist()
    session = onnxruntime.InferenceSession(model)
    inputs = {}
    for column in session.get_inputs():
        cells = rows[[column.name]]
        inputs[column.name] = cells.fillna("").to_numpy(object) if "string" in column.type else cells.to_numpy(float)
    return session.run(None, inputs)[0].tolist()
