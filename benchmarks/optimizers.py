"""For every optimizer: the share of a wdbc job that is bookkeeping, and the peak memory on 20,000 columns.

Bookkeeping is all of a search's time outside training and scoring classifiers, so it includes the handle.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from swarmsift.models.cross_validator import CrossValidator
from swarmsift.models.svm.model import SupportVectorMachine
from swarmsift.optimizers.registry import optimizers
from swarmsift.selection.job import select
from swarmsift.selection.searching import SplitSearch
from swarmsift.selection.spec import Spec
from swarmsift.selection.warm_up import warm_up
from tests.support.tables import NO_VALIDATION, bundled, planted, table_of

from .common import heading, row, timed

MODEL_WORK = [(CrossValidator, "predict"), (CrossValidator, "_scores_of"), (SupportVectorMachine, "sensitivities")]


def clocked(owner, name, spent, account):
    original = getattr(owner, name)

    def wrapper(*arguments, **keywords):
        started = time.perf_counter()
        try:
            return original(*arguments, **keywords)
        finally:
            spent[account] += (time.perf_counter() - started) * (account == "search" or spent["searching"])

    setattr(owner, name, wrapper)


def peak_megabytes(table, name):
    select(
        table,
        Spec.parse(
            {
                "optimizer": name,
                "select_features": name != "all_features",
                "iterations": 3,
                "time_limit_s": 5,
                "validation": NO_VALIDATION,
            }
        ),
    )
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def main():
    warm_up()
    spent, search = {"search": 0.0, "models": 0.0, "searching": False}, SplitSearch.run

    def searching(*arguments):
        spent["searching"] = True
        try:
            return search(*arguments)
        finally:
            spent["searching"] = False

    SplitSearch.run = searching
    clocked(SplitSearch, "run", spent, "search")
    for owner, name in MODEL_WORK:
        clocked(owner, name, spent, "models")
    wdbc, wide = table_of(bundled("breast_cancer")), table_of(planted(100, 20_000))
    heading("Optimizer", "wdbc job, s", "Bookkeeping")
    for name in sorted(optimizers().keys() - {"auto"}):
        spent.update(search=0.0, models=0.0)
        spec = {"optimizer": name, "seed": 0} | ({"iterations": 10} if name == "bpso_svm" else {})
        seconds, _ = timed(select, wdbc, Spec.parse(spec))
        row(name, f"{seconds:.2f}", f"{(spent['search'] - spent['models']) / seconds:.0%}")
    heading("Optimizer", "Peak so far of one process on 100 x 20,000, MB")
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        for name in optimizers():
            row(name, process.submit(peak_megabytes, wide, name).result())


if __name__ == "__main__":
    main()
