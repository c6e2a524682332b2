"""Optimizers from other packages."""

import json
import os
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from swarmsift.errors import InvalidInput
from swarmsift.optimizers import registry
from swarmsift.optimizers.algorithms.pso import Pso
from tests.support.servers import PATIENCE_S, SWARMSIFT, clean_environment, free_port
from tests.support.tables import planted

EXAMPLE = Path(__file__).parents[2] / "examples/plugin"
CLASH = "from swarmsift.optimizers.algorithms import pso\nclass P(pso.Pso): name = 'pso'"


class AnotherPso(Pso):
    name = "pso"


def test_the_example_installs_and_runs(tmp_path):
    install = ["install", "-q", "--no-index", "--no-build-isolation", "--target", tmp_path, EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    planted(shift=4).to_csv(tmp_path / "table.csv", index=False)
    spec = {"optimizer": "climb", "optimizer_params": {"flips": 2}, "iterations": 10, "size_weight": 0.1, "seed": 0}
    command = [SWARMSIFT, "select", tmp_path / "table.csv", "--json", "--spec", json.dumps(spec)]
    result = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}))
    assert set(result["features"]["selected"]) <= {"x0", "x1"}
    assert result["search"]["evaluations"] == 220


@pytest.mark.parametrize("command", [["serve", "--port", "0", "--workers", "0"], ["worker"]])
def test_a_clash_stops_the_start(command, tmp_path):
    (tmp_path / "clash.py").write_text(CLASH)
    (tmp_path / "clash-1.dist-info").mkdir()
    (tmp_path / "clash-1.dist-info/METADATA").write_text("Name: clash\nVersion: 1\n")
    (tmp_path / "clash-1.dist-info/entry_points.txt").write_text("[swarmsift.optimizers]\npso = clash:P\n")
    environment = clean_environment(data_dir=tmp_path, redis_url=f"redis://127.0.0.1:{free_port()}")
    environment["PYTHONPATH"] = str(tmp_path)
    ended = subprocess.run([SWARMSIFT, *command], env=environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert ended.returncode != 0
    assert "both define 'pso'" in ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    "name, value, said",
    [
        ("pso", "plugin:AnotherPso", "both define 'pso'"),
        ("other", "plugin:AnotherPso", "must have that `name`"),
        ("other", "plugin:EXAMPLE", "must be a subclass"),
        ("other", "no_such_module:Other", "cannot be imported"),
    ],
)
def test_a_clash_or_a_broken_plugin_is_an_error(name, value, said, monkeypatch):
    monkeypatch.setitem(sys.modules, "plugin", sys.modules[__name__])
    monkeypatch.setattr(registry, "entry_points", lambda group: [EntryPoint(name, value, group)])
    with pytest.raises(InvalidInput, match=said):
        registry.optimizers.__wrapped__()
