"""What a spec can choose from."""

from typing import Any

from fastapi import APIRouter

from swarmsift.metrics.registry import metrics
from swarmsift.models.registry import model_names, models
from swarmsift.optimizers.registry import optimizers
from swarmsift.schemas import Documented
from swarmsift.tables.tasks import Classification, Regression

from .responses import Page

router = APIRouter(prefix="/v1", tags=["service"])


class OptimizerView(Documented):
    name: str
    title: str
    citation: str
    params: dict[str, Any]
    """A JSON Schema for `optimizer_params`, with defaults."""
    defaults: dict[str, Any]
    """The spec fields that it sets unless the request or a preset does."""
    selects: bool
    """False if by default it only tunes the model."""


class ModelView(Documented):
    name: str
    titles: dict[str, str]
    """By the tasks that it can do."""


class MetricView(Documented):
    name: str
    title: str
    task: str
    searchable: bool
    """Whether a spec's `metric` may name it."""


@router.get("/optimizers")
def list_optimizers() -> Page[OptimizerView]:
    items = [
        OptimizerView(
            name=name,
            title=optimizer.title,
            citation=optimizer.citation,
            params=optimizer.params.model_json_schema(),
            defaults=optimizer.defaults,
            selects=optimizer.selects and optimizer.defaults.get("select_features", True),
        )
        for name, optimizer in optimizers().items()
    ]
    return Page(items=items, next=None)


@router.get("/models")
def list_models() -> Page[ModelView]:
    """What a spec's `classifier` may name."""
    by_task = {task.name: models(task.name) for task in (Classification, Regression)}
    items = [
        ModelView(name=name, titles={task: own[name].title for task, own in by_task.items() if name in own})
        for name in model_names()
    ]
    return Page(items=items, next=None)


@router.get("/metrics")
def list_metrics() -> Page[MetricView]:
    items = [
        MetricView(name=name, title=metric.title, task=metric.task, searchable=metric.searchable)
        for name, metric in metrics().items()
    ]
    return Page(items=items, next=None)
