"""Real Redis, PostgreSQL and swarmsift processes on loopback, which a test can kill and start again."""

import contextlib
import glob
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import psutil
import psycopg

SWARMSIFT = str(Path(sys.executable).with_name("swarmsift"))
FINAL = ("succeeded", "failed", "cancelled")
# How long to wait for what is sure to happen. Only a failing test waits this long.
PATIENCE_S = 240


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def find_program(name):
    return shutil.which(name, path=os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]]))


def sqlite_file(folder):
    """Where an embedded deployment in `folder` keeps its database."""
    return Path(folder) / "data/swarmsift.db"


def until(condition, seconds=PATIENCE_S, every=0.05):
    """The first truthy value of `condition`. A server that is not up yet counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError, psycopg.OperationalError, ConnectionError):
            if value := condition():
                return value
        time.sleep(every)
    raise TimeoutError(f"not within {seconds} s")


def clean_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SWARMSIFT_")}
    return inherited | {f"SWARMSIFT_{name.upper()}": str(value) for name, value in variables.items()}


class Process:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(part) for part in command], Path(log), options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **self.options
            )

    def family(self):
        if self.popen.poll() is not None:
            return []
        leader = psutil.Process(self.popen.pid)
        return [leader, *leader.children(recursive=True)]

    def signal_all(self, number):
        family = self.family()
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        return family

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.popen.wait()

    def terminate(self):
        self.popen.terminate()
        return self.popen.wait(PATIENCE_S)

    def events(self, name):
        lines = [line for line in self.log.read_text().splitlines() if line.startswith("{") and line.endswith("}")]
        return [entry for entry in map(json.loads, lines) if entry["event"] == name]


class Redis(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = ["redis-server", "--port", self.port, "--bind", "127.0.0.1", "--save", ""]
        super().__init__(command, folder / f"redis-{self.port}.log", cwd=folder)

    def start(self):
        super().start()
        until(lambda: not socket.create_connection(("127.0.0.1", self.port)).close())


class Postgres(Process):
    def __init__(self, folder):
        self.port, self.data = free_port(), tempfile.mkdtemp(prefix="swarmsift-postgres-")
        options = {"cwd": self.data}
        if os.geteuid() == 0:  # it refuses to run as root
            options["user"] = "nobody"
            shutil.chown(self.data, "nobody")
        initdb = [find_program("initdb"), "-D", self.data, "-U", "swarmsift", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        command = [find_program("postgres"), "-D", self.data, "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        super().__init__(command, folder / f"postgres-{self.port}.log", **options)

    def url(self, database):
        return f"postgresql://swarmsift@127.0.0.1:{self.port}/{database}"

    def start(self):
        def accepting():
            if self.popen.poll() is not None:  # the killed server's children had not all gone
                Process.start(self)
            return not psycopg.connect(self.url("postgres")).close()

        super().start()
        until(accepting)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def remove(self):
        self.popen.send_signal(signal.SIGQUIT)  # frees its shared memory
        self.popen.wait()
        shutil.rmtree(self.data)


class Deployment:
    """Embedded on SQLite, or, given `postgres`, an API and a Celery worker on it and on a Redis of their own."""

    def __init__(self, folder, postgres=None, slots=2, can_hold_jobs=False, **settings):
        """With `slots` None, there are as many as the service has by default.

        With `can_hold_jobs`, no job gets past its first few steps while `hold_file` exists.
        """
        self.folder, self.postgres, self.port, self.workers = Path(folder), postgres, free_port(), []
        self.url, self.settings = f"http://127.0.0.1:{self.port}", settings
        self.hold_file = self.folder / "hold" if can_hold_jobs else None
        self.redis = Redis(self.folder) if postgres else None
        if postgres:
            settings["redis_url"] = self.redis.url
            settings["database_url"] = settings.get("database_url") or postgres.new_database()
        command = [
            SWARMSIFT,
            "serve",
            "--port",
            self.port,
            *([] if postgres or slots is None else ["--workers", slots]),
        ]
        self.api = Process(command, self.folder / "api.log", env=self.environment(self.folder / "data"))
        self.client = httpx.Client(base_url=self.url, timeout=620)
        if postgres and slots != 0:
            self.add_worker(slots)
        try:
            self.wait_until_ready("/readyz" if slots != 0 else "/healthz")
        except (TimeoutError, ChildProcessError) as error:
            error.add_note(self.api.log.read_text()[-3000:])
            self.close()
            raise

    def environment(self, data_dir):
        environment = clean_environment(data_dir=data_dir, **self.settings)
        if self.hold_file:
            folders = [str(Path(__file__).with_name("holding")), environment.get("PYTHONPATH")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
            environment["HOLD_JOBS_FILE"] = str(self.hold_file)
        return environment

    def add_worker(self, slots=1, prefix=()):
        """In an empty folder of its own: workers share no disk."""
        home = Path(tempfile.mkdtemp(prefix="worker-", dir=self.folder))
        command = [*prefix, SWARMSIFT, "worker", *([] if slots is None else ["--concurrency", slots])]
        self.workers.append(Process(command, home.with_suffix(".log"), env=self.environment(home), cwd=home))
        return self.workers[-1]

    @property
    def runner(self):
        """The process whose children run the jobs."""
        return self.workers[0] if self.workers else self.api

    def sql(self, statement):
        if self.postgres:
            with psycopg.connect(self.settings["database_url"]) as connection:
                return connection.execute(statement).fetchall()
        with contextlib.closing(
            sqlite3.connect(sqlite_file(self.folder), timeout=2, isolation_level=None)
        ) as connection:
            return connection.execute(statement).fetchall()

    def peak_megabytes(self):
        """The most that any one of its processes has held."""
        peaks = []
        for member in (member for node in (self.api, *self.workers) for member in node.family()):
            with contextlib.suppress(OSError):  # a helper process may have ended
                peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{member.pid}/status").read_text())
        return max(map(int, peaks)) // 1000

    def freeze(self, process):
        """At a moment when it is not SQLite's one writer, which nothing could get past."""
        while True:
            process.suspend()
            until(lambda: process.status() == psutil.STATUS_STOPPED)
            try:
                return self.postgres or self.sql("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                process.resume()
                time.sleep(0.1)

    def events(self, name, job):
        """What any process logged about the job under that name, oldest first."""
        logged = [event for node in (self.api, *self.workers) for event in node.events(name)]
        return sorted((event for event in logged if event["job_id"] == job["id"]), key=lambda event: event["timestamp"])

    def slot_running(self, job, attempt=1):
        """The process that makes that attempt at the job, once it has begun."""
        starts = until(lambda: [event for event in self.events("job started", job) if event["attempt"] == attempt])
        return psutil.Process(starts[-1]["pid"])

    def wait_until_ready(self, path="/readyz"):
        def ready():
            if self.api.popen.poll() is not None:
                raise ChildProcessError("the service has exited")
            return self.client.get(path).is_success

        until(ready)

    def upload(self, content, name="table.csv", **fields):
        if not isinstance(content, bytes | str):
            if "class" in content and "target_index" not in fields:
                fields = {"target": "class"} | fields
            content = content.to_csv(index=False)
        return self.client.post("/v1/datasets", files={"file": (name, content)}, data=fields)

    def dataset(self, content, **fields):
        return self.upload(content, **fields).raise_for_status().json()["id"]

    def submit(self, dataset_id, wait=0, **spec):
        response = self.client.post(
            "/v1/jobs", params={"wait": wait}, json={"dataset_id": dataset_id, "seed": 0, **spec}
        )
        assert response.is_success, response.text
        return response.json()

    def job(self, job, wait=0):
        return self.client.get(f"/v1/jobs/{job['id']}", params={"wait": wait}).json()

    def job_when(self, job, condition, seconds=PATIENCE_S):
        return until(lambda: (found := self.job(job)) and "id" in found and condition(found) and found, seconds)

    def close(self):
        self.client.close()
        for process in filter(None, (self.api, *self.workers, self.redis)):
            process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
