"""Reruns one paper's experiment, as a comparison under its preset does, with random search as a control."""

import time
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from swarmsift.control import Control
from swarmsift.optimizers.presets import PRESETS
from swarmsift.selection.comparisons.entrants import fair_specs, paper_entrants
from swarmsift.selection.job import select
from swarmsift.selection.spec import Spec
from tests.support.tables import table_of

from .common import heading, load, parser, row

Tables = dict[str, tuple[pd.DataFrame, pd.DataFrame | None]]  # each with its test table, if it has one
KEEL = "ecoli1 ecoli2 glass6 wisconsin vehicle0 vehicle2 pima new-thyroid1 new-thyroid2 iris0".split()
WBC_ANOMALIES = 21  # 5.6% of its rows
KDD_INTERVAL = 6


class Experiment(NamedTuple):
    preset: str
    tables: Callable[[Path], Tables]
    shown: list[str]
    spec: dict = {}


def named(names: str) -> Callable[[Path], Tables]:
    return lambda data: {name: (load(data, name), None) for name in names.split()}


def kdd_records(data: Path) -> Tables:
    """The paper draws its training and its test rows at equal intervals from the same records."""
    records = load(data, "kdd-train")
    trains = records.index % KDD_INTERVAL == 0
    return {"kdd": (records[trains], records[~trains])}


def anomaly_tables(data: Path) -> Tables:
    """The paper's wbc has few anomalies, and is probably wdbc without most of its malignant rows."""
    tables = named(" ".join([*(f"keel-{name}" for name in KEEL), "ionosphere"]))(data)
    wdbc = load(data, "wdbc")
    is_malignant = wdbc["class"] == wdbc["class"].value_counts().idxmin()
    wbc = pd.concat([wdbc[~is_malignant], wdbc[is_malignant].sample(WBC_ANOMALIES, random_state=0)])
    return tables | {"wbc": (wbc, None)}


# The NOFAFS paper scores its subsets by 10 folds. One holdout a run stands beside that.
NOFAFS = {"cv": 10, "validation": {"test_size": 0.3}}
EXPERIMENTS = {
    "imfo": Experiment(
        "imfo",
        named("vote wine wisconsin wdbc heart ionosphere sonar zoo lymphography parkinsons glass australian"),
        ["search_score", "accuracy"],
    ),
    "nofafs": Experiment(
        "nofafs", named("heart wine wpbc ionosphere"), ["search_score", "accuracy", "n_features"], NOFAFS
    ),
    "nofafs_cart": Experiment(
        "nofafs", named("ionosphere"), ["search_score", "accuracy", "n_features"], NOFAFS | {"classifier": "cart"}
    ),
    "qpaco": Experiment(
        "qpaco",
        named("glass iris letter shuttle spambase tae vehicle waveform wine wisconsin yeast"),
        ["search_score", "accuracy"],
        {"max_search_rows": 1000, "max_fit_rows": 5000},
    ),
    "svb_bpso": Experiment(
        "svb_bpso",
        kdd_records,
        ["search_score", "accuracy", "n_features", "search_seconds"],
        {"validation": {"method": "dataset"}},
    ),
    "issa": Experiment("issa", anomaly_tables, ["search_score", "g_mean", "f_measure"]),
}


@cache
def tables_of(paper, data):
    """Read once in each process."""
    frames = EXPERIMENTS[paper].tables(data)
    return {name: (table_of(frame), None if test is None else table_of(test)) for name, (frame, test) in frames.items()}


def one_job(paper, data, name, spec):
    table, test_table = tables_of(paper, data)[name]
    cpu, wall = time.process_time(), time.perf_counter()
    result = select(table, spec, test_table, Control(1))
    on_cpu = (time.process_time() - cpu) / (time.perf_counter() - wall)
    folds = result.metrics.per_fold
    return {
        "fitness": result.search.fitness,
        "search_score": result.search.score,
        **{name: getattr(result.metrics, name) for name in ("accuracy", "precision", "recall", "f_measure", "g_mean")},
        **{f"{name}_std": np.std([getattr(fold, name) for fold in folds]) for name in ("f_measure", "g_mean")},
        "n_features": len(result.features.selected),
        "reduction": result.features.reduction_rate,
        "search_seconds": result.search.seconds * on_cpu,
        "indices": tuple(at + 1 for at in result.features.indices),
    }


def report(records, shown):
    methods, grouped = (
        list(records.method.unique()),
        records.drop(columns="indices").groupby(["table", "method"], sort=False),
    )
    means = grouped.mean()
    heading(f"Table ({' / '.join(shown)})", *methods)
    for table in records.table.unique():
        row(
            table,
            *(
                " / ".join(
                    f"{value:.3f}" if value <= 1 else f"{value:.1f}" for value in means.loc[(table, method), shown]
                )
                for method in methods
            ),
        )

    figures = {f"mean {name}": means[name] for name in means}
    figures |= {
        "best fitness": grouped.fitness.min(),
        "best search_score": grouped.search_score.max(),
        "best reduction": grouped.reduction.max(),
    }
    heading(
        "Figure",
        f"Tables where {methods[0]} is first, alone or tied",
        *(f"{method}: mean (wins/ties/losses of {methods[0]})" for method in methods),
    )
    for title, values in figures.items():
        lower_is_better = title.endswith(("fitness", "_std", "seconds", "n_features"))
        by_table = values.unstack()[methods].round(9)
        lead = by_table.rsub(by_table[methods[0]], axis=0) * (-1 if lower_is_better else 1)
        first = ", ".join(lead.index[(lead >= 0).all(axis=1)]) or "none"
        row(
            title,
            first,
            *(
                "{:.3f} ({}/{}/{})".format(
                    by_table[name].mean(), *((np.sign(lead[name]) == sign).sum() for sign in (1, 0, -1))
                )
                for name in methods
            ),
        )

    heading("Table", f"Commonest subset of {methods[0]} (from 1)", "Runs")
    for table, runs in records[records.method == methods[0]].groupby("table", sort=False):
        row(table, *Counter(runs.indices).most_common(1)[0])


def main():
    options = parser(__doc__)
    options.add_argument("paper", choices=EXPERIMENTS)
    options.add_argument("--runs", type=int, help="by default the paper's")
    options.add_argument("--jobs", type=int, default=-1)
    options.add_argument("--save", type=Path, metavar="FILE.csv", help="each run's figures")
    arguments = options.parse_args()
    experiment = EXPERIMENTS[arguments.paper]
    tables = experiment.tables(arguments.data)
    common = Spec.parse({"preset": experiment.preset} | experiment.spec)
    specs = fair_specs(common, paper_entrants(experiment.preset))
    runs = arguments.runs or PRESETS[experiment.preset].runs
    jobs = [
        {"table": table, "method": label, "seed": seed} for seed in range(runs) for table in tables for label in specs
    ]
    run = delayed(partial(one_job, arguments.paper, arguments.data))
    found = Parallel(arguments.jobs)(
        run(job["table"], specs[job["method"]].model_copy(update={"seed": job["seed"]})) for job in jobs
    )
    records = pd.DataFrame([job | figures for job, figures in zip(jobs, found)])
    if arguments.save:
        records.to_csv(arguments.save, index=False)
    report(records.drop(columns="seed"), experiment.shown)


if __name__ == "__main__":
    import benchmarks.papers  # so that the other processes find this module, and its cache, by name

    benchmarks.papers.main()
