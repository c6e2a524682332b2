"""Reruns one paper's experiment, with random search at the main method's budget as a control."""

import time
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from swarmsift.control import Control
from tests.support.tables import run

from .common import heading, load, parser, row


class Experiment(NamedTuple):
    tables: list[str]
    methods: dict[str, dict]  # the paper's own comes first
    runs: int
    shown: list[str]
    spec: dict = {}


def named(names: str) -> dict[str, dict]:
    return {name: {"optimizer": name} for name in names.split()}


BPSO_SVM = {"optimizer": "bpso_svm", "fitness": "inverse_size"}
EXPERIMENTS = {
    "imfo": Experiment(
        "vote wine wisconsin wdbc heart ionosphere sonar zoo lymphography parkinsons glass australian".split(),
        named("imfo de gwo pso woa mfo"),
        20,
        ["search_score", "accuracy"],
    ),
    "nofafs": Experiment(
        "heart wine wpbc ionosphere".split(),
        named("nofafs fafs psofs all_features"),
        20,
        ["search_score", "accuracy", "linear_svm", "cart", "n_features"],
    ),
    "qpaco": Experiment(
        "glass iris letter shuttle spambase tae vehicle waveform wine wisconsin yeast".split(),
        named("qpaco catfish_bpso ibgsa acofs abaco ifsfoa sbboa")
        | {"bga": {"optimizer": "bga", "fitness": "target_size"}},
        20,
        ["search_score", "accuracy"],
        {"max_search_rows": 1000, "max_fit_rows": 5000},
    ),
    "svb_bpso": Experiment(
        ["kdd-train"],
        named("svb_bpso")
        | {"bpso_svm tuned": BPSO_SVM, "bpso_svm untuned": BPSO_SVM | {"optimizer_params": {"tune": False}}}
        | {name: {"optimizer": name, "size_weight": 0} for name in ("svm_rfe", "sv_rfe")}
        | {"aicsa": {"optimizer": "aicsa", "fitness": "affinity"}},
        1,
        ["search_score", "accuracy", "n_features", "search_seconds"],
        {"validation": {"method": "dataset"}, "max_search_rows": 1000},
    ),
    "issa": Experiment(
        [
            f"keel-{name}"
            for name in "ecoli1 ecoli2 glass6 wisconsin vehicle0 vehicle2 pima new-thyroid1 new-thyroid2 iris0".split()
        ]
        + ["ionosphere", "wdbc"],
        named("issa ssa")
        | {
            "pso": {"optimizer": "pso", "population": 20, "iterations": 200},
            "plain svm": {"optimizer": "all_features", "C": 1},
        },
        1,
        ["search_score", "g_mean", "f_measure"],
    ),
}


def one_run(paper, table, frame, test, seed):
    experiment, records, budget = EXPERIMENTS[paper], [], None
    for label, own in {**experiment.methods, "random": {"optimizer": "random"}}.items():
        extra = {"random": {"max_evaluations": budget}, "plain svm": {"gamma": 1 / (frame.shape[1] - 1)}}.get(label, {})
        cpu, wall = time.process_time(), time.perf_counter()
        result = run(frame, test, Control(1), preset=paper, seed=seed, **experiment.spec, **own, **extra)
        on_cpu = (time.process_time() - cpu) / (time.perf_counter() - wall)
        budget, folds = budget or result.search.evaluations, result.metrics.per_fold
        records.append(
            {"table": table, "method": label, "fitness": result.search.fitness, "search_score": result.search.score}
            | {
                name: getattr(result.metrics, name)
                for name in ("accuracy", "precision", "recall", "f_measure", "g_mean")
            }
            | {f"{name}_std": np.std([getattr(fold, name) for fold in folds]) for name in ("f_measure", "g_mean")}
            | {name: metrics.accuracy for name, metrics in result.judges.items()}
            | {"n_features": len(result.features.selected), "reduction": result.features.reduction_rate}
            | {
                "search_seconds": result.search.seconds * on_cpu,
                "indices": tuple(at + 1 for at in result.features.indices),
            }
        )
    return records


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
    arguments = options.parse_args()
    experiment = EXPERIMENTS[arguments.paper]
    test = load(arguments.data, "kdd-test") if arguments.paper == "svb_bpso" else None
    frames = {table: load(arguments.data, table) for table in experiment.tables}
    batches = Parallel(arguments.jobs)(
        delayed(one_run)(arguments.paper, table, frame, test, seed)
        for table, frame in frames.items()
        for seed in range(arguments.runs or experiment.runs)
    )
    report(pd.DataFrame([record for batch in batches for record in batch]), experiment.shown)


if __name__ == "__main__":
    main()
