"""Makes a request that is sent twice under one Idempotency-Key create only one thing."""

import hashlib
import json
from collections.abc import Callable
from enum import StrEnum
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError

from swarmsift.store.idempotency import KeyedRequest, find_created

from .context import Caller
from .uploads import Upload

Body = TypeVar("Body", bound=Upload | BaseModel)


class Operation(StrEnum):
    """These texts are hashed into stored fingerprints. If one changes, keys that users hold stop replaying."""

    CREATE_DATASET = "create_dataset"
    CREATE_JOB = "create_job"
    CREATE_DATASET_AND_JOB = "create_dataset_and_job"
    CREATE_COMPARISON = "create_comparison"


def fingerprint(operation: Operation, body: Upload | BaseModel) -> str:
    """Hash what a request asks for. A new field of a body must default to None, or stored hashes stop matching."""
    if isinstance(body, Upload):
        content = body.digest()
    else:
        content = json.dumps(body.model_dump(exclude_none=True), sort_keys=True)
    return hashlib.sha256(f"{operation} {content}".encode()).hexdigest()


def create_once(
    operation: Operation,
    create: Callable[[Caller, Body, KeyedRequest | None], str],
    caller: Caller,
    body: Body,
    key: str | None,
) -> str:
    """Return the id of what `create` makes, or of what the same key and request made before.

    `create` must remember the keyed request in the transaction that stores its work.
    """
    if key is None:
        return create(caller, body, None)
    keyed = KeyedRequest(caller.owner, key, fingerprint(operation, body))
    try:
        return find_created(caller.database, keyed) or create(caller, body, keyed)
    except IntegrityError:  # a concurrent request with this key may have committed first
        if created_id := find_created(caller.database, keyed):
            return created_id
        raise
