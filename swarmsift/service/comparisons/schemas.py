"""A comparison as it is requested, stored and shown."""

import json
from datetime import datetime
from typing import Annotated, Self

import sqlalchemy as sa
from pydantic import ConfigDict, Field, model_validator
from pydantic_core import to_json

from swarmsift.optimizers.presets import PRESETS
from swarmsift.schemas import Strict
from swarmsift.selection.comparisons.entrants import paper_entrants
from swarmsift.selection.comparisons.summary import Summary
from swarmsift.selection.spec import Spec
from swarmsift.service.responses import public_path, timestamp
from swarmsift.store.job_spec import JobOptions
from swarmsift.store.schema import Status

_MOST_JOBS = 10_000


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
    optimizers: list[Annotated[str, Field(min_length=1)] | Contender] = Field(default=[], max_length=50)
    """Each a name from /v1/optimizers, or a label with settings of its own. By default those of the preset's paper."""
    runs: int = Field(5, ge=1, le=_MOST_JOBS)
    """Run r uses the seed plus r, and so the same splits, for every optimizer. A paper brings its own number."""
    spec: JobOptions = JobOptions()

    @property
    def labels(self) -> list[str]:
        return [entry if isinstance(entry, str) else entry.label for entry in self.optimizers]

    @property
    def specs_by_label(self) -> dict[str, Spec]:
        """Each optimizer's own settings, with its name filled in."""
        specs = {}
        for label, entry in zip(self.labels, self.optimizers):
            spec = Spec() if isinstance(entry, str) else entry.spec
            specs[label] = spec.model_copy(update={"optimizer": spec.optimizer or label})
        return specs

    def _take_the_papers_experiment(self) -> None:
        if self.spec.preset is None:
            raise ValueError("optimizers: name at least one, or a preset in spec")
        self.optimizers = [Contender(label=label, spec=own) for label, own in paper_entrants(self.spec.preset).items()]
        if "runs" not in self.model_fields_set:
            self.runs = PRESETS[self.spec.preset].runs

    @model_validator(mode="after")
    def _distinct_and_bounded(self) -> Self:
        if not self.optimizers:
            self._take_the_papers_experiment()
        if len(set(self.labels)) < len(self.labels) or len(set(self.dataset_ids)) < len(self.dataset_ids):
            raise ValueError("dataset_ids, and the optimizers' labels, must each be distinct")
        if (count := len(self.dataset_ids) * len(self.optimizers) * self.runs) > _MOST_JOBS:
            raise ValueError(f"that makes {count} jobs, and a comparison holds at most {_MOST_JOBS}")
        return self


class Description(ComparisonRequest):
    """What is stored of a comparison when it is created."""

    dataset_names: dict[str, str]
    job_ids: list[str]
    """By run, then table, then optimizer."""


class Comparison(Description):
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


def comparison_path(comparison_id: str) -> str:
    return public_path(f"/v1/comparisons/{comparison_id}")


def comparison_json(row: sa.Row, job_counts: dict[str, int], summary: Summary | None = None) -> bytes:
    """The row as a `Comparison`."""
    path = comparison_path(row.id)
    links = {"self": path, "cancel": f"{path}/cancel", "summary_csv": f"{path}/summary.csv", "report": f"{path}/report"}
    comparison = {
        "id": row.id,
        "status": row.status,
        "jobs": job_counts,
        "created_at": timestamp(row.created_at),
        "links": links,
    }
    if summary:
        comparison["summary"] = summary
    return to_json(comparison | json.loads(row.description))
