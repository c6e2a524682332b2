"""Schemathesis over the whole API: no 500, and no answer outside openapi.json."""

import subprocess
import sys
from pathlib import Path

from tests.support.servers import PATIENCE_S, Deployment
from tests.support.tables import QUICK, planted

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_request_breaks_the_contract(tmp_path):
    with Deployment(tmp_path, slots=1, cores=1) as service:
        dataset_id = service.dataset(planted(40, 3))
        body = {
            "dataset_ids": [dataset_id],
            "optimizers": ["random", "pso", "gwo"],
            "runs": 2,
            "spec": {"max_evaluations": 5},
        }
        known = {
            "job_id": service.submit(dataset_id, wait=PATIENCE_S, **QUICK | {"validation": {}})["id"],
            "comparison_id": service.client.post(f"/v1/comparisons?wait={PATIENCE_S}", json=body).json()["id"],
            "dataset_id": dataset_id,
        }
        lines = [f'"path.{name}" = "{value}"' for name, value in known.items()] + [
            '"query.wait" = 0',
            f'"body.dataset_id" = "{dataset_id}"',
        ]
        (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{service.url}/openapi.json",
            "--checks",
            CHECKS,
        ]
        command += [
            "--seed",
            "1",
            "--max-examples",
            "20",
            "--phases",
            "examples,fuzzing",
            "--suppress-health-check",
            "all",
        ]
        for selection in ("--exclude-method", "--include-method"):  # deleting goes last
            ended = subprocess.run([*command, selection, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
            assert ended.returncode == 0, ended.stdout[-6000:]
        assert not service.api.events("request failed") + service.api.events("job raised")
