"""A job's report."""

from collections import Counter
from typing import Any, NamedTuple

from swarmsift.models.registry import models
from swarmsift.optimizers.registry import converges
from swarmsift.progress import Progress
from swarmsift.selection.result import Metrics, RankedColumn, Result
from swarmsift.tables.table import Table

from .charts import predictions as prediction_charts
from .charts import search as search_charts
from .rendering import render
from .wording import (
    display_width,
    headline,
    kept_best_first,
    metric_titles,
    natural_order,
    parameters_text,
    positive_class_text,
    validation_text,
)

_MOST_KEPT_ROWS = 100  # further kept columns are only named
_MOST_DROPPED_ROWS = 10
_MOST_CLASSES = 40  # a larger matrix cannot be read
_HEADINGS_WIDTH = 60  # in letters. Longer labels stand beside the rows only, and numbers head the columns
# Widths of a large printed matrix, in digits.
_PAPER_WIDTH = 110
_ROW_HEADINGS_WIDTH = 38
_CELL_MARGINS = 1.5


class _Columns(NamedTuple):
    """The ranking, as far as the report shows it."""

    rows: list[RankedColumn]
    more_kept: list[str]
    more_dropped: Counter[str]  # by verdict
    largest_importance: float


class _Matrix(NamedTuple):
    classes: list[int]  # positions in the confusion matrix
    is_numbered: bool
    print_zoom: float


def _columns(result: Result) -> _Columns:
    ranking = result.features.ranking or []
    dropped = [column for column in ranking if not column.selected]
    kept = kept_best_first(result)
    n_kept_rows = _MOST_KEPT_ROWS if ranking else 0
    shown = {*kept[:n_kept_rows], *(column.name for column in dropped[:_MOST_DROPPED_ROWS])}
    return _Columns(
        rows=[column for column in ranking if column.name in shown],
        more_kept=kept[n_kept_rows:],
        more_dropped=Counter(column.verdict for column in dropped[_MOST_DROPPED_ROWS:]),
        largest_importance=max((column.importance or 0 for column in ranking), default=0),
    )


def _matrix(metrics: Metrics | None) -> _Matrix | None:
    if not (metrics and metrics.labels and metrics.confusion_matrix):
        return None
    labels, counts = metrics.labels, metrics.confusion_matrix
    largest = sorted(range(len(labels)), key=lambda row: sum(counts[row]), reverse=True)[:_MOST_CLASSES]
    classes = sorted(largest, key=lambda row: natural_order(labels[row]))
    headings_width = sum(max(display_width(labels[row]), 2) for row in classes)
    is_numbered = headings_width > max(_HEADINGS_WIDTH, 2 * len(classes))
    digits = max(len(str(max(map(max, counts)))), 2)
    width = _ROW_HEADINGS_WIDTH + len(classes) * (digits + _CELL_MARGINS)
    return _Matrix(classes, is_numbered, min(_PAPER_WIDTH / width, 1))


def job_report(result: Result, spec: dict[str, Any], name: str, command: str, predictions: Table | None) -> str:
    """`command` tells the reader how to repeat the job. `predictions` are the held-out ones."""
    stability = result.stability
    shows_convergence = len(result.search.history) > 1 and converges(spec["optimizer"])
    has_other_sizes = len({subset.n_features for subset in result.tradeoff}) > 1
    return render(
        "job.html",
        name=name,
        command=command,
        result=result,
        spec=spec,
        headline=headline(result),
        model=models(result.task)[result.classifier].title,
        parameters=parameters_text(result),
        positive_class=positive_class_text(result),
        columns=_columns(result),
        frequency=stability.frequency if stability and stability.index is not None else None,
        size_curve=search_charts.size_curve(result) if result.sizes else None,
        tradeoff=search_charts.tradeoff(result) if has_other_sizes and not result.sizes else None,
        convergence=search_charts.convergence(result) if shows_convergence else None,
        validation=validation_text(result.metrics, spec) if result.metrics else None,
        metric_titles=metric_titles(result.metrics) if result.metrics else {},
        plots=prediction_charts.plots(result, predictions) if predictions else None,
        matrix=_matrix(result.metrics),
    )


def standing_report(status: str, progress: Progress, error: str | None, metric: str, name: str, command: str) -> str:
    """Of a job that has no result, or none yet."""
    return render(
        "job_standing.html", name=name, command=command, status=status, progress=progress, error=error, metric=metric
    )
