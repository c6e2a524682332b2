"""The search as a scikit-learn feature selector."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmsift.control import Control
from swarmsift.selection.job import select
from swarmsift.selection.spec import Spec
from swarmsift.settings import Limits
from swarmsift.tables.readers.cells import Cells, cell_text, fill
from swarmsift.tables.readers.columns import build_table
from swarmsift.tables.table import Column, Table


class SwarmSelector(SelectorMixin, BaseEstimator):
    """Keeps the columns that a swarmsift search selects.

    Parameters
    ----------
    optimizer, classifier, metric, max_features
        As in a job's spec.
    spec : dict
        Any other fields of a spec. An array's columns are called x0, x1 and so on. Validation is off unless it
        is set here, since a pipeline is usually judged as a whole.
    n_jobs : int
        Threads; by default every core. It does not change the result.
    random_state : int, RandomState or None

    Attributes
    ----------
    support_ : the mask, of shape (n_features,).
    best_params_ : the classifier's tuned parameters, which hold for the scaling `result_.scaling`.
    result_ : the whole result.
    """

    def __init__(
        self,
        optimizer: str = "auto",
        *,
        classifier: str | None = None,
        metric: str | None = None,
        max_features: int | None = None,
        spec: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.optimizer, self.classifier, self.metric, self.max_features = optimizer, classifier, metric, max_features
        self.spec, self.n_jobs, self.random_state = spec, n_jobs, random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """A DataFrame's columns are read as a file's are: text is categorical, and ids and dates are left out."""
        frame = X if isinstance(X, pd.DataFrame) else None
        values, y = validate_data(
            self,
            X,
            y,
            dtype=float if frame is None else None,
            ensure_all_finite="allow-nan" if frame is None else False,
            ensure_min_samples=4,
        )
        check_classification_targets(y)
        names = list(getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)]))
        features = Table([Column(name, "numeric") for name in names], values.T)
        if frame is not None:
            features = build_table(
                fill(Cells("frame", names, np.empty(frame.shape[::-1])), [frame]), names, {}, None, Limits()
            )
        target, (classes, labels) = max(names, key=len) + " target", np.unique(y, return_inverse=True)
        table = Table(
            [*features.columns, Column(target, "categorical")],
            np.ascontiguousarray(np.vstack([features.values, labels])),
            features.levels | {target: list(map(cell_text, classes))},
            target,
        )
        seed = (
            self.random_state
            if isinstance(self.random_state, int)
            else int(check_random_state(self.random_state).randint(2**31 - 1))
        )
        named = {
            name: value
            for name in ("optimizer", "classifier", "metric", "max_features")
            if (value := getattr(self, name))
        }
        spec = Spec.parse({"validation": {"method": "none"}, "seed": seed} | named | (self.spec or {}))
        self.result_ = select(table, spec, control=Control(self.n_jobs if (self.n_jobs or 0) > 0 else None))
        self.support_, self.best_params_ = np.array(self.result_.features.mask, bool), self.result_.parameters
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
