"""Which processes are alive and able to run a job."""

import sqlalchemy as sa

from .database import Database, now
from .schema import slots

ANNOUNCE_EVERY_S = 2
_SILENT_AFTER_S = 3 * ANNOUNCE_EVERY_S


def announce(database: Database, *, slot_id: str, node: str) -> None:
    if not database.change(sa.update(slots).where(slots.c.id == slot_id).values(seen_at=now())):
        database.change(sa.delete(slots).where(slots.c.seen_at < now() - 3600))
        database.change(sa.insert(slots).values(id=slot_id, node=node, seen_at=now()))


def withdraw(database: Database, *, node: str) -> None:
    database.change(sa.delete(slots).where(slots.c.node == node))


def live_nodes(database: Database) -> list[str]:
    """One entry for each live slot."""
    return [row.node for row in database.rows(sa.select(slots.c.node).where(slots.c.seen_at > now() - _SILENT_AFTER_S))]
