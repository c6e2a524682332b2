"""A job's result as plain text for a terminal."""

import textwrap

from swarmsift.errors import printable
from swarmsift.selection.result import Baseline, Metrics, Result

from .wording import (
    headline,
    joined_bounds,
    kept_best_first,
    metric_titles,
    parameters_text,
    plain_figure,
    positive_class_text,
)

_MOST_NAMED = 60
_WIDTH = 100
_GAP = 3  # between the columns of the table


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH)


def _selected_columns(selected: list[str]) -> str:
    text = f"Selected: {', '.join(selected[:_MOST_NAMED])}"
    if len(selected) > _MOST_NAMED:
        text += f", and {len(selected) - _MOST_NAMED} more (see --json)"
    return text


def _metrics_table(metrics: Metrics, baseline: Baseline) -> str:
    rows = [["On unseen rows", "selected", "95% interval", "all columns"]]
    for name, title in metric_titles(metrics).items():
        low, high = (plain_figure(bound, name) for bound in metrics.intervals[name])
        with_subset, with_all = (plain_figure(getattr(measured, name), name) for measured in (metrics, baseline))
        rows.append([title, with_subset, joined_bounds(low, high, "-"), with_all])
    title_width, *widths = (max(map(len, column)) for column in zip(*rows))
    return "\n".join(
        title.ljust(title_width) + "".join(cell.rjust(width + _GAP) for cell, width in zip(cells, widths))
        for title, *cells in rows
    )


def text_report(result: Result) -> str:
    blocks = [
        _paragraph(headline(result)),
        _paragraph(_selected_columns(kept_best_first(result))),
        # The model goes by its name: its title would load Numba, which a remote run does without.
        printable(
            f"Predicting {result.target} with {result.classifier}, {parameters_text(result)}. Seed {result.seed}."
        ),
    ]
    if positive_class := positive_class_text(result):
        blocks.append(_paragraph(positive_class))
    if result.metrics and result.baseline:
        blocks.append(_metrics_table(result.metrics, result.baseline))
    return "\n\n".join(blocks)
