"""The default job on mixed, real tables, beside all columns, and RFECV and Boruta over LightGBM.

Up to 2,000 rows train, and up to 4,000 others test. A subset is judged by the better of two fixed models, boosted trees
and a penalised linear one: ROC AUC for classes, and R² for numbers. Times are on one core.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.support.tables import NO_VALIDATION, codes

from .common import heading, row
from .field_tables import SUITES, published
from .jobs import default_job, has_classes, mean_auc, true_scores

TREES = {
    "n_estimators": 200,
    "learning_rate": 0.04,
    "num_leaves": 12,
    "min_child_samples": 10,
    "colsample_bytree": 0.6,
    "reg_lambda": 5,
    "cat_smooth": 30,
    "cat_l2": 30,
    "importance_type": "gain",
    "random_state": 0,
    "n_jobs": 1,
    "verbose": -1,
}


def trees_for(table: pd.DataFrame):
    return (LGBMClassifier if has_classes(table) else LGBMRegressor)(**TREES)


def judged(train: pd.DataFrame, test: pd.DataFrame, columns: list[str]) -> float:
    plain_names = {name: f"column{at}" for at, name in enumerate(columns)}  # LightGBM refuses some characters
    seen, unseen = (table[columns].rename(columns=plain_names) for table in (train, test))
    encoding = ColumnTransformer(
        [("text", OneHotEncoder(handle_unknown="ignore", sparse_output=False), list(seen.select_dtypes("category")))],
        remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
    )
    line = RidgeCV(np.logspace(-4, 4, 17))
    if has_classes(train):
        line = LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), cv=3, scoring="neg_log_loss", max_iter=200)
    models = [model.fit(seen, train["class"]) for model in (trees_for(train), make_pipeline(encoding, line))]
    if has_classes(train):
        return max(mean_auc(test["class"], model.classes_, model.predict_proba(unseen)) for model in models)
    return max(r2_score(test["class"], model.predict(unseen)) for model in models)


def kept_by_rfecv(cells: np.ndarray, train: pd.DataFrame) -> np.ndarray:
    rfecv = RFECV(trees_for(train), step=0.1, cv=3, scoring="roc_auc_ovr" if has_classes(train) else "r2")
    return rfecv.fit(cells, train["class"]).support_


def kept_by_boruta(cells: np.ndarray, train: pd.DataFrame) -> np.ndarray:
    """What it confirms or leaves undecided, or else its first. It takes no gaps."""
    from boruta import BorutaPy

    boruta = BorutaPy(trees_for(train), n_estimators=TREES["n_estimators"], max_iter=30, random_state=0)
    boruta.fit(
        SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(cells), train["class"].to_numpy()
    )
    return boruta.support_ | boruta.support_weak_ | (boruta.ranking_ == boruta.ranking_.min())


def by_peers(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    features = train.drop(columns="class")
    cells = features.apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy(float)
    figures = {}
    for peer, select in (("RFECV", kept_by_rfecv), ("Boruta", kept_by_boruta)):
        started = time.process_time()
        kept = select(cells, train)
        seconds = time.process_time() - started
        score = judged(train, test, list(features.columns[kept]))
        figures |= {peer: score, f"{peer} kept": kept.mean(), f"{peer} s": seconds}
    return figures


def measure(name: str, seed: int, arguments: argparse.Namespace) -> dict[str, float]:
    warnings.simplefilter("ignore")
    table = published(name)
    size, strata = min(2000, int(0.7 * len(table))), table["class"] if has_classes(table) else None
    train, test = train_test_split(table, train_size=size, stratify=strata, random_state=seed)
    test = test[:4000]
    plan, result = default_job(train, seed, validation=NO_VALIDATION if arguments.search_only else None)
    return {
        "All columns": judged(train, test, list(table.columns[:-1])),
        "auto": judged(train, test, result.features.selected),
        "Kept": 1 - result.features.reduction_rate,
        "Its own model": true_scores(plan, result, test)["roc_auc" if has_classes(table) else "r2"],
        "Search s": result.search.seconds,
        "Job s": result.seconds,
        "Warned of being worse": float("worse_than_all_features" in codes(result.warnings)),
    } | (by_peers(train, test) if arguments.peer else {})


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--suites", nargs="+", default=list(SUITES), choices=SUITES)
    options.add_argument("--seeds", type=int, nargs=2, default=[0, 2], metavar=("FIRST", "END"))
    options.add_argument("--peer", action="store_true", help="run RFECV and Boruta on each split too")
    options.add_argument("--search-only", action="store_true", help="without validation")
    arguments = options.parse_args()
    for suite in arguments.suites:
        runs = [(name, seed) for name in SUITES[suite] for seed in range(*arguments.seeds)]
        found = pd.DataFrame(Parallel(-1)(delayed(measure)(*run, arguments) for run in runs))
        means = found.groupby([name for name, _ in runs], sort=False).mean()
        heading(suite, *means)
        for name, values in means.iterrows():
            row(name, *values)
        row("**mean**", *means.mean())


if __name__ == "__main__":
    main()
