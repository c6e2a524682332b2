"""How good the default subsets are on rows that no method saw, and whether the reported accuracy holds.

Each table is cut to at most 500 training rows. Noisy tables get decoys: real columns with their rows shuffled.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support.tables import NO_VALIDATION, run

from .common import heading, load, parser, row, timed
from .jobs import default_job, true_scores

SUITES = {
    "clean": dict.fromkeys("sonar wdbc musk1 spambase colon".split(), 0),
    "noisy": {"wine": 100, "ionosphere": 200, "vehicle": 100, "segment": 100, "madelon": 0},
    # These had no part in the design of `auto`.
    "unseen-clean": dict.fromkeys("keel-vehicle0 libras parkinsons".split(), 0),
    "unseen-noisy": {"letter": 150, "heart": 100, "australian": 150},
}


ALL_FEATURES = {"select_features": False, "validation": NO_VALIDATION}


def train_and_test(table: pd.DataFrame, decoys: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng, real = np.random.default_rng(seed), table.drop(columns="class").to_numpy(float)
    shuffled = [rng.permutation(real[:, at % real.shape[1]]) for at in range(decoys)]
    frame = pd.DataFrame(rng.permutation(np.column_stack([real, *shuffled]), axis=1)).add_prefix("f")
    frame = frame.assign(**{"class": table["class"].to_numpy(str)})
    train, test = train_test_split(
        frame, train_size=min(500, int(0.7 * len(frame))), stratify=frame["class"].to_numpy(str), random_state=seed
    )
    return train, test.head(2000)


def peer(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, float]:
    """RFECV with a random forest on all cores. Its subset then gets a tuned SVM, which is not timed."""
    medians = train.drop(columns="class").median()
    values, unseen = (frame.drop(columns="class").fillna(medians).to_numpy() for frame in (train, test))
    seconds, rfecv = timed(
        RFECV(RandomForestClassifier(random_state=seed), step=0.05, cv=3, n_jobs=-1).fit, values, train["class"]
    )
    grid = {"svc__C": [1, 8, 64, 1024], "svc__gamma": 4.0 ** np.arange(-3, 2) / rfecv.n_features_}
    svm = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, n_jobs=-1).fit(
        rfecv.transform(values), train["class"]
    )
    return {
        "RFECV test": svm.score(rfecv.transform(unseen), test["class"]),
        "RFECV kept": rfecv.support_.mean(),
        "RFECV s": seconds,
    }


def measure(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, float]:
    plan, result = default_job(train, seed)
    return {
        "auto test": true_scores(plan, result, test)["accuracy"],
        "auto kept": 1 - result.features.reduction_rate,
        "auto reported": result.metrics.accuracy,
        "auto search s": result.search.seconds,
        "all features test": true_scores(*default_job(train, seed, **ALL_FEATURES), test)["accuracy"],
    }


def imbalanced(data, seeds: range, methods: list[str]) -> None:
    heading("Table", *(f"{method} G-mean" for method in methods))
    found = []
    for name in sorted(path.stem for path in data.glob("keel-*.csv")):
        found.append(
            [
                np.mean([run(load(data, name), optimizer=method, seed=seed).metrics.g_mean for seed in seeds])
                for method in methods
            ]
        )
        row(name, *found[-1])
    row("**mean**", *np.mean(found, axis=0))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--suites", nargs="+", default=[*SUITES, "imbalanced"])
    options.add_argument("--seeds", type=int, nargs=2, default=[0, 3], metavar=("FIRST", "END"))
    options.add_argument("--peer", action="store_true", help="run RFECV, or on the imbalanced tables issa, too")
    arguments = options.parse_args()
    seeds = range(*arguments.seeds)
    for suite in arguments.suites:
        if suite == "imbalanced":
            imbalanced(arguments.data, seeds, ["auto", "issa"] if arguments.peer else ["auto"])
            continue
        means = []
        for name, decoys in SUITES[suite].items():
            splits = [(*train_and_test(load(arguments.data, name), decoys, seed), seed) for seed in seeds]
            found = Parallel(-1)(delayed(measure)(*split) for split in splits)
            if arguments.peer:
                found = [ours | peer(*split) for ours, split in zip(found, splits)]
            means.append(pd.DataFrame(found).mean())
            if len(means) == 1:
                heading(suite, *means[0].index)
            row(name + f" + {decoys}" * bool(decoys), *means[-1])
        row("**mean**", *pd.DataFrame(means).mean())


if __name__ == "__main__":
    main()
