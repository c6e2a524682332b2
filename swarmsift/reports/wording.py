"""A result in plain words, for the report and the command line."""

from swarmsift.metrics.registry import metrics
from swarmsift.selection.result import Metrics, Result


def metric_title(name: str) -> str:
    return metrics()[name].title


def metric_titles(measured: Metrics) -> dict[str, str]:
    """The title of each metric that was measured, by name."""
    return {name: metric.title for name, metric in metrics().items() if name in measured.intervals}


def _verdict(difference: tuple[float, float]) -> str:
    """From the interval of the subset's metric minus that of all columns."""
    low, high = difference
    if low > 0:
        return "clearly better"
    if high < 0:
        return "clearly worse"
    return "no clear difference"


def headline(result: Result) -> str:
    kept = f"Kept {len(result.features.selected):,} of {len(result.features.columns):,} columns."
    if not result.metrics or not result.baseline:
        return f"{kept} No rows were held out, so how they do on unseen rows is not known."
    metric = result.search.metric
    verdict = _verdict(result.baseline.difference.intervals[metric])
    return (
        f"{kept} On unseen rows their {metric_title(metric)} is {getattr(result.metrics, metric):.1%}, "
        f"against {getattr(result.baseline, metric):.1%} with all columns: {verdict}."
    )


def parameters_text(result: Result) -> str:
    values = [f"{name} = {value:.4g}" for name, value in result.parameters.items()]
    return ", ".join([*values, f"scaling: {result.scaling}"])
