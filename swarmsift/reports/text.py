"""A job's result as plain text for a terminal."""

import textwrap

from swarmsift.errors import printable
from swarmsift.selection.result import Baseline, Metrics, Result

from .wording import headline, metric_titles, parameters_text

_MOST_NAMED = 60
_WIDTH = 100


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH)


def _selected_columns(selected: list[str]) -> str:
    text = f"Selected: {', '.join(selected[:_MOST_NAMED])}"
    if len(selected) > _MOST_NAMED:
        text += f", and {len(selected) - _MOST_NAMED} more (see --json)"
    return text


def _metrics_table(metrics: Metrics, baseline: Baseline) -> str:
    lines = [f"{'On unseen rows':18}{'selected':>9}{'95% interval':>16}{'all columns':>13}"]
    for name, title in metric_titles(metrics).items():
        low, high = metrics.intervals[name]
        interval = f"{low:.3f}-{high:.3f}"
        lines.append(f"{title:18}{getattr(metrics, name):9.3f}{interval:>16}{getattr(baseline, name):13.3f}")
    return "\n".join(lines)


def text_report(result: Result) -> str:
    blocks = [
        _paragraph(headline(result)),
        _paragraph(_selected_columns(result.features.selected)),
        # The model goes by its name: its title would load Numba, which a remote run does without.
        printable(
            f"Predicting {result.target} with {result.classifier}, {parameters_text(result)}. Seed {result.seed}."
        ),
    ]
    if result.metrics and result.baseline:
        blocks.append(_metrics_table(result.metrics, result.baseline))
    return "\n\n".join(blocks)
