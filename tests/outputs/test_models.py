"""Predictions, the reduced table and the exports."""

import csv
import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.support.servers import PATIENCE_S
from tests.support.tables import NO_VALIDATION, QUICK, mixed, oracle_metric, planted

ALL = {"optimizer": "all_features", "validation": NO_VALIDATION}
ELSEWHERE = """
import json, sys
sys.modules["swarmsift"] = None
import numpy, onnxruntime, pandas, skops.io

found = {}
for name in sys.argv[1:]:
    rows = pandas.read_csv("rows.csv")
    pipeline = skops.io.load(f"{name}.skops", trusted=skops.io.get_untrusted_types(file=f"{name}.skops"))
    session = onnxruntime.InferenceSession(f"{name}.onnx")
    inputs = {
        one.name: cells.fillna("").to_numpy(object) if "string" in one.type else cells.to_numpy(float)
        for one in session.get_inputs() for cells in [rows[[one.name]]]
    }
    found[name] = [pipeline.predict(rows).tolist(), session.run(None, inputs)[0].tolist()]
print(json.dumps(found))
"""


def predict(service, job, rows):
    return service.client.post(
        job["links"]["predict"], files={"file": rows if isinstance(rows, str) else rows.to_csv(index=False)}
    )


def test_each_export_predicts_as_the_service_does_where_swarmsift_is_absent(embedded, tmp_path):
    rows = mixed(1500, 1).iloc[:, ::-1]
    rows.loc[:20, ["colour", "zip"]] = "mauve", 99
    rows.to_csv(tmp_path / "rows.csv", index=False)
    three, two = (
        embedded.dataset(mixed(240, 0, classes), kinds='{"zip": "categorical"}')
        for classes in (("a", "b", "中"), ("0", "1"))
    )
    expected = {}
    for name, dataset_id, spec in [
        ("steep", three, {"C": 30_000, "gamma": 0.01, "scaling": "minmax"}),
        ("two", two, {"scaling": "quantile", "metric": "g_mean"}),
        ("words", two, {"exclude": ["größe (cm)", "label", "stamp", "visits"]}),
        ("linear", three, {"classifier": "linear_svm", "scaling": "standard"}),
        ("knn", three, {"classifier": "knn", "k": 4, "scaling": "standard"}),
        ("cart", three, {"classifier": "cart", "scaling": "none"}),
    ]:
        job = embedded.submit(dataset_id, wait=PATIENCE_S, **ALL, **spec)
        expected[name] = [predict(embedded, job, rows).json()["predictions"]] * 2
        assert len(set(expected[name][0])) > 1
        for kind in ("skops", "onnx"):
            (tmp_path / f"{name}.{kind}").write_bytes(
                embedded.client.get(job["links"]["model"], params={"format": kind}).raise_for_status().content
            )
    assert json.loads(subprocess.check_output([sys.executable, "-c", ELSEWHERE, *expected], cwd=tmp_path)) == expected


@pytest.mark.parametrize("scaling", ["minmax", "quantile"])
def test_the_model_scores_on_a_test_table_what_the_result_reported(embedded, scaling):
    test = mixed(600, 1)
    job = embedded.submit(
        embedded.dataset(mixed(240, 0)),
        wait=PATIENCE_S,
        scaling=scaling,
        validation={"dataset_id": embedded.dataset(test)},
    )
    predicted = predict(embedded, job, test).json()["predictions"]
    assert oracle_metric("accuracy", test["class"].astype(str), predicted) == pytest.approx(
        job["result"]["metrics"]["accuracy"], abs=0.005
    )


def test_rows_by_name_with_gaps_and_new_categories_after_the_dataset_is_gone(service):
    dataset_id = service.dataset(planted(shift=5).assign(colour=["red", "blue"] * 80))
    job = service.submit(
        dataset_id, wait=PATIENCE_S, **QUICK, always_include=["x0", "x1", "colour"], max_features=3, C=1, gamma=1
    )
    service.client.delete(f"/v1/datasets/{dataset_id}")
    rows = [{"colour": "mauve", "x1": 5, "x0": 5, "other": "x"}, {"x0": None, "x1": "-1", "colour": "Blue"}, {}]
    answer = service.client.post(job["links"]["predict"], json={"rows": rows}).json()
    assert (answer["predictions"][:2], len(answer["scores"])) == (["a", "b"], 3)
    assert [max(scores, key=scores.get) for scores in answer["scores"]] == answer["predictions"]
    assert predict(service, job, "colour,x1,x0\nmauve,5,5\nBlue,-1,\n,,\n").json() == answer
    assert "'x1'" in predict(service, job, "x0,colour\n1,red\n").json()["detail"]
    assert "line 3 has 'tall'" in predict(service, job, "x0,x1,colour\n1,2,red\ntall,2,red\n").json()["detail"]
    assert service.client.get(job["links"]["data.csv"]).json()["code"] == "dataset_deleted"


def test_rows_without_a_header_are_matched_by_position_or_refused(embedded):
    frame = planted(columns=4, shift=6).iloc[:, [4, 0, 1, 2, 3]]
    job = embedded.submit(
        embedded.dataset(frame.to_csv(index=False, header=False), target_index="0"),
        wait=PATIENCE_S,
        **QUICK,
        always_include=["c1"],
        max_features=1,
    )
    for columns in (frame, frame.iloc[:, 1:], frame.iloc[:, 1:2]):
        assert (
            predict(embedded, job, columns[:20].to_csv(index=False, header=False)).json()["predictions"]
            == ["a", "b"] * 10
        )
    assert predict(embedded, job, frame.iloc[:, 1:3].to_csv(index=False, header=False)).status_code == 422


def test_the_reduced_table_starts_with_the_id_and_keeps_what_was_written(embedded):
    frame = planted(40, 1, useful=1).round(3).astype(str).assign(zip=["02139", "10001", "94110", "00501"] * 10)
    frame = frame.assign(visit=[f"{at * 7:05}" for at in range(40)], **{"class": ["1.0", "0.0"] * 20})
    job = embedded.submit(embedded.dataset(frame, id_column="visit"), wait=PATIENCE_S, **ALL)
    reduced = pd.read_csv(io.StringIO(embedded.client.get(job["links"]["data.csv"]).text), dtype=str)
    assert reduced.to_dict("list") == frame[["visit", "x0", "zip", "class"]].to_dict("list")
    assert list(reduced) == ["visit", "x0", "zip", "class"]
    assert set(predict(embedded, job, frame).json()["predictions"]) == {"0.0", "1.0"}


def test_the_reduced_table_of_a_regression_has_the_target_s_numbers(embedded):
    frame = planted(40, 2).round(5)
    frame["class"] = (frame.x0 - 3).mask(frame.index == 2).round(5)
    job = embedded.submit(embedded.dataset(frame), wait=PATIENCE_S, **ALL)
    assert job["result"]["task"] == "regression"
    assert embedded.client.get(job["links"]["data.csv"]).text == frame.to_csv(index=False, lineterminator="\r\n")


def test_the_reduced_table_keeps_its_numbers_and_runs_no_formula(embedded):
    frame = (
        planted(40, 3)
        .rename(columns={"x0": "=1+1", "x1": "two\nlines"})
        .assign(n=[-1, 2] * 20, tag=["@x", "+y", "-3", "z"] * 10)
    )
    frame = frame.replace({"a": "=cmd"}).round(5)
    job = embedded.submit(embedded.dataset(frame, name='größe "x"\r\n.csv'), wait=PATIENCE_S, **ALL, exclude=["x2"])
    response = embedded.client.get(job["links"]["data.csv"])
    header, *rows = csv.reader(io.StringIO(response.text, newline=""))
    assert header == ["'=1+1", "two\nlines", "n", "tag", "class"]
    assert [row[2:] for row in rows[:3]] == [["-1", "'@x", "'=cmd"], ["2", "'+y", "b"], ["-1", "-3", "'=cmd"]]
    assert [float(row[0]) for row in rows] == frame["=1+1"].tolist()
    assert response.headers["content-disposition"].isascii()
    assert response.headers["content-disposition"].count('"') == 2


@pytest.mark.parametrize("kinds", ['{"zip": "categorical"}', "{}"])
def test_the_reduced_table_starts_with_the_id_and_keeps_codes_as_written(embedded, kinds):
    cells = {"zip": ["02139", "94110"], "member": ["TRUE", "FALSE"], "paid": ["$1,900", "$5"], "class": ["1.0", "0.0"]}
    frame = pd.DataFrame(cells).loc[[0, 1] * 20].assign(id=[f"{row:04}" for row in range(40)])
    job = embedded.submit(embedded.dataset(frame, kinds=kinds, target="class"), wait=PATIENCE_S, **ALL)
    lines = embedded.client.get(job["links"]["data.csv"]).text.splitlines()
    assert lines[:3] == ["id,zip,member,paid,class", "0000,02139,TRUE,1900,1.0", "0001,94110,FALSE,5,0.0"]
