"""Nobody reads or changes what is another's."""

import re
import subprocess

import httpx
import pytest

from tests.support.servers import PATIENCE_S, SWARMSIFT, Deployment, clean_environment, until
from tests.support.tables import QUICK, planted

KEYS = "ann:first-secret, ann:second:secret,bob:third-secret"


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("keyed"), slots=1, api_keys=KEYS, log_level="debug") as service:
        service.client.headers.update(bearer("first-secret"))
        yield service


def test_another_owner_s_ids_are_absent_on_every_route(keyed):
    dataset_id = keyed.dataset(planted())
    comparison = {"dataset_ids": [dataset_id], "optimizers": ["random"], "runs": 1, "spec": {"max_evaluations": 5}}
    ids = {
        "dataset_id": dataset_id,
        "job_id": keyed.submit(dataset_id, wait=PATIENCE_S, **QUICK)["id"],
        "comparison_id": keyed.client.post(f"/v1/comparisons?wait={PATIENCE_S}", json=comparison).json()["id"],
    }
    with httpx.Client(base_url=keyed.url, headers=bearer("third-secret")) as bob:
        for path, methods in keyed.client.get("/openapi.json").json()["paths"].items():
            for method in methods if path.startswith("/v1") else ():
                assert httpx.request(method, keyed.url + path.format(**ids), headers=bearer("wrong")).status_code == 401
                if "{" in path:
                    assert bob.request(method, path.format(**ids), json={"rows": [{"x0": 1}]}).status_code == 404, path
        assert [bob.get(f"/v1/{kind}").json()["items"] for kind in ("jobs", "datasets", "comparisons")] == [[], [], []]
        own = bob.post("/v1/datasets", content=planted().to_csv(index=False)).json()["id"]
        for spec in ({"dataset_id": dataset_id}, {"dataset_id": own, "validation": {"dataset_id": dataset_id}}):
            assert bob.post("/v1/jobs", json=spec).status_code == 404
        assert bob.post("/v1/comparisons", json=comparison).status_code == 404
    assert (
        keyed.client.get(f"/v1/jobs/{ids['job_id']}", headers=bearer("second:secret")).json()["status"] == "succeeded"
    )
    assert not re.search(
        "first-secret|second:secret|third-secret", keyed.api.log.read_text() + keyed.client.get("/metrics").text
    )


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "rebound.example:8000"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "https://other.example", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
)
def test_without_keys_other_sites_can_neither_read_nor_submit(embedded, headers, status):
    assert embedded.client.get("/v1/jobs", headers=headers).status_code == status
    assert embedded.client.post("/v1/datasets", headers=headers, content=planted().to_csv()).status_code == {
        200: 201
    }.get(status, status)


@pytest.mark.parametrize(
    "host, settings, named",
    [
        ("0.0.0.0", {}, "SWARMSIFT_API_KEYS"),
        ("127.0.0.1", {"api_keys": "just-a-secret"}, "owner:key"),
        ("127.0.0.1", {"api_keys": ","}, "owner:key"),
        ("127.0.0.1", {"callback_hosts": "127.0.0.1"}, "SWARMSIFT_CALLBACK_SECRET"),
        ("127.0.0.1", {"public_url": "https://example.org/v1"}, "SWARMSIFT_PUBLIC_URL"),
    ],
)
def test_it_refuses_to_start_unsafely(tmp_path, host, settings, named):
    command, environment = (
        [SWARMSIFT, "serve", "--host", host, "--port", "0"],
        clean_environment(data_dir=tmp_path, **settings),
    )
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert (ended.returncode, named in ended.stderr, "just-a-secret" in ended.stderr) == (1, True, False)


def test_deleting_removes_the_bytes_from_the_disk(keyed):
    def on_disk():
        return any(b"very private" in file.read_bytes() for file in (keyed.folder / "data").iterdir())

    dataset_id = keyed.dataset(planted().replace({"a": "very private"}))
    job = keyed.submit(dataset_id, wait=PATIENCE_S, **QUICK | {"validation": {}})
    keyed.client.delete(f"/v1/datasets/{dataset_id}")
    assert on_disk()
    keyed.client.delete(job["links"]["self"])
    assert not on_disk()


def test_a_retention_time_removes_what_is_old_and_nothing_in_use(tmp_path):
    with Deployment(tmp_path, slots=0) as service:
        idle, needed = service.dataset(planted()), service.dataset(planted())
        job = service.submit(needed, **QUICK)
    with Deployment(tmp_path, slots=0, retention_days=1 / 86_400) as service:
        until(lambda: service.client.get(f"/v1/datasets/{idle}").status_code == 404)
        assert service.client.get(f"/v1/datasets/{needed}").status_code == 200
        service.client.post(job["links"]["cancel"])
        until(
            lambda: (
                not service.sql("SELECT id FROM jobs UNION SELECT id FROM datasets UNION SELECT holder_id FROM parts")
            )
        )
