"""The examples and the README's commands run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import PATIENCE_S, clean_environment
from tests.support.tables import bundled

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
# Installing and serving have their own tests.
COMMANDS = [
    line
    for block in re.findall(r"```sh\n(.*?)```", README, re.S)
    for line in block.splitlines()
    if line.startswith(("curl", "swarmsift select"))
]


@pytest.fixture
def shell(embedded, tmp_path, program):
    program("curl"), program("jq")
    bundled("breast_cancer")[:200].rename(columns={"class": "diagnosis"}).to_csv(tmp_path / "wdbc.csv", index=False)
    environment = clean_environment(url=embedded.url) | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    return lambda *words: subprocess.check_output(words, cwd=tmp_path, env=environment, text=True)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.sh")), ids=lambda path: path.name)
def test_an_example_script(shell, script):
    printed = shell("sh", script)
    assert json.loads(printed)
    assert "null" not in printed


@pytest.mark.parametrize("command", COMMANDS)
def test_a_readme_command(shell, embedded, command):
    command = command.replace("localhost:8000", embedded.url).replace("wait=60", f"wait={PATIENCE_S}")
    assert re.search('"status":"succeeded"|Kept', shell("sh", "-c", command))


def test_the_readme_s_python(shell):
    (code,) = re.findall(r"```python\n(.*?)```", README, re.S)
    assert "worst" in shell(sys.executable, "-c", code)
