"""The service under load: a crowd of waiting clients, 100,000 stored jobs, a second worker, and nuisances."""

import asyncio
import statistics
import time

import httpx
import numpy as np
import sqlalchemy as sa

from swarmsift.settings import Settings
from swarmsift.store import schema
from swarmsift.store.database import Database, new_id
from tests.support.servers import Deployment, until
from tests.support.tables import ENDLESS, NO_VALIDATION, QUICK, bundled

from . import nuisances
from .common import deployment, heading, row, timed

WAITING_CLIENTS, STATUS_READS, STORED_JOBS = 200, 500, 100_000


def status_reads_in_a_crowd(service: Deployment, jobs: list[dict]) -> list[float]:
    def reads() -> list[float]:
        time.sleep(2)
        return [timed(service.job, jobs[at % len(jobs)])[0] for at in range(STATUS_READS)]

    async def crowd() -> list[float]:
        async with httpx.AsyncClient(
            base_url=service.url, timeout=None, limits=httpx.Limits(max_connections=None)
        ) as client:
            paths = [
                jobs[at % len(jobs)]["links"]["self"] + ("/events" if at % 2 else "?wait=120")
                for at in range(WAITING_CLIENTS)
            ]
            waiting = [asyncio.create_task(client.get(path)) for path in paths]
            seconds = await asyncio.to_thread(reads)
            assert not any(task.done() for task in waiting)
            for job in jobs:
                service.client.post(job["links"]["cancel"])
            await asyncio.gather(*waiting)
            return seconds

    return asyncio.run(crowd())


def store_copies(service: Deployment, job: dict) -> None:
    database = Database(Settings(data_dir=service.folder / "data", database_url=service.settings.get("database_url")))
    stored = database.rows(sa.select(schema.jobs).where(schema.jobs.c.id == job["id"]))[0]._asdict()
    for _ in range(STORED_JOBS // 5000):
        with database.transaction() as connection:
            connection.execute(sa.insert(schema.jobs), [stored | {"id": new_id("job")} for _ in range(5000)])


def crowd_and_lists(celery: bool) -> None:
    with deployment(celery, slots=None) as service:
        mode, dataset_id = "Celery" if celery else "embedded", service.dataset(bundled("breast_cancer"))
        jobs = [service.submit(dataset_id, **ENDLESS) for _ in range(21)]
        service.job_when(jobs[1], lambda job: job["progress"]["best"])
        row(
            f"Status read, p99, every slot busy and {WAITING_CLIENTS} waiting, {mode}",
            f"{1000 * np.quantile(status_reads_in_a_crowd(service, jobs), 0.99):.0f} ms",
        )
        store_copies(service, service.submit(dataset_id, wait=60, **QUICK))
        queries = ["", "status=failed", "status=cancelled", f"dataset_id={dataset_id}", f"after={jobs[-1]['id']}"]
        slowest = max(
            statistics.median(timed(service.client.get, f"/v1/jobs?{query}")[0] for _ in range(5)) for query in queries
        )
        row(f"Slowest list at {STORED_JOBS:,} jobs, {mode}", f"{1000 * slowest:.0f} ms")


def second_worker() -> None:
    with deployment(celery=True, slots=0) as service:
        spec, seconds = {"max_evaluations": 800, "validation": NO_VALIDATION, "seed": 0}, []
        body = {
            "dataset_ids": [service.dataset(bundled("breast_cancer"))],
            "optimizers": ["pso", "gwo", "de"],
            "runs": 12,
            "spec": spec,
        }
        for core in (0, 1):
            worker = service.add_worker(1, prefix=["taskset", "-c", core])
            until(lambda worker=worker: worker.events("slot ready"))
            service.client.post("/v1/comparisons?wait=600", json=body | {"runs": 2})  # loads SciPy in the API
            seconds.append(timed(service.client.post, "/v1/comparisons?wait=600", json=body)[0])
        row(
            "A comparison on one and on two one-core workers",
            f"{seconds[0]:.1f} s, {seconds[1]:.1f} s: {seconds[0] / seconds[1]:.2f}x",
        )


def main() -> None:
    heading("Load", "Figure")
    for celery in (False, True):
        crowd_and_lists(celery)
    second_worker()
    nuisances.main()


if __name__ == "__main__":
    main()
