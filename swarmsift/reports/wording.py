"""A result in plain words, for the report and the command line."""

from swarmsift.selection.result import Result

METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f_measure": "F-measure",
    "g_mean": "G-mean",
    "precision": "precision",
    "recall": "recall",
}
_CLASSIFIER_NAMES = {"svm": "RBF SVM", "linear_svm": "Linear SVM", "knn": "Nearest neighbours", "cart": "Decision tree"}


def headline(result: Result) -> str:
    kept, metric = (
        f"Kept {len(result.features.selected):,} of {len(result.features.columns):,} columns.",
        result.search.metric,
    )
    if not result.metrics or not result.baseline:
        return f"{kept} No rows were held out, so how they do on unseen rows is not known."
    low, high = result.baseline.difference.intervals[metric]
    verdict = "clearly better" if low > 0 else "clearly worse" if high < 0 else "no clear difference"
    return (
        f"{kept} On unseen rows their {METRIC_NAMES[metric]} is {getattr(result.metrics, metric):.1%}, "
        f"against {getattr(result.baseline, metric):.1%} with all columns: {verdict}."
    )


def parameters_text(result: Result) -> str:
    values = (f"{name} = {value:.4g}" for name, value in result.parameters.items())
    return ", ".join([_CLASSIFIER_NAMES[result.classifier], *values, f"scaling: {result.scaling}"])
