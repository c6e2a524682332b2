"""What other systems lean on: repeatable requests, events, callbacks, fair turns and metrics."""

import base64
import http.server
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook

from swarmsift.settings import Settings
from swarmsift.worker import capacity
from swarmsift.worker.broker import celery_app
from tests.support.servers import PATIENCE_S, Deployment, until
from tests.support.tables import ENDLESS, QUICK, planted

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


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


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append((self.path, self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
        self.send_response(307 if len(self.server.calls) == 1 else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


def test_a_callback_is_signed_retried_and_follows_no_redirect(tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        receiver.calls, host = [], f"127.0.0.1:{receiver.server_port}"
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        with Deployment(tmp_path, slots=1, callback_hosts=host, callback_secret=SECRET) as service:
            dataset_id = service.dataset(planted())
            for url in (
                f"http://localhost:{receiver.server_port}/",
                f"http://{host}@127.0.0.1:{service.port}/",
                f"ftp://{host}/",
                "http://[x",
            ):
                assert (
                    service.client.post("/v1/jobs", json={"dataset_id": dataset_id, "callback_url": url}).json()["code"]
                    == "callback_not_allowed"
                )
            job = service.submit(dataset_id, callback_url=f"http://{host}/hook", **QUICK)
            until(lambda: len(receiver.calls) == 2 and service.sql("SELECT 1 FROM jobs WHERE callback_due IS NULL"))
        receiver.shutdown()
    assert {(path, headers["webhook-id"]) for path, _, headers in receiver.calls} == {("/hook", f"msg_{job['id']}")}
    message = Webhook(SECRET).verify(*receiver.calls[1][1:])
    assert (message["type"], message["data"]["id"]) == ("job.succeeded", job["id"])


def test_by_default_no_host_may_be_called_back(embedded):
    spec = {"dataset_id": embedded.dataset(planted()), "callback_url": f"{embedded.url}/healthz"}
    assert embedded.client.post("/v1/jobs", json=spec).json()["code"] == "callback_not_allowed"


def test_a_small_job_passes_long_ones_and_a_large_comparison(backend, tmp_path):
    with Deployment(tmp_path, backend, slots=None, cores=1, max_queued_jobs=1002) as service:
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


def test_readyz_is_false_without_a_worker(backend, tmp_path):
    with Deployment(tmp_path, backend, slots=0) as service:
        assert service.client.get("/readyz").json()["code"] == "no_workers"


def test_celery_takes_json_only():
    assert celery_app("redis://127.0.0.1:1").conf.accept_content == ["json"]


@pytest.mark.parametrize("line", ['swarmsift_request_seconds_count{route="ready",status="200"}', "swarmsift_slots 2.0"])
def test_metrics(service, line):
    assert until(lambda: line in service.client.get("/metrics").text)
