"""Whether the verdicts find what was planted, and whether the 95% intervals hold the delivered model's true score."""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import make_classification, make_friedman1, make_regression

from tests.support.tables import NO_VALIDATION, codes, frame_of

from .common import heading, row
from .field_tables import published
from .jobs import default_job, true_scores

PLANTED_ROWS = 500
PLANTED_NOISE = 40
SWARM_EVALUATIONS = 100  # so few that its subset is poor, and the verdicts get no help from it
COVERAGE_ROWS = 150
COVERAGE_TABLES = [
    *"wa_churn NMES1988 card.black fertil2 OJ credit_data mlc_churn bfi.gender cells TV16".split(),
    *"hotel_rates SaratogaHouses bwght2 nhefs.sbp bdf deliveries".split(),
]


def planted_signals(kind: str, rng: np.random.Generator) -> pd.DataFrame:
    seed = int(rng.integers(2**31))
    if kind == "clusters":
        return frame_of(*make_classification(PLANTED_ROWS, 5, n_informative=5, n_redundant=0, random_state=seed))
    if kind == "linear, a number":
        return frame_of(*make_regression(PLANTED_ROWS, 5, n_informative=5, noise=30, random_state=seed))
    if kind == "Friedman 1":
        return frame_of(*make_friedman1(PLANTED_ROWS, 5, noise=1, random_state=seed))
    values = rng.normal(size=(PLANTED_ROWS, 5))
    odds = values.sum(axis=1) if kind == "logistic" else 3 * values[:, 0] * values[:, 1] + values[:, 2:].sum(axis=1)
    return frame_of(values, np.where(odds + rng.logistic(size=PLANTED_ROWS) > 0, "a", "b"))


def planted_table(kind: str, seed: int) -> pd.DataFrame:
    """Five informative columns `x`, a noisy `copy` of each, and `noise`: normal, skewed, rare flags and categories."""
    rng = np.random.default_rng(seed)
    frame = planted_signals(kind, rng)
    signals = frame.drop(columns="class")
    copies = (signals + 0.5 * signals.std().to_numpy() * rng.normal(size=signals.shape)).add_prefix("copy")
    makers = [
        lambda: rng.normal(size=PLANTED_ROWS),
        lambda: rng.lognormal(size=PLANTED_ROWS),
        lambda: (rng.random(PLANTED_ROWS) < 0.05).astype(int),
        lambda: [f"level {code}" for code in rng.integers(0, rng.choice([3, 30]), PLANTED_ROWS)],
    ]
    noise = pd.DataFrame({f"noise{at}": makers[at % len(makers)]() for at in range(PLANTED_NOISE)})
    return pd.concat([noise, copies, frame], axis=1)


def escapes(kind: str, optimizer: str, seed: int) -> list[float]:
    budget = {} if optimizer == "auto" else {"max_evaluations": SWARM_EVALUATIONS}
    _, result = default_job(planted_table(kind, seed), seed, optimizer=optimizer, validation=NO_VALIDATION, **budget)
    ranking = result.features.ranking
    return [
        np.mean([column.verdict != "no_signal" for column in ranking if column.name.startswith(role)])
        for role in ("x", "copy", "noise")
    ]


def verdicts(parallel: Parallel, seeds: range) -> None:
    heading("Escape `no_signal`", "Optimizer", "Informative", "Noisy copies", "Noise")
    for optimizer in ("auto", "imfo"):
        means = []
        for kind in ("logistic", "with a product", "clusters", "linear, a number", "Friedman 1"):
            means.append(np.mean(parallel(delayed(escapes)(kind, optimizer, seed) for seed in seeds), axis=0))
            row(kind, optimizer, *means[-1])
        row("**mean**", optimizer, *np.mean(means, axis=0))


def misses(name: str, seed: int) -> list[dict]:
    table = published(name).sample(frac=1, random_state=seed)
    plan, result = default_job(table[:COVERAGE_ROWS], seed)
    found = []
    for metric, truth in true_scores(plan, result, table[COVERAGE_ROWS:][:3000]).items():
        low, high = result.metrics.intervals[metric]
        found.append(
            {
                "metric": metric,
                "Held": low <= truth <= high,
                "Too low": high < truth,
                "Too high": low > truth,
                "Mean width": high - low,
                "Reported minus true": getattr(result.metrics, metric) - truth,
                "Warned of being worse": "worse_than_all_features" in codes(result.warnings),
            }
        )
    return found


def coverage(parallel: Parallel, seeds: range) -> None:
    jobs = parallel(delayed(misses)(name, seed) for name in COVERAGE_TABLES for seed in seeds)
    by_metric = pd.DataFrame([found for job in jobs for found in job]).groupby("metric")
    means = by_metric.mean()
    heading("Metric", "Jobs", *means)
    for metric, values in means.iterrows():
        row(metric, by_metric.size()[metric], *values)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--parts", nargs="+", default=["verdicts", "coverage"], choices=["verdicts", "coverage"])
    options.add_argument("--seeds", type=int, nargs=2, default=[100, 112], metavar=("FIRST", "END"))
    arguments = options.parse_args()
    with Parallel(-1) as parallel:
        for part in arguments.parts:
            {"verdicts": verdicts, "coverage": coverage}[part](parallel, range(*arguments.seeds))


if __name__ == "__main__":
    main()
