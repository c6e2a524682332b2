"""Every route, classifier and interface, timed as users call it."""

import io
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import skops.io

from swarmsift import SwarmSelector
from tests.support.servers import SWARMSIFT, Deployment
from tests.support.tables import NO_VALIDATION

from .common import deployment, heading, load, parser, row, timed

TRIVIAL = {"optimizer": "random", "max_evaluations": 1, "validation": NO_VALIDATION}


def median_ms(work, times: int) -> str:
    return f"{1000 * statistics.median(timed(work)[0] for _ in range(times)):.0f} ms"


def overhead_and_start(service: Deployment, mode: str, tiny: pd.DataFrame) -> None:
    dataset_id = service.dataset(tiny)
    row(f"Trivial job, submit to result, {mode}", median_ms(lambda: service.submit(dataset_id, wait=60, **TRIVIAL), 60))
    if not service.redis:
        starts = []
        for _ in range(3):
            service.api.terminate()
            starts.append(timed(lambda: service.api.start() or service.wait_until_ready())[0])
        row("`swarmsift serve`, later starts, until ready", f"{statistics.median(starts):.1f} s")


def routes(service: Deployment, frame: pd.DataFrame) -> None:
    client, text = service.client, frame.to_csv(index=False)
    dataset_id = service.dataset(text)
    for classifier in ("cart", "knn", "linear_svm", "svm"):
        seconds, job = timed(service.submit, dataset_id, wait=600, classifier=classifier, seed=0)
        row(f"Default job with `{classifier}`", f"{seconds:.1f} s")
    body = {
        "dataset_ids": [dataset_id],
        "optimizers": ["pso", "gwo", "de"],
        "runs": 10,
        "spec": {"max_evaluations": 20},
    }
    seconds, comparison = timed(lambda: client.post("/v1/comparisons?wait=600", json=body).json())
    row("Comparison of 30 small jobs", f"{seconds:.1f} s")
    links = job["links"]
    gets = [links[name] for name in ("self", "result", "events", "report", "data.csv", "dataset", "model")]
    gets += [
        links["model"] + "?format=onnx",
        *(comparison["links"][name] for name in ("self", "summary_csv", "report")),
    ]
    calls = {
        f"GET {path}": lambda path=path: client.get(path)
        for path in (*gets, "/v1/jobs", "/v1/datasets", "/v1/comparisons", "/v1/optimizers", "/metrics", "/readyz", "/")
    }
    one_row = {"rows": json.loads(frame[:1].to_json(orient="records"))}
    calls["POST predict, one row"] = lambda: client.post(links["predict"], json=one_row)
    calls["POST /v1/datasets"] = lambda: service.upload(text)
    calls["POST /v1/datasets, then DELETE"] = lambda: client.delete(f"/v1/datasets/{service.dataset(text)}")
    for title, call in calls.items():
        for identifier in (job["id"], comparison["id"], dataset_id):
            title = title.replace(identifier, "ID")
        first = timed(lambda call=call: call().raise_for_status())[0]
        row(f"`{title}`", median_ms(call, 5) + f" (first: {first:.1f} s)" * (first > 0.5))

    many, model = (
        frame.sample(100_000, replace=True, random_state=0).to_csv(index=False).encode(),
        client.get(links["model"]).content,
    )
    pipeline = skops.io.loads(model, trusted=skops.io.get_untrusted_types(data=model))
    ours = min(timed(client.post, links["predict"], files={"file": many})[0] for _ in range(3))
    theirs = min(timed(lambda: pipeline.predict(pd.read_csv(io.BytesIO(many))))[0] for _ in range(3))
    row("Predict 100,000 rows", f"{ours:.2f} s; read_csv and the pipeline: {theirs:.2f} s")
    row("Peak memory of a process", f"{service.peak_megabytes()} MB")


def other_interfaces(service: Deployment, frame: pd.DataFrame) -> None:
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), index=False)
        for title, words in (
            ("--help", ["--help"]),
            ("select", ["select", path]),
            ("select --url", ["select", path, "--url", service.url]),
        ):
            seconds = min(
                timed(subprocess.run, [SWARMSIFT, *words], check=True, capture_output=True)[0] for _ in range(2)
            )
            row(f"`swarmsift {title}`", f"{seconds:.2f} s")
    fits = [timed(SwarmSelector(random_state=0).fit, frame.drop(columns="class"), frame["class"])[0] for _ in range(2)]
    row("`SwarmSelector.fit`", f"{fits[1]:.2f} s (first: {fits[0]:.1f} s)")


def main() -> None:
    arguments, _ = parser(__doc__).parse_known_args()
    heading("On wdbc; the trivial job on iris", "Time")
    with deployment(celery=True, slots=None) as service:
        overhead_and_start(service, "Celery", load(arguments.data, "iris"))
    with deployment(slots=None) as service:
        overhead_and_start(service, "embedded", load(arguments.data, "iris"))
        routes(service, load(arguments.data, "wdbc"))
        other_interfaces(service, load(arguments.data, "wdbc"))


if __name__ == "__main__":
    main()
