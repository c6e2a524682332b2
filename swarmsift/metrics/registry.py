"""The metrics, by name."""

from functools import cache

from swarmsift.discovery import by_name, classes_in

from .contract import Metric


@cache
def metrics() -> dict[str, Metric]:
    return by_name(classes_in("swarmsift.metrics", Metric))


def metrics_of(task: str) -> list[Metric]:
    return [metric for metric in metrics().values() if metric.task == task]
