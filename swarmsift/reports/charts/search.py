"""Charts of a job's search: its scores by size, and its progress."""

from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from swarmsift.reports.wording import metric_label
from swarmsift.selection.result import Result

from .drawing import ACCENT, GUIDE, MARK, WIDE, chart

_LOG_SCALE_RATIO = 12  # sizes that span more would crowd at the left of a linear axis
_DENSE_TICKS_RATIO = 1000
_LINE: dict[str, Any] = {"color": ACCENT, "marker": "o", "markersize": 4}


def _label_sizes(axes: Any, sizes: list[int]) -> None:
    axes.set(xlabel="Columns kept")
    ratio = max(sizes) / min(sizes)
    if ratio <= _LOG_SCALE_RATIO:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5) if ratio < _DENSE_TICKS_RATIO else (1,), numticks=12))
    axes.xaxis.set(minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:,g}")


@chart(WIDE)
def size_curve(axes: Any, result: Result) -> None:
    assert result.sizes
    metric = result.search.metric
    sizes = [point.n_features for point in result.sizes]
    n_kept = len(result.features.selected)
    axes.fill_between(sizes, *np.transpose([point.interval for point in result.sizes]), color=ACCENT, alpha=0.12, lw=0)
    axes.plot(sizes, [point.score for point in result.sizes], **_LINE)
    axes.axvline(n_kept, color=MARK, linewidth=1.5, label="kept")
    if result.baseline:
        axes.axhline(getattr(result.baseline, metric), **GUIDE, label="all columns")
    axes.set(ylabel=metric_label(metric))
    _label_sizes(axes, [*sizes, n_kept])
    axes.legend(loc="best")


@chart(WIDE)
def tradeoff(axes: Any, result: Result) -> None:
    by_size = sorted(result.tradeoff, key=lambda subset: subset.n_features)
    sizes = [subset.n_features for subset in by_size]
    n_kept = len(result.features.selected)
    axes.plot(sizes, [subset.score for subset in by_size], **_LINE, label="best found")
    axes.plot(n_kept, result.search.score, "D", color=MARK, markersize=8, label="returned")
    axes.set(ylabel=metric_label(result.search.metric))
    _label_sizes(axes, [*sizes, n_kept])
    axes.legend(loc="best")


@chart(WIDE)
def convergence(axes: Any, result: Result) -> None:
    history = result.search.history
    evaluations = [step.evaluations for step in history]
    fitness = [step.fitness for step in history]
    # The last level runs on to the end of the search.
    axes.step([*evaluations, result.search.evaluations], [*fitness, fitness[-1]], where="post", color=ACCENT)
    axes.plot(evaluations, fitness, "o", color=ACCENT, markersize=3)
    axes.set(xlabel="Evaluations", ylabel="Best fitness (lower is better)", xlim=(0, None))
