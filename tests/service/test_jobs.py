"""The main job over HTTP, embedded and on Celery."""

import json
import subprocess

import pytest

from tests.support.servers import PATIENCE_S
from tests.support.tables import ENDLESS, QUICK, bundled, planted, run, without_timings


@pytest.fixture(scope="module")
def dataset_id(service):
    return service.dataset(planted())


def test_what_reading_warned_of_reaches_the_result_and_the_report(embedded):
    frame = planted(60, 3).astype({"x1": object, "x2": object})
    frame.loc[5, "x1"] = frame.loc[9, "x2"] = "lost"
    job = embedded.submit(embedded.dataset(frame), wait=PATIENCE_S, **QUICK)
    [message] = [notice["message"] for notice in job["result"]["warnings"] if notice["code"] == "stray_text"]
    assert "'x1'" in message and "'x2'" in message
    assert "lost" in embedded.client.get(job["links"]["report"]).text


def test_one_curl_call_returns_a_result(service, tmp_path, program):
    bundled("breast_cancer").to_csv(tmp_path / "wdbc.csv", index=False)
    command = [program("curl"), "-sS", "-F", "file=@wdbc.csv", f"{service.url}/v1/select?wait=120"]
    job = json.loads(subprocess.check_output(command, cwd=tmp_path))
    result = job["result"]
    assert (job["status"], job["attempts"], job["progress"]["fraction"]) == ("succeeded", 1, 1)
    assert len(result["features"]["mask"]) == 30
    assert set(result["parameters"]) == {"C", "gamma"}
    assert all(0.92 < result["metrics"][name] < 0.99 for name in ("accuracy", "f_measure", "g_mean"))
    assert service.client.get(job["links"]["result"]).json() == result


def test_the_returned_spec_repeats_the_job_as_the_library_runs_it(service, dataset_id):
    first = service.submit(
        dataset_id, wait=PATIENCE_S, optimizer="imfo", iterations=3, seed=None, metadata={"ticket": [1, "é"]}
    )
    again = service.client.post(f"/v1/jobs?wait={PATIENCE_S}", json=first["spec"]).json()
    local = run(planted(), optimizer="imfo", iterations=3, seed=first["spec"]["seed"])
    assert again["spec"] == first["spec"]
    assert first["spec"]["metadata"] == {"ticket": [1, "é"]}
    assert without_timings(again["result"]) == without_timings(first["result"])
    assert without_timings(first["result"]) == without_timings(local.model_dump(mode="json"))


def test_progress_then_cancel_keep_the_best_so_far(service, dataset_id):
    created = service.client.post("/v1/jobs?wait=0.05", json={"dataset_id": dataset_id, **ENDLESS})
    job, path = created.json(), created.headers["location"]
    assert created.status_code == 202
    assert service.job_when(job, lambda job: job["progress"]["best"])["progress"]["best"]["selected"]
    pending = service.client.get(f"{path}/result")
    assert (pending.status_code, pending.headers["retry-after"]) == (202, "1")
    assert service.client.delete(f"/v1/datasets/{dataset_id}").status_code == 409
    cancelled = service.client.post(f"{path}/cancel").json()
    assert cancelled["status"] == "cancelled"
    assert cancelled["progress"]["best"]["selected"]
    assert service.client.get(f"{path}/result").json()["code"] == "job_cancelled"


def test_cancelling_a_finished_job_changes_nothing(service, dataset_id):
    job = service.submit(dataset_id, wait=PATIENCE_S, **QUICK)
    assert service.client.post(job["links"]["cancel"]).json() == job


def test_a_test_table(service, dataset_id):
    validation = {"dataset_id": service.dataset(planted(70, seed=3))}
    metrics = service.submit(dataset_id, wait=PATIENCE_S, **{**QUICK, "validation": validation})["result"]["metrics"]
    assert (metrics["method"], metrics["per_fold"][0]["n_rows"]) == ("dataset", 70)


def test_lists_page_filter_and_survive_deletion(service):
    dataset_id = service.dataset(planted())
    ids = [service.submit(dataset_id, wait=PATIENCE_S, **QUICK)["id"] for _ in range(3)]
    query = {"dataset_id": dataset_id, "status": "succeeded", "limit": 2}
    first = service.client.get("/v1/jobs", params=query).json()
    assert [job["id"] for job in first["items"]] == ids[:0:-1]
    assert "result" not in first["items"][0]
    assert service.client.delete(f"/v1/jobs/{ids[1]}").status_code == 204
    second = service.client.get("/v1/jobs", params={**query, "after": first["next"]}).json()
    assert ([job["id"] for job in second["items"]], second["next"]) == (ids[:1], None)
    assert service.client.delete(f"/v1/datasets/{dataset_id}").status_code == 204
    assert service.client.get(f"/v1/datasets/{dataset_id}").status_code == 404
    assert service.client.get(f"/v1/jobs/{ids[0]}/result").status_code == 200


def test_a_raw_body_is_a_dataset(service):
    response = service.client.post("/v1/datasets?name=wine.csv", content=bundled("wine").to_csv(index=False))
    dataset = response.json()
    assert (response.status_code, dataset["name"], dataset["n_rows"], dataset["target"]) == (
        201,
        "wine.csv",
        178,
        "class",
    )
    assert dataset["classes"] == {"class_0": 59, "class_1": 71, "class_2": 48}
    assert service.client.get(response.headers["location"]).json() == dataset


@pytest.mark.parametrize(
    "spec, named",
    [
        ({"optimiser": "imfo"}, "optimiser"),
        ({"optimizer": "imof"}, "imfo"),
        ({"optimizer": "imfo", "optimizer_params": {"spirall": 1}}, "optimizer_params.spirall"),
        ({"C": [100, 0.1]}, "[low, high]"),
        ({"C": float("nan")}, "C"),
        ({"k": 3}, "no such parameter"),
        ({"classifier": "knn", "k": 500}, "k is above"),
        ({"target": "clas"}, "Did you mean 'class'"),
        ({"target": "x1", "task": "classification"}, "continuous"),
        ({"cv": 1}, "cv"),
        ({"validation": {"method": "dataset"}}, "dataset_id"),
        ({"always_include": ["x1"], "exclude": ["x1"]}, "x1"),
        ({"metadata": {"a": "\ud800"}}, "metadata"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(service, dataset_id, spec, named):
    response = service.client.post("/v1/jobs", content=json.dumps({"dataset_id": dataset_id, **spec}))
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert named in response.json()["detail"]


@pytest.mark.parametrize(
    "content, spec",
    [(b"", "{}"), (b"a,b\n", "{}"), (bytes(range(256)), "{}"), (b"a,y\n1,x\n2,z\n", "{"), (b"a,y\n1,x\n2,z\n", "{}")],
)
def test_a_refused_select_stores_nothing(service, content, spec):
    before = service.client.get("/v1/datasets?limit=1").json()
    response = service.client.post("/v1/select", files={"file": ("bad.csv", content)}, data={"spec": spec})
    assert response.status_code == 422
    assert service.client.get("/v1/datasets?limit=1").json() == before


@pytest.mark.parametrize(
    "path, code", [("/v1/jobs/nope", "job_not_found"), ("/v1/jobs/a%00b", "job_not_found"), ("/nowhere", "not_found")]
)
def test_what_is_absent_is_a_404_problem(service, path, code):
    response = service.client.get(path)
    assert (response.status_code, response.json()["code"]) == (404, code)


def test_optimizers_come_with_their_parameter_schemas(service):
    listed = {item["name"]: item for item in service.client.get("/v1/optimizers").json()["items"]}
    assert listed["imfo"]["params"]["properties"]["inertia_start"]["default"] == 0.8
    assert "Li and Qu" in listed["imfo"]["citation"]


def test_the_api_reference_needs_no_other_site(service):
    page = service.client.get("/docs").text
    assert "swagger-ui" in page
    assert "https://" not in page
