"""Sums up many runs of several optimizers: spreads, wins, ranks and significance tests."""

import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from swarmsift.metrics.registry import metrics
from swarmsift.schemas import Documented, Notice
from swarmsift.selection.result import Result

SIGNIFICANCE = 0.05
_TIE = 1e-9
_TABLES_FOR_TESTS = 6  # with fewer, Wilcoxon's test cannot reach 5%
_CURVE_POINTS = 50


class Run(NamedTuple):
    dataset_id: str
    optimizer: str
    number: int
    measures: dict[str, float]
    curve: np.ndarray
    metric: str
    warnings: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, dataset_id: str, optimizer: str, number: int, result: Result) -> "Run":
        search = result.search
        measures = {
            "fitness": search.fitness,
            "search_score": search.score,
            "reduction_rate": result.features.reduction_rate,
        }
        measures |= {"n_features": len(result.features.selected), "seconds": result.seconds}
        if search.fits is not None:
            measures["fits"] = search.fits
        if result.metrics:
            measures |= {name: getattr(result.metrics, name) for name in result.metrics.intervals}
            measures["held_out"] = measures[search.metric]
        when, fitness = np.array([(step.evaluations, step.fitness) for step in search.history]).T
        marks = np.linspace(0, search.evaluations, _CURVE_POINTS + 1)[1:]
        curve = fitness[np.maximum(np.searchsorted(when, marks, "right") - 1, 0)]
        return cls(dataset_id, optimizer, number, measures, curve, search.metric, tuple(result.warnings))


class Spread(Documented):
    best: float
    mean: float
    std: float
    """The sample deviation; 0 for one run."""
    values: list[float]


class Cell(Documented):
    """One optimizer on one table."""

    dataset_id: str
    optimizer: str
    runs: int
    metric: str
    """The one that `search_score` and `held_out` measure."""
    measures: dict[str, Spread]
    """fitness, search_score, reduction_rate, n_features, fits, seconds and, with validation, each held-out metric."""
    convergence: list[float]
    """The mean best fitness after each fiftieth of the budget."""


class Test(Documented):
    statistic: float
    p_value: float


class Pair(Documented):
    optimizer: str
    rival: str
    wins: int
    """Tables on which the optimizer's mean is better than the rival's."""
    ties: int
    losses: int
    p_value: float
    """Wilcoxon's signed-rank test, two-sided."""
    p_holm: float
    """Corrected over all the pairs."""


class Ranking(Documented):
    mean_ranks: dict[str, float]
    """Over the tables; 1 is best."""
    blocks: str
    """What the tests pair: `tables` when there are six or more, else `runs`, which speak only of these rows."""
    n_blocks: int
    friedman: Test | None
    """Null for fewer than three optimizers or two blocks."""
    pairs: list[Pair]


class JobsNotice(Notice):
    """What jobs on one table warned of, in the words of the first."""

    dataset_id: str
    n_jobs: int


class Summary(Documented):
    results: list[Cell]
    rankings: dict[str, Ranking]
    """By `held_out`, the job's metric on unseen rows, and by `fitness`, or `search_score` if their formulas differ."""
    warnings: list[JobsNotice]


def _loss(measure: str, metric: str, values: np.ndarray) -> np.ndarray:
    """The values, signed so that lower is better. `metric` is the one that the jobs searched by."""
    name = metric if measure in ("search_score", "held_out") else measure
    greater_is_better = metrics()[name].greater_is_better if name in metrics() else name == "reduction_rate"
    return -values if greater_is_better else values


def _comparable(measure: str, metric: str, losses: np.ndarray) -> np.ndarray:
    """An error in the target's units becomes a multiple of its mean, or a table with large numbers would decide."""
    if measure != "fitness" and metrics()[metric].in_target_units:
        return losses / (losses.mean() or 1)
    return losses


def _spread(values: np.ndarray, losses: np.ndarray) -> Spread:
    std = values.std(ddof=1) if len(values) > 1 else 0
    return Spread(best=values[losses.argmin()], mean=values.mean(), std=std, values=values.tolist())


def holm(p_values: list[float]) -> np.ndarray:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _ranking(labels: list[str], losses: list[np.ndarray]) -> Ranking:
    """`losses` holds a (runs, optimizers) array for each table."""
    from scipy import stats

    means = np.round(np.array([table.mean(axis=0) for table in losses]) / _TIE) * _TIE
    by_table = len(losses) >= _TABLES_FOR_TESTS
    blocks = means if by_table else np.round(np.concatenate(losses) / _TIE) * _TIE
    friedman = None
    if len(labels) > 2 and len(blocks) > 1:
        statistic, p_value = stats.friedmanchisquare(*blocks.T) if np.ptp(blocks, axis=1).any() else (0, 1)
        friedman = Test(statistic=statistic, p_value=p_value)
    rivals = list(itertools.combinations(range(len(labels)), 2))
    gaps = [blocks[:, a] - blocks[:, b] for a, b in rivals]
    p_values = [float(stats.wilcoxon(gap[gap != 0]).pvalue) if np.count_nonzero(gap) > 1 else 1.0 for gap in gaps]
    pairs = []
    for (a, b), p_value, p_holm in zip(rivals, p_values, holm(p_values)):
        wins, ties, defeats = (int((np.sign(means[:, a] - means[:, b]) == sign).sum()) for sign in (-1, 0, 1))
        pairs.append(
            Pair(
                optimizer=labels[a],
                rival=labels[b],
                wins=wins,
                ties=ties,
                losses=defeats,
                p_value=p_value,
                p_holm=p_holm,
            )
        )
    return Ranking(
        mean_ranks=dict(zip(labels, stats.rankdata(means, axis=1).mean(axis=0).tolist())),
        blocks="tables" if by_table else "runs",
        n_blocks=len(blocks),
        friedman=friedman,
        pairs=pairs,
    )


def blocks_needed(n_pairs: int) -> int:
    """The fewest with which a pair can differ clearly. Over n blocks, Wilcoxon's smallest p-value is 2 / 2**n."""
    return next(n for n in itertools.count(2) if n_pairs * 2 / 2**n < SIGNIFICANCE)


def _notices(runs: list[Run]) -> list[JobsNotice]:
    messages: dict[tuple[str, str], str] = {}
    counts = Counter[tuple[str, str]]()
    for run in runs:
        for notice in run.warnings:
            messages.setdefault((run.dataset_id, notice.code), notice.message)
            counts[run.dataset_id, notice.code] += 1
    return [
        JobsNotice(dataset_id=dataset_id, code=code, message=messages[dataset_id, code], n_jobs=count)
        for (dataset_id, code), count in counts.items()
    ]


def summarise(runs: list[Run], labels: list[str], shares_fitness: bool = True) -> Summary:
    """A run that not every optimizer finished is left out for all, so that the rest stay paired."""
    found: defaultdict[str, defaultdict[int, dict[str, Run]]] = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        found[run.dataset_id][run.number][run.optimizer] = run
    cells, losses = [], defaultdict(list)
    for dataset_id, numbered in found.items():
        complete = [block for _, block in sorted(numbered.items()) if len(block) == len(labels)]
        if not complete:
            continue
        every_run = [run for block in complete for run in block.values()]
        values = {
            measure: np.array([[block[label].measures[measure] for label in labels] for block in complete], float)
            for measure in every_run[0].measures
            if all(measure in run.measures for run in every_run)  # an upgrade may have come between the runs
        }
        metric = every_run[0].metric
        own_losses = {measure: _loss(measure, metric, table) for measure, table in values.items()}
        for at, label in enumerate(labels):
            measures = {measure: _spread(table[:, at], own_losses[measure][:, at]) for measure, table in values.items()}
            curve = np.mean([block[label].curve for block in complete], axis=0).tolist()
            cells.append(
                Cell(
                    dataset_id=dataset_id,
                    optimizer=label,
                    runs=len(complete),
                    metric=metric,
                    measures=measures,
                    convergence=curve,
                )
            )
        for measure in sorted(values.keys() & {"fitness" if shares_fitness else "search_score", "held_out"}):
            losses[measure].append(_comparable(measure, metric, own_losses[measure]))
    rankings = {measure: _ranking(labels, tables) for measure, tables in losses.items()}
    return Summary(results=cells, rankings=rankings, warnings=_notices(runs))
