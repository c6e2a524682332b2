"""No request makes the API, or the database, work or grow without bound."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.support.servers import PATIENCE_S, Deployment
from tests.support.tables import NO_VALIDATION, QUICK, frame_of, planted

pytestmark = pytest.mark.xdist_group("bounded")
MB = 1024**2
EVERY_COLUMN = {"optimizer": "all_features", "validation": NO_VALIDATION}


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    """No request may use more than 150 MB."""
    with Deployment(tmp_path_factory.mktemp("tight"), slots=1, request_memory_bytes=150 * MB) as service:
        yield service


def api_megabytes(service):
    return psutil.Process(service.api.popen.pid).memory_info().rss / MB


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


@pytest.mark.parametrize("levels, status", [(64, 200), (65, 422), (210, 422), (260, 422), (100_000, 422)])
def test_metadata_is_refused_before_it_is_too_deep_to_read(embedded, levels, status):
    spec = json.dumps({"dataset_id": embedded.dataset(planted()), **QUICK, "metadata": "HERE"})
    answer = embedded.client.post(f"/v1/jobs?wait={PATIENCE_S}", content=spec.replace('"HERE"', nested(levels)))
    assert (answer.status_code, answer.json()["status"]) == (status, "succeeded" if status == 200 else status)


def test_a_spec_of_a_million_faults_costs_the_api_nothing(tight):
    before = api_megabytes(tight)
    answer = tight.client.post("/v1/jobs", json={"dataset_id": "x", "exclude": [1] * 1_000_000})
    assert answer.status_code in (413, 422)
    assert api_megabytes(tight) - before < 30


def test_a_comparison_stores_its_spec_once_and_lists_stay_small(without_workers):
    names = [f"{at:0200}" for at in range(1000)]
    table = pd.concat([planted(40, 2), pd.DataFrame(np.eye(40, 1000), columns=names)], axis=1)
    spec = {"exclude": names, "max_evaluations": 5}
    service = without_workers
    body = {"dataset_ids": [service.dataset(table)], "optimizers": ["pso", "gwo"], "runs": 5000, "spec": spec}
    comparison = service.client.post("/v1/comparisons", json=body).raise_for_status().json()
    [(in_jobs,)] = service.sql("SELECT sum(length(spec)) FROM jobs")
    assert (in_jobs < 20 * MB, service.sql("SELECT count(*) FROM large_fields")) == (True, [(1,)])
    assert service.job({"id": comparison["job_ids"][-1]})["spec"]["exclude"] == names

    first = service.client.get("/v1/jobs?limit=1000").json()
    second = service.client.get("/v1/jobs", params={"limit": 1000, "after": first["next"]}).json()
    listed = [job["id"] for job in first["items"] + second["items"]]
    assert (len(listed) < 100, listed) == (True, sorted(comparison["job_ids"], reverse=True)[: len(listed)])
    service.client.delete(comparison["links"]["self"]).raise_for_status()
    assert not service.sql("SELECT 1 FROM large_fields")


def test_a_job_runs_on_the_fields_that_are_stored_apart(service):
    table = planted(60, 200)
    excluded = [name for name in table.columns if name not in ("x5", "class")]
    job = service.submit(service.dataset(table), wait=PATIENCE_S, exclude=excluded, **QUICK)
    assert (job["spec"]["exclude"], job["result"]["features"]["selected"]) == (excluded, ["x5"])
    service.client.delete(job["links"]["self"])
    assert not service.sql(f"SELECT 1 FROM large_fields WHERE holder_id = '{job['id']}'")


def test_a_prediction_needs_the_stored_model_and_not_the_training_rows(service):
    job = service.submit(service.dataset(planted()), wait=PATIENCE_S, **QUICK)
    assert service.sql(f"DELETE FROM parts WHERE holder_id = '{job['id']}' AND number < 1000 RETURNING number")
    answer = service.client.post(job["links"]["predict"], content=planted().to_csv(index=False))
    assert len(answer.json()["predictions"]) == 160
    assert all(
        service.client.get(job["links"]["model"], params={"format": kind}).is_success for kind in ("skops", "onnx")
    )


def test_many_first_predictions_fit_a_missing_model_once(service):
    job = service.submit(service.dataset(planted()), wait=PATIENCE_S, **QUICK)
    model_parts = f"parts WHERE holder_id = '{job['id']}' AND number >= 2000000000"
    assert service.sql(f"DELETE FROM {model_parts} RETURNING number")

    def predict(_):
        return (
            service.client.post(job["links"]["predict"], content=planted().to_csv(index=False)).raise_for_status().text
        )

    with ThreadPoolExecutor(45) as pool:
        assert len(set(pool.map(predict, range(45)))) == 1
    assert len(service.events("model fitted", job)) == 1
    assert service.sql(f"SELECT 1 FROM {model_parts}")


def test_stalled_readers_hold_no_memory_and_no_helper(tight):
    table = planted(25_000, 20)
    job = tight.submit(tight.dataset(table), wait=PATIENCE_S, classifier="linear", **EVERY_COLUMN)
    before = api_megabytes(tight)
    with ExitStack() as readers:
        for _ in range(6):
            reader = readers.enter_context(socket.create_connection(("127.0.0.1", tight.port)))
            reader.sendall(f"GET {job['links']['data.csv']} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert reader.recv(12) == b"HTTP/1.1 200"
        assert api_megabytes(tight) - before < 20
        assert tight.client.get(job["links"]["data.csv"]).text.count("\n") == len(table) + 1


def test_a_wrong_target_is_refused_without_the_cells(tight):
    dataset_id = tight.dataset(planted())
    assert tight.sql(f"DELETE FROM parts WHERE holder_id = '{dataset_id}' AND number > 0 RETURNING number")
    answer = tight.client.post("/v1/jobs", json={"dataset_id": dataset_id, "target": "clas"})
    assert answer.json()["code"] == "unknown_column"


def test_an_answer_with_256_classes_is_written_in_pieces(tight):
    labels = np.arange(1536) % 256
    table = frame_of(labels[:, None] + np.random.default_rng(0).normal(0, 0.1, (1536, 1)), [f"c{at}" for at in labels])
    job = tight.submit(tight.dataset(table), wait=PATIENCE_S, classifier="svm", C=100, gamma=1000, **EVERY_COLUMN)
    rows = "x0\n" + "".join(f"{label}\n" for label in np.arange(4000) % 256)
    answer = tight.client.post(job["links"]["predict"], content=rows).raise_for_status().json()
    assert [len(answer[field]) for field in ("predictions", "probabilities", "scores")] == [4000] * 3
    assert answer["predictions"][:3744] == answer["predictions"][256:]
    refusal = tight.client.post(job["links"]["predict"], content="x0\n" + "1\n" * 300_000)
    assert (refusal.status_code, "256 classes" in refusal.text) == (413, True)


def test_a_table_beyond_the_budget_is_refused_and_nothing_is_stored(tight):
    n_datasets = tight.sql("SELECT count(*) FROM datasets")
    sparse = "".join(f"{row % 2} 1:{row} 10000:1\n" for row in range(4000))
    refusal = tight.upload(sparse)
    assert (refusal.status_code, "SWARMSIFT_REQUEST_MEMORY_BYTES" in refusal.text) == (413, True)
    assert tight.sql("SELECT count(*) FROM datasets") == n_datasets
