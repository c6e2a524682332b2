"""Records a release for test_stored_data.py. Run it once for each release, and commit the file that it writes:

    RELEASE/.venv/bin/python -m tests.released.record

The service that it starts is the one installed beside that Python. It needs PostgreSQL and Redis.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa

from tests.released.recording import body_of, deploy, exported_labels, predict, save, send
from tests.support.servers import Deployment, Postgres, find_program, sqlite_file

QUICK = {"optimizer": "random", "max_evaluations": 30, "validation": {"method": "none"}}
ENDLESS = {"optimizer": "random", "max_evaluations": 10**9}
# Far above this C, rounding in the kernel moves a decision value by more than the test allows.
STABLE_SVM = {"C": [0.5, 100]}
TWO_CLASSES = ("no", "yes")
THREE_CLASSES = ("low", "mittel ü", "high")


def patients(n_rows, seed, classes):
    """An id, numbers with gaps, categories with gaps, a category that is a number, and noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "patient_id": [f"P{seed}{row:04}" for row in range(n_rows)],
            "dose": rng.normal(size=n_rows),
            "größe (cm)": rng.normal(170, 9, n_rows).round(2),
            "marker": rng.lognormal(size=n_rows).round(4),
            "colour": rng.choice(["red", "green", "blue", None], n_rows),
            "ward": rng.choice([7, 10, 200], n_rows),
            "visits": rng.poisson(2, n_rows),
            "noise": rng.normal(size=n_rows).round(3),
        }
    )
    signal = table["dose"] + table["größe (cm)"] / 9 + np.log(table["marker"]) + (table["colour"] == "red")
    table["outcome"] = pd.qcut(signal + rng.normal(0, 0.4, n_rows), len(classes), classes)
    table.loc[::9, "marker"] = np.nan
    return table


def send_keyed(service, requests, path, **body):
    """Sends a creating request with a key, adds it to `requests`, and returns the id that it made."""
    request = {"path": path, "key": f"key-{len(requests)}", "body": body}
    request["id"] = send(service, request).raise_for_status().json()["id"]
    requests.append(request)
    return request["id"]


def add_finished_work(service):
    """Returns the requests that had a key, of which the first made the two-class dataset."""
    requests = []
    two_csv = patients(120, 0, TWO_CLASSES).to_csv(index=False)
    fields = {"target": "outcome", "kinds": '{"ward": "categorical"}'}
    two = send_keyed(service, requests, "/v1/datasets", files={"file": ("two.csv", two_csv)}, data=fields)
    three = service.dataset(patients(120, 1, THREE_CLASSES), name="three.csv")
    test = service.dataset(patients(45, 2, THREE_CLASSES), name="test.csv")
    doomed = service.dataset(patients(60, 3, TWO_CLASSES), name="deleted.csv")

    default_job = {"spec": json.dumps({"seed": 1, "metadata": {"ticket": 7}})}
    send_keyed(service, requests, "/v1/select?wait=600", files={"file": ("select.csv", two_csv)}, data=default_job)
    svm = {"dataset_id": two, "seed": 2, "optimizer": "imfo", "iterations": 5, "scaling": "quantile", **STABLE_SVM}
    svm |= {"metric": "g_mean", "always_include": ["colour", "ward", "marker"], "feature_costs": {"dose": 3}}
    svm |= {"validation": {"method": "nested", "folds": 3, "classifiers": ["knn", "cart"]}}
    send_keyed(service, requests, "/v1/jobs?wait=600", json=svm)

    # Categories and whole numbers would put neighbours at equal distances.
    continuous = {"exclude": ["colour", "ward", "visits"], "always_include": ["dose"]}
    for dataset_id, spec in [
        (three, {"scaling": "minmax", "always_include": ["colour"], "validation": {"dataset_id": test}, **STABLE_SVM}),
        (three, {"classifier": "linear_svm", "scaling": "standard", "validation": {"method": "holdout"}}),
        (two, {"classifier": "linear_svm", "scaling": "minmax", "class_weight": "balanced"}),
        (two, {"classifier": "knn", "k": 5, "scaling": "standard", **continuous}),
        (three, {"classifier": "cart", "scaling": "none", "always_include": ["colour", "marker"]}),
        (doomed, {"optimizer": "all_features", "C": 2, "gamma": 0.1, "scaling": "standard"}),
    ]:
        assert service.submit(dataset_id, wait=600, **QUICK | spec)["status"] == "succeeded"
    service.client.delete(f"/v1/datasets/{doomed}").raise_for_status()

    comparison = {
        "dataset_ids": [two],
        "optimizers": ["random", "bpso", {"label": "big pso", "spec": {"optimizer": "pso", "population": 10}}],
        "runs": 2,
        "spec": {"max_evaluations": 20, "seed": 4, "validation": {"method": "holdout"}},
    }
    send_keyed(service, requests, "/v1/comparisons?wait=600", json=comparison)
    # The first reader of a finished comparison stores its summary, so only this one's jobs are read.
    unread = {"dataset_ids": [two, three], "optimizers": ["random", "gwo"]}
    for job_id in service.client.post("/v1/comparisons", json=comparison | unread).json()["job_ids"]:
        assert service.job({"id": job_id}, wait=600)["status"] == "succeeded"
    return requests


def add_cancelled_and_failed_jobs(service, dataset_id):
    cancelled = service.job_when(service.submit(dataset_id, **ENDLESS), lambda job: job["progress"]["best"])
    service.client.post(cancelled["links"]["cancel"]).raise_for_status()
    failed = service.submit(dataset_id, **ENDLESS)
    for attempt in (1, 2, 3):
        service.slot_running(failed, attempt).kill()
    assert service.job(failed, wait=600)["status"] == "failed"


def add_interrupted_and_queued_jobs(service, dataset_id):
    """Leaves the one slot frozen."""
    service.submit(dataset_id, wait=600, **QUICK, **STABLE_SVM)  # so that a slot is ready
    interrupted = service.submit(dataset_id, optimizer="imfo", iterations=30)
    slot = service.slot_running(interrupted)
    service.freeze(slot)
    while not service.sql("SELECT 1 FROM checkpoints"):  # in slow motion, so that a short job lives to save one
        time.sleep(0.1)
        slot.resume()
        time.sleep(0.002)
        service.freeze(slot)
    service.submit(dataset_id, **QUICK)


def postgresql_schema(folder):
    postgres = Postgres(folder)
    try:
        with Deployment(folder, postgres, slots=0) as service:
            command = [find_program("pg_dump"), "--schema-only", "--no-owner", service.settings["database_url"]]
            dump = subprocess.check_output(command, text=True)
    finally:
        postgres.remove()
    return [block.strip() for block in dump.split("\n\n") if block.strip().startswith(("CREATE", "ALTER"))]


def sqlite_contents(folder):
    """The statements that make the tables, and the rows."""
    with sa.create_engine(f"sqlite:///{sqlite_file(folder)}").connect() as connection:
        schema = connection.scalars(sa.text("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY rowid")).all()
        rows = {}
        for name in sa.inspect(connection).get_table_names():
            rows[name] = [row._asdict() for row in connection.exec_driver_sql(f"SELECT * FROM {name}")]
    return schema, rows


def paths_to_read(rows):
    yield from ("/v1/datasets", "/v1/jobs", "/v1/comparisons")
    for dataset in rows["datasets"]:
        yield f"/v1/datasets/{dataset['id']}"
    for job in rows["jobs"]:
        yield f"/v1/jobs/{job['id']}"
        if job["finished_at"]:
            yield from (f"/v1/jobs/{job['id']}/{part}" for part in ("result", "events", "data.csv"))
    for comparison in rows["comparisons"]:
        path = f"/v1/comparisons/{comparison['id']}"
        yield path
        yield from (f"{path}/summary.csv?part={part}" for part in ("results", "ranks", "pairs"))


def record_answers(service, rows):
    new_rows = patients(30, 9, TWO_CLASSES).drop(columns="outcome")
    new_rows.loc[:2, ["colour", "ward"]] = "mauve", 99  # categories that no model has seen
    rows_csv = new_rows.to_csv(index=False)
    answers = {path: body_of(service.client.get(path)) for path in paths_to_read(rows)}
    predictions = {}
    for job in rows["jobs"]:
        if job["status"] == "succeeded" and not job["comparison_id"]:
            predictions[job["id"]] = {
                "predict": predict(service, job["id"], rows_csv),
                "skops": exported_labels(service, job["id"], "skops", rows_csv),
                "onnx": exported_labels(service, job["id"], "onnx", rows_csv),
            }
    return {"answers": answers, "new_rows": rows_csv, "predictions": predictions}


def main(scratch):
    writing, reading, dumping = (Path(tempfile.mkdtemp(dir=scratch)) for _ in range(3))
    with Deployment(writing, slots=1, lease_s=5) as service:
        version = service.client.get("/openapi.json").json()["info"]["version"]
        requests = add_finished_work(service)
        add_cancelled_and_failed_jobs(service, requests[0]["id"])
        add_interrupted_and_queued_jobs(service, requests[0]["id"])
    sqlite_schema, rows = sqlite_contents(writing)
    assert {job["status"] for job in rows["jobs"]} == {"queued", "running", "succeeded", "failed", "cancelled"}
    assert [comparison["summary"] is None for comparison in rows["comparisons"]] == [False, True]

    schema = {"sqlite": sqlite_schema, "postgresql": postgresql_schema(dumping)}
    recording = {"schema": schema, "rows": rows, "keyed_requests": requests}
    with deploy(recording, reading, slots=0) as service:
        save(recording | record_answers(service, rows), version)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
