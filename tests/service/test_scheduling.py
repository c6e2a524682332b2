"""Owners share the slots, waiting jobs age, and a pause costs a job none of its time."""

import threading
import time

import httpx
import pytest

from swarmsift.control import Control, Stop
from swarmsift.settings import Settings
from swarmsift.store.queue import Running, Waiting
from swarmsift.store.schema import Lane
from swarmsift.worker.capacity import Capacity
from swarmsift.worker.node import Node
from swarmsift.worker.scheduling import PATIENCE_S as AGED_S
from swarmsift.worker.scheduling import Schedule
from tests.support.servers import PATIENCE_S, Deployment, until
from tests.support.tables import ENDLESS, QUICK, planted

LANES = {"quick": Lane.QUICK, "long": Lane.LONG}


def waiting(name, waited_s=1, idle_s=None, memory=0):
    """`name` is the owner and the lane."""
    owner, lane = name.split()
    return Waiting(name, owner, LANES[lane], memory, waited_s, idle_s)


def schedule(*names, active=2, memory=0):
    """The jobs began in this order."""
    running = [
        Running(name, name.split()[0], LANES[name.split()[1]], memory, at, "here") for at, name in enumerate(names)
    ]
    return Schedule(Node("here", Capacity(active + 1, active, active, 100)), running)


def ids(jobs):
    return [job.id for job in jobs]


def test_an_owner_with_fewer_jobs_running_goes_first():
    assert schedule("ann quick").in_order([waiting("ann quick", 9), waiting("bob long")])[0].owner == "bob"


def test_owners_take_turns_at_one_slot():
    lines = [waiting("ann quick", 500, idle_s=-9), waiting("bob quick", 1, idle_s=-8)]
    assert ids(schedule().in_order(lines)) == ["bob quick", "ann quick"]


@pytest.mark.parametrize("owner", ["ann", "bob"])
@pytest.mark.parametrize(
    "waited_s, idle_s, goes_first", [(1, None, False), (AGED_S + 1, None, True), (3600, 1, False), (3600, 60, True)]
)
def test_a_long_job_that_was_passed_over_ages(owner, waited_s, idle_s, goes_first):
    long_job = waiting(f"{owner} long", waited_s, idle_s)
    assert (schedule().in_order([waiting("ann quick", idle_s=-9), long_job])[0] == long_job) == goes_first


def test_the_spare_slot_never_costs_an_owner_its_only_job_for_another_s_second():
    lines = [waiting("ann quick"), waiting("cy quick"), waiting("cy long")]
    assert ids(schedule("bob long", "ann quick").in_order(lines)) == ["cy quick"]
    assert ids(schedule("ann long", "bob long", "ann quick").here) == ["ann quick", "bob long", "ann long"]


def test_a_job_waits_for_memory_and_no_later_long_one_takes_it():
    lines = [waiting("bob long", 9, memory=50), waiting("cy long", memory=1), waiting("cy quick", memory=1)]
    assert ids(schedule("ann long", memory=60).in_order(lines)) == ["cy quick"]
    assert ids(schedule().in_order([waiting("bob long", memory=500)])) == ["bob long"]


def test_only_the_newest_of_several_long_jobs_owes_its_slot():
    full = schedule("ann long 1", "ann long 2")
    assert [full.is_surplus(job) for job in full.here] == [False, True]
    lines = [waiting("bob long", AGED_S + 1), waiting("bob long", 1), waiting("ann long", 3600)]
    assert [full.owes_its_slot(full.here[1], [line]) for line in lines] == [True, False, False]


def test_a_pause_moves_the_deadline_and_stops_the_clock():
    control = Control(1)
    control.paused = True
    before = control.clock()
    with control.deadline(0.05):
        time.sleep(0.3)
        assert (control.halt[0], control.clock()) == (0, before)
        control.paused = False
        until(lambda: control.halt[0])
        with pytest.raises(Stop):
            control.check()
    assert control.clock() - before >= 0.05


@pytest.mark.xdist_group("celery")
def test_one_owner_s_stream_of_jobs_starves_no_other(postgres, tmp_path):
    """On one core, Bob's long job first starts and then advances, while Ann always has quick jobs queued."""
    with Deployment(tmp_path, postgres, slots=None, cores=1, api_keys="ann:a,bob:b") as service:
        service.client.headers["Authorization"] = "Bearer b"
        ann = httpx.Client(base_url=service.url, headers={"Authorization": "Bearer a"}, timeout=PATIENCE_S)
        spec = {"dataset_id": ann.post("/v1/datasets", content=planted().to_csv(index=False)).json()["id"]}
        spec |= ENDLESS | {"time_limit_s": 1}
        is_over = threading.Event()

        def stream():
            while not is_over.wait(0.1):
                if len(ann.get("/v1/jobs?status=queued").json()["items"]) < 3:
                    ann.post("/v1/jobs", json=spec).raise_for_status()

        streaming = threading.Thread(target=stream)
        streaming.start()
        try:
            until(lambda: len(service.sql("SELECT 1 FROM jobs WHERE status = 'queued'")) >= 3)
            job = service.submit(service.dataset(planted()), **ENDLESS)
            service.sql(f"UPDATE jobs SET created_at = created_at - {AGED_S} WHERE id = '{job['id']}' RETURNING id")
            # A heartbeat writes `spent_s` and `lease_until` together, so its delay does not pass for a pause.
            uncharged_s = f"lease_until - {Settings().lease_s} - started_at - spent_s"
            advanced_and_paused = (
                f"SELECT status FROM jobs WHERE id = '{job['id']}' AND spent_s > 1 AND {uncharged_s} > 2"
            )
            assert until(lambda: service.sql(advanced_and_paused)) == [("running",)]
        finally:
            is_over.set()
            streaming.join()


def test_an_owner_who_holds_every_slot_gives_one_up_at_no_cost(tmp_path):
    with Deployment(tmp_path, slots=2, api_keys="ann:a,bob:b") as service:
        service.client.headers["Authorization"] = "Bearer a"
        dataset_id = service.dataset(planted())
        for _ in range(2):
            service.job_when(service.submit(dataset_id, **ENDLESS), lambda job: job["status"] == "running")
        service.client.headers["Authorization"] = "Bearer b"
        job = service.submit(service.dataset(planted()), **QUICK)
        service.sql(f"UPDATE jobs SET created_at = created_at - {AGED_S} WHERE id = '{job['id']}'")
        assert service.job(job, wait=PATIENCE_S)["status"] == "succeeded"
        until(lambda: service.sql("SELECT attempts FROM jobs WHERE status = 'running'") == [(1,), (1,)])
