"""Databases as operators run them: behind PgBouncer, short of connections, set up wrongly, or frozen."""

import contextlib
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy as sa

from swarmsift.errors import SwarmsiftError
from swarmsift.settings import Settings
from swarmsift.store.database import Database
from swarmsift.store.postgresql import idle_connections, watchdog
from tests.support.network import PgBouncer, database_name, execute, new_role
from tests.support.servers import PATIENCE_S, SWARMSIFT, Deployment, Postgres, clean_environment, until
from tests.support.tables import NO_VALIDATION, planted

ONE = sa.select(1)


def connected(url):
    return Database(Settings(database_url=url))


def refusal(url):
    with pytest.raises(SwarmsiftError) as caught:
        connected(url).migrate()
    return caught.value.detail


@pytest.fixture
def bouncer(program, postgres):
    server = PgBouncer(program("pgbouncer"), postgres, pool_size=3)
    yield server
    server.remove()


@pytest.fixture
def quick_watchdog(monkeypatch):
    monkeypatch.setattr(watchdog, "_SUSPICIOUS_AFTER_S", 0.1)


@contextlib.contextmanager
def frozen(postgres):
    postgres.popen.send_signal(signal.SIGSTOP)  # first, so that it starts no more children
    postgres.signal_all(signal.SIGSTOP)
    try:
        yield
    finally:
        postgres.signal_all(signal.SIGCONT)


class TestPgBouncer:
    def test_a_repeated_statement_runs_on_any_server_connection(self, postgres, bouncer):
        database = connected(bouncer.url(postgres.new_database()))
        with database.transaction(), database.transaction(), database.transaction():  # makes PgBouncer open three
            pass
        database.engine.dispose()
        assert len({database.value(sa.select(sa.func.pg_backend_pid())) for _ in range(20)}) > 1

    def test_a_migration_leaves_no_lock_behind(self, postgres, bouncer):
        url = postgres.new_database()
        connected(bouncer.url(url)).migrate()
        here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        assert not execute(url, f"SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND {here}")

    def test_the_guard_against_idle_transactions_reaches_no_other_client(self, postgres, bouncer):
        database = connected(bouncer.url(postgres.new_database()))
        guard = sa.text("SHOW idle_in_transaction_session_timeout")
        with database.transaction() as connection:
            assert connection.scalar(guard) == "10s"
        assert {database.value(guard) for _ in range(3)} == {"0"}


def test_a_url_s_search_path_is_honoured(postgres):
    url = postgres.new_database()
    execute(url, "CREATE SCHEMA ours")
    connected(f"{url}?options=-csearch_path%3Dours").migrate()
    assert execute(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'jobs'") == [("ours",)]


def test_a_process_gives_back_the_connections_that_it_no_longer_needs(postgres, monkeypatch):
    monkeypatch.setattr(idle_connections, "_PERIOD_S", 0.2)
    url = postgres.new_database()
    database = connected(url)

    def connections():
        query = f"SELECT 1 FROM pg_stat_activity WHERE datname = '{database_name(url)}' AND usename = 'swarmsift'"
        return len(execute(postgres.url("postgres"), query))

    with database.transaction(), database.transaction(), database.transaction():
        assert connections() == 3
    until(lambda: database.value(ONE) and connections() == 1)
    until(lambda: connections() == 0)


class TestMessagesAtStart:
    @pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
    def test_another_encoding(self, postgres, encoding):
        name = encoding.lower()
        execute(postgres.url("postgres"), f"CREATE DATABASE {name} ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
        assert f"encoding is {encoding}, and swarmsift needs UTF8" in refusal(postgres.url(name))

    def test_a_role_that_cannot_create(self, postgres):
        url = postgres.new_database()
        execute(url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        assert "GRANT USAGE, CREATE" in refusal(url.replace("swarmsift@", f"{new_role(postgres, 'right')}:right@"))

    def test_a_search_path_with_no_schema(self, postgres):
        assert "search path" in refusal(f"{postgres.new_database()}?options=-csearch_path%3Dabsent")

    @pytest.mark.parametrize("command", [["serve", "--port", "0"], ["worker", "--check"]], ids=["serve", "check"])
    def test_a_wrong_password(self, postgres, command):
        url = postgres.url("postgres").replace("swarmsift@", f"{new_role(postgres, 'right')}:hunter2@")
        ended = subprocess.run(
            [SWARMSIFT, *command], env=clean_environment(database_url=url), capture_output=True, text=True
        )
        [line] = ended.stderr.splitlines()
        assert ended.returncode == 1
        assert "password authentication failed" in line
        assert "hunter2" not in line

    @pytest.mark.parametrize(
        "url",
        [
            "hunter2",
            "postgresql://user:hunter2/db",
            "postgresql://user:a@hunter2@127.0.0.1:1/db",
            "mysql://user:hunter2@127.0.0.1:1/db",
        ],
    )
    def test_a_malformed_url(self, url):
        assert refusal(url).startswith("SWARMSIFT_DATABASE_URL: give")
        assert "hunter2" not in refusal(url)

    def test_an_unknown_option(self, postgres):
        assert 'invalid connection option "schema"' in refusal(f"{postgres.url('postgres')}?schema=ours")

    def test_an_old_sqlite(self, tmp_path, monkeypatch):
        monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
        with pytest.raises(SwarmsiftError, match=r"needs 3\.35"):
            Database(Settings(data_dir=tmp_path))


def test_a_long_wait_for_a_lock_is_not_taken_for_a_frozen_server(postgres, quick_watchdog):
    url = postgres.new_database()
    sessions = f"SELECT sessions FROM pg_stat_database WHERE datname = '{database_name(url)}'"
    with ThreadPoolExecutor(1) as pool, psycopg.connect(url) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(1)")
        waiting = pool.submit(connected(url).rows, sa.text("SELECT pg_advisory_xact_lock(1)"))
        until(lambda: waiting.done() or execute(postgres.url("postgres"), sessions)[0][0] > 5)  # several probes
    assert waiting.result()


def test_a_frozen_server_gives_503_and_harms_no_job(program, tmp_path):
    """The API connects directly, and the worker through PgBouncer, which goes on accepting connections."""
    program("initdb"), program("redis-server")
    with contextlib.ExitStack() as stack:
        postgres = Postgres(tmp_path)
        stack.callback(postgres.remove)
        bouncer = PgBouncer(program("pgbouncer"), postgres)
        stack.callback(bouncer.remove)
        service = stack.enter_context(Deployment(tmp_path, postgres, slots=0, can_hold_jobs=True, lease_s=3))
        direct_url = service.settings["database_url"]
        service.settings["database_url"] = bouncer.url(direct_url)
        worker = service.add_worker()

        def read(path):
            return service.client.get(path, timeout=PATIENCE_S).json()

        # /readyz has a deadline of its own, whatever holds it up, and needs none of the threads that requests fill.
        with ThreadPoolExecutor(60) as pool, psycopg.connect(direct_url) as holder:
            holder.execute("LOCK TABLE slots, jobs")
            held_up = [pool.submit(read, "/v1/jobs") for _ in range(60)]
            assert read("/readyz")["code"] == "database_unavailable"
        assert all("items" in answer.result() for answer in held_up)
        service.hold_file.touch()
        service.wait_until_ready()
        job = service.submit(service.dataset(planted()), optimizer="imfo", iterations=8, validation=NO_VALIDATION)
        service.slot_running(job)

        with frozen(postgres), ThreadPoolExecutor(60) as pool:
            reads = pool.map(read, ["/readyz", "/v1/jobs"] * 30)  # more than the API has threads or connections
            assert {answer["code"] for answer in reads} == {"database_unavailable"}
            until(lambda: any(event["during"] == "heartbeat" for event in worker.events("database unavailable")))
        service.wait_until_ready()
        thawed_at = time.time()
        until(lambda: service.sql(f"SELECT 1 FROM jobs WHERE lease_until > {thawed_at + 7}"))  # the reaper had its turn
        service.hold_file.unlink()
        done = service.job_when(job, lambda job: job["finished_at"])
        assert (done["status"], done["attempts"]) == ("succeeded", 1)
