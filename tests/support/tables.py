"""Bundled and generated tables, and scikit-learn as the oracle for a result."""

import io

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import datasets, metrics
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, QuantileTransformer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from swarmsift.models.boosting.settings import settings_for
from swarmsift.optimizers.registry import optimizers
from swarmsift.selection.job import select
from swarmsift.selection.spec import Spec
from swarmsift.settings import Limits
from swarmsift.tables.labels import class_labels
from swarmsift.tables.readers.options import ReadOptions
from swarmsift.tables.readers.reader import read_table
from swarmsift.tables.table import Table

NO_VALIDATION = {"method": "none"}
QUICK = {"optimizer": "random", "max_evaluations": 20, "validation": NO_VALIDATION}
ENDLESS = {"optimizer": "random", "max_evaluations": 10**9}
SELECTING = [name for name, method in optimizers().items() if method.selects]


def bundled(name):
    loaded = getattr(datasets, f"load_{name}")(as_frame=True)
    return loaded.data.assign(**{"class": np.asarray(loaded.target_names).astype(str)[loaded.target]})


def frame_of(values, labels):
    return pd.DataFrame(values).add_prefix("x").assign(**{"class": labels})


def noise(rows, columns, seed=0):
    return frame_of(np.random.default_rng(seed).normal(size=(rows, columns)), np.resize(["a", "b"], rows))


def planted(rows=160, columns=10, useful=2, shift=2.2, seed=0):
    """Only the first `useful` columns tell the classes apart."""
    frame = noise(rows, columns, seed)
    frame.iloc[::2, :useful] += shift
    return frame


def mixed(rows, seed, classes=("a", "b", "中")):
    rng, frame = np.random.default_rng(seed), noise(rows, 2, seed).rename(columns={"x0": "größe (cm)", "x1": "label"})
    frame = frame.assign(colour=rng.choice(["red", "green", None], rows), zip=rng.choice([7, 10, 200], rows))
    frame = frame.assign(
        flag=rng.random(rows) < 0.5, stamp=1.7e9 + rng.normal(0, 50, rows).round(), visits=rng.poisson(1, rows)
    )
    signal = frame.iloc[:, 0] + (frame.colour == "red") + frame.flag + (frame.zip == 10) + (frame.stamp - 1.7e9) / 50
    frame["class"] = pd.qcut(signal + rng.normal(0, 0.7, rows), len(classes), classes)
    frame.iloc[::9, 0] = np.nan
    return frame


def read(content, name="table.csv", labels=None, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(
        io.BytesIO(content), name, ReadOptions(**options), Limits(), labels and (io.BytesIO(labels.encode()), "labels")
    )


def people():
    """A small everyday table, with gaps, negative numbers and categories."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"height": rng.normal(170, 9, 40).round(1), "income": rng.normal(900, 1500, 40).round(2)})
    frame = frame.assign(colour=np.resize(["red", "green", "blue"], 40), children=rng.integers(0, 4, 40))
    frame.loc[[4, 11], "height"] = np.nan
    return frame.assign(**{"class": np.resize(["yes", "no"], 40)})


def meaning(table):
    """Each column's kind and cells, however they are coded."""
    found = {}
    for column in table.columns:
        positions, texts = (class_labels if column.name == table.target else Table.coded)(table, column.name)
        found[column.name] = column.kind, [texts[at] if at >= 0 else None for at in positions]
    return found


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def table_of(frame):
    return read(frame.to_csv(index=False), target="class" if "class" in frame else None).table


def run(frame, test=None, control=None, **spec):
    return select(table_of(frame), Spec.parse({"seed": 0, **spec}), None if test is None else table_of(test), control)


def without_timings(result):
    result = result if isinstance(result, dict) else result.model_dump()
    return {**result, "seconds": None, "search": {**result["search"], "seconds": None}}


def codes(notices):
    return [notice["code"] if isinstance(notice, dict) else notice.code for notice in notices]


def oracle_classifier(classifier, parameters, balanced=False):
    weight = "balanced" if balanced else None
    if classifier == "boosting":
        return LGBMClassifier(class_weight=weight, **settings_for(parameters))
    if classifier == "knn":
        return KNeighborsClassifier(parameters["k"], algorithm="brute")
    if classifier == "linear":
        return LogisticRegression(class_weight=weight, tol=1e-7, max_iter=10_000, **parameters)
    if classifier == "cart":
        return DecisionTreeClassifier(random_state=0, class_weight=weight)
    return SVC(kernel="rbf" if classifier == "svm" else "linear", class_weight=weight, **parameters)


def oracle_metric(name, truth, predicted, positive=None, weights=None):
    """For a metric of scores or probabilities, `predicted` has a column for each class and `truth` numbers them."""
    plain = {
        "mcc": metrics.matthews_corrcoef,
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }
    if name in plain:
        return plain[name](truth, predicted, sample_weight=weights)
    if name == "log_loss":
        return metrics.log_loss(truth, predicted, sample_weight=weights, labels=range(predicted.shape[1]))
    if name in ("roc_auc", "average_precision"):
        score, judged = getattr(metrics, f"{name}_score"), np.unique(truth) if positive is None else [positive]
        return np.mean([score(truth == label, predicted[:, label], sample_weight=weights) for label in judged])
    if name == "g_mean":
        recalls = metrics.recall_score(truth, predicted, average=None, labels=np.unique(truth), sample_weight=weights)
        return recalls.prod() ** (1 / len(recalls))
    if name in ("accuracy", "balanced_accuracy"):
        return getattr(metrics, f"{name}_score")(truth, predicted, sample_weight=weights)
    averaged = {"average": "macro", "labels": np.unique(truth)} if positive is None else {"pos_label": positive}
    score = getattr(metrics, name.replace("f_measure", "f1") + "_score")
    return score(truth, predicted, zero_division=0, sample_weight=weights, **averaged)


def oracle_regressor(name, parameters):
    """The sibling of the model's classifier."""
    if name == "knn":
        return KNeighborsRegressor(parameters["k"], algorithm="brute")
    if name == "cart":
        return DecisionTreeRegressor(random_state=0)
    if name == "linear":
        return Ridge(**parameters)
    if name == "boosting":
        return LGBMRegressor(**oracle_classifier(name, parameters).get_params())
    return SVR(kernel="rbf" if name == "svm" else "linear", **parameters)


def oracle_search_score(frame, result, balanced=False):
    scaler = {
        "minmax": MinMaxScaler(),
        "standard": StandardScaler(),
        "quantile": QuantileTransformer(n_quantiles=min(len(frame), 1000)),
        "none": FunctionTransformer(),
    }[result.scaling]
    encoding = make_union(make_pipeline(SimpleImputer(strategy="median"), scaler), MissingIndicator())
    values = frame[result.features.selected]
    if result.classifier != "boosting":  # which takes the columns as they are
        values = encoding.fit_transform(values)
    if result.task == "regression":
        regressor, truth = oracle_regressor(result.classifier, result.parameters), frame["class"]
        predicted = cross_val_predict(regressor, values, truth, cv=PredefinedSplit(result.search.folds))
        return oracle_metric(result.search.metric, truth, predicted)
    classifier, truth = oracle_classifier(result.classifier, result.parameters, balanced), frame["class"].to_numpy(str)
    predicted = cross_val_predict(classifier, values, truth, cv=PredefinedSplit(result.search.folds))
    return oracle_metric(result.search.metric, truth, predicted, result.positive_label)
