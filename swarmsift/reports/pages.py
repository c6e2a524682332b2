"""Fills the report templates."""

import itertools
import json
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from swarmsift.models.registry import models
from swarmsift.selection.comparisons.summary import Cell, Summary
from swarmsift.selection.result import Result

from . import charts
from .wording import (
    figure,
    headline,
    interval_text,
    metric_label,
    metric_titles,
    parameters_text,
    plain_figure,
    positive_class_text,
)

_MOST_FEATURES = 20  # the rest are folded away
_MOST_RUNNERS_UP = 12
_RUNNER_UP_SHARE = 0.5  # of the repeated searches that chose the column
_MOST_CLASSES = 40  # a larger matrix cannot be read
_MOST_CHARTED_TABLES = 20  # each takes two charts' time to draw
_templates = Environment(
    loader=PackageLoader("swarmsift.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["style"] = Markup((Path(__file__).parent / "static/style.css").read_text("utf-8"))
_templates.filters.update(figure=figure, plain_figure=plain_figure, interval=interval_text, metric_label=metric_label)


class _TableSection(NamedTuple):
    """One table's part of a comparison report."""

    name: str
    cells: list[Cell]
    charts: list[Markup]


def _repeatable(fields: dict[str, Any]) -> dict[str, Any]:
    """Without nulls, and without the callback URL, which may hold a secret."""
    return {name: value for name, value in fields.items() if value is not None and name != "callback_url"}


def _curl_command(path: str, request: dict[str, Any]) -> str:
    body = _repeatable(request)
    for nested in ("spec", "validation"):
        if body.get(nested):
            body[nested] = _repeatable(body[nested])
    return f"curl 'localhost:8000{path}?wait=600' -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"


def _largest_classes(confusion_matrix: list[list[int]]) -> list[int]:
    """Their positions in the matrix, in its order."""
    by_size = sorted(range(len(confusion_matrix)), key=lambda row: sum(confusion_matrix[row]), reverse=True)
    return sorted(by_size[:_MOST_CLASSES])


def job_report(result: Result, spec: dict[str, Any], name: str, command: str | None = None) -> str:
    """`command` tells the reader how to repeat the job; by default it sends `spec` to the API."""
    frequency = result.stability.frequency if result.stability else {}
    most_often_first = sorted(frequency, key=frequency.__getitem__, reverse=True) or result.features.selected
    kept = set(result.features.selected)
    runners_up = [column for column in most_often_first if column not in kept and frequency[column] >= _RUNNER_UP_SHARE]
    return _templates.get_template("job.html").render(
        name=name,
        result=result,
        spec=spec,
        headline=headline(result),
        model=models(result.task)[result.classifier].title,
        parameters=parameters_text(result),
        positive_class=positive_class_text(result),
        metric_titles=metric_titles(result.metrics) if result.metrics else {},
        frequency=frequency,
        selected=[column for column in most_often_first if column in kept],
        most_features=_MOST_FEATURES,
        runners_up=runners_up[:_MOST_RUNNERS_UP],
        classes=_largest_classes(result.metrics.confusion_matrix or []) if result.metrics else [],
        tradeoff=charts.tradeoff(result),
        convergence=charts.convergence(result),
        command=command or _curl_command("/v1/jobs", spec),
    )


def _axis_title(measure: str, metric: str | None) -> str:
    if measure == "fitness":
        return "Fitness (lower is better)"
    return f"{metric_label(metric) if metric else 'Score'} on unseen rows"


def comparison_report(summary: Summary, dataset_names: dict[str, str], request: dict[str, Any]) -> str:
    """`request` is the body that repeats the comparison."""
    measure = "held_out" if "held_out" in summary.rankings else "fitness"
    sections: list[_TableSection] = []
    for dataset_id, group in itertools.groupby(summary.results, lambda cell: cell.dataset_id):
        cells = list(group)
        drawn = []
        if len(sections) < _MOST_CHARTED_TABLES:
            axis_title = _axis_title(measure, cells[0].metric)
            drawn = [charts.box_plots(cells, measure, axis_title), charts.mean_convergence(cells)]
        sections.append(_TableSection(dataset_names[dataset_id], cells, drawn))
    return _templates.get_template("comparison.html").render(
        name="Comparison",
        summary=summary,
        measure=measure,
        tables=sections,
        command=_curl_command("/v1/comparisons", request),
    )
