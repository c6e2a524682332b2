"""What one owner can do to the service, and how long another's status read then takes."""

import json
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx
import numpy as np
import pandas as pd
import pyarrow as pa

from tests.reading.test_small_files import LONG, ROWS, parquet_of, workbook
from tests.support.servers import Deployment
from tests.support.tables import ENDLESS, NO_VALIDATION, frame_of, planted

from .common import deployment, heading, megabytes, peak_of, row, timed

EVERY_COLUMN = {"optimizer": "all_features", "validation": NO_VALIDATION, "max_evaluations": 1}
# Each sets itself up, and returns the part that is watched, which returns the statuses that it got.
Nuisance = Callable[[Deployment], Callable[[], list[int]]]


def at_once(count: int, request: Callable[[], httpx.Response]) -> Callable[[], list[int]]:
    def send() -> list[int]:
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda _: request().status_code, range(count)))

    return send


def uploading(content: Callable[[], bytes]) -> Nuisance:
    return lambda service: at_once(1, partial(service.upload, content()))


def first_predictions(service: Deployment) -> Callable[[], list[int]]:
    """Without its stored model, the job is like one that an earlier version ran."""
    table = planted(100_000, 10)
    job = service.submit(service.dataset(table), wait=600, **EVERY_COLUMN)
    service.sql(f"DELETE FROM parts WHERE holder_id = '{job['id']}' AND number >= 2000000000 RETURNING number")
    rows = table[:10].to_csv(index=False)
    return at_once(45, lambda: service.client.post(job["links"]["predict"], content=rows))


def large_comparison(service: Deployment) -> Callable[[], list[int]]:
    names = [f"{at:0200}" for at in range(1000)]
    table = pd.concat([planted(40, 2), pd.DataFrame(np.eye(40, 1000), columns=names)], axis=1)
    body = {"dataset_ids": [service.dataset(table)], "optimizers": ["pso"], "runs": 10_000, "spec": {"exclude": names}}

    def create_list_and_delete() -> list[int]:
        created = service.client.post("/v1/comparisons", json=body)
        answers = [
            created,
            service.client.get("/v1/jobs?limit=1000"),
            service.client.delete(created.headers["location"]),
        ]
        return [answer.status_code for answer in answers]

    return create_list_and_delete


def stalled_readers(service: Deployment) -> Callable[[], list[int]]:
    job = service.submit(service.dataset(planted(200_000, 20).round(4)), wait=600, classifier="linear", **EVERY_COLUMN)
    request = f"GET {job['links']['data.csv']} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer a\r\n\r\n"

    def stall() -> list[int]:
        with ExitStack() as stack:
            readers = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(6)]
            for reader in readers:
                reader.sendall(request.encode())
            return [int(reader.recv(12)[-3:]) for reader in readers]

    return stall


def wrong_targets(service: Deployment) -> Callable[[], list[int]]:
    content = planted(400_000, 50).round(4).to_csv(index=False).encode()
    return at_once(8, lambda: service.client.post("/v1/select", params={"spec": '{"target": "x"}'}, content=content))


def many_classes(service: Deployment) -> Callable[[], list[int]]:
    labels = np.arange(2560) % 256
    table = frame_of(labels[:, None] + np.random.default_rng(0).normal(0, 0.1, (2560, 1)), [f"c{at}" for at in labels])
    job = service.submit(service.dataset(table), wait=600, **EVERY_COLUMN)

    def predict() -> list[int]:
        with service.client.stream("POST", job["links"]["predict"], content="x0\n" + "128\n" * 30_000) as answer:
            sum(map(len, answer.iter_raw()))
        return [answer.status_code]

    return predict


def silent_connections(service: Deployment) -> Callable[[], list[int]]:
    def connect() -> list[int]:
        with ExitStack() as stack:
            for _ in range(1030):
                stack.enter_context(socket.create_connection(("127.0.0.1", service.port)))
            time.sleep(2)
            return [service.client.get("/readyz").status_code]

    return connect


def faulty_spec(service: Deployment) -> Callable[[], list[int]]:
    body = json.dumps({"dataset_id": "x", "exclude": [1] * 1_000_000})
    return at_once(1, lambda: service.client.post("/v1/jobs", content=body))


NUISANCES: dict[str, Nuisance] = {
    "A cell of 20,000 digits and an x": uploading(lambda: b"a,class\n" + b"1,x\n2,y\n" * 9 + b"1" * 20_000 + b"x,y\n"),
    "A workbook that repeats a long text": uploading(lambda: workbook(LONG, ROWS)),
    "A Parquet file that repeats one": uploading(lambda: parquet_of(pa.binary())),
    "JSON with a 100 kB key over 1,000 others": uploading(
        lambda: json.dumps([{"k" * 100_000: dict.fromkeys(map(str, range(1000)), 1)}]).encode()
    ),
    "1,030 silent connections": silent_connections,
    "45 first predictions on 100,000 rows, with no stored model": first_predictions,
    "A comparison of 10,000 runs with a 200 kB spec, listed and deleted": large_comparison,
    "Six stalled readers of a 30 MB `data.csv`": stalled_readers,
    "Eight uploads of 150 MB with a wrong target": wrong_targets,
    "A 120 kB prediction with 256 classes": many_classes,
    "A spec with a million faults": faulty_spec,
}


def read_seconds(client: httpx.Client, job: dict) -> float:
    return timed(lambda: client.get(job["links"]["self"]).raise_for_status())[0]


def main() -> None:
    heading("One owner sends", "Answers", "Seconds", "MB added", "Another's slowest status read", "Its job's attempts")
    with deployment(slots=None, api_keys="ann:a,bob:b") as service:
        service.client.headers["Authorization"] = "Bearer b"
        bystander = service.submit(service.dataset(planted()), **ENDLESS)
        bob = httpx.Client(base_url=service.url, headers={"Authorization": "Bearer b", "Connection": "close"})
        service.client.headers["Authorization"] = "Bearer a"
        for title, nuisance in NUISANCES.items():
            annoy = nuisance(service)
            time.sleep(1)
            before = megabytes(service)
            with (
                peak_of(partial(read_seconds, bob, bystander), 0.02) as read,
                peak_of(partial(megabytes, service), 0.1) as memory,
            ):
                seconds, statuses = timed(annoy)
            answers = ", ".join(map(str, dict.fromkeys(statuses)))
            attempts = bob.get(bystander["links"]["self"]).json()["attempts"]
            added = round(memory.value - before)
            row(title, answers, f"{seconds:.2f}", added, f"{1000 * read.value:.0f} ms", attempts)


if __name__ == "__main__":
    main()
