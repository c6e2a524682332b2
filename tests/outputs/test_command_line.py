import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.support.servers import SWARMSIFT, clean_environment, free_port
from tests.support.tables import planted, run, without_timings


def swarmsift(folder, *words):
    return subprocess.run([SWARMSIFT, *words], cwd=folder, env=clean_environment(), capture_output=True, text=True)


@pytest.fixture
def folder(tmp_path):
    planted().rename(columns={"x0": "red\x1b[31m"}).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path


def test_it_gives_the_library_s_result_here_and_on_a_service(folder, embedded):
    expected = without_timings(
        run(planted().rename(columns={"x0": "red\x1b[31m"}), seed=4, max_features=3, cv=3).model_dump(mode="json")
    )
    for place in ([], ["--url", embedded.url]):
        words = ["table.csv", "--target", "class", "--seed", "4", "--max-features", "3", "--spec", '{"cv": 3}', *place]
        assert (
            without_timings(json.loads(swarmsift(folder, "select", *words, "--json", "--report", "out.html").stdout))
            == expected
        )
        assert "On unseen rows" in (folder / "out.html").read_text()
        (folder / "out.html").unlink()


def test_a_weighted_regression_writes_its_predictions_here_and_on_a_service(tmp_path, embedded):
    frame = planted(60, 3).assign(size=[1, 2, 3] * 20)
    frame.assign(**{"class": frame.x0.round().clip(0, 2)}).to_csv(tmp_path / "table.csv", index=False)
    words = ["table.csv", "--task", "regression", "--weight-by", "size", "--repeats", "2", "--seed", "0"]
    words += ["--target", "class", "--optimizer", "all_features", "--spec", '{"validation": {"folds": 2}}']
    for name, place in (("here.csv", []), ("there.csv", ["--url", embedded.url])):
        assert "their R² is" in swarmsift(tmp_path, "select", *words, "--predictions", name, *place).stdout
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()
    rows = pd.read_csv(tmp_path / "here.csv")
    assert (list(rows), len(rows), rows.fold.max()) == (["row", "fold", "actual", "predicted", "weight"], 120, 3)


def test_the_summary_is_plain_text(folder):
    ended = swarmsift(folder, "select", "table.csv", "--threshold", "0.4", "--seed", "0")
    assert "threshold of 0.4." in ended.stdout
    assert "Selected: red\\x1b[31m, x1" in ended.stdout
    assert "\x1b" not in ended.stdout
    assert "G-mean" in ended.stdout


@pytest.mark.parametrize(
    "words, named",
    [
        (["absent.csv"], "absent.csv"),
        (["table.csv", "--target", "clas"], "Did you mean"),
        (["table.csv", "--spec", "{"], "--spec"),
        (["table.csv", "--seed", "x"], "--seed"),
        (["table.csv", "--metric", "luck"], "balanced_accuracy"),
        (["table.csv", "--classifier", "oracle"], "knn"),
        (["table.csv", "--report", "absent/out.html"], "absent"),
        (["table.csv", "--predictions", "absent/out.csv"], "absent"),
        (["table.csv", "--predictions", "out.csv", "--spec", '{"validation": {"method": "none"}}'], "held-out"),
        (["table.csv", "--threshold", "half"], "--threshold"),
        (["table.csv", "--url", "127.0.0.1:{port}"], "cannot be reached"),
    ],
)
def test_an_error_is_one_line(folder, words, named):
    ended = swarmsift(folder, "select", *(word.replace("{port}", str(free_port())) for word in words))
    assert (ended.returncode != 0, ended.stdout, ended.stderr.count("\n")) == (True, "", 1)
    assert named in ended.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, swarmsift.cli.main; print({'numpy', 'pydantic', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_remote_run_loads_no_numeric_library(folder, embedded):
    code = """
import sys
from swarmsift.cli.main import main
main()
print({'sklearn', 'pandas', 'numba', 'scipy', 'matplotlib'} & set(sys.modules))
"""
    words = ["select", "table.csv", "--url", embedded.url, "--report", "out.html", "--metric", "g_mean"]
    printed = subprocess.check_output(
        [sys.executable, "-c", code, *words], cwd=folder, env=clean_environment(), text=True
    )
    assert printed.startswith("Kept ")
    assert printed.splitlines()[-1] == "set()"
