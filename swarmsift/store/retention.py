"""Removes what is older than the operator's retention time, and bytes that a crash left without an owner."""

import contextlib
from collections.abc import Sequence

import sqlalchemy as sa

from . import comparisons, datasets, jobs, schema, tables
from .database import Database, age_s, now
from .errors import Conflict, NotFound

DAY_S = 86_400
_LONGEST_UPLOAD_S = 3600  # younger parts may belong to a dataset that is still being stored
_JOB = schema.jobs.c
_COMPARISON = schema.comparisons.c
_DATASET = schema.datasets.c


def _ids_and_owners(database: Database, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> Sequence[sa.Row]:
    return database.rows(sa.select(table.c.id, table.c.owner).where(*conditions))


def expire(database: Database, days: float) -> None:
    """A job's age counts from its end, and a dataset stays while any job that used it does."""
    cutoff = now() - days * DAY_S
    unless_changed_meanwhile = contextlib.suppress(NotFound, Conflict)

    for row in _ids_and_owners(database, schema.jobs, _JOB.finished_at < cutoff, _JOB.comparison_id.is_(None)):
        with unless_changed_meanwhile:
            jobs.delete(database, owner=row.owner, job_id=row.id)

    job_is_recent = _JOB.finished_at.is_(None) | (_JOB.finished_at >= cutoff)
    has_recent_job = sa.exists().where(_JOB.comparison_id == _COMPARISON.id, job_is_recent)
    for row in _ids_and_owners(database, schema.comparisons, _COMPARISON.created_at < cutoff, ~has_recent_job):
        with unless_changed_meanwhile:
            comparisons.delete(database, owner=row.owner, comparison_id=row.id)

    trained_on = sa.exists().where(_JOB.dataset_id == _DATASET.id)
    tested_on = sa.exists().where(_JOB.test_dataset_id == _DATASET.id)
    for row in _ids_and_owners(database, schema.datasets, _DATASET.created_at < cutoff, ~trained_on, ~tested_on):
        with unless_changed_meanwhile:
            datasets.delete(database, owner=row.owner, dataset_id=row.id)


def sweep(database: Database) -> None:
    """Erase the tables whose dataset or job does not exist."""
    holder = schema.parts.c.holder_id
    held_by_dataset = sa.exists().where(_DATASET.id == holder)
    held_by_job = sa.exists().where(_JOB.id == holder)
    for (holder_id,) in database.rows(sa.select(holder).distinct().where(~held_by_dataset, ~held_by_job)):
        if age_s(holder_id) > _LONGEST_UPLOAD_S:
            tables.erase(database, holder_id)
