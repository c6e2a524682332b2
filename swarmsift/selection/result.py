"""What a job reports when it is done.

Results are stored as JSON. A field that an earlier version lacks must have a default, or be worked out on reading.
"""

from typing import Any, Literal, Self, cast

from pydantic import Field, create_model, model_validator

from swarmsift.metrics.registry import metrics
from swarmsift.schemas import Documented, Notice

VERSION = 2
Interval = tuple[float, float]


Verdict = Literal["needed", "doubtful", "redundant", "no_signal"]


class RankedColumn(Documented):
    name: str
    selected: bool
    importance: float | None
    """What the job's metric loses on validation rows without it, or 0. Null if the time ran out first."""
    verdict: Verdict
    """`redundant` bears on the target, but kept columns carry the same. `no_signal` is no better than shuffled."""
    similar_to: list[str]
    """The kept columns that are most like it."""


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
    ranking: list[RankedColumn] | None = None
    """Every column that could be selected, best first."""


def _is_absent(value: object) -> bool:
    return value is None


# A field for each metric. A result has those of its task.
_metric_fields: dict[str, Any] = {name: (float | None, Field(None, exclude_if=_is_absent)) for name in metrics()}
MetricValues: Any = cast(Any, create_model("MetricValues", __base__=Documented, **_metric_fields))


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
    labels: list[str] | None = Field(None, exclude_if=_is_absent)
    """For classes only, as are the next two."""
    confusion_matrix: list[list[int]] | None = Field(None, exclude_if=_is_absent)
    """Rows are true classes."""
    per_class: dict[str, ClassMetrics] | None = Field(None, exclude_if=_is_absent)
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
    fits: int | None = None
    """The models that the optimizer trained, tuning included, and those that cache hits stood for."""
    cached_fits: int | None = None
    unconverged: int
    seconds: float
    stop_reason: str
    history: list[Improvement]


class Subset(Documented):
    n_features: int
    cost: float | None = None
    """By `feature_costs`; without them, the number of features."""
    score: float
    selected: list[str]
    parameters: dict[str, Any]


class SizeScore(Documented):
    n_features: int
    score: float
    """The job's metric, on rows that neither ranked nor tuned."""
    interval: Interval


class Stability(Documented):
    frequency: dict[str, float]
    """The share of the outer searches that chose each column."""
    index: float | None
    """Nogueira's: 1 when they all agree, about 0 when they choose at random. Null for one outer search."""


class Probabilities(Documented):
    """They are the softmax of slope * score + bias, over the sorted classes. Of two, the first has the score 0."""

    slope: float
    biases: list[float]
    shifts: list[float] | None
    """The label is the class for which that sum plus its shift is highest. If null, it is the model's own."""


class Result(Documented):
    version: int = Field(1, le=VERSION)
    """Of the result's format. One made under an earlier format has null for what that lacked."""
    target: str
    task: str = "classification"
    classifier: str
    scaling: str
    positive_label: str | None
    threshold: float | None = None
    """The probability from which the positive class is predicted."""
    seed: int
    features: Features
    parameters: dict[str, Any]
    sigma: float | None = None
    """The kernel's width, as some papers give it: gamma = 1 / (2 sigma^2). Null without a gamma."""
    calibration: Probabilities | None = None
    metrics: Metrics | None
    baseline: Baseline | None
    judges: dict[str, Metrics]
    """The subset's metrics under each of `validation.classifiers`."""
    search: SearchReport
    tradeoff: list[Subset]
    """The subsets that no smaller one matches; with `feature_costs`, no cheaper one, and the returned subset."""
    sizes: list[SizeScore] | None = None
    """What the best so many features score. It takes an optimizer that ranks, as `auto` does, and validation."""
    stability: Stability | None
    warnings: list[Notice]
    seconds: float

    @model_validator(mode="after")
    def _with_sigma(self) -> Self:
        if gamma := self.parameters.get("gamma"):
            self.sigma = (2 * gamma) ** -0.5
        return self
