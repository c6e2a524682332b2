"""Fills the report templates."""

import itertools
import json
import shlex
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from swarmsift.reports.wording import METRIC_NAMES, headline, parameters_text
from swarmsift.selection.comparisons.summary import Summary
from swarmsift.selection.result import Result

from . import charts

_MOST_FEATURES, _MOST_CLASSES, _MOST_CHARTED_TABLES = 20, 40, 20
_templates = Environment(
    loader=PackageLoader("swarmsift.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["style"] = Markup((Path(__file__).parent / "static/style.css").read_text("utf-8"))
_templates.filters["percent"] = "{:.1%}".format


def _curl(path: str, body: dict[str, Any]) -> str:
    def given(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if value is not None and name != "callback_url"}

    body = given(body) | {name: given(body[name]) for name in ("spec", "validation") if body.get(name)}
    return f"curl 'localhost:8000{path}?wait=600' -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"


def job_report(result: Result, spec: dict[str, Any], name: str, request: str | None = None) -> str:
    frequency, kept = result.stability.frequency if result.stability else {}, set(result.features.selected)
    by_frequency = (
        sorted(frequency, key=lambda column: -frequency.get(column, 0)) if frequency else result.features.selected
    )
    confusion = result.metrics.confusion_matrix if result.metrics else []
    return _templates.get_template("job.html").render(
        name=name,
        result=result,
        spec=spec,
        headline=headline(result),
        parameters=parameters_text(result),
        metric_names=METRIC_NAMES,
        frequency=frequency,
        selected=[column for column in by_frequency if column in kept],
        most_features=_MOST_FEATURES,
        runners_up=[column for column in by_frequency if column not in kept and frequency[column] >= 0.5][:12],
        classes=sorted(sorted(range(len(confusion)), key=lambda at: -sum(confusion[at]))[:_MOST_CLASSES]),
        tradeoff=charts.tradeoff(result, METRIC_NAMES[result.search.metric]),
        convergence=charts.convergence(result),
        request=request or _curl("/v1/jobs", spec),
    )


def comparison_report(described: dict[str, Any], summary: Summary) -> str:
    tables = [
        (described["dataset_names"][key], list(cells))
        for key, cells in itertools.groupby(summary.results, lambda cell: cell.dataset_id)
    ]
    measure = "held_out" if "held_out" in summary.rankings else "fitness"
    title = "Score on unseen rows" if measure == "held_out" else "Fitness (lower is better)"
    drawn = [(charts.boxes(cells, measure, title), charts.curves(cells)) for _, cells in tables[:_MOST_CHARTED_TABLES]]
    return _templates.get_template("comparison.html").render(
        name="Comparison",
        summary=summary,
        measure=measure,
        tables=list(itertools.zip_longest(tables, drawn)),
        request=_curl(
            "/v1/comparisons", {field: described[field] for field in ("dataset_ids", "optimizers", "runs", "spec")}
        ),
    )
