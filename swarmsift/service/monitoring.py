"""Prometheus metrics. They hold counts and route names, and nothing of anyone's data."""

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


class _DatabaseCollector:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _gauges(self) -> Iterator[GaugeMetricFamily]:
        counts = jobs.count_by_status(self._database)
        by_status = GaugeMetricFamily("swarmsift_jobs", "Stored jobs.", labels=["status"])
        for status in Status:
            by_status.add_metric([status], counts.get(status, 0))
        yield by_status
        yield GaugeMetricFamily("swarmsift_slots", "Live job slots.", len(slots.live_nodes(self._database)))
        longest_wait_s = jobs.longest_wait_s(self._database)
        yield GaugeMetricFamily("swarmsift_longest_wait_seconds", "Age of the oldest queued job.", longest_wait_s)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            yield from self._gauges()
            is_up = 1
        except OUTAGES:
            is_up = 0
        yield GaugeMetricFamily("swarmsift_database_up", "Whether the database answers.", is_up)


def exposition(database: Database) -> bytes:
    """Every metric, in Prometheus' text format."""
    return generate_latest(_REGISTRY) + generate_latest(_DatabaseCollector(database))
