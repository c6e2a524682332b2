"""A result in plain words, for the report and the command line."""

import math
import re
import unicodedata
from typing import Any

from swarmsift.errors import counted
from swarmsift.metrics.registry import metrics
from swarmsift.selection.result import Metrics, Result

_WHOLE_NUMBERS = (999.9, 1e12)  # between these, an amount reads best without decimals or an exponent


def display_width(text: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def natural_order(label: str) -> tuple[float, list[str]]:
    """A key that puts numbers first and by their value, and grade 2 before grade 10."""
    try:
        value = float(label)
    except ValueError:
        value = math.inf
    padded = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", label)]
    return math.inf if math.isnan(value) else value, padded


def kept_best_first(result: Result) -> list[str]:
    ranking = result.features.ranking
    return [column.name for column in ranking if column.selected] if ranking else result.features.selected


def metric_title(name: str) -> str:
    return metrics()[name].title


def metric_titles(measured: Metrics) -> dict[str, str]:
    """The title of each metric that was measured, by name."""
    return {name: metric.title for name, metric in metrics().items() if name in measured.intervals}


def metric_label(name: str) -> str:
    """The title as it stands alone, in a table or on an axis."""
    title = metric_title(name)
    return title[0].upper() + title[1:] + ("" if metrics()[name].greater_is_better else " (lower is better)")


def plain_figure(value: float, metric: str | None = None) -> str:
    """Three decimals, or four significant digits in the target's units, which may be of any size."""
    if metric not in metrics() or not metrics()[metric].in_target_units:
        return f"{value:.3f}"
    low, high = _WHOLE_NUMBERS
    return f"{value:,.0f}" if low <= abs(value) < high else f"{value:#.4g}"


def figure(value: float, metric: str) -> str:
    """A share is a percentage."""
    return f"{value:.1%}" if metrics()[metric].is_share else plain_figure(value, metric)


def interval_text(interval: tuple[float, float], metric: str) -> str:
    low, high = (figure(bound, metric).removesuffix("%") for bound in interval)
    return joined_bounds(low, high, "\N{EN DASH}")


def joined_bounds(low: str, high: str, dash: str) -> str:
    """Beside a minus sign, a dash would be misread."""
    return f"{low} to {high}" if "-" in low + high else f"{low}{dash}{high}"


def _verdict(difference: tuple[float, float], metric: str) -> str:
    """From the interval of the subset's metric minus that of all columns."""
    sign = 1 if metrics()[metric].greater_is_better else -1
    low, high = sorted(sign * bound for bound in difference)
    if low > 0:
        return "clearly better"
    if high < 0:
        return "clearly worse"
    return "no clear difference"


def headline(result: Result) -> str:
    kept = f"Kept {len(result.features.selected):,} of {counted(len(result.features.columns), 'column')}."
    if not result.metrics or not result.baseline:
        return f"{kept} No rows were held out, so how they do on unseen rows is not known."
    metric = result.search.metric
    verdict = _verdict(result.baseline.difference.intervals[metric], metric)
    return (
        f"{kept} On unseen rows their {metric_title(metric)} is {figure(getattr(result.metrics, metric), metric)}, "
        f"against {figure(getattr(result.baseline, metric), metric)} with all columns: {verdict}."
    )


def validation_text(measured: Metrics, spec: dict[str, Any]) -> str:
    """What the metrics are measurements of."""
    validation = spec["validation"]
    rows = f"{sum(fold.n_rows for fold in measured.per_fold):,}"
    if measured.method == "dataset":
        return f"The model was tested on the {rows} rows of a separate table, which the search never saw."
    if measured.method == "nested":
        tested = (
            "each later period, using only earlier rows"
            if spec.get("order_by")
            else "each part in turn, using the rest"
        )
        how = f"The rows were split into parts, and the whole selection and tuning was done again for {tested}"
    else:
        how = "Some rows were set aside, and the whole selection and tuning was done again without them"
    repeats = validation.get("repeats") or 1
    repeated = f", {repeats} times over" if repeats > 1 else ""
    return (
        f"{how} ({measured.method} validation{repeated}). These scores are of {rows} predictions for rows that their "
        "search never saw, so they measure that procedure. The columns above come from running it on all rows."
    )


def positive_class_text(result: Result) -> str | None:
    if result.positive_label is None:
        return None
    if result.threshold is None:
        return f"The positive class is {result.positive_label}."
    return (
        f"The positive class is {result.positive_label}, "
        f"predicted when its probability reaches the threshold of {result.threshold:.4g}."
    )


def parameters_text(result: Result) -> str:
    values = [f"{name} = {value:.4g}" for name, value in result.parameters.items()]
    if result.sigma is not None:
        values.insert(list(result.parameters).index("gamma") + 1, f"sigma = {result.sigma:.4g}")
    return ", ".join([*values, f"scaling: {result.scaling}"])
