"""A result's scikit-learn pipeline, made of scikit-learn's own parts only, so that it loads anywhere."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, QuantileTransformer, StandardScaler
from sklearn.svm import SVC

from swarmsift.models.svm.predictor import Duels
from swarmsift.selection.result import Result
from swarmsift.tables.encoding import N_QUANTILES, kept_categories
from swarmsift.tables.table import Table

from .cart import new_tree

_MOST_SOLVER_STEPS = 20_000_000
_LARGEST = 1e30  # a tree casts to float32


def _as_pandas_reads(texts: list[str]) -> np.ndarray:
    """Categories such as 7 or TRUE reach an exported model as numbers, so it must know them as numbers."""
    try:
        numbers = np.array([{"true": 1, "false": 0}.get(text.lower(), text) for text in texts], float)
    except ValueError:
        return np.array(texts, object)
    return numbers if np.isfinite(numbers).all() and len(set(numbers)) == len(texts) else np.array(texts, object)


def _classifier(result: Result, balanced: bool, n_rows: int) -> Any:
    if result.classifier == "knn":
        return KNeighborsClassifier(min(result.parameters["k"], n_rows), algorithm="brute")
    if result.classifier == "cart":
        return new_tree(balanced)
    kernel, weights = "rbf" if result.classifier == "svm" else "linear", "balanced" if balanced else None
    return SVC(kernel=kernel, class_weight=weights, max_iter=_MOST_SOLVER_STEPS, cache_size=500, **result.parameters)


def _preparation(scaling: str, n_rows: int, numeric: list[int], categories: dict[int, np.ndarray]) -> ColumnTransformer:
    scalers = {
        "minmax": [MinMaxScaler()],
        "standard": [StandardScaler()],
        "quantile": [QuantileTransformer(n_quantiles=min(n_rows, N_QUANTILES), subsample=None)],
        "none": [],
    }
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), *scalers[scaling])
    encoders = [
        (f"category{at}", OneHotEncoder(categories=[kept], handle_unknown="ignore", sparse_output=False), [at])
        for at, kept in categories.items()
    ]
    return ColumnTransformer([("numbers", numbers, numeric)] * bool(numeric) + encoders)


class Model:
    def __init__(self, training: Table, result: Result, balanced: bool) -> None:
        self.training, self.names = training, result.features.selected
        self.levels = {
            at: _as_pandas_reads(training.levels[name]) for at, name in enumerate(self.names) if name in training.levels
        }
        categories = {
            at: np.sort(known[kept_categories(training.values[at]).astype(int)]) for at, known in self.levels.items()
        }
        numeric = [at for at in range(len(self.names)) if at not in self.levels]
        steps = (
            _preparation(result.scaling, training.n_rows, numeric, categories),
            _classifier(result, balanced, training.n_rows),
        )
        labels = np.array(training.levels[result.target])[training.values[-1].astype(int)]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.pipeline = Pipeline(list(zip(("prepare", "classify"), steps))).fit(self.frame(training.values), labels)

    def frame(self, values: np.ndarray) -> pd.DataFrame:
        """`values` holds the selected columns in the training table's numbers."""
        columns = {name: np.clip(cells, -_LARGEST, _LARGEST) for name, cells in zip(self.names, values)}
        for at, known in self.levels.items():
            cells = np.append(known, np.nan)[np.nan_to_num(values[at], nan=-1).astype(int)]
            columns[self.names[at]] = pd.Series(cells, dtype=known.dtype)
        return pd.DataFrame(columns)

    @property
    def classes(self) -> list[str]:
        return self.pipeline.classes_.tolist()

    def predict(self, rows: Table) -> tuple[np.ndarray, np.ndarray]:
        """Each row's position in `classes`, and its score for each class."""
        prepared, classifier = (
            self.pipeline[0].transform(self.frame(self.training.read_like(rows, self.names))),
            self.pipeline[-1],
        )
        if isinstance(classifier, SVC):
            return Duels.of(classifier).judge(prepared)
        shares = classifier.predict_proba(prepared)
        return shares.argmax(axis=1), shares
