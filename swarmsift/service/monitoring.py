"""Prometheus metrics. They hold counts and route names, and nothing of anyone's data."""

import contextlib
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily

from swarmsift.store import jobs, slots
from swarmsift.store.database import OUTAGES, Database
from swarmsift.store.schema import Status

_REGISTRY = CollectorRegistry()
ProcessCollector(registry=_REGISTRY)
REQUESTS = Histogram(
    "swarmsift_request_seconds", "Time until an answer starts.", ["route", "status"], registry=_REGISTRY
)


class _Stored:
    def __init__(self, database: Database) -> None:
        self.database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        up = 0
        with contextlib.suppress(*OUTAGES):
            counts, by_status = (
                jobs.census(self.database),
                GaugeMetricFamily("swarmsift_jobs", "Stored jobs.", labels=["status"]),
            )
            for status in Status:
                by_status.add_metric([status], counts.get(status, 0))
            yield by_status
            yield GaugeMetricFamily("swarmsift_slots", "Live job slots.", len(slots.live_nodes(self.database)))
            yield GaugeMetricFamily(
                "swarmsift_longest_wait_seconds", "Age of the oldest queued job.", jobs.longest_wait_s(self.database)
            )
            up = 1
        yield GaugeMetricFamily("swarmsift_database_up", "Whether the database answers.", up)


def exposition(database: Database) -> bytes:
    return generate_latest(_REGISTRY) + generate_latest(_Stored(database))
