"""What a user may ask of a search.

Each field is written once, in `SettledSpec`, with its type, its neutral default and its part in a comparison.
`Spec`, which users send, is the same with every field optional.
"""

import secrets
from collections.abc import Callable, Collection
from enum import Enum, auto
from typing import Annotated, Any, Literal, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from swarmsift.errors import listing
from swarmsift.metrics.registry import metrics
from swarmsift.optimizers.presets import PRESETS
from swarmsift.schemas import Strict


class Role(Enum):
    SHARED = auto()  # no entrant of a comparison may set its own
    AGREED = auto()  # in a comparison, a default that all the entrants share stands, and else the neutral one
    PARAMETER = auto()  # of a model


def _one_of(names: Callable[[], Collection[str]]) -> Any:
    """As a Literal, but the names are looked up on use: loading the models would slow every command's start."""

    def check(name: str) -> str:
        if name not in names():
            raise ValueError(f"Input should be one of {listing(names(), most=100)}")
        return name

    def describe(schema: dict[str, Any]) -> None:
        schema["enum"] = list(names())

    return Annotated[str, AfterValidator(check), Field(json_schema_extra=describe)]


def _model_names() -> Collection[str]:
    from swarmsift.models.registry import model_names

    return model_names()


def _ascending(bounds: list[Any]) -> list[Any]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"a range is [low, high], but {bounds[0]} is above {bounds[1]}")
    return bounds


def _value_or_range(number: Any) -> Any:
    return number | Annotated[list[number], Field(min_length=2, max_length=2), AfterValidator(_ascending)]


def _as_label(label: Any) -> Any:
    return str(label) if isinstance(label, int | float) else label


def draw_seed() -> int:
    return secrets.randbelow(2**31)


ModelName: Any = _one_of(_model_names)
MetricName: Any = _one_of(lambda: ["auto", *(name for name, metric in metrics().items() if metric.searchable)])
PresetName: Any = _one_of(lambda: PRESETS)
PositiveRange: Any = _value_or_range(Annotated[float, Field(gt=0)])
WholeRange: Any = _value_or_range(Annotated[int, Field(ge=1)])
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
RowCount = Annotated[int, Field(ge=20, le=1_000_000_000)]
Share = Annotated[float, Field(gt=0, lt=1)]
FoldCount = Annotated[int, Field(ge=2, le=100)]
Cost = Annotated[float, Field(ge=0, le=1e15)]
FormulaName = Literal["weighted", "inverse_size", "support_vector", "target_size", "affinity"]


class Validation(Strict):
    """Where the reported metrics come from."""

    method: Literal["auto", "nested", "holdout", "dataset", "none"] = "auto"
    """`auto` is nested, or holdout above 5,000 rows unless the metric weighs a class of under 100 like the others."""
    folds: FoldCount | None = None
    """Outer folds of `nested`: 5."""
    test_size: Share | None = None
    """The share of rows that `holdout` keeps back: 0.2."""
    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    """Of `nested` or `holdout`, each time with other splits: 1."""
    dataset_id: str | None = None
    """The test table of `dataset`, matched by column name and never trained on."""
    classifiers: list[ModelName] = Field(default=[], max_length=10)
    """Other models that also judge the subset, each tuned on the training rows."""

    @model_validator(mode="after")
    def _match_method(self) -> Self:
        for name, method in (("folds", "nested"), ("test_size", "holdout"), ("dataset_id", "dataset")):
            if getattr(self, name) is not None:
                if self.method not in ("auto", method):
                    raise ValueError(f"{name} belongs to method {method}, not {self.method}")
                self.method = method  # type: ignore[assignment]
        if self.method in ("dataset", "none") and (self.repeats or 1) > 1:
            raise ValueError(f"repeats belongs to the methods nested and holdout, not {self.method}")
        if self.method == "none" and self.classifiers:
            raise ValueError("classifiers need held-out rows, which method none does not keep")
        return self


class SettledSpec(Strict):
    """A spec with nothing left open. Sent again, it repeats the job."""

    target: Annotated[str, Role.SHARED] = ""
    """The column to predict; by default the dataset's."""
    task: Annotated[Literal["auto", "classification", "regression"], Role.SHARED] = "auto"
    """`auto` follows the metric, or else the target. Text and numbers with few or evenly filled values are classes."""
    preset: Annotated[PresetName | None, Role.SHARED] = None
    """A paper's whole protocol, as the defaults for any optimizer. Alone, it runs the paper's method."""
    optimizer: str = "auto"
    """A name from /v1/optimizers: the preset's method, or else `auto`."""
    optimizer_params: dict[str, Any] = Field(default={})
    """The optimizer's own settings, whose schema /v1/optimizers gives."""
    classifier: Annotated[ModelName, Role.SHARED, Role.AGREED] = "svm"
    """The model that scores subsets and is delivered; by default the optimizer's."""
    C: Annotated[PositiveRange | None, Role.PARAMETER] = None
    """A number fixes it; [low, high] bounds it, on a log scale."""
    gamma: Annotated[PositiveRange | None, Role.PARAMETER] = None
    """As scikit-learn means it. A number fixes it; [low, high] bounds it, on a log scale."""
    k: Annotated[WholeRange | None, Role.PARAMETER, Role.AGREED] = None
    """The number of neighbours. A number fixes it; [low, high] bounds it."""
    classifier_params: dict[str, PositiveRange] = Field(default={})
    """The same for a model's parameters other than C, gamma and k."""
    select_features: Annotated[bool, Role.AGREED] = True
    """False tunes the parameters only."""
    metric: Annotated[MetricName, Role.SHARED] = "auto"
    """`auto` is accuracy, or balanced accuracy when the smallest class is under a quarter of the largest; or r2."""
    class_weight: Annotated[Literal["auto", "balanced", "none"], Role.SHARED] = "auto"
    """`auto` is balanced when the metric weighs classes alike and the model has class weights."""
    positive_label: Annotated[Annotated[str, BeforeValidator(_as_label)] | None, Role.SHARED] = None
    """Two classes only; by default the smaller one."""
    threshold: Annotated[Share | Literal["auto", "model"], Role.SHARED] = "auto"
    """Of two classes, the positive one's least probability. `auto` suits the metric; `model` keeps its own labels."""
    weight_by: Annotated[str | None, Role.SHARED] = None
    """A column of row weights, used in fitting and in every metric, and never selected."""
    fitness: Annotated[FormulaName, Role.SHARED] = "weighted"
    """The formula that the search minimises; by default the optimizer's."""
    size_weight: Annotated[Annotated[float, Field(ge=0, le=1)] | None, Role.SHARED] = 0.01
    """w in (1 - w) * (1 - metric) + w * selected / candidates. Setting it selects that formula."""
    encoding: Literal["sign", "probability"] = "sign"
    """How a position becomes a mask: on above 0 in [-5, 5], or on with a probability in [0, 1]."""
    population: Annotated[int, Field(ge=1, le=1000)] = 20
    """The candidates in each iteration; by default the optimizer's."""
    iterations: Annotated[Annotated[int, Field(ge=1, le=10_000_000)] | None, Role.SHARED] = 100
    """By default the optimizer's."""
    max_evaluations: Annotated[Count | None, Role.SHARED] = None
    """For each search, cache hits included. Set without `iterations`, all but `auto` spend it in full."""
    max_fits: Annotated[Count | Literal["auto"] | None, Role.SHARED] = None
    """The models that each search may train, tuning and cache hits included. `auto` is max_evaluations times folds."""
    time_limit_s: Annotated[float, Field(gt=0, le=2_592_000), Role.SHARED] = 3600.0
    """For the whole job: 3600."""
    cv: Annotated[FoldCount | Share | Literal["loo"], Role.SHARED, Role.AGREED] = 5
    """Folds inside the search (5), leave-one-out, or the held-out share of one split."""
    prefilter: Count | Literal["auto", "none"] = "auto"
    """The most columns that a search works on; the rest are dropped by their F-score on training rows."""
    max_search_rows: Annotated[RowCount | Literal["auto"], Role.SHARED, Role.AGREED] = "auto"
    """The most rows that a search works on."""
    max_fit_rows: Annotated[RowCount | Literal["auto"], Role.SHARED] = "auto"
    """The most rows that the judged and the returned model train on."""
    validation: Annotated[Validation, Role.SHARED] = Validation()
    """Where the reported metrics come from."""
    group_by: Annotated[str | None, Role.SHARED] = None
    """A column whose groups never straddle a split."""
    repeated_rows: Annotated[Literal["together", "apart"], Role.SHARED] = "together"
    """Whether a row and its copies stay on one side of every split. `apart`, as in the papers, flatters the scores."""
    order_by: Annotated[str | None, Role.SHARED] = None
    """A column by which training precedes validation."""
    always_include: list[str] = Field(default=[])
    """Columns that every subset holds."""
    exclude: Annotated[list[str], Role.SHARED] = Field(default=[])
    """Columns that no subset holds."""
    feature_groups: Annotated[dict[str, Annotated[list[str], Field(min_length=1)]], Role.SHARED] = Field(default={})
    """{name: [columns]}. Each is kept or dropped whole, and counts as one feature."""
    min_features: Count = 1
    """The fewest columns to keep."""
    max_features: Count | None = None
    """The most columns to keep."""
    feature_costs: Annotated[dict[str, Cost], Role.SHARED] = Field(default={})
    """Cost replaces count in the size term. A column that is not listed costs 1."""
    max_cost: Annotated[float, Field(ge=0)] | None = None
    """The most that the kept columns may cost together."""
    scaling: Annotated[Literal["minmax", "standard", "quantile", "none", "auto"], Role.AGREED] = "minmax"
    """Of numeric columns; by default the optimizer's. `auto` chooses one by cross-validation."""
    seed: Annotated[int, Field(ge=0, le=2**53 - 1), Role.SHARED] = Field(default_factory=draw_seed)
    """Drawn and returned when absent."""


def fields_with(role: Role) -> list[str]:
    return [name for name, field in SettledSpec.model_fields.items() if role in field.metadata]


def _optional(field: Any) -> tuple[Any, Any]:
    kind = Annotated[field.annotation, Field(json_schema_extra=field.json_schema_extra), *field.metadata]
    return kind | None, Field(None, description=field.description)


_optional_fields: dict[str, Any] = {name: _optional(field) for name, field in SettledSpec.model_fields.items()}
_OptionalFields: Any = cast(Any, create_model("Spec", __base__=Strict, **_optional_fields))


class Spec(_OptionalFields):
    """An absent or null field takes its default."""

    @model_validator(mode="after")
    def _no_contradiction(self) -> Self:
        if both := set(self.always_include or ()) & set(self.exclude or ()):
            raise ValueError(f"always_include and exclude both name {listing(sorted(both))}")
        if self.min_features and self.max_features and self.min_features > self.max_features:
            raise ValueError("min_features is above max_features")
        return self

    def asked(self) -> dict[str, Any]:
        """The fields of the search that were given."""
        return self.model_dump(exclude_none=True, include=set(SettledSpec.model_fields))
