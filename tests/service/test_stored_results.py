"""A result that an earlier version stored is served in the form that `Result` gives it."""

import json

from tests.support.servers import PATIENCE_S
from tests.support.tables import QUICK, planted


def test_every_route_serves_a_stored_result_through_its_model(service):
    dataset_id = service.dataset(planted())
    job = service.submit(dataset_id, wait=PATIENCE_S, **QUICK)
    stored = json.dumps(job["result"] | {"field_of_an_earlier_version": 1}).replace("'", "''")
    assert service.sql(
        f"UPDATE results SET result = '{stored}', version = 1 WHERE job_id = '{job['id']}' RETURNING job_id"
    )

    links = job["links"]
    last_event = service.client.get(links["events"]).text.rpartition("data: ")[2]
    assert service.client.get(links["result"]).json() == job["result"]
    assert service.client.get(links["self"]).json() == job
    assert service.client.post(links["cancel"]).json() == job
    assert json.loads(last_event) == job
    listed = service.client.get("/v1/jobs", params={"dataset_id": dataset_id}).json()["items"]
    assert listed == [{name: value for name, value in job.items() if name != "result"}]
