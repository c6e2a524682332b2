"""An accepted job ends in exactly one final state, whatever dies. Every process here is real."""

import contextlib
import resource
import signal
import sys
from functools import cache

import psutil
import pytest

from swarmsift.worker.broker import WorkerNotifier
from tests.support.servers import PATIENCE_S, Deployment, Postgres, Process, clean_environment, until
from tests.support.tables import ENDLESS, NO_VALIDATION, QUICK, noise, planted, run, without_timings

LEASE_S = 3
TABLE = planted(300, 20, shift=1)
SEARCH = {"optimizer": "imfo", "iterations": 20, "validation": NO_VALIDATION, "seed": 3}


@cache
def unbroken():
    return without_timings(run(TABLE, **SEARCH).model_dump(mode="json"))


@pytest.fixture(scope="module")
def deployment(backend, tmp_path_factory):
    """With a database server of its own, which a test may kill."""
    folder = tmp_path_factory.mktemp("faults")
    with contextlib.ExitStack() as stack:
        postgres = backend and Postgres(folder)
        if postgres:
            stack.callback(postgres.remove)
        yield stack.enter_context(Deployment(folder, postgres, slots=2, can_hold_jobs=True, lease_s=LEASE_S, cores=1))


@pytest.fixture
def service(deployment):
    deployment.wait_until_ready()
    yield deployment
    deployment.hold_file.unlink(missing_ok=True)


def underway(service):
    """A job that has saved a checkpoint, and cannot end before `assert_whole` lets it."""
    service.hold_file.touch()
    job = service.submit(service.dataset(TABLE), **SEARCH)
    until(lambda: service.sql("SELECT 1 FROM checkpoints"))
    return job


def assert_whole(service, job, attempts):
    service.hold_file.unlink()
    done = service.job_when(job, lambda job: job["finished_at"])
    assert (done["status"], done["attempts"]) == ("succeeded", attempts)
    assert without_timings(done["result"]) == unbroken()
    assert not service.sql("SELECT 1 FROM checkpoints")


def resumed(service, job):
    return [event["saved_steps"] for event in service.events("job resumed", job)]


def test_a_killed_worker_s_job_resumes_from_its_checkpoint(service):
    job = underway(service)
    service.runner.kill()
    service.runner.start()
    assert_whole(service, job, attempts=2)
    assert resumed(service, job)[0] > 0


def test_a_killed_api_takes_its_own_slots_along_and_loses_nothing(service):
    job, family = underway(service), service.api.family()
    service.api.popen.kill()
    until(lambda: all(not member.is_running() or member.status() == psutil.STATUS_ZOMBIE for member in family))
    service.api.popen.wait()
    service.api.start()
    assert_whole(service, job, attempts=1 if service.redis else 2)


def test_a_frozen_worker_s_late_result_is_refused(service):
    job = underway(service)
    frozen = service.slot_running(job)
    service.freeze(frozen)
    service.job_when(job, lambda job: job["attempts"] == 2)
    frozen.resume()
    assert_whole(service, job, attempts=2)
    assert [event["pid"] for event in until(lambda: service.events("job left", job))] == [frozen.pid]


def test_sigterm_hands_the_job_back_at_no_cost(service):
    job = underway(service)
    assert service.runner.terminate() == 0
    assert service.sql(f"SELECT status, attempts FROM jobs WHERE id = '{job['id']}'") == [("queued", 0)]
    service.runner.start()
    assert_whole(service, job, attempts=1)
    assert resumed(service, job)[0] > 0


def test_a_job_that_keeps_crashing_fails_and_harms_no_other(service):
    dataset_id = service.dataset(TABLE)
    bystander, doomed = (service.submit(dataset_id, **ENDLESS) for _ in range(2))
    service.slot_running(bystander)
    for attempt in (1, 2, 3):
        service.slot_running(doomed, attempt).kill()
    failed = service.job(doomed, wait=PATIENCE_S)
    assert (failed["status"], failed["attempts"], failed["error"]["code"]) == ("failed", 3, "worker_lost")
    assert service.client.get(failed["links"]["result"]).status_code == 409
    assert (service.job(bystander)["status"], service.job(bystander)["attempts"]) == ("running", 1)
    service.client.post(bystander["links"]["cancel"])
    assert service.submit(dataset_id, wait=PATIENCE_S, **QUICK)["status"] == "succeeded"


def test_cancel_reaches_into_a_long_solve(service):
    """Its one evaluation is 6,000 fits that barely converge: hours of work."""
    job = service.submit(
        service.dataset(noise(6000, 3)), optimizer="all_features", C=1e7, gamma=20, cv="loo", validation=NO_VALIDATION
    )
    slot = service.slot_running(job)
    at_start = slot.cpu_times().user
    until(lambda: slot.cpu_times().user > at_start + 1)
    assert service.client.post(job["links"]["cancel"]).json()["progress"]["evaluations"] == 0
    at_cancel = slot.cpu_times().user
    until(lambda: service.events("job left", job))
    # The next heartbeat brings the news. In processor seconds, waiting for a busy machine does not count.
    assert slot.cpu_times().user - at_cancel < 10


@pytest.mark.parametrize("backend", [pytest.param("celery", marks=pytest.mark.xdist_group("celery"))], indirect=True)
class TestWithServers:
    def test_redis_loses_everything_and_jobs_sent_meanwhile_run_later(self, service):
        job = underway(service)
        service.redis.kill()
        assert service.client.get("/readyz").json()["code"] == "redis_unavailable"
        assert_whole(service, job, attempts=1)
        late = service.submit(job["spec"]["dataset_id"], **QUICK)
        service.redis.start()
        assert service.job(late, wait=PATIENCE_S)["status"] == "succeeded"

    def test_a_frozen_redis_holds_up_no_submission(self, service):
        dataset_id = service.dataset(TABLE)
        service.redis.signal_all(signal.SIGSTOP)
        job = service.submit(dataset_id, **QUICK)
        service.redis.signal_all(signal.SIGCONT)
        assert service.job(job, wait=PATIENCE_S)["status"] == "succeeded"

    def test_a_lost_database_is_a_503_and_costs_no_work(self, service):
        job = underway(service)
        service.postgres.kill()
        for response in (
            service.client.get(job["links"]["self"]),
            service.client.get("/readyz"),
            service.upload(TABLE),
        ):
            assert (response.status_code, response.json()["code"]) == (503, "database_unavailable")
        assert "swarmsift_database_up 0" in service.client.get("/metrics").text
        service.postgres.start()
        # The job stays held until its old lease is long past, so that a wrong requeue has time to happen.
        [(old_lease_until,)] = service.sql(f"SELECT lease_until FROM jobs WHERE id = '{job['id']}'")
        until(lambda: service.sql(f"SELECT 1 FROM jobs WHERE lease_until > {old_lease_until + 2 * LEASE_S}"))
        assert_whole(service, job, attempts=1)

    def test_many_messages_for_one_job_give_one_run_and_no_worker_needs_a_disk(self, service):
        job = service.submit(service.dataset(TABLE), **QUICK)
        WorkerNotifier(service.redis.url).notify(10)
        assert service.job(job, wait=PATIENCE_S)["attempts"] == 1
        assert len(service.events("job started", job)) == 1
        assert not list(service.runner.options["cwd"].iterdir())


def test_a_full_disk_refuses_the_upload_and_corrupts_nothing(tmp_path):
    with Deployment(tmp_path, slots=0) as service:

        def limit_files_to(n_bytes):
            for process in service.api.family():
                process.rlimit(resource.RLIMIT_FSIZE, (n_bytes, resource.RLIM_INFINITY))

        kept = service.dataset(TABLE)
        limit_files_to(900_000)
        assert service.upload(noise(4000, 30)).status_code == 507
        assert service.upload(noise(9000, 30).round(4).to_csv().encode(), "big.csv").status_code == 507
        assert until(lambda: (status := service.upload(noise(1500, 30)).status_code) != 201 and status) in (503, 507)
        limit_files_to(resource.RLIM_INFINITY)
        assert service.sql("PRAGMA integrity_check") == [("ok",)]
        assert service.sql("SELECT count(DISTINCT holder_id) FROM parts") == service.sql(
            "SELECT count(*) FROM datasets"
        )
        assert service.submit(kept, **QUICK)["status"] == "queued"


def test_processes_that_start_together_migrate_once(backend, tmp_path):
    environment = clean_environment(data_dir=tmp_path, **{"database_url": backend.new_database()} if backend else {})
    code = "from swarmsift.store.database import *; Database(Settings()).migrate()"
    racers = [Process([sys.executable, "-c", code], tmp_path / f"{at}.log", env=environment) for at in range(4)]
    assert [racer.popen.wait(PATIENCE_S) for racer in racers] == [0] * 4
