"""Which finished jobs still owe their callback."""

from collections import defaultdict

import sqlalchemy as sa

from .database import Database, now
from .schema import UNFINISHED, jobs

_DUE = (jobs.c.callback_due <= now()) & jobs.c.status.not_in(UNFINISHED)


def due_by_owner(database: Database, most_each: int) -> dict[str, list[str]]:
    """The ids of each owner's jobs whose callbacks have been due the longest."""
    # Materialized, or SQLite would read every job in the order of owners, even when nothing is due.
    due = sa.select(jobs.c.id, jobs.c.owner, jobs.c.callback_due).where(_DUE).cte().prefix_with("MATERIALIZED")
    place = sa.func.row_number().over(partition_by=due.c.owner, order_by=due.c.callback_due)
    placed = sa.select(due.c.id, due.c.owner, place.label("place")).subquery()
    job_ids = defaultdict(list)
    for row in database.rows(sa.select(placed).where(placed.c.place <= most_each).order_by(placed.c.place)):
        job_ids[row.owner].append(row.id)
    return job_ids


def claim(database: Database, job_id: str, seconds: float) -> sa.Row | None:
    """Take the job's callback, unless another sender has. If this one dies, it comes due again after `seconds`."""
    taken = {"callback_due": now() + seconds, "callback_attempts": jobs.c.callback_attempts + 1}
    claimed = database.rows(sa.update(jobs).where(jobs.c.id == job_id, _DUE).values(taken).returning(jobs))
    return claimed[0] if claimed else None


def record_attempt(database: Database, job_id: str, retry_in_s: float | None) -> None:
    """Schedule the next try, or with None, no more."""
    due = None if retry_in_s is None else now() + retry_in_s
    database.change(sa.update(jobs).where(jobs.c.id == job_id).values(callback_due=due))
