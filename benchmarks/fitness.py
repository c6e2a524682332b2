"""Distinct candidates a second through HTTP, over scikit-learn's cross_val_score on every core."""

import time
import warnings

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import minmax_scale

from tests.support.servers import Deployment
from tests.support.tables import NO_VALIDATION, bundled, oracle_classifier

from .common import deployment, heading, load, parser, row, timed

TABLES = "sonar ionosphere wdbc libras vehicle hill-valley semeion digits segment spambase waveform".split()
SETTINGS = {
    "svm": {"classifier": "svm"},
    "knn1": {"classifier": "knn", "k": 1},
    "knn5": {"classifier": "knn", "k": 5},
    "linear": {"classifier": "linear_svm"},
}
GOALS = {"svm": (25, 25, 15), "linear_svm": (25, 25, 15), "knn": (50, 10, 6)}


def peer_rate(values: np.ndarray, labels: np.ndarray, setting: dict, seconds: float, seed: int) -> float:
    """One core's candidates a second, drawn as the `random` optimizer draws them."""
    warnings.simplefilter("ignore")
    rng, folds = (
        np.random.default_rng(seed),
        list(StratifiedKFold(5, shuffle=True, random_state=0).split(values, labels)),
    )
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        mask = rng.random(values.shape[1]) < 0.5
        mask[0] |= not mask.any()
        parameters = {
            "svm": {"C": 2 ** rng.uniform(-5, 15), "gamma": 2 ** rng.uniform(-15, 3)},
            "linear_svm": {"C": 2 ** rng.uniform(-7, 7)},
        }.get(setting["classifier"], setting)
        cross_val_score(oracle_classifier(setting["classifier"], parameters), values[:, mask], labels, cv=folds)
        done += 1
    return done / (time.perf_counter() - started)


def gemm_rate(values: np.ndarray) -> float:
    """One core's float32 products of half the columns with themselves a second: the distances alone."""
    half = np.ascontiguousarray(values[:, ::2], np.float32)
    transposed, out = half.T.copy(), np.empty((len(half), len(half)), np.float32)
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < 0.3:
        np.matmul(half, transposed, out=out)
        done += 1
    return done / (time.perf_counter() - started)


def our_rate(service: Deployment, dataset_id: str, setting: dict, evaluations: int) -> float:
    spec = {"optimizer": "random", "max_evaluations": evaluations, "validation": NO_VALIDATION, "seed": 0, **setting}
    seconds, job = timed(service.submit, dataset_id, wait=600, **spec)
    return (job["result"]["search"]["evaluations"] - job["result"]["search"]["cache_hits"]) / seconds


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tables", nargs="+", default=TABLES)
    options.add_argument("--settings", nargs="+", default=list(SETTINGS), choices=SETTINGS)
    options.add_argument("--seconds", type=float, default=2, help="for each side; more on tall tables")
    arguments, _ = options.parse_known_args()
    heading(
        "Table",
        "Rows x columns, classes",
        *(f"{name}: ours, scikit-learn, ratio (goal)" for name in arguments.settings),
    )
    with deployment() as service, Parallel(cpu_count()) as parallel:
        parallel(delayed(gemm_rate)(np.ones((9, 9))) for _ in range(cpu_count()))  # the processes start
        for name in arguments.tables:
            frame = bundled(name) if name == "digits" else load(arguments.data, name)
            values, labels = minmax_scale(frame.drop(columns="class")), frame["class"].factorize()[0]
            dataset_id, cells, band = service.dataset(frame), [], int(np.searchsorted([600, 2000], len(frame)))
            for setting in map(SETTINGS.get, arguments.settings):
                seconds = arguments.seconds * (1 if setting["classifier"] == "knn" else (1, 2, 6)[band])
                theirs = sum(
                    parallel(delayed(peer_rate)(values, labels, setting, seconds, seed) for seed in range(cpu_count()))
                )
                goal = GOALS[setting["classifier"]][band]
                ours = our_rate(service, dataset_id, setting, max(int(theirs * goal * arguments.seconds * 1.5), 60))
                cells.append(f"{ours:,.0f}, {theirs:.1f}, **{ours / theirs:.0f}x** ({goal}x)")
                if setting.get("k") == 1:
                    gemm = sum(parallel(delayed(gemm_rate)(values) for _ in range(cpu_count())))
                    cells[-1] += f"; {gemm / ours:.1f}x a GEMM's time"
            row(name, f"{len(frame):,} x {values.shape[1]}, {labels.max() + 1}", *cells)


if __name__ == "__main__":
    main()
