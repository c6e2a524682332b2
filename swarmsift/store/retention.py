"""Removes what is older than the operator's retention time, and bytes that a crash left without an owner."""

import contextlib

import sqlalchemy as sa

from . import comparisons, datasets, jobs, schema, tables
from .database import Database, age_s, now
from .errors import Conflict, NotFound

_LONGEST_UPLOAD_S = 3600


def expire(database: Database, days: float) -> None:
    """A job's age counts from its end, and a dataset stays while any job that used it does."""
    cutoff, member = now() - days * 86_400, schema.jobs.c
    groups, uploads = schema.comparisons.c, schema.datasets.c
    recent = sa.exists().where(
        member.comparison_id == groups.id, member.finished_at.is_(None) | (member.finished_at >= cutoff)
    )
    unused = ~sa.exists().where(member.dataset_id == uploads.id) & ~sa.exists().where(
        member.test_dataset_id == uploads.id
    )
    for delete, name, columns, old in (
        (jobs.delete, "job_id", member, (member.finished_at < cutoff) & member.comparison_id.is_(None)),
        (comparisons.delete, "comparison_id", groups, (groups.created_at < cutoff) & ~recent),
        (datasets.delete, "dataset_id", uploads, (uploads.created_at < cutoff) & unused),
    ):
        for row in database.rows(sa.select(columns.id, columns.owner).where(old)):
            with contextlib.suppress(NotFound, Conflict):
                delete(database, owner=row.owner, **{name: row.id})


def sweep(database: Database) -> None:
    holder = schema.parts.c.holder_id
    unowned = (~sa.exists().where(table.c.id == holder) for table in (schema.datasets, schema.jobs))
    for (holder_id,) in database.rows(sa.select(holder).distinct().where(*unowned)):
        if age_s(holder_id) > _LONGEST_UPLOAD_S:
            tables.erase(database, holder_id)
