"""The search as a scikit-learn feature selector."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from swarmsift.control import Control
from swarmsift.selection.job import select
from swarmsift.selection.spec import Spec
from swarmsift.tables.readers.data_frames import table_of_frame
from swarmsift.tables.table import Column, Table

_FEWEST_ROWS = 4  # two classes, on both sides of a split
_SPEC_FIELDS = ("optimizer", "task", "classifier", "metric", "max_features")


def _add_column(table: Table, name: str, cells: np.ndarray, *, as_categories: bool) -> str:
    """Returns its name, made distinct. As categories, every distinct value is one."""
    while name in table.positions:
        name += "_"
    if as_categories:
        codes, distinct = pd.factorize(cells, sort=True)
        cells = np.where(codes < 0, np.nan, codes)
        table.levels[name] = [str(value) for value in distinct]
        table.verbatim.append(name)
    table.positions[name] = len(table.columns)
    table.columns.append(Column(name, "categorical" if as_categories else "numeric"))
    table.values = np.vstack([table.values, cells.astype(float)])
    return name


def _holds_categories(y: Any, checked: np.ndarray) -> bool:
    """Anything but numbers that a float holds exactly."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        return True
    kind = pd.api.types.infer_dtype(checked)
    return kind not in ("floating", "mixed-integer-float") and (kind != "integer" or np.abs(checked).max() >= 2**53)


class SwarmSelector(SelectorMixin, BaseEstimator):
    """Keeps the columns that a swarmsift search selects.

    Parameters
    ----------
    optimizer, task, classifier, metric, max_features
        As in a job's spec. A numeric `y` with many values is a regression.
    spec : dict
        Any other fields of a spec. An array's columns are called x0, x1 and so on. Validation is off unless it
        is set here, since a pipeline is usually judged as a whole.
    n_jobs : int
        Threads; by default every core. It does not change the result.
    random_state : int, RandomState or None

    Attributes
    ----------
    support_ : the mask, of shape (n_features,).
    best_params_ : the model's tuned parameters, which hold for the scaling `result_.scaling`.
    result_ : the whole result.
    """

    # With metadata routing on, groups that reach a pipeline come here unasked: ignoring them would leak.
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        optimizer: str = "auto",
        *,
        task: str | None = None,
        classifier: str | None = None,
        metric: str | None = None,
        max_features: int | None = None,
        spec: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.optimizer = optimizer
        self.task = task
        self.classifier = classifier
        self.metric = metric
        self.max_features = max_features
        self.spec = spec
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """A DataFrame's columns are read as a file's are: text is categorical, and ids and dates are left out.

        The rows with one value in `groups` stay on one side of every split.
        """
        table = self._features(X, y)
        target = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(table.values.T, target, groups)
        fields = self._spec_fields()
        if groups is not None:
            if fields.get("group_by"):
                raise ValueError("Pass groups, or name a column in group_by, but not both.")
            fields["group_by"] = _add_column(table, "groups", column_or_1d(groups), as_categories=True)
        table.target = _add_column(table, "target", target, as_categories=_holds_categories(y, target))
        table.values = np.ascontiguousarray(table.values)
        threads = self.n_jobs if (self.n_jobs or 0) > 0 else None
        self.result_ = select(table, Spec.parse(fields), control=Control(threads))
        self.support_ = np.array(self.result_.features.mask[: self.n_features_in_], bool)
        self.best_params_ = self.result_.parameters
        return self

    def transform(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        # scikit-learn would first make one array of all the columns, which a date beside a number forbids.
        support = self.get_support()
        validate_data(self, X, reset=False, skip_check_array=True)
        kept = X.iloc[:, support]
        return kept.to_numpy() if _get_output_config("transform", self)["dense"] == "default" else kept

    def _features(self, X: Any, y: Any) -> Table:
        is_frame = isinstance(X, pd.DataFrame)
        checks = {"dtype": float, "ensure_all_finite": "allow-nan", "ensure_min_samples": _FEWEST_ROWS}
        X, _ = validate_data(self, X, y, skip_check_array=is_frame, **checks)
        names = list(getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)]))
        return table_of_frame(X, names) if is_frame else Table([Column(name, "numeric") for name in names], X.T)

    def _spec_fields(self) -> dict[str, Any]:
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        named = {name: getattr(self, name) for name in _SPEC_FIELDS}
        return {"validation": {"method": "none"}, "seed": seed} | named | (self.spec or {})

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
