"""Which finished jobs still owe their callback."""

from collections.abc import Sequence

import sqlalchemy as sa

from .database import Database, now
from .schema import UNFINISHED, jobs

RETRY_AFTER_S = (2, 5, 30, 300, 1800, 7200, 18_000, 36_000)
_DUE = (jobs.c.callback_due <= now()) & jobs.c.status.not_in(UNFINISHED)


def claim(database: Database, most: int, seconds: float) -> Sequence[sa.Row]:
    """Take the jobs whose callbacks are due. If the sender dies, they come due again after `seconds`."""
    oldest_due = sa.select(jobs.c.id).where(_DUE).order_by(jobs.c.callback_due).limit(most)
    job_ids = [row.id for row in database.rows(oldest_due)]
    if not job_ids:
        return []
    taken = {"callback_due": now() + seconds, "callback_attempts": jobs.c.callback_attempts + 1}
    return database.rows(sa.update(jobs).where(jobs.c.id.in_(job_ids), _DUE).values(taken).returning(jobs))


def record_attempt(database: Database, job: sa.Row, *, delivered: bool) -> None:
    """Schedule the next try, unless this one was delivered or was the last."""
    try_again = not delivered and job.callback_attempts <= len(RETRY_AFTER_S)
    due = now() + RETRY_AFTER_S[job.callback_attempts - 1] if try_again else None
    database.change(sa.update(jobs).where(jobs.c.id == job.id).values(callback_due=due))
