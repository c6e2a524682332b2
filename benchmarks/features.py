"""Each kind of job through HTTP, the command line and the selector, and each file in and out, beside a peer."""

import argparse
import io
import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import skops.io
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, Ridge

from swarmsift import SwarmSelector
from swarmsift.selection.warm_up import warm_up
from tests.support.servers import SWARMSIFT, Deployment

from .common import deployment, heading, row, timed
from .field import trees_for
from .jobs import has_classes
from .sizes import generated

JOBS = {
    "Classes": {},
    "Classes, `roc_auc`": {"metric": "roc_auc"},
    "Classes, `weight_by`": {"weight_by": "weight"},
    "Classes, `linear`": {"classifier": "linear"},
    "Classes, `boosting`": {"classifier": "boosting"},
    "Numbers": {"task": "regression"},
    "Numbers, `knn`": {"task": "regression", "classifier": "knn"},
    "Numbers, `linear`": {"task": "regression", "classifier": "linear"},
    "Numbers, `boosting`": {"task": "regression", "classifier": "boosting"},
}
N_COLUMNS = 30


def table_for(spec: dict, n_rows: int) -> pd.DataFrame:
    frame, rng = generated(n_rows, N_COLUMNS), np.random.default_rng(0)
    if "weight_by" in spec:
        frame.insert(0, spec["weight_by"], rng.integers(1, 5, n_rows))
    if spec.get("task") == "regression":
        frame["class"] = (3 * frame["class"] + np.sin(frame.x0) + frame.x1 + rng.normal(size=n_rows)).round(4)
    return frame


def rfecv_seconds(frame: pd.DataFrame, spec: dict) -> float:
    """Over the job's own model if that is linear, and else over LightGBM."""
    model = trees_for(frame)
    if spec.get("classifier") == "linear":
        model = LogisticRegression() if has_classes(frame) else Ridge()
    return timed(RFECV(model, step=0.1, cv=3, n_jobs=-1).fit, frame.drop(columns="class"), frame["class"])[0]


def jobs(service: Deployment, folder: Path, n_rows: int) -> None:
    heading(f"Seconds for {n_rows:,} x {N_COLUMNS}", "HTTP", "Command line", "Selector", "RFECV")
    for title, spec in JOBS.items():
        frame, path = table_for(spec, n_rows), folder / "table.csv"
        frame.to_csv(path, index=False)
        spec = spec | {"seed": 0}
        by_http, job = timed(service.submit, service.dataset(path.read_text()), wait=600, **spec)
        assert job["status"] == "succeeded", job
        command = [SWARMSIFT, "select", path, "--spec", json.dumps(spec)]
        by_command, _ = timed(subprocess.run, command, check=True, capture_output=True)
        by_selector, _ = timed(SwarmSelector(spec=spec).fit, frame.drop(columns="class"), frame["class"])
        row(title, *(f"{seconds:.1f}" for seconds in (by_http, by_command, by_selector, rfecv_seconds(frame, spec))))


def compare(title: str, request, peer_title: str, peer) -> None:
    ours = min(timed(lambda: request().raise_for_status())[0] for _ in range(2))
    row(title, ours, f"{peer_title}: {min(timed(peer)[0] for _ in range(2)):.3f}")


def files(service: Deployment, folder: Path, n_rows: int) -> None:
    heading(f"Seconds for {n_rows:,} x {N_COLUMNS}", "HTTP", "Peer")
    client, frame = service.client, generated(n_rows, N_COLUMNS)
    for title, ending, write, read in (
        ("Stata", "dta", pyreadstat.write_dta, pd.read_stata),
        ("SPSS", "sav", pyreadstat.write_sav, pd.read_spss),
    ):
        write(frame, path := folder / f"table.{ending}")
        upload = lambda path=path: client.post("/v1/datasets", content=path.read_bytes())  # noqa: E731
        compare(f"Upload, {title}", upload, "pandas", lambda read=read, path=path: read(path))

    text = frame.to_csv(index=False).encode()
    job = service.submit(service.dataset(frame), wait=600, optimizer="all_features", classifier="linear")
    links = job["links"]
    for name in ("data.csv", "predictions.csv"):
        written = pd.read_csv(io.BytesIO(client.get(links[name]).content))
        compare(f"`{name}`", lambda name=name: client.get(links[name]), "`to_csv`", written.to_csv)
    model = client.get(links["model"]).content
    pipeline = skops.io.loads(model, trusted=skops.io.get_untrusted_types(data=model))

    def probabilities() -> pd.DataFrame:
        return pd.DataFrame(pipeline.predict_proba(pd.read_csv(io.BytesIO(text))))

    def predict(media_type: str):
        return client.post(links["predict"], content=text, headers={"Accept": media_type})

    compare("Predict, JSON", lambda: predict("application/json"), "the pipeline", lambda: probabilities().to_json())
    compare("Predict, CSV", lambda: predict("text/csv"), "the pipeline", lambda: probabilities().to_csv())
    row("Report", min(timed(client.get, links["report"])[0] for _ in range(2)), "")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--job-rows", type=int, nargs="*", default=[500, 20_000])
    options.add_argument("--file-rows", type=int, nargs="*", default=[500, 200_000])
    arguments, _ = options.parse_known_args()
    warnings.simplefilter("ignore")
    warm_up()
    rfecv_seconds(generated(99, N_COLUMNS), {})  # its processes start
    with deployment() as service, tempfile.TemporaryDirectory() as folder:
        for n_rows in arguments.job_rows:
            jobs(service, Path(folder), n_rows)
        for n_rows in arguments.file_rows:
            files(service, Path(folder), n_rows)


if __name__ == "__main__":
    main()
