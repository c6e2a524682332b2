"""The ways in which the project reaches its users."""

import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import httpx
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from swarmsift.service.app import create_app
from swarmsift.settings import Settings
from tests.delivery.image_check import image_health_check
from tests.support.network import execute, new_role
from tests.support.servers import PATIENCE_S, SWARMSIFT, Process, Redis, clean_environment, free_port, until
from tests.support.tables import planted

ROOT = Path(__file__).parents[2]


def test_openapi_json_is_current():
    assert json.loads((ROOT / "openapi.json").read_text()) == create_app(Settings()).openapi(), "run: make openapi"


def applicable(lines, extras=()):
    """The requirements that hold for this Python, given the extras that were asked for."""
    for requirement in map(Requirement, lines):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement


def test_the_lock_names_exactly_the_versions_under_test():
    """The image installs the lock and nothing else."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pending = list(applicable(project["dependencies"] + project["optional-dependencies"]["parquet"]))
    needed = set()
    while pending:
        requirement = pending.pop()
        if requirement not in needed:
            needed.add(requirement)
            pending += applicable(metadata.requires(requirement.name) or [], requirement.extras)
    installed = {f"{canonicalize_name(each.name)}=={metadata.version(each.name)}" for each in needed}
    lock = applicable((ROOT / "requirements.lock").read_text().splitlines())
    assert installed == {f"{each.name}{each.specifier}" for each in lock}, "run: make lock setup"


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = {
        str(path.relative_to(ROOT)) for path in (ROOT / "swarmsift").rglob("*.*") if "__pycache__" not in path.parts
    }
    assert sources <= shipped


def test_the_demo_prints_a_result_and_keeps_serving(tmp_path):
    port = free_port()
    demo = Process(
        [sys.executable, ROOT / "examples/demo.py", port],
        tmp_path / "log",
        env=clean_environment(data_dir=tmp_path),
        cwd=tmp_path,
    )
    try:
        until(lambda: "Still serving" in demo.log.read_text())
        assert "G-mean 0.9" in demo.log.read_text()
        assert httpx.get(f"http://127.0.0.1:{port}/readyz", timeout=PATIENCE_S).is_success
    finally:
        demo.kill()


def test_windows_gets_a_plain_message():
    code = "import shutil, sys; from swarmsift.cli.main import main; sys.platform = 'win32'; main()"
    for command in ("serve", "worker"):
        ended = subprocess.run(
            [sys.executable, "-c", code, command], capture_output=True, text=True, timeout=PATIENCE_S
        )
        assert ended.returncode == 1
        assert ended.stderr.startswith(f"swarmsift: `{command}` runs on Linux and macOS.")


@pytest.fixture
def composed(program, tmp_path):
    """The services as Compose itself reads them, given these variables in its .env file."""
    has_plugin = (
        shutil.which("docker") and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    )
    compose = ["docker", "compose"] if has_plugin else [program("docker-compose")]

    def read(**variables):
        dotenv = tmp_path / ".env"
        dotenv.write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
        config = subprocess.check_output([*compose, "--env-file", dotenv, "config"], cwd=ROOT, env=clean_environment())
        return yaml.safe_load(config)["services"]

    return read


def test_compose_publishes_only_the_api_on_loopback_and_keeps_its_volume():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert {name: service["ports"] for name, service in services.items() if "ports" in service} == {
        "api": ["127.0.0.1:8000:8000"]
    }
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["api"]  # the image has it
    assert services["postgres"]["volumes"] == ["database:/var/lib/postgresql/data"]


def test_compose_passes_every_setting_through(composed):
    given = {f"SWARMSIFT_{name.upper()}": f"my {name}" for name in Settings.model_fields}
    services = composed(**given)
    expected = given | {"SWARMSIFT_ALLOWED_HOSTS": "api,my allowed_hosts"}
    for name in ("api", "worker"):
        assert {variable: services[name]["environment"].get(variable) for variable in given} == expected


def test_the_compose_commands_run_a_job(composed, postgres, tmp_path):
    """Its own commands, health checks and environment, as local processes: only the addresses and the role change."""
    password = "p@ss/w:o%40rd#1"
    services = composed(POSTGRES_PASSWORD=password)
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == password
    assert services["worker"]["environment"]["SWARMSIFT_CORES"] == "2"
    services["api"]["healthcheck"] = {"test": ["CMD", *image_health_check()]}
    role = new_role(postgres, password)
    execute(postgres.url("postgres"), f"CREATE DATABASE {role} OWNER {role}")
    redis, port, processes = Redis(tmp_path), str(free_port()), []
    text = json.dumps(services)
    for in_compose, here in {
        "8000": port,
        "0.0.0.0": "127.0.0.1",
        "swarmsift@postgres:5432/swarmsift": f"{role}@127.0.0.1:{postgres.port}/{role}",
        "redis://redis:6379/0": redis.url,
        '"/data"': json.dumps(str(tmp_path)),
    }.items():
        assert in_compose in text
        text = text.replace(in_compose, here)
    services, programs = json.loads(text), {"swarmsift": SWARMSIFT, "python": sys.executable}
    try:
        for name in ("api", "worker"):
            variables = {key: value for key, value in services[name]["environment"].items() if value is not None}
            environment = clean_environment() | variables
            command, check = (
                [programs[words[0]], *words[1:]]
                for words in (services[name]["command"], services[name]["healthcheck"]["test"][1:])
            )

            def healthy(check=check, environment=environment):
                return subprocess.run(check, env=environment, capture_output=True).returncode == 0

            assert not healthy()
            processes.append(Process(command, tmp_path / f"{name}.log", env=environment))
            until(healthy, every=1)
        files = {"file": planted().to_csv(index=False)}
        job = httpx.post(f"http://127.0.0.1:{port}/v1/select?wait={PATIENCE_S}", files=files, timeout=None).json()
        assert job["status"] == "succeeded"
    finally:
        for process in (*processes, redis):
            process.kill()
