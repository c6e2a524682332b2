"""A result in plain words, for the report and the command line."""

from swarmsift.selection.result import Metrics, Result

_METRIC_TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f_measure": "F-measure",
    "g_mean": "G-mean",
    "precision": "precision",
    "recall": "recall",
}
_MODEL_TITLES = {"svm": "RBF SVM", "linear_svm": "Linear SVM", "knn": "Nearest neighbours", "cart": "Decision tree"}


def metric_title(name: str) -> str:
    return _METRIC_TITLES[name]


def model_title(name: str) -> str:
    return _MODEL_TITLES[name]


def metric_titles(metrics: Metrics) -> dict[str, str]:
    """The title of each metric that was measured, by name."""
    return {name: title for name, title in _METRIC_TITLES.items() if name in metrics.intervals}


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
    return ", ".join([model_title(result.classifier), *values, f"scaling: {result.scaling}"])
