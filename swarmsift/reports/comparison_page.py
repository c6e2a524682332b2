"""A comparison's report."""

import itertools
import math
from typing import Any, NamedTuple

from markupsafe import Markup

from swarmsift.errors import counted
from swarmsift.optimizers.registry import converges
from swarmsift.selection.comparisons.summary import SIGNIFICANCE, Cell, Ranking, Summary, blocks_needed

from .charts import comparison as charts
from .charts.drawing import Key
from .rendering import render
from .wording import metric_label, metric_title

_MOST_CHARTED_TABLES = 20  # each takes two charts' time to draw
_LEAK = "target_leak"
_SCORED_WHERE = {"held_out": "on unseen rows", "search_score": "in the search"}


class Compared(NamedTuple):
    """What a report must know besides the summary."""

    dataset_names: dict[str, str]
    optimizer_names: dict[str, str]  # by label
    job_counts: dict[str, int]  # by status
    preset: str | None
    command: str  # that repeats it


class _TableSection(NamedTuple):
    name: str
    cells: list[Cell]
    boxes: Markup | None = None
    curves: Markup | None = None
    keys: tuple[Key, ...] = ()  # of the curves


def _sections(summary: Summary, compared: Compared, measure: str) -> list[_TableSection]:
    sections: list[_TableSection] = []
    for dataset_id, group in itertools.groupby(summary.results, lambda cell: cell.dataset_id):
        cells = list(group)
        section = _TableSection(compared.dataset_names[dataset_id], cells)
        if len(sections) < _MOST_CHARTED_TABLES:
            where = _SCORED_WHERE.get(measure)
            title = f"{metric_label(cells[0].metric)} {where}" if where else "Fitness (lower is better)"
            section = section._replace(boxes=charts.box_plots(cells, measure, title))
            converging = [cell for cell in cells if converges(compared.optimizer_names[cell.optimizer])]
            if converging and "fitness" in summary.rankings:  # or else each has a formula of its own
                section = section._replace(curves=charts.mean_convergence(converging), keys=charts.keys(converging))
        sections.append(section)
    return sections


def _measure_text(summary: Summary, measure: str) -> str:
    if measure == "fitness":
        return "fitness"
    titles = dict.fromkeys(metric_title(cell.metric) for cell in summary.results)
    return f"{' or '.join(titles)} {_SCORED_WHERE[measure]}"


def _shortfall_text(job_counts: dict[str, int]) -> str | None:
    lost = [
        f"{counted(job_counts[status], 'job')} {status}" for status in ("cancelled", "failed") if status in job_counts
    ]
    if not lost:
        return None
    return f"This comparison is incomplete: {' and '.join(lost)}, of {sum(job_counts.values()):,}."


def _pairs_text(ranking: Ranking, n_tables: int) -> str:
    n_pairs = len(ranking.pairs)
    if not n_pairs:
        return ""
    needed = blocks_needed(n_pairs)
    if ranking.n_blocks >= needed:
        n_clear = sum(pair.p_holm < SIGNIFICANCE for pair in ranking.pairs)
        return f"Pairs that differ clearly: {n_clear} of {n_pairs}."
    if ranking.blocks == "tables":
        return f"No difference can be shown on so few tables: that takes at least {needed}."
    runs = counted(math.ceil(needed / n_tables), "run")
    return (
        f"No difference can be shown with so few runs: that takes at least {runs}{' on each table' * (n_tables > 1)}."
    )


def _headline(summary: Summary, measure: str, n_tables: int, pairs_text: str) -> str:
    if any(notice.code == _LEAK for notice in summary.warnings):
        return "A column may give the target away, so these ranks may say nothing about the methods."
    ranking = summary.rankings[measure]
    best_rank = min(ranking.mean_ranks.values())
    best = [label for label, rank in ranking.mean_ranks.items() if rank == best_rank]
    basis = f"by {_measure_text(summary, measure)}, over {counted(n_tables, 'table')}"
    if len(best) == len(ranking.mean_ranks):
        return f"No method ranked above another {basis}."
    return f"{' and '.join(best)} ranked best of {len(ranking.mean_ranks)} {basis}. {pairs_text}"


def comparison_report(summary: Summary | None, compared: Compared) -> str:
    """There is no summary until the comparison is final."""
    common: dict[str, Any] = {"name": "Comparison", "command": compared.command, "job_counts": compared.job_counts}
    shortfall = summary and _shortfall_text(compared.job_counts)
    if summary is None or not summary.results:
        return render("comparison_standing.html", **common, shortfall=shortfall)
    measure = "held_out" if "held_out" in summary.rankings else next(iter(summary.rankings))
    sections = _sections(summary, compared, measure)
    pairs_text = _pairs_text(summary.rankings[measure], len(sections))
    return render(
        "comparison.html",
        **common,
        headline=shortfall or _headline(summary, measure, len(sections), pairs_text),
        is_incomplete=bool(shortfall),
        preset=compared.preset,
        summary=summary,
        dataset_names=compared.dataset_names,
        measure=measure,
        measure_text=_measure_text(summary, measure),
        pairs_text=pairs_text,
        tables=sections,
    )
