"""predictions.csv, from which scikit-learn works out every metric of the result again."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from swarmsift.metrics.registry import metrics_of
from tests.support.servers import PATIENCE_S
from tests.support.tables import QUICK, oracle_metric, planted

VALIDATED = QUICK | {"validation": {"folds": 3}}
LABELS = {"two": ["-1", "+1"], "many": ["a", "b", "c", "中"], "numbers": None}


def patients(labels, seed=0, n_rows=150):
    """With ids, weights, and a row that has no target. Without `labels` the target is a number."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 4))).add_prefix("x")
    signal = 40 * (frame.x0 - frame.x1 + rng.normal(size=n_rows))
    frame.insert(0, "patient_id", [f"P{seed}-{number}" for number in rng.permutation(n_rows)])
    frame["exposure"] = rng.integers(1, 9, n_rows) / 4
    frame["class"] = signal if labels is None else pd.qcut(signal, len(labels), labels)
    frame.loc[5, "class"] = np.nan
    return frame


def held_out(service, job):
    text = service.client.get(job["links"]["predictions.csv"]).raise_for_status().text
    labels = dict.fromkeys(["actual", "predicted"], str) if job["result"]["task"] == "classification" else None
    return pd.read_csv(io.StringIO(text), dtype=labels)


def recomputed(rows, result):
    probabilities = rows.filter(regex="^p_")
    classes = [name.removeprefix("p_") for name in probabilities]
    truth, predicted = rows.actual.to_numpy(), rows.predicted.to_numpy()
    if classes:
        truth, predicted = (np.array([classes.index(label) for label in labels]) for labels in (truth, predicted))
    positive = classes.index(result["positive_label"]) if result["positive_label"] else None
    found = {}
    for metric in metrics_of(result["task"]):
        outputs = predicted if metric.needs in ("labels", "values") else probabilities.to_numpy()
        found[metric.name] = oracle_metric(metric.name, truth, outputs, positive, rows.get("weight"))
    return found


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("setting", ["nested", "weights", "repeats", "test table"])
def test_scikit_learn_gets_every_metric_from_it(embedded, kind, setting):
    source = training = patients(LABELS[kind])
    spec = {
        "nested": {},
        "weights": {"weight_by": "exposure"},
        "repeats": {"validation": {"test_size": 0.4, "repeats": 3}},
        "test table": {"weight_by": "exposure"},
    }[setting]
    if setting == "test table":
        source = patients(LABELS[kind], seed=1, n_rows=90)
        spec["validation"] = {"dataset_id": embedded.dataset(source)}
    job = embedded.submit(embedded.dataset(training), wait=PATIENCE_S, **VALIDATED | spec)
    result, rows = job["result"], held_out(embedded, job)
    reported = result["metrics"]

    assert list(rows)[:5] == ["row", "patient_id", "fold", "actual", "predicted"]
    original = source.iloc[rows.row]
    assert rows.patient_id.tolist() == original.patient_id.tolist()
    assert rows.actual.tolist() == (pytest.approx if kind == "numbers" else list)(original["class"].tolist())
    if "weight_by" in spec:
        assert rows.weight.tolist() == original.exposure.tolist()

    assert recomputed(rows, result) == pytest.approx({name: reported[name] for name in reported["intervals"]})
    assert rows.groupby("fold").size().tolist() == [fold["n_rows"] for fold in reported["per_fold"]]
    for number, fold in enumerate(reported["per_fold"]):
        own = recomputed(rows[rows.fold == number], result)
        assert own == pytest.approx({name: fold[name] for name in own})
    if kind != "numbers":
        counts = confusion_matrix(rows.actual, rows.predicted, labels=reported["labels"])
        assert counts.tolist() == reported["confusion_matrix"]
        np.testing.assert_allclose(rows.filter(regex="^p_").sum(axis=1), 1, rtol=1e-14)


def test_it_runs_no_formula_and_outlives_the_dataset(service):
    frame = planted(40, 3).replace({"a": "=cmd", "b": "-1"})
    frame.insert(0, "fold", ["@x", None, "-3", *(f"n{number}" for number in range(37))])
    dataset_id = service.dataset(frame, id_column="fold")
    job = service.submit(dataset_id, wait=PATIENCE_S, **VALIDATED)
    service.client.delete(f"/v1/datasets/{dataset_id}").raise_for_status()
    response = service.client.get(job["links"]["predictions.csv"])
    header, *rows = csv.reader(io.StringIO(response.text, newline=""))
    assert header == ["row", "fold (id)", "fold", "actual", "predicted", "p_-1", "p_=cmd"]
    assert [(row[0], row[1], row[3]) for row in rows[:3]] == [
        ("0", "'@x", "'=cmd"),
        ("1", "", "-1"),
        ("2", "-3", "'=cmd"),
    ]
    assert {row[4] for row in rows} == {"'=cmd", "-1"}
    assert response.headers["content-disposition"].endswith("-predictions.csv")


def test_a_job_without_validation_says_so(embedded):
    job = embedded.submit(embedded.dataset(planted()), wait=PATIENCE_S, **QUICK)
    response = embedded.client.get(job["links"]["predictions.csv"])
    assert (response.status_code, response.json()["code"]) == (409, "no_validation")
