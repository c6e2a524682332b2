"""Remembers what each Idempotency-Key created, for as long as that exists."""

from typing import NamedTuple

import sqlalchemy as sa

from swarmsift.errors import InvalidInput

from .database import Database
from .schema import idempotency_keys as keys


class KeyedRequest(NamedTuple):
    """A request that came with an Idempotency-Key. The fingerprint is a hash of what it asks for."""

    owner: str
    key: str
    fingerprint: str


def find_created(database: Database, request: KeyedRequest) -> str | None:
    """The id of what the same request created before."""
    for row in database.rows(sa.select(keys).where(keys.c.owner == request.owner, keys.c.key == request.key)):
        if row.fingerprint != request.fingerprint:
            raise InvalidInput(
                "idempotency_key_reused", "Idempotency-Key: this key was used for another request. Send a new one."
            )
        return row.created_id
    return None


def remember(connection: sa.Connection, request: KeyedRequest | None, created_id: str) -> None:
    """Record what the request created, if it has a key. Raises IntegrityError when the same key got there first."""
    if request:
        connection.execute(sa.insert(keys), {**request._asdict(), "created_id": created_id})


def forget(connection: sa.Connection, created_id: str) -> None:
    connection.execute(sa.delete(keys).where(keys.c.created_id == created_id))
