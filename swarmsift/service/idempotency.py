"""Makes a request that is sent twice under one Idempotency-Key create only one thing."""

import hashlib
import json
from collections.abc import Callable
from enum import StrEnum
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError

from swarmsift.store.idempotency import KeyedRequest, find_created

from .helpers.tasks import Account, Write
from .uploads import Upload

Asked = TypeVar("Asked", bound=Upload | BaseModel)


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
    prepare: Callable[[Account, Asked, KeyedRequest | None], Write[str]],
    account: Account,
    asked: Asked,
    key: str | None,
) -> Write[str]:
    """The write gives the id of what it makes, or of what the same key and request made before.

    The write that `prepare` returns must remember the keyed request in the transaction that stores its work.
    """
    if key is None:
        return prepare(account, asked, None)
    keyed = KeyedRequest(account.owner, key, fingerprint(operation, asked))
    if earlier_id := find_created(account.database, keyed):
        return Write(lambda: earlier_id)
    create = prepare(account, asked, keyed)

    def create_unless_beaten() -> str:
        try:
            return create.run()
        except IntegrityError:  # a concurrent request with this key may have committed first
            if created_id := find_created(account.database, keyed):
                return created_id
            raise

    return Write(create_unless_beaten)
