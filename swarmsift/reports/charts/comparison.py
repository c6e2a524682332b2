"""Charts of several optimizers on one table."""

from typing import Any

import numpy as np

from swarmsift.reports.wording import display_width
from swarmsift.selection.comparisons.summary import Cell

from .drawing import ACCENT, MARK, WIDE, Key, chart, resize

_LINE_WIDTH = 24  # in letters
_INCHES_PER_LETTER = 0.085
_INCHES_PER_LINE = 0.17
_AXIS_INCHES = 0.8  # of the height, for the axis and its label


def _lines(label: str) -> list[str]:
    """The whole label, broken at spaces where it can be."""
    lines = [""]
    for letter in " ".join(label.split()):
        if display_width(lines[-1] + letter) > _LINE_WIDTH:
            start, _, last_word = lines[-1].rpartition(" ")
            lines[-1:] = [start, last_word] if start else [lines[-1], ""]
        lines[-1] += letter
    return [line.strip() for line in lines]


@chart(WIDE)
def box_plots(axes: Any, cells: list[Cell], measure: str, title: str) -> None:
    labels = [_lines(cell.optimizer) for cell in cells]
    widest = max(display_width(line) for lines in labels for line in lines)
    row_inches = (max(map(len, labels)) + 0.6) * _INCHES_PER_LINE
    width, least_height = WIDE
    resize(axes, (width, max(least_height, _AXIS_INCHES + row_inches * len(cells))), 0.3 + widest * _INCHES_PER_LETTER)
    axes.boxplot(
        [cell.measures[measure].values for cell in cells],
        tick_labels=["\n".join(lines) for lines in labels],
        orientation="horizontal",
        patch_artist=True,
        widths=0.55,
        boxprops={"facecolor": "#dbe9f7", "edgecolor": ACCENT},
        medianprops={"color": MARK, "linewidth": 2},
    )
    axes.set(xlabel=title)
    axes.locator_params(axis="x", nbins=4)
    axes.invert_yaxis()


def keys(cells: list[Cell]) -> tuple[Key, ...]:
    return tuple(Key.of(number, cell.optimizer) for number, cell in enumerate(cells))


@chart(WIDE)
def mean_convergence(axes: Any, cells: list[Cell]) -> None:
    for cell, key in zip(cells, keys(cells)):
        percent_spent = np.linspace(0, 100, len(cell.convergence) + 1)[1:]
        axes.plot(percent_spent, cell.convergence, **key.line)
    axes.set(xlabel="Budget spent, %", ylabel="Mean best fitness")
