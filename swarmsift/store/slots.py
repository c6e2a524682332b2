"""Which processes are alive and able to run a job."""

import sqlalchemy as sa

from .database import Database, now
from .schema import slots

ANNOUNCE_EVERY_S = 2
_SILENT_AFTER_S = 3 * ANNOUNCE_EVERY_S
_FORGET_AFTER_S = 3600


def announce(database: Database, *, slot_id: str, node: str) -> None:
    """Record that the slot is alive. A new slot also clears out those that died long ago."""
    known = database.change(sa.update(slots).where(slots.c.id == slot_id).values(seen_at=now()))
    if not known:
        database.change(sa.delete(slots).where(slots.c.seen_at < now() - _FORGET_AFTER_S))
        database.change(sa.insert(slots).values(id=slot_id, node=node, seen_at=now()))


def withdraw(database: Database, *, node: str) -> None:
    database.change(sa.delete(slots).where(slots.c.node == node))


def live_nodes(database: Database) -> list[str]:
    """The node of each live slot, so a node appears as often as it has slots."""
    return [row.node for row in database.rows(sa.select(slots.c.node).where(slots.c.seen_at > now() - _SILENT_AFTER_S))]
