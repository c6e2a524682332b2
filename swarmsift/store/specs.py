"""Stored specs. A long value, such as a list of columns, is kept apart from its job's row.

So the 10,000 jobs of a comparison share one copy of it, and no heartbeat writes it again.
"""

from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from pydantic_core import from_json, to_json

from .database import Database
from .job_spec import JobSpec
from .schema import large_fields

_MOST_INLINE_BYTES = 512


class SplitSpec(NamedTuple):
    small: dict[str, Any]
    large: dict[str, int]  # each field's number among the large values


class LargeValues:
    """Gathers the distinct ones of the specs that are submitted together."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def split(self, spec: JobSpec) -> SplitSpec:
        small = spec.model_dump(mode="json")
        large = {}
        for name, value in small.items():
            if isinstance(value, str | list | dict) and len(text := to_json(value)) > _MOST_INLINE_BYTES:
                large[name] = self._numbers.setdefault(text, len(self._numbers))
        return SplitSpec(small | dict.fromkeys(large), large)

    def insert(self, connection: sa.Connection, holder_id: str) -> None:
        for text, number in self._numbers.items():
            connection.execute(
                large_fields.insert(), {"holder_id": holder_id, "number": number, "value": text.decode()}
            )


def columns(spec: SplitSpec) -> dict[str, str | None]:
    """What a job's row holds of its spec."""
    return {"spec": to_json(spec.small).decode(), "large_fields": to_json(spec.large).decode() if spec.large else None}


def whole(database: Database, job: sa.Row) -> str:
    """The spec of a job's row, as JSON."""
    if job.large_fields is None:
        return job.spec
    numbers = from_json(job.large_fields)
    holder_id = job.comparison_id or job.id
    is_wanted = (large_fields.c.holder_id == holder_id) & large_fields.c.number.in_(numbers.values())
    values = {row.number: row.value for row in database.rows(sa.select(large_fields).where(is_wanted))}
    fields = {name: orjson.Fragment(to_json(value)) for name, value in from_json(job.spec).items()}
    fields |= {name: orjson.Fragment(values[number]) for name, number in numbers.items() if number in values}
    return orjson.dumps(fields).decode()


def erase(connection: sa.Connection, holder_id: str) -> None:
    connection.execute(sa.delete(large_fields).where(large_fields.c.holder_id == holder_id))
