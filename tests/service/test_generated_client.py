"""The OpenAPI document is fit to generate a client from."""

import json
import os
import subprocess
import sys
from pathlib import Path

from swarmsift.service.app import create_app
from swarmsift.settings import Settings
from tests.support.servers import PATIENCE_S
from tests.support.tables import planted

FLOW = Path(__file__).parents[1] / "support/generated_client_flow.py"


def run(command, folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert ended.returncode == 0, ended.stdout + ended.stderr


def test_a_generated_client_goes_through_the_whole_flow(program, embedded, tmp_path):
    generator = Path(program(str(Path(sys.executable).with_name("openapi-python-client")))).resolve()
    document = embedded.client.get("/openapi.json").json()
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "config.json").write_text(json.dumps({"post_hooks": []}))  # they only format the code
    options = ["--path=openapi.json", "--config=config.json", "--meta=none", "--output-path=generated"]
    run([generator, "generate", *options, "--fail-on-warning"], tmp_path)

    routes = {operation["operationId"] for path in document["paths"].values() for operation in path.values()}
    assert {file.stem for file in tmp_path.glob("generated/api/*/*.py")} == routes | {"__init__"}
    models = {file.stem.replace("_", "") for file in tmp_path.glob("generated/models/*.py")}
    assert models >= {name.replace("_", "").lower() for name in document["components"]["schemas"]}

    planted().to_csv(tmp_path / "table.csv", index=False)
    # Only the generator's own environment has the libraries that the client needs.
    run([generator.with_name("python"), "-P", FLOW, embedded.url, "table.csv"], tmp_path)


def test_every_parameter_and_request_field_is_described():
    document = create_app(Settings()).openapi()
    schemas = document["components"]["schemas"]
    # A model of what users send is one that refuses unknown fields.
    bodies = [schema for schema in schemas.values() if schema.get("additionalProperties") is False]
    answers = [schemas["Comparison"]]  # it extends its request
    inputs = []
    for path in document["paths"].values():
        for operation in path.values():
            inputs += [(parameter["name"], parameter) for parameter in operation.get("parameters", [])]
            bodies += [content["schema"] for content in operation.get("requestBody", {}).get("content", {}).values()]
    inputs += [field for body in bodies if body not in answers for field in body.get("properties", {}).items()]
    assert {"cv", "folds", "label", "file", "rows", "job_id"} <= dict(inputs).keys()
    assert [name for name, entry in inputs if not entry.get("description")] == []
