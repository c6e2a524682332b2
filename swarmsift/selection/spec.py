"""What a user may ask of a search. An absent or null field takes its default."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from swarmsift.errors import listing
from swarmsift.schemas import Strict

Classifier = Literal["svm", "linear_svm", "knn", "cart"]
Metric = Literal["accuracy", "balanced_accuracy", "f_measure", "g_mean"]
Scaling = Literal["minmax", "standard", "quantile", "none"]
Preset = Literal["imfo", "nofafs", "qpaco", "svb_bpso", "issa"]
Formula = Literal["weighted", "inverse_size", "support_vector", "target_size", "affinity"]


def _ascending(bounds: list[Any]) -> list[Any]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"a range is [low, high], but {bounds[0]} is above {bounds[1]}")
    return bounds


def _as_label(label: Any) -> Any:
    return str(label) if isinstance(label, int | float) else label


_Pair = Field(min_length=2, max_length=2)
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Share = Annotated[float, Field(gt=0, lt=1)]
FoldCount = Annotated[int, Field(ge=2, le=100)]
Penalty = Annotated[float, Field(ge=1e-12, le=1e12)]
Width = Annotated[float, Field(ge=1e-20, le=1e12)]
Neighbours = Annotated[int, Field(ge=1, le=10_000)]


class Validation(Strict):
    """Where the reported metrics come from."""

    method: Literal["auto", "nested", "holdout", "dataset", "none"] = "auto"
    """`auto` is nested, or holdout above 5,000 rows."""
    folds: FoldCount | None = None
    """Outer folds of `nested`: 5."""
    test_size: Share | None = None
    """The share of rows that `holdout` keeps back: 0.2."""
    dataset_id: str | None = None
    """The test table of `dataset`, matched by column name and never trained on."""
    classifiers: list[Classifier] = Field(default=[], max_length=4)
    """Others that also judge the subset, each tuned on the training rows."""

    @model_validator(mode="after")
    def _match_method(self) -> Self:
        for name, method in (("folds", "nested"), ("test_size", "holdout"), ("dataset_id", "dataset")):
            if getattr(self, name) is not None:
                if self.method not in ("auto", method):
                    raise ValueError(f"{name} belongs to method {method}, not {self.method}")
                self.method = method  # type: ignore[assignment]
        if self.method == "none" and self.classifiers:
            raise ValueError("classifiers need held-out rows, which method none does not keep")
        return self


class Spec(Strict):
    target: str | None = None
    """The label column; by default the dataset's."""
    preset: Preset | None = None
    """A paper's whole protocol, as the defaults for any optimizer."""
    optimizer: str | None = None
    """A name from /v1/optimizers: `auto`."""
    optimizer_params: dict[str, Any] | None = None
    classifier: Classifier | None = None
    C: Penalty | Annotated[list[Penalty], _Pair, AfterValidator(_ascending)] | None = None
    """A number fixes it; [low, high] bounds it, on a log scale."""
    gamma: Width | Annotated[list[Width], _Pair, AfterValidator(_ascending)] | None = None
    """As scikit-learn means it. A number fixes it; [low, high] bounds it, on a log scale."""
    k: Neighbours | Annotated[list[Neighbours], _Pair, AfterValidator(_ascending)] | None = None
    select_features: bool | None = None
    """False tunes the parameters only."""
    metric: Metric | Literal["auto"] | None = None
    """`auto` is accuracy, or balanced accuracy when the smallest class is under a quarter of the largest."""
    class_weight: Literal["auto", "balanced", "none"] | None = None
    """`auto` is balanced unless the metric is accuracy or the classifier is knn."""
    positive_label: Annotated[str, BeforeValidator(_as_label)] | None = None
    """Two classes only; by default the smaller one."""
    fitness: Formula | None = None
    """The formula that the search minimises; by default the optimizer's."""
    size_weight: Annotated[float, Field(ge=0, le=1)] | None = None
    """w in (1 - w) * (1 - metric) + w * selected / candidates. Setting it selects that formula."""
    encoding: Literal["sign", "probability"] | None = None
    """How a position becomes a mask: on above 0 in [-5, 5], or on with a probability in [0, 1]."""
    population: Annotated[int, Field(ge=1, le=1000)] | None = None
    iterations: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    max_evaluations: Count | None = None
    """For each search, cache hits included. Set without `iterations`, it is spent in full."""
    time_limit_s: Annotated[float, Field(gt=0, le=2_592_000)] | None = None
    """For the whole job: 3600."""
    cv: FoldCount | Share | Literal["loo"] | None = None
    """Folds inside the search (5), leave-one-out, or the held-out share of one split."""
    prefilter: Count | Literal["auto", "none"] | None = None
    """The most columns that a search works on; the rest are dropped by their F-score on training rows."""
    max_search_rows: Annotated[Count, Field(ge=20)] | Literal["auto"] | None = None
    """The most rows that a search works on."""
    max_fit_rows: Annotated[Count, Field(ge=20)] | None = None
    """The most rows that the judged and the returned model train on."""
    validation: Validation | None = None
    group_by: str | None = None
    """A column whose groups never straddle a split."""
    order_by: str | None = None
    """A column by which training precedes validation."""
    always_include: list[str] | None = None
    exclude: list[str] | None = None
    min_features: Count | None = None
    max_features: Count | None = None
    feature_costs: dict[str, Annotated[float, Field(ge=0, le=1e15)]] | None = None
    """Cost replaces count in the size term. A column that is not listed costs 1."""
    max_cost: Annotated[float, Field(ge=0)] | None = None
    scaling: Scaling | Literal["auto"] | None = None
    seed: Annotated[int, Field(ge=0, le=2**53 - 1)] | None = None
    """Drawn and returned when absent."""

    @model_validator(mode="after")
    def _no_contradiction(self) -> Self:
        if both := set(self.always_include or ()) & set(self.exclude or ()):
            raise ValueError(f"always_include and exclude both name {listing(sorted(both))}")
        if self.min_features and self.max_features and self.min_features > self.max_features:
            raise ValueError("min_features is above max_features")
        return self
