"""500 jobs on Celery under 50 random SIGKILLs of workers, slots, the API, Redis and PostgreSQL."""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.servers import Deployment, until
from tests.support.tables import NO_VALIDATION, planted, run, without_timings

from .common import deployment, heading, row

SPEC = {"optimizer": "pso", "iterations": 15, "validation": NO_VALIDATION}
SEEDS = 10


def submit_all(service: Deployment, dataset_id: str, count: int, seconds: float) -> list[str]:
    """As a careful caller would: it repeats a request, under one key, until it is answered."""

    def submit(number: int) -> str | None:
        body, key = {"dataset_id": dataset_id, "seed": number % SEEDS, **SPEC}, {"Idempotency-Key": str(number)}
        return service.client.post("/v1/jobs", json=body, headers=key, timeout=20).json().get("id")

    started, job_ids = time.monotonic(), []
    for number in range(count):
        time.sleep(max(started + number * seconds / count - time.monotonic(), 0))
        job_ids.append(until(lambda number=number: submit(number), 300, every=0.2))
    return job_ids


def kill_one(service: Deployment, rng: random.Random) -> str:
    parts = {
        "worker": rng.choice(service.workers),
        "API": service.api,
        "Redis": service.redis,
        "PostgreSQL": service.postgres,
    }
    name = rng.choice([*parts, "slot"])
    if name == "slot":
        busy = [event["pid"] for worker in service.workers for event in worker.events("slot ready")]
        living = [member for worker in service.workers for member in worker.family() if member.pid in busy]
        if living:
            rng.choice(living).kill()
            return name
        name = "worker"
    parts[name].kill()
    parts[name].start()
    return name


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--jobs", type=int, default=500)
    options.add_argument("--kills", type=int, default=50)
    options.add_argument("--every", type=float, default=3, help="mean seconds between kills")
    arguments, rng = options.parse_known_args()[0], random.Random(0)
    expected = [without_timings(run(planted(), seed=seed, **SPEC).model_dump(mode="json")) for seed in range(SEEDS)]
    with deployment(celery=True, slots=1, cores=1) as service, ThreadPoolExecutor(1) as pool:
        service.add_worker(1)
        submitting = pool.submit(
            submit_all, service, service.dataset(planted()), arguments.jobs, arguments.kills * arguments.every
        )
        kills = Counter(
            time.sleep(rng.uniform(0, 2 * arguments.every)) or kill_one(service, rng) for _ in range(arguments.kills)
        )
        job_ids = submitting.result()
        until(lambda: not service.sql("SELECT 1 FROM jobs WHERE finished_at IS NULL"), 600, every=1)
        jobs = [service.job_when({"id": job_id}, bool) for job_id in job_ids]
        saves = Counter(event["job_id"] for worker in service.workers for event in worker.events("job ended"))
        heading("Soak", "Count")
        row("Kills", dict(kills))
        row("Jobs accepted, and stored", f"{len(set(job_ids))}, {len(service.sql('SELECT 1 FROM jobs'))}")
        row("Final states", dict(Counter(job["status"] for job in jobs)))
        row("Ran more than once", sum(job["attempts"] > 1 for job in jobs))
        row("Saved a result twice", sum(count > 1 for count in saves.values()))
        row(
            "Differ from an unbroken run",
            sum("result" in job and without_timings(job["result"]) != expected[job["spec"]["seed"]] for job in jobs),
        )


if __name__ == "__main__":
    main()
