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

from .wording import metric_label

_INK = "#55616e"
_ACCENT = "#1766b5"
_MARK = "#d2601a"
_WIDTH_INCHES = 5.2
_HEIGHT_INCHES = 3.1
_AXIS_INCHES = 0.8  # of the height, for the axis and its label
_LONGEST_LABEL = 18
_LOG_SCALE_RATIO = 60  # sizes that span more would crowd at the left of a linear axis
_LINE_STYLES = ("-", "--", ":")
_COLOURS = 10  # in Matplotlib's cycle, after which the line style changes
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
    """Turn a function that draws on the axes in its first argument into one that returns SVG."""

    @wraps(draw)
    def render(*arguments: Any) -> Markup:
        with _style_lock, mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            figure = Figure((_WIDTH_INCHES, _HEIGHT_INCHES), layout="constrained")
            draw(figure.subplots(), *arguments)
            out = io.StringIO()
            figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        document = out.getvalue()
        return Markup(document[document.index("<svg") :])  # HTML takes no XML prolog

    return render


def _short(label: str) -> str:
    label = " ".join(label.split())
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _fit_height(axes: Any, rows: int, inches_per_row: float) -> None:
    axes.figure.set_figheight(max(_HEIGHT_INCHES, _AXIS_INCHES + inches_per_row * rows))


@_chart
def tradeoff(axes: Any, result: Result) -> None:
    sizes = [subset.n_features for subset in result.tradeoff]
    scores = [subset.score for subset in result.tradeoff]
    axes.plot(sizes, scores, "o-", color=_ACCENT, markersize=4, label="best of its size")
    axes.plot(len(result.features.selected), result.search.score, "D", color=_MARK, markersize=8, label="returned")
    axes.set(xlabel="Columns kept", ylabel=f"{metric_label(result.search.metric)} in the search")
    if max(sizes) > _LOG_SCALE_RATIO * min(sizes):
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(loc="best")


@_chart
def convergence(axes: Any, result: Result) -> None:
    history = result.search.history
    # The last level runs on to the end of the search.
    evaluations = [step.evaluations for step in history] + [result.search.evaluations]
    fitness = [step.fitness for step in history] + [history[-1].fitness]
    axes.step(evaluations, fitness, "o-", where="post", color=_ACCENT, markersize=3)
    axes.set(xlabel="Evaluations", ylabel="Best fitness (lower is better)", xlim=(0, None))


@_chart
def box_plots(axes: Any, cells: list[Cell], measure: str, title: str) -> None:
    _fit_height(axes, len(cells), inches_per_row=0.26)
    values = [cell.measures[measure].values for cell in cells]
    labels = [_short(cell.optimizer) for cell in cells]
    look = {"boxprops": {"facecolor": "#dbe9f7", "edgecolor": _ACCENT}, "medianprops": {"color": _MARK, "linewidth": 2}}
    axes.boxplot(values, tick_labels=labels, orientation="horizontal", patch_artist=True, widths=0.55, **look)
    axes.set(xlabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.invert_yaxis()


@_chart
def mean_convergence(axes: Any, cells: list[Cell]) -> None:
    _fit_height(axes, len(cells), inches_per_row=0.2)
    lines = []
    for number, cell in enumerate(cells):
        percent_spent = np.linspace(0, 100, len(cell.convergence) + 1)[1:]
        style = _LINE_STYLES[number // _COLOURS % len(_LINE_STYLES)]
        lines += axes.plot(percent_spent, cell.convergence, style)
    axes.set(xlabel="Budget spent, %", ylabel="Mean best fitness")
    axes.figure.legend(lines, [_short(cell.optimizer) for cell in cells], loc="outside right upper", fontsize=9)
