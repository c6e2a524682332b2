"""What a running job has computed so far, appended a few seconds at a time. Plain arrays: nothing is pickled."""

import io
import zlib

import numpy as np
import sqlalchemy as sa

from swarmsift import __version__

from .database import Database
from .schema import checkpoints

Entries = list[tuple[bytes, np.ndarray]]
_KEY_BYTES = 16  # of the digests under which a job files its outcomes


def pack(entries: Entries) -> bytes:
    out = io.BytesIO()
    for key, outcome in entries:
        out.write(key)
        np.save(out, outcome, allow_pickle=False)
    return zlib.compress(out.getbuffer(), 1)


def append(connection: sa.Connection, job_id: str, packed: bytes) -> None:
    connection.execute(sa.insert(checkpoints), {"job_id": job_id, "version": __version__, "data": packed})


def load(database: Database, job_id: str) -> dict[bytes, np.ndarray]:
    """Return the job's saved outcomes by key. Another version's are ignored, since it may compute other scores."""
    query = sa.select(checkpoints.c.data).where(checkpoints.c.job_id == job_id, checkpoints.c.version == __version__)
    saved = {}
    for (packed,) in database.rows(query):
        entries = io.BytesIO(zlib.decompress(packed))
        while key := entries.read(_KEY_BYTES):
            saved[key] = np.load(entries, allow_pickle=False)
    return saved


def discard(connection: sa.Connection, job_ids: list[str]) -> None:
    if job_ids:
        connection.execute(sa.delete(checkpoints).where(checkpoints.c.job_id.in_(job_ids)))
