"""What other systems lean on: repeatable requests, events, fair turns and metrics."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarmsift.settings import Settings
from swarmsift.worker import capacity
from swarmsift.worker.broker import celery_app
from tests.support.servers import PATIENCE_S, Deployment, until
from tests.support.tables import ENDLESS, QUICK, planted


def test_an_idempotency_key_creates_once_on_every_creating_route(service):
    dataset_id, csv = service.dataset(planted()), planted().to_csv(index=False)
    comparison = {"dataset_ids": [dataset_id], "optimizers": ["random"], "runs": 1, "spec": {"max_evaluations": 5}}
    for path, request, other in [
        ("/v1/jobs", {"json": {"dataset_id": dataset_id, **QUICK}}, {"json": {"dataset_id": dataset_id}}),
        ("/v1/datasets", {"content": csv}, {"content": csv + csv.splitlines()[1]}),
        ("/v1/select", {"files": {"file": csv}, "data": {"spec": json.dumps(QUICK)}}, {"files": {"file": csv}}),
        ("/v1/comparisons", {"json": comparison}, {"json": comparison | {"runs": 2}}),
    ]:

        def send(fields, path=path):
            return service.client.post(path, headers={"Idempotency-Key": path}, **fields)

        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(send, [request] * 4))
        assert len({answer.raise_for_status().json()["id"] for answer in answers}) == 1
        assert send(other).json()["code"] == "idempotency_key_reused"
        service.client.delete(answers[0].headers["location"]).raise_for_status()
        assert send(request).json()["id"] != answers[0].json()["id"]


def test_events_show_progress_and_end_with_the_final_state(service):
    job, events = service.submit(service.dataset(planted()), **ENDLESS), []
    with service.client.stream("GET", job["links"]["events"]) as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("data:"):
                events.append(json.loads(line[5:]))
                if sum(event["progress"]["evaluations"] > 0 for event in events) == 2:
                    service.client.post(job["links"]["cancel"])
    assert [event["status"] for event in events[-2:]] == ["running", "cancelled"]
    assert service.client.get(job["links"]["events"]).text.startswith("event: cancelled")


def test_a_small_job_passes_long_ones_and_a_large_comparison(tmp_path):
    with Deployment(tmp_path, slots=None, cores=1, max_queued_jobs=1002) as service:
        dataset_id = service.dataset(planted())
        endless = service.job_when(service.submit(dataset_id, **ENDLESS), lambda job: job["progress"]["best"])
        small = {"max_evaluations": 20, "validation": {"method": "none"}}
        body = {"dataset_ids": [dataset_id], "optimizers": ["pso", "gwo"], "runs": 500, "spec": small}
        comparison = service.client.post("/v1/comparisons", json=body).json()
        assert service.submit(dataset_id, wait=PATIENCE_S, **QUICK)["status"] == "succeeded"
        assert service.client.get(comparison["links"]["self"]).json()["jobs"] == {"queued": 1000}

        second, _ = (service.submit(dataset_id, **ENDLESS) for _ in range(2))
        refused = service.client.post("/v1/jobs", json={"dataset_id": dataset_id})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        assert 'swarmsift_jobs{status="queued"} 1002' in service.client.get("/metrics").text
        assert service.client.post(endless["links"]["cancel"]).json()["attempts"] == 1
        service.job_when(second, lambda job: job["status"] == "running")
        assert service.client.get(comparison["links"]["self"]).json()["jobs"] == {"succeeded": 1, "queued": 999}


def test_slots_fit_the_container_and_share_its_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "_CONTAINER_LIMITS", [limit := tmp_path / "memory.max"])
    for gigabytes, slots in ((0.5, 1), (3, 3)):
        limit.write_text(f"{int(gigabytes * 1024**3)}\n")
        assert capacity.Capacity.of(Settings(cores=8), None).slots == slots
    shares = capacity.Capacity(4, 3, 8, 0)
    assert [[shares.threads(place, running) for place in range(running)] for running in (1, 3, 4)] == [
        [8],
        [3, 3, 2],
        [3, 3, 2, 0],
    ]


def test_readyz_is_false_without_a_worker(without_workers):
    assert without_workers.client.get("/readyz").json()["code"] == "no_workers"


def test_celery_takes_json_only():
    assert celery_app("redis://127.0.0.1:1").conf.accept_content == ["json"]


@pytest.mark.parametrize("line", ['swarmsift_request_seconds_count{route="ready",status="200"}', "swarmsift_slots 2.0"])
def test_metrics(service, line):
    assert until(lambda: line in service.client.get("/metrics").text)
