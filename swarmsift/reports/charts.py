"""Charts as inline SVG. Text stays text, so the reader's own fonts draw any script."""

import io
import threading
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, ScalarFormatter

from swarmsift.selection.comparisons.summary import Cell
from swarmsift.selection.result import Result

_INK, _ACCENT, _MARK = "#55616e", "#1766b5", "#d2601a"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ecf0",
    "legend.frameon": False,
    **dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "text.color"), _INK),
}
_style_lock = threading.Lock()  # matplotlib's settings are global


def _chart(draw: Callable[..., None]) -> Callable[..., Markup]:
    @wraps(draw)
    def render(*arguments: Any) -> Markup:
        with _style_lock, mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            figure, out = Figure((5.2, 3.1), layout="constrained"), io.StringIO()
            draw(figure.subplots(), *arguments)
            figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return Markup(out.getvalue()[out.getvalue().index("<svg") :])

    return render


def _short(label: str) -> str:
    label = " ".join(label.split())
    return label if len(label) <= 18 else label[:17] + "…"


@_chart
def tradeoff(axes: Any, result: Result, metric: str) -> None:
    sizes, scores = zip(*((subset.n_features, subset.score) for subset in result.tradeoff))
    axes.plot(sizes, scores, "o-", color=_ACCENT, markersize=4, label="best of its size")
    axes.plot(len(result.features.selected), result.search.score, "D", color=_MARK, markersize=8, label="returned")
    axes.set(xlabel="Columns kept", ylabel=f"{metric.capitalize()} in the search")
    if max(sizes) > 60 * min(sizes):
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(loc="lower right")


@_chart
def convergence(axes: Any, result: Result) -> None:
    steps = [(step.evaluations, step.fitness) for step in result.search.history]
    axes.step(*zip(*steps, (result.search.evaluations, steps[-1][1])), "o-", where="post", color=_ACCENT, markersize=3)
    axes.set(xlabel="Evaluations", ylabel="Best fitness (lower is better)", xlim=(0, None))


@_chart
def boxes(axes: Any, cells: list[Cell], measure: str, title: str) -> None:
    axes.figure.set_figheight(max(3.1, 0.8 + 0.26 * len(cells)))
    values, labels = [cell.measures[measure].values for cell in cells], [_short(cell.optimizer) for cell in cells]
    look = {"boxprops": {"facecolor": "#dbe9f7", "edgecolor": _ACCENT}, "medianprops": {"color": _MARK, "linewidth": 2}}
    axes.boxplot(values, tick_labels=labels, orientation="horizontal", patch_artist=True, widths=0.55, **look)
    axes.set(xlabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.invert_yaxis()


@_chart
def curves(axes: Any, cells: list[Cell]) -> None:
    axes.figure.set_figheight(max(3.1, 0.8 + 0.2 * len(cells)))
    lines = [
        axes.plot(np.linspace(0, 100, len(cell.convergence) + 1)[1:], cell.convergence, ["-", "--", ":"][at // 10 % 3])[
            0
        ]
        for at, cell in enumerate(cells)
    ]
    axes.set(xlabel="Budget spent, %", ylabel="Mean best fitness")
    axes.figure.legend(lines, [_short(cell.optimizer) for cell in cells], loc="outside right upper", fontsize=9)
