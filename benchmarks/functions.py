"""IMFO against MFO at equal evaluations, with the optimum in its usual place and shifted away from the origin.

The paper's list of 12 functions is lost. These are the usual ones of their three kinds.
"""

import argparse
import contextlib

import numpy as np
from joblib import Parallel, delayed

from swarmsift.control import Stop
from swarmsift.optimizers.registry import find
from swarmsift.optimizers.search import Budget, Search

from .common import heading, row

SHEKEL = (
    np.array([[4, 4, 4, 4], [1, 1, 1, 1], [8, 8, 8, 8], [6, 6, 6, 6], [3, 7, 3, 7]]),
    np.array([0.1, 0.2, 0.2, 0.4, 0.4]),
)


def ackley(x):
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) - np.exp(np.cos(2 * np.pi * x).mean(1))


def griewank(x):
    return 1 + (x**2).sum(1) / 4000 - np.cos(x / np.sqrt(np.arange(1, x.shape[1] + 1))).prod(1)


def camel(x, y):
    return 4 * x**2 - 2.1 * x**4 + x**6 / 3 + x * y - 4 * y**2 + 4 * y**4


def branin(x, y):
    return (y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def goldstein_price(x, y):
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    return first * (30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2))


SCALABLE = {
    "F1": (lambda x: (x**2).sum(1), 100),
    "F2": (lambda x: np.abs(x).sum(1) + np.abs(x).prod(1), 10),
    "F3": (lambda x: (x.cumsum(1) ** 2).sum(1), 100),
    "F4": (lambda x: np.abs(x).max(1), 100),
    "F5": (lambda x: (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(1), 5.12),
    "F6": (ackley, 32),
    "F7": (griewank, 600),
    "F8": (lambda x: -(x * np.sin(np.sqrt(np.abs(x)))).sum(1), 500),
}
FIXED = {
    "F9": (lambda x: camel(*x.T), [-5, -5], [5, 5]),
    "F10": (lambda x: branin(*x.T), [-5, 0], [10, 15]),
    "F11": (lambda x: goldstein_price(*x.T), [-2, -2], [2, 2]),
    "F12": (lambda x: -(1 / (((x[:, None] - SHEKEL[0]) ** 2).sum(2) + SHEKEL[1])).sum(1), [0] * 4, [10] * 4),
}


def cases():
    for shift in (0, 0.3):
        for dimension in (30, 100):
            for name, (function, bound) in list(SCALABLE.items())[: 7 if shift else 8]:
                moved = lambda x, f=function, by=shift * bound: f(x - by)  # noqa: E731
                yield (
                    f"{name}, {dimension}{', shifted' * bool(shift)}",
                    moved,
                    [-bound] * dimension,
                    [bound] * dimension,
                )
        if not shift:
            yield from ((name, *case) for name, case in FIXED.items())


BUDGET = Budget(30, None, 30 * 501)  # the first population and the paper's 500 iterations of MFO
METHODS = {
    "IMFO": ("imfo", {}),
    "As printed": ("imfo", {"greedy": False}),
    "MFO": ("mfo", {}),
    "random": ("random", {}),
}


def minimise(name, params, function, lower, upper, seed):
    search, method = Search(function, np.array(lower, float), np.array(upper, float), BUDGET), find(name)
    with contextlib.suppress(Stop), np.errstate(over="ignore", invalid="ignore"):
        method.run(search, np.random.default_rng(seed), method.params(**params))
    return search.best_fitness


def better_in(ours, theirs):
    return ", ".join(figure for figure, a, b in zip(("best", "mean", "std"), ours, theirs) if a < b) or "none"


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--runs", type=int, default=30)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    heading("Function, dimensions (best / mean / std)", *METHODS, "IMFO beats MFO in", "As printed, in")
    with Parallel(arguments.jobs) as parallel:
        for title, *case in cases():
            figures = []
            for method in METHODS.values():
                found = parallel(delayed(minimise)(*method, *case, seed) for seed in range(arguments.runs))
                figures.append([np.min(found), np.mean(found), np.std(found)])
            greedy, as_printed, mfo, _ = figures
            cells = (" / ".join(f"{value:.3g}" for value in three) for three in figures)
            row(title, *cells, better_in(greedy, mfo), better_in(as_printed, mfo))


if __name__ == "__main__":
    main()
