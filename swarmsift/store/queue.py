"""What a slot needs to know in order to choose its next job."""

from typing import NamedTuple

import sqlalchemy as sa

from .database import Database, now
from .schema import Lane, Status, jobs


class Waiting(NamedTuple):
    """The first queued job of one owner in one lane."""

    id: str
    owner: str
    lane: Lane
    memory: int
    waited_s: float
    idle_s: float | None  # since the last lease in this owner's lane ran out; None if it never had one


class Running(NamedTuple):
    id: str
    owner: str
    lane: Lane
    memory: int
    started_at: float
    node: str


_IS_QUEUED = jobs.c.status == Status.QUEUED
_LINES = sa.select(jobs.c.owner, jobs.c.lane).where(_IS_QUEUED).distinct().subquery("lines")
_IN_LINE = (jobs.c.owner == _LINES.c.owner) & (jobs.c.lane == _LINES.c.lane)
_FIRST_ID = sa.select(jobs.c.id).where(_IS_QUEUED, _IN_LINE).order_by(jobs.c.turn).limit(1).scalar_subquery()
_LAST_LEASE = sa.select(sa.func.max(jobs.c.lease_until)).where(_IN_LINE).scalar_subquery()
_FIRSTS = sa.select(_FIRST_ID.label("id"), _LAST_LEASE.label("last_lease")).select_from(_LINES).subquery("firsts")
_WAITING = sa.select(
    jobs.c.id, jobs.c.owner, jobs.c.lane, jobs.c.memory, now() - jobs.c.created_at, now() - _FIRSTS.c.last_lease
).join_from(_FIRSTS, jobs, jobs.c.id == _FIRSTS.c.id)
_RUNNING = sa.select(*(jobs.c[name] for name in Running._fields)).where(jobs.c.status == Status.RUNNING)
_ANY_QUEUED = sa.select(jobs.c.id).where(_IS_QUEUED).limit(1)


def any_queued(database: Database) -> bool:
    return bool(database.rows(_ANY_QUEUED))


def waiting(database: Database) -> list[Waiting]:
    return [Waiting(*row) for row in database.rows(_WAITING)]


def running(database: Database) -> list[Running]:
    """On every node."""
    return [Running(*row) for row in database.rows(_RUNNING)]
