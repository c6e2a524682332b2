"""How good the default subsets are on rows that no method saw, and whether the reported accuracy holds.

Each table is cut to at most 500 training rows. Noisy tables get decoys: real columns with their rows shuffled.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from swarmsift.selection.warm_up import warm_up
from tests.support.tables import run

from .common import heading, load, parser, row, timed

SUITES = {
    "clean": dict.fromkeys("sonar wdbc musk1 spambase colon".split(), 0),
    "noisy": {"wine": 100, "ionosphere": 200, "vehicle": 100, "segment": 100, "madelon": 0},
    # Added after `auto` was designed. It has since gained one grid point, a very large C, which hill-valley needs.
    "fresh-clean": dict.fromkeys("wpbc waveform keel-vehicle0 hill-valley wisconsin".split(), 0),
    "fresh-noisy": {"iris": 100, "keel-new-thyroid1": 100, "keel-pima": 100, "letter": 150, "wisconsin": 200},
}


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
    seconds, default = timed(run, train, seed=seed)
    tested = run(train, test, seed=seed, validation={"method": "dataset"})
    assert (tested.features, tested.parameters) == (default.features, default.parameters)
    return {
        "auto test": tested.metrics.accuracy,
        "auto kept": 1 - default.features.reduction_rate,
        "auto reported": default.metrics.accuracy,
        "auto job s": seconds,
        "all features test": tested.baseline.accuracy,
    }


def imbalanced(data, seeds: range) -> None:
    heading("Table", "auto G-mean", "issa G-mean")
    found = []
    for name in sorted(path.stem for path in data.glob("keel-*.csv")):
        found.append(
            [
                np.mean([run(load(data, name), optimizer=method, seed=seed).metrics.g_mean for seed in seeds])
                for method in ("auto", "issa")
            ]
        )
        row(name, *found[-1])
    row("**mean**", *np.mean(found, axis=0))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--suites", nargs="+", default=[*SUITES, "imbalanced"])
    options.add_argument("--seeds", type=int, nargs=2, default=[0, 3], metavar=("FIRST", "END"))
    options.add_argument("--peer", action="store_true", help="run RFECV on each split too")
    arguments = options.parse_args()
    seeds = range(*arguments.seeds)
    warm_up()
    for suite in arguments.suites:
        if suite == "imbalanced":
            imbalanced(arguments.data, seeds)
            continue
        means = []
        for name, decoys in SUITES[suite].items():
            splits = [(*train_and_test(load(arguments.data, name), decoys, seed), seed) for seed in seeds]
            means.append(
                pd.DataFrame([measure(*split) | (peer(*split) if arguments.peer else {}) for split in splits]).mean()
            )
            if len(means) == 1:
                heading(suite, *means[0].index)
            row(name + f" + {decoys}" * bool(decoys), *means[-1])
        row("**mean**", *pd.DataFrame(means).mean())


if __name__ == "__main__":
    main()
