"""The service and both exports give the same answer from the same messy file, by the manual's own snippets."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmsift.control import Control
from swarmsift.models.exports.patterns import category_patterns, number_rewrites
from swarmsift.models.registry import models
from swarmsift.selection.delivery import DeliveredModel, training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.selection.spec import Spec
from swarmsift.settings import Limits
from swarmsift.tables.readers import numbers
from swarmsift.tables.readers.options import ReadOptions
from swarmsift.tables.readers.rows_to_predict import read_rows
from swarmsift.tables.spelling import places_among
from tests.support.servers import PATIENCE_S
from tests.support.tables import NO_VALIDATION, read

MANUAL = (Path(__file__).parents[2] / "docs/using-results.md").read_text()
DOCUMENTED = re.findall(r"```python\n(.*?)```", MANUAL.split("## Exports")[1].split("\n## ")[0], re.DOTALL)
# What the manual of the first release said.
RELEASED = [
    """
import pandas as pd, skops.io
model = skops.io.load("table.skops", trusted=skops.io.get_untrusted_types(file="table.skops"))
labels = model.predict(pd.read_csv("new-rows.csv"))
""",
    """
import onnxruntime, pandas as pd
session, rows = onnxruntime.InferenceSession("table.onnx"), pd.read_csv("new-rows.csv")
inputs = {
    one.name: rows[[one.name]].fillna("").to_numpy(object) if "string" in one.type else rows[[one.name]].to_numpy(float)
    for one in session.get_inputs()
}
labels = session.run(None, inputs)[0]
""",
]
PROBABILITIES = ["model.predict_proba(rows)", "session.run(None, inputs)[1]"]  # after each documented snippet
WITHOUT_SWARMSIFT = """
import json, os, sys
sys.modules["swarmsift"] = None
for line in sys.stdin:
    folder, snippet, wanted = json.loads(line)
    os.chdir(folder)
    try:
        exec(snippet, names := {})
        answer = eval(wanted, names).tolist()
    except Exception as error:
        answer = f"{type(error).__name__}: {error}"
    print(json.dumps(answer), flush=True)
"""
SCALINGS = ["minmax", "standard", "quantile", "none"]
GAPS = ["", "?", "NA", "n/a", "null", "#N/A", " "]
CATEGORIES = {
    "cover": ["None", "Basic", "Full cover"],
    "region": ["na", "EU", "Asia (east)", "Straße"],
    "zip": ["02139", "10001", "00501"],
    "postcode": ["02139", "10001", "K1A 0B1"],
    "member": ["true", "false"],
    "genotype": ["AA", "Aa", "aa"],
}
KINDS = {"zip": "categorical", "postcode": "categorical"}


@pytest.fixture(scope="module")
def elsewhere():
    """Runs a snippet in a folder, and gives what is wanted of it, or its error."""
    command = [sys.executable, "-c", WITHOUT_SWARMSIFT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(folder, snippet, wanted="labels"):
            print(json.dumps([str(folder), snippet, wanted]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield run


def delivered_to(folder, training, kinds=None, **spec):
    """Writes the exports, and returns a function that writes new rows and gives the service's labels for them."""
    table = read(training.to_csv(index=False), kinds=kinds or {}).table
    plan = make_plan(table, Spec.parse({"optimizer": "all_features", "validation": NO_VALIDATION, "seed": 0} | spec))
    result = run_plan(plan, Control()).result
    features = result.features
    assert features.selected == list(training)[:-1]
    model = DeliveredModel.fit(training_table(plan, result), result, plan.balanced, Control())
    (folder / "table.skops").write_bytes(model.to_skops())
    (folder / "table.onnx").write_bytes(model.to_onnx())

    def predict(rows):
        (folder / "new-rows.csv").write_bytes(content := rows.to_csv(index=False).encode())
        arguments = ReadOptions(), Limits(), model.training, features.columns, features.selected
        reading = read_rows(io.BytesIO(content), "new-rows.csv", *arguments)
        return [model.classes[label] for label in model.predict(model.read(reading.table)).predicted]

    return predict


def tidy_rows(rng, n_rows, n_classes=2):
    """Every column bears on the class."""
    frame = pd.DataFrame({name: rng.choice(levels, n_rows) for name, levels in CATEGORIES.items()})
    signal = sum(frame[name] == levels[0] for name, levels in CATEGORIES.items())
    for name, spread in {"income": 1500, "weight": 5, "visits": 1}.items():
        frame[name] = (rng.normal(0, spread, n_rows) + spread).round(0 if name == "visits" else 2)
        signal += frame[name] / spread / 2
    return frame.assign(**{"class": pd.qcut(signal, n_classes, list("abc")[:n_classes])})


def spoil(rng, frame, name, share, ways):
    """Rewrites a share of the cells, each in one of the ways: a function of the cell, or a text."""

    def spoiled(cell):
        way = ways[rng.integers(len(ways))]
        return cell if rng.random() >= share else way(cell) if callable(way) else way

    frame[name] = [spoiled(cell) for cell in frame[name]]


def spoil_numbers(rng, frame, decimal):
    money = ["${:,.2f}".format, "{:,.2f} $".format, lambda n: f"(${-n:,.2f})" if n < 0 else f"+{n}", "{:e}".format]
    spoil(rng, frame, "income", 0.6, money)
    spoil(rng, frame, "visits", 0.2, ["<1", "3+", "<LOD"])
    spoil(rng, frame, "weight", 0.6, ["{} kg".format, " {}kg ".format, lambda n: str(n).replace("-", "\N{MINUS SIGN}")])
    for name in ("income", "weight", "visits"):
        marks = str.maketrans(".,", ",." if decimal == "," else ".,")
        frame[name] = [str(cell).translate(marks) for cell in frame[name]]
        spoil(rng, frame, name, rng.choice([0, 0.1]), [*GAPS, "-", "None", "missing", "inf"])


def respell_categories(rng, frame):
    for name in CATEGORIES:
        ways = [str.upper, str.lower, str.title, " {} ".format, "{}.".format, lambda cell: cell.replace(" ", "\xa0 ")]
        spoil(rng, frame, name, 0.4, [*ways, lambda cell: cell.lstrip("0"), "{}.0".format])
        spoil(rng, frame, name, 0.15, [*GAPS, "unheard of", "1", "None"])


@pytest.mark.parametrize("classifier", models("classification"))
@pytest.mark.parametrize("seed", range(3))
def test_a_messy_file_gets_one_answer(elsewhere, tmp_path, classifier, seed):
    rng = np.random.default_rng([seed, *classifier.encode()])
    training, rows = tidy_rows(rng, 150, rng.choice([2, 3])), tidy_rows(rng, 200)
    decimal = ",."[seed > 0]
    spoil_numbers(rng, training, decimal)
    for name in CATEGORIES:
        spoil(rng, training, name, rng.choice([0, 0.1]), GAPS)
    predict = delivered_to(tmp_path, training, KINDS, classifier=classifier, scaling=SCALINGS[seed])
    spoil_numbers(rng, rows, decimal)
    respell_categories(rng, rows)
    assert len(set(predict(rows))) > 1
    emptied = rows[:8].assign(**dict.fromkeys(rng.choice(list(rows), 4), ""))
    for some in (rows[rng.permutation(list(rows))], emptied):
        expected = predict(some)
        assert [elsewhere(tmp_path, snippet) for snippet in DOCUMENTED] == [expected, expected]


@pytest.mark.parametrize("classifier", models("classification"))
def test_the_released_snippets_give_it_too_after_pandas_has_read_the_cells(elsewhere, tmp_path, classifier):
    rng = np.random.default_rng(0)
    predict = delivered_to(tmp_path, tidy_rows(rng, 150), KINDS, classifier=classifier)
    rows = tidy_rows(rng, 200).replace("K1A 0B1", "02139")
    spoil(rng, rows, "member", 0.7, [str.upper, str.title, ""])
    spoil(rng, rows, "region", 0.7, [str.lower, " {} ".format, "NA", "new"])
    spoil(rng, rows, "income", 0.2, ["", "inf"])
    for some in (rows, rows[:9].assign(region="", genotype="", zip="")):
        expected = predict(some)
        assert [elsewhere(tmp_path, snippet) for snippet in RELEASED] == [expected, expected]
    spoil(rng, rows, "income", 0.5, ["$1,900", "?"])
    expected = predict(rows)
    assert elsewhere(tmp_path, RELEASED[0]) == expected


def served_to(folder, service, training, **spec):
    """Downloads the exports and writes messy rows. Returns the job's result, and the service's answer for the rows."""
    dataset_id = service.dataset(training, kinds=json.dumps(KINDS))
    job = service.submit(dataset_id, wait=PATIENCE_S, optimizer="all_features", validation=NO_VALIDATION, **spec)
    for ending in ("skops", "onnx"):
        download = service.client.get(job["links"]["model"], params={"format": ending}).raise_for_status()
        (folder / f"table.{ending}").write_bytes(download.content)
    rng = np.random.default_rng(1)
    rows = tidy_rows(rng, 200)
    spoil_numbers(rng, rows, ".")
    respell_categories(rng, rows)
    (folder / "new-rows.csv").write_bytes(content := rows.to_csv(index=False).encode())
    return job["result"], service.client.post(
        job["links"]["predict"], files={"file": content}
    ).raise_for_status().json()


@pytest.mark.parametrize("classifier", models("classification"))
@pytest.mark.parametrize(
    ("n_classes", "spec"),
    [(2, {"threshold": 0.3, "positive_label": "a"}), (2, {"metric": "f_measure"}), (3, {})],
    ids=["fixed threshold", "chosen threshold", "three classes"],
)
def test_probabilities_and_their_labels_over_http(elsewhere, embedded, tmp_path, classifier, n_classes, spec):
    training = tidy_rows(np.random.default_rng(0), 150, n_classes)
    result, answer = served_to(tmp_path, embedded, training, classifier=classifier, **spec)
    probabilities = pd.DataFrame(answer["probabilities"])
    assert list(probabilities) == list("abc")[:n_classes]
    assert len(set(answer["predictions"])) == n_classes
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for snippet, wanted in zip(DOCUMENTED, PROBABILITIES, strict=True):
        assert elsewhere(tmp_path, snippet) == answer["predictions"]
        np.testing.assert_allclose(elsewhere(tmp_path, snippet, wanted), probabilities, atol=1e-6)
    if n_classes == 2:
        positive, threshold = result["positive_label"], spec.get("threshold", result["threshold"])
        assert [label == positive for label in answer["predictions"]] == list(probabilities[positive] >= threshold)


@pytest.mark.parametrize("model", models("regression"))
def test_numbers_over_http(elsewhere, embedded, tmp_path, model):
    training = tidy_rows(np.random.default_rng(0), 150, 3)
    training["class"] = 1000 * training["class"].cat.codes.astype(float) - training.income / 7
    result, answer = served_to(tmp_path, embedded, training, classifier=model)
    assert (result["task"], set(answer)) == ("regression", {"predictions", "warnings"})
    assert np.std(answer["predictions"]) > training["class"].std() / 10
    for snippet in DOCUMENTED:
        np.testing.assert_allclose(elsewhere(tmp_path, snippet), answer["predictions"], atol=1e-3)


@pytest.mark.parametrize("k", [1, 2, 5])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_neighbours_that_are_equally_near(elsewhere, tmp_path, k, scaling):
    rng = np.random.default_rng(k)
    frame = pd.DataFrame(rng.integers(0, 4, (900, 4))).add_prefix("x").assign(colour=rng.choice(["red", "blue"], 900))
    frame["class"] = rng.choice(["c", "a", "b"], 900)
    expected = delivered_to(tmp_path, frame[:300], classifier="knn", k=k, scaling=scaling)(frame[300:])
    assert [elsewhere(tmp_path, snippet) for snippet in DOCUMENTED] == [expected, expected]


def test_what_an_export_cannot_read_raises(elsewhere, tmp_path):
    rng = np.random.default_rng(0)
    delivered_to(tmp_path, tidy_rows(rng, 60), KINDS)
    for cell, cause in [("tall", "not a number: tall"), ("1_000", "not a number"), ("1,5", "not the decimal mark")]:
        tidy_rows(rng, 2).assign(income=["1,234", cell]).to_csv(tmp_path / "new-rows.csv", index=False)
        for snippet in DOCUMENTED:
            assert cause in elsewhere(tmp_path, snippet)


def test_a_comma_is_refused_if_training_showed_no_decimal_mark():
    assert read("a;y\n1,500;p\n2,500;q\n").table.read_as["decimal"] is None
    assert rewritten("1.5 kg", None) == "1.5"
    assert "ambiguous comma" in rewritten("1,500", None)


def rewritten(text, decimal):
    for pattern, replacement in number_rewrites(decimal):
        text = re.sub(pattern, replacement, text)
    return text


def glued(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join)


@settings(max_examples=1500)
@given(
    glued(*"0125.,' -+()$%<>e", "234", "kg", "years", "BDL", ".a", "<=", "\xa0", "\N{MINUS SIGN}", "NA", "inf", "²"),
    st.sampled_from(".,"),
)
def test_the_rewrites_make_the_number_that_the_service_reads(text, decimal):
    expected = numbers.parse([text.strip()], decimal)[0][0]
    if "²" in text or (np.isnan(expected) and not numbers.is_gap(text.strip())):
        with pytest.raises(ValueError, match="could not convert"):
            float(rewritten(text, decimal))
    else:
        np.testing.assert_equal(float(rewritten(text, decimal)) + 0, expected + 0)


@settings(max_examples=500)
@given(st.lists(glued(*"aAsS0. 7-+(éÉ", "aß").map(str.strip).filter(bool), min_size=2, max_size=8, unique=True))
def test_the_patterns_match_the_category_that_the_service_finds(texts):
    levels = texts[::2]
    texts = [way(text) for text in texts for way in (str, str.upper, str.lower, "{}.".format, "0{}".format)]
    patterns = category_patterns(levels)
    for text, place in zip(texts, places_among(levels, texts)):
        matched = [at for at, pattern in enumerate(patterns) if re.fullmatch(pattern, text)]
        assert matched == ([] if place is None else [place]), text
