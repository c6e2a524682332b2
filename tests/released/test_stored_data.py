"""What users stored with any release opens, whole, today. record.py adds a release."""

import csv
import html
import io
import json

import pytest

from tests.released.recording import FOLDER, body_of, deploy, exported_labels, load, predict, send
from tests.support.servers import FINAL, PATIENCE_S
from tests.support.tables import codes, without_timings

# A model is fitted anew from its stored rows, and solvers stop at slightly different points.
SCORE_TOLERANCE = 0.01
# A summary that was not stored is worked out again, perhaps by another SciPy.
ROUNDING = 1e-9
LISTS = ("/v1/datasets", "/v1/jobs", "/v1/comparisons")


@pytest.fixture(scope="module", params=sorted(FOLDER.iterdir()), ids=lambda path: path.name.removesuffix(".json.gz"))
def release(request):
    return load(request.param)


@pytest.fixture(scope="module")
def service(release, backend, tmp_path_factory):
    with deploy(release, tmp_path_factory.mktemp("released"), backend) as deployment:
        yield deployment


def assert_keeps(today, recorded, where, tolerance=ROUNDING):
    """Every recorded field is there with its value. Objects may have gained fields."""
    if isinstance(recorded, dict):
        assert recorded.keys() <= today.keys(), f"{where}: {today}"
        for name, value in recorded.items():
            assert_keeps(today[name], value, f"{where}.{name}", tolerance)
    elif isinstance(recorded, list):
        assert len(today) == len(recorded), where
        for at, value in enumerate(recorded):
            assert_keeps(today[at], value, f"{where}[{at}]", tolerance)
    elif isinstance(recorded, float):
        assert today == pytest.approx(recorded, abs=tolerance), where
    else:
        assert today == recorded, where


def recorded_answers(release, ending):
    found = {path: answer for path, answer in release["answers"].items() if path.partition("?")[0].endswith(ending)}
    assert found
    return found.items()


def recorded_items(release, list_path, status=None):
    """Each item of a list, as its own route gave it."""
    ids = [item["id"] for item in release["answers"][list_path]["items"] if status in (None, item.get("status"))]
    assert ids
    return [release["answers"][f"{list_path}/{item_id}"] for item_id in ids]


def lasting(item):
    """Without what changes once an unfinished job runs."""
    if "status" not in item or item["status"] in FINAL:
        return item
    return {name: item[name] for name in ("id", "spec", "created_at", "comparison_id", "links")}


def get(service, path):
    return service.client.get(path).raise_for_status()


@pytest.mark.parametrize("list_path", LISTS)
def test_each_dataset_job_and_comparison(service, release, list_path):
    for item in recorded_items(release, list_path):
        path = f"{list_path}/{item['id']}"
        assert_keeps(get(service, path).json(), lasting(item), path)


@pytest.mark.parametrize("list_path", LISTS)
def test_the_lists(service, release, list_path):
    recorded = [lasting(item) for item in release["answers"][list_path]["items"]]
    oldest = get(service, list_path).json()["items"][-len(recorded) :]  # other tests add newer ones
    assert_keeps(oldest, recorded, list_path)


@pytest.mark.parametrize("route", ["/result", "/data.csv"])
def test_results_and_reduced_tables_or_why_there_are_none(service, release, route):
    for path, recorded in recorded_answers(release, route):
        today = body_of(service.client.get(path))
        if isinstance(recorded, dict) and "code" in recorded:  # an error's wording is free to change
            recorded = {"status": recorded["status"], "code": recorded["code"]}
        elif route == "/data.csv":  # the id column may have come in front
            today, recorded = (list(csv.reader(io.StringIO(text))) for text in (today, recorded))
            today = [row[-len(recorded[0]) :] for row in today]
        assert_keeps(today, recorded, path)


def test_the_events_of_a_final_job(service, release):
    def only_event(stream):
        fields = dict(line.split(": ", 1) for line in stream.strip().split("\n"))
        return {"event": fields["event"], "data": json.loads(fields["data"])}

    for path, recorded in recorded_answers(release, "/events"):
        assert_keeps(only_event(get(service, path).text), only_event(recorded), path)


def test_job_reports(service, release):
    for job_id in release["predictions"]:
        result = release["answers"][f"/v1/jobs/{job_id}/result"]
        facts = [result["target"], *result["features"]["selected"]]
        if result["metrics"]:
            facts += [f"{result[part]['accuracy']:.1%}" for part in ("metrics", "baseline")]
        page = html.unescape(get(service, f"/v1/jobs/{job_id}/report").text)
        assert [fact for fact in facts if fact not in page] == [], job_id


def test_predictions(service, release):
    for job_id, recorded in release["predictions"].items():
        today = predict(service, job_id, release["new_rows"])
        recorded_codes = codes(recorded["predict"]["warnings"])  # there may be new kinds of warning
        today["warnings"] = [warning for warning in today["warnings"] if warning["code"] in recorded_codes]
        assert_keeps(today, recorded["predict"], job_id, SCORE_TOLERANCE)


def test_an_old_job_gives_probabilities_and_ids(service, release):
    rows = list(csv.DictReader(io.StringIO(release["new_rows"])))
    n_with_ids = 0
    for job_id in release["predictions"]:
        excluded = release["answers"][f"/v1/jobs/{job_id}/result"]["features"]["excluded"]
        id_columns = [name for name, reason in excluded.items() if reason.startswith("identifier")]
        ids = [f"00{number}" for number in range(len(rows))]
        sent = [row | dict.fromkeys(id_columns, one) for row, one in zip(rows, ids)]
        answer = service.client.post(f"/v1/jobs/{job_id}/predict", json={"rows": sent}).raise_for_status().json()
        assert answer.get("ids") == (ids if id_columns else None)
        n_with_ids += bool(id_columns)
        for probabilities, scores in zip(answer["probabilities"], answer["scores"], strict=True):
            assert (probabilities.keys(), sum(probabilities.values())) == (scores.keys(), pytest.approx(1))
    assert n_with_ids


def test_an_old_job_says_why_it_has_no_held_out_predictions(service, release):
    for job_id in release["predictions"]:
        validated = release["answers"][f"/v1/jobs/{job_id}/result"]["metrics"]
        problem = service.client.get(f"/v1/jobs/{job_id}/predictions.csv").json()
        assert (problem["status"], problem["code"]) == (409, "predictions_not_kept" if validated else "no_validation")


@pytest.mark.parametrize("export_format", ["skops", "onnx"])
def test_exports(service, release, export_format):
    for job_id, recorded in release["predictions"].items():
        assert exported_labels(service, job_id, export_format, release["new_rows"]) == recorded[export_format], job_id


def test_comparison_tables(service, release):
    def number_or_text(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    def records(text):
        return [{name: number_or_text(cell) for name, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]

    for path, recorded in recorded_answers(release, "/summary.csv"):
        assert_keeps(records(get(service, path).text), records(recorded), path)


def test_comparison_reports(service, release):
    for comparison in recorded_items(release, "/v1/comparisons"):
        facts = list(comparison["dataset_names"].values())
        for cell in comparison["summary"]["results"]:
            facts += [cell["optimizer"], f"{cell['measures']['held_out']['mean']:.3f}"]
        page = html.unescape(get(service, comparison["links"]["report"]).text)
        assert [fact for fact in facts if fact not in page] == [], comparison["id"]


def test_a_replayed_key_returns_what_it_made_and_makes_nothing(service, release):
    def all_ids():
        return [item["id"] for path in LISTS for item in get(service, path).json()["items"]]

    before = all_ids()
    for request in release["keyed_requests"]:
        answer = send(service, request).json()
        assert answer.get("id") == request["id"], (request["path"], answer)
    assert all_ids() == before


def test_an_old_key_is_refused_for_another_request(service, release):
    first, *others = release["keyed_requests"]
    for request in others:
        assert send(service, request | {"key": first["key"]}).json()["code"] == "idempotency_key_reused"


@pytest.mark.parametrize(("status", "attempts"), [("queued", 1), ("running", 2)])
def test_an_unfinished_job_ends_as_a_new_job_with_its_spec_does(service, release, status, attempts):
    (job,) = recorded_items(release, "/v1/jobs", status)
    old = service.job(job, wait=PATIENCE_S)
    new = service.submit(**job["spec"], wait=PATIENCE_S)
    assert (old["status"], old["attempts"], new["status"]) == ("succeeded", attempts, "succeeded")
    assert without_timings(old["result"]) == without_timings(new["result"])
    assert predict(service, old["id"], release["new_rows"]) == predict(service, new["id"], release["new_rows"])
