"""What a job reports, while it runs and when it is done."""

from typing import Any

from swarmsift.schemas import Documented, Notice

Interval = tuple[float, float]


class Features(Documented):
    columns: list[str]
    """Every column but the target, in file order."""
    mask: list[int]
    selected: list[str]
    indices: list[int]
    """Into the mask."""
    reduction_rate: float
    excluded: dict[str, str]
    """The columns that could not be selected, each with the reason."""


class MetricValues(Documented):
    accuracy: float
    balanced_accuracy: float
    f_measure: float
    g_mean: float
    precision: float
    recall: float


class ClassMetrics(Documented):
    precision: float
    recall: float
    f_measure: float
    support: int


class FoldMetrics(MetricValues):
    n_rows: int
    n_features: int


class Metrics(MetricValues):
    """From rows that no search saw."""

    method: str
    labels: list[str]
    confusion_matrix: list[list[int]]
    """Rows are true classes."""
    per_class: dict[str, ClassMetrics]
    per_fold: list[FoldMetrics]
    intervals: dict[str, Interval]
    """95%."""


class Difference(MetricValues):
    """The subset's metric minus that of all features, on the same rows."""

    intervals: dict[str, Interval]


class Baseline(Metrics):
    difference: Difference


class Improvement(Documented):
    evaluations: int
    fitness: float
    score: float
    n_features: int


class SearchReport(Documented):
    """The search on all rows, which gave the returned mask and parameters."""

    metric: str
    score: float
    """The metric of the winner's pooled out-of-fold predictions. Optimistic: the search chose by it."""
    fitness: float
    """The method's own. Lower is better; where a paper maximises f, this is 1 - f."""
    folds: list[int | None]
    """The fold of each row: -1 when it only trained, null when the search did not use it."""
    n_rows: int
    n_columns: int
    evaluations: int
    cache_hits: int
    unconverged: int
    seconds: float
    stop_reason: str
    history: list[Improvement]


class Subset(Documented):
    n_features: int
    score: float
    selected: list[str]
    parameters: dict[str, Any]


class Stability(Documented):
    frequency: dict[str, float]
    """The share of the outer searches that chose each column."""
    index: float | None
    """Nogueira's: 1 when they all agree, about 0 when they choose at random. Null for one outer search."""


class Result(Documented):
    target: str
    classifier: str
    scaling: str
    positive_label: str | None
    seed: int
    features: Features
    parameters: dict[str, Any]
    metrics: Metrics | None
    baseline: Baseline | None
    judges: dict[str, Metrics]
    """The subset's metrics under each of `validation.classifiers`."""
    search: SearchReport
    tradeoff: list[Subset]
    """The subsets that no smaller one matches."""
    stability: Stability | None
    warnings: list[Notice]
    seconds: float
