"""Fans a comparison out to ordinary jobs, and sums them up when they are done."""

import itertools
import secrets
from datetime import datetime
from typing import Annotated, Self

import sqlalchemy as sa
from pydantic import ConfigDict, Field, model_validator

from swarmsift.errors import InvalidInput, quoted
from swarmsift.schemas import Strict
from swarmsift.selection.comparisons.entrants import fair_specs
from swarmsift.selection.comparisons.summary import Run, Summary, summarise
from swarmsift.selection.result import Result
from swarmsift.selection.spec import Spec
from swarmsift.service.context import Caller
from swarmsift.service.jobs.submission import settled_spec, submission
from swarmsift.service.views import Dataset, moment, spliced
from swarmsift.store import comparisons, datasets, idempotency
from swarmsift.store.database import Database, new_id
from swarmsift.store.job_spec import JobOptions, JobSpec
from swarmsift.store.schema import Status

_MOST_JOBS = 10_000
_SEEDS = 2**53


class Contender(Strict):
    label: Annotated[str, Field(min_length=1, max_length=100)]
    spec: Spec = Spec()
    """Its optimizer (by default the label) and that optimizer's own settings."""


class ComparisonRequest(Strict):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "dataset_ids": ["ds_0657c3a1f2b4c09d1e7a55b3c2f0"],
                    "optimizers": [
                        "imfo",
                        "random",
                        {"label": "big pso", "spec": {"optimizer": "pso", "population": 50}},
                    ],
                    "runs": 10,
                    "spec": {"max_evaluations": 1000},
                }
            ]
        }
    )

    dataset_ids: list[str] = Field(min_length=1, max_length=200)
    optimizers: list[Annotated[str, Field(min_length=1)] | Contender] = Field(min_length=1, max_length=50)
    runs: int = Field(5, ge=1, le=_MOST_JOBS)
    """Run r uses the seed plus r, and so the same splits, for every optimizer."""
    spec: JobOptions = JobOptions()

    @property
    def labels(self) -> list[str]:
        return [entry if isinstance(entry, str) else entry.label for entry in self.optimizers]

    @model_validator(mode="after")
    def _distinct_and_bounded(self) -> Self:
        if len(set(self.labels)) < len(self.labels) or len(set(self.dataset_ids)) < len(self.dataset_ids):
            raise ValueError("dataset_ids, and the optimizers' labels, must each be distinct")
        if (count := len(self.dataset_ids) * len(self.optimizers) * self.runs) > _MOST_JOBS:
            raise ValueError(f"that makes {count} jobs, and a comparison holds at most {_MOST_JOBS}")
        return self


class Described(ComparisonRequest):
    dataset_names: dict[str, str]
    job_ids: list[str]
    """By run, then table, then optimizer."""


class Comparison(Described):
    model_config = ConfigDict(json_schema_extra=None)

    id: str
    status: Status
    """`succeeded` when every job did."""
    jobs: dict[str, int]
    """How many are in each status."""
    created_at: datetime
    links: dict[str, str]
    summary: Summary | None = None
    """Once it is final. Lists leave it out."""


def _contenders(request: ComparisonRequest) -> dict[str, Spec]:
    owns = [Spec() if isinstance(entry, str) else entry.spec for entry in request.optimizers]
    return {
        label: own.model_copy(update={"optimizer": own.optimizer or label}) for label, own in zip(request.labels, owns)
    }


def create_comparison(caller: Caller, request: ComparisonRequest, repeatable: idempotency.Request | None) -> str:
    if request.spec.seed is None:
        request.spec.seed = secrets.randbelow(2**31)
    fair, first_runs, names = fair_specs(request.spec, _contenders(request)), [], {}
    for dataset_id in request.dataset_ids:
        stored = datasets.get(caller.database, owner=caller.owner, dataset_id=dataset_id)
        names[dataset_id] = Dataset.model_validate_json(stored.description).name
        table = datasets.load(caller.database, owner=caller.owner, dataset_id=dataset_id)
        for label, spec in fair.items():
            try:
                first_runs.append(settled_spec(caller, request.spec.model_copy(update=dict(spec)), dataset_id, table))
            except InvalidInput as error:
                raise InvalidInput(
                    error.code, f"{quoted(label)} on {quoted(names[dataset_id])}: {error.detail}"
                ) from None
    specs: dict[str, JobSpec] = {
        new_id("job"): spec.model_copy(update={"seed": (request.spec.seed + run) % _SEEDS})
        for run, (spec, _) in itertools.product(range(request.runs), first_runs)
    }
    comparison_id, described = new_id("cmp"), Described(**dict(request), dataset_names=names, job_ids=list(specs))
    with caller.database.transaction() as connection:
        idempotency.remember(connection, repeatable, comparison_id)
        queued = submission(caller, specs, request.runs * sum(max(seconds, 0.1) for _, seconds in first_runs))
        comparisons.add(connection, queued, comparison_id=comparison_id, description=described.model_dump_json())
    caller.service.wake_workers(len(specs))
    return comparison_id


def summary_json(database: Database, row: sa.Row) -> str:
    """Of a final comparison. The first reader works it out."""
    if row.summary:
        return row.summary
    described = Described.model_validate_json(row.description)
    places = dict(
        zip(described.job_ids, itertools.product(range(described.runs), described.dataset_ids, described.labels))
    )
    runs = {}
    for job_id, result in comparisons.job_results(database, described.job_ids):
        number, dataset_id, label = places[job_id]
        runs[job_id] = Run.of(dataset_id, label, number, Result.model_validate_json(result))
    summary = summarise([runs[job_id] for job_id in places if job_id in runs], described.labels).model_dump_json()
    comparisons.save_summary(database, row.id, summary)
    return summary


def comparison_json(database: Database, row: sa.Row, *, with_summary: bool = True) -> tuple[str, Status]:
    (status, counts), path = comparisons.standing(database, row.id), f"/v1/comparisons/{row.id}"
    links = {"self": path, "cancel": f"{path}/cancel", "summary_csv": f"{path}/summary.csv", "report": f"{path}/report"}
    fields = {"id": row.id, "status": status, "jobs": counts, "created_at": moment(row.created_at), "links": links}
    summary = {"summary": summary_json(database, row)} if with_summary and status.is_final else {}
    return f"{spliced(fields, **summary)[:-1]},{row.description[1:]}", status
