"""The summary of a final comparison, and its CSV tables."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Literal

from swarmsift.selection.comparisons.summary import Pair, Run, Summary, summarise
from swarmsift.service.helpers.tasks import Account, Write
from swarmsift.service.spreadsheets import csv_text
from swarmsift.store import comparisons, jobs, results

from .schemas import Description

SummaryPart = Literal["results", "ranks", "pairs"]
_Rows = Iterator[Sequence[object]]


def _shares_fitness(account: Account, description: Description) -> bool:
    """Under a preset, some optimizers keep a formula of their own."""
    first_jobs = description.job_ids[: len(description.labels)]
    specs = [json.loads(jobs.get(account.database, owner=account.owner, job_id=one).spec) for one in first_jobs]
    return len({(spec["fitness"], spec["size_weight"]) for spec in specs}) == 1


def _summarise_jobs(account: Account, description: Description) -> Summary:
    in_job_order = itertools.product(range(description.runs), description.dataset_ids, description.labels)
    places = dict(zip(description.job_ids, in_job_order))
    runs = {}
    for job_id, result in results.of_jobs(account.database, description.job_ids):
        number, dataset_id, label = places[job_id]
        runs[job_id] = Run.of(dataset_id, label, number, result)
    in_order = [runs[job_id] for job_id in description.job_ids if job_id in runs]
    return summarise(in_order, description.labels, _shares_fitness(account, description))


def summarise_if_missing(account: Account, comparison_id: str) -> Write[None] | None:
    """Of a final comparison."""
    comparison = comparisons.get(account.database, owner=account.owner, comparison_id=comparison_id)
    if comparison.summary is not None:
        return None
    description = Description.model_validate_json(comparison.description)
    summary_json = _summarise_jobs(account, description).model_dump_json()
    return Write(lambda: comparisons.save_summary(account.database, comparison_id, summary_json))


def _result_rows(summary: Summary, dataset_names: dict[str, str]) -> _Rows:
    """A table has no figures for the metrics of another task."""
    measures = dict.fromkeys(measure for cell in summary.results for measure in cell.measures)
    columns = list(itertools.product(measures, ("best", "mean", "std")))
    titles = [f"{measure}_{figure}" for measure, figure in columns]
    yield ["dataset_id", "dataset", "optimizer", "runs", *titles, "metric"]
    for cell in summary.results:
        figures = [getattr(cell.measures.get(measure), figure, None) for measure, figure in columns]
        yield [cell.dataset_id, dataset_names[cell.dataset_id], cell.optimizer, cell.runs, *figures, cell.metric]


def _rank_rows(summary: Summary) -> _Rows:
    yield ["measure", "optimizer", "mean_rank", "friedman_p_value"]
    for measure, ranking in summary.rankings.items():
        p_value = ranking.friedman.p_value if ranking.friedman else None
        for optimizer, mean_rank in ranking.mean_ranks.items():
            yield [measure, optimizer, mean_rank, p_value]


def _pair_rows(summary: Summary) -> _Rows:
    yield ["measure", *Pair.model_fields]
    for measure, ranking in summary.rankings.items():
        for pair in ranking.pairs:
            yield [measure, *dict(pair).values()]


def summary_csv(summary: Summary, dataset_names: dict[str, str], part: SummaryPart) -> str:
    match part:
        case "results":
            return csv_text(_result_rows(summary, dataset_names))
        case "ranks":
            return csv_text(_rank_rows(summary))
        case "pairs":
            return csv_text(_pair_rows(summary))
