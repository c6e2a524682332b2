"""The API and the command line behind nginx, under a path prefix. tests/outputs/test_browser.py has the pages."""

import json
import subprocess

import httpx
import pytest

from tests.support.nginx import Nginx, documented_location, plain_location
from tests.support.servers import PATIENCE_S, SWARMSIFT, Deployment, clean_environment, free_port
from tests.support.tables import ENDLESS, QUICK, planted

pytestmark = pytest.mark.xdist_group("proxies")
KEY = {"Authorization": "Bearer secret"}


@pytest.fixture(scope="module")
def published(program, tmp_path_factory):
    """A deployment as the guide describes it. Its client goes through the proxy, and adds no prefix of its own."""
    folder, port = tmp_path_factory.mktemp("published"), free_port()
    public_url = f"http://127.0.0.1:{port}/swarmsift/"
    with (
        Deployment(folder, slots=1, api_keys="ann:secret", public_url=public_url) as service,
        Nginx(program("nginx"), folder, port, documented_location(service)) as proxy,
        httpx.Client(base_url=proxy.url, headers=KEY, timeout=PATIENCE_S) as client,
    ):
        yield service, client


def upload(client, rows=160):
    return client.post("/swarmsift/v1/datasets", content=planted(rows).to_csv(index=False)).raise_for_status()


def test_every_link_and_location_keeps_the_prefix(published):
    service, client = published
    dataset = upload(client)
    spec = {"dataset_id": dataset.json()["id"], **QUICK}
    job = client.post(f"/swarmsift/v1/jobs?wait={PATIENCE_S}", json=spec)
    body = {"dataset_ids": [spec["dataset_id"]], "optimizers": ["random"], "runs": 1, "spec": {"max_evaluations": 5}}
    comparison = client.post(f"/swarmsift/v1/comparisons?wait={PATIENCE_S}", json=body)
    redirect = client.get("/swarmsift/v1/jobs/?limit=1")

    locations = [answer.headers["location"] for answer in (dataset, job, comparison, redirect)]
    assert [client.get(location).status_code for location in locations] == [200] * 4
    links = [*job.json()["links"].values(), *comparison.json()["links"].values()]
    assert [link for link in links if not link.startswith("/swarmsift/v1/")] == []
    assert client.get("/swarmsift/openapi.json").json()["servers"] == [{"url": "/swarmsift"}]

    # Past the proxy, the prefix arrives. It must not hide a route from the check of keys.
    result = job.json()["links"]["result"]
    assert [service.client.get(result, headers=headers).status_code for headers in (KEY, {})] == [200, 401]


def test_the_documented_block_passes_large_uploads_and_live_events(published):
    _, client = published
    dataset = upload(client, rows=8000)
    assert len(dataset.request.content) > 1024**2  # nginx's default limit
    links = client.post("/swarmsift/v1/jobs", json={"dataset_id": dataset.json()["id"], **ENDLESS}).json()["links"]
    with client.stream("GET", links["events"]) as stream:
        lines = stream.iter_lines()
        assert next(lines) == "event: progress"
        client.post(links["cancel"])
        assert "event: cancelled" in lines


def select_through(url, folder):
    (folder / "table.csv").write_text(planted().to_csv(index=False))
    command = [SWARMSIFT, "select", "table.csv", "--url", url, "--spec", json.dumps(QUICK), "--json"]
    environment = clean_environment(api_key="secret")
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)["features"]["selected"]


def test_the_command_line_works_whether_or_not_the_service_knows_its_prefix(published, embedded, program, tmp_path):
    _, client = published
    assert select_through(str(client.base_url.join("/swarmsift")), tmp_path)
    with Nginx(program("nginx"), tmp_path, free_port(), plain_location(embedded)) as proxy:
        assert select_through(f"{proxy.url}/swarmsift/", tmp_path)
