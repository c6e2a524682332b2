"""A dataset as the API shows it."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict

from swarmsift.schemas import Documented, Notice
from swarmsift.tables.table import Column


class Samples(Documented):
    name: str
    values: list[str]
    """The column's first few distinct ones, as they were read."""


class Dataset(Documented):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "id": "ds_0657c3a1f2b4c09d1e7a55b3c2f0",
                    "name": "tumours.csv",
                    "format": "csv",
                    "read_as": {"encoding": "utf-8", "delimiter": ",", "decimal": ".", "header": True},
                    "n_rows": 569,
                    "target": "class",
                    "classes": {"B": 357, "M": 212},
                    "columns": [
                        {"name": "radius", "kind": "numeric", "missing": 0},
                        {"name": "class", "kind": "categorical", "missing": 0},
                    ],
                    "warnings": [],
                    "created_at": "2027-01-02T10:00:00Z",
                }
            ]
        }
    )

    id: str
    name: str
    format: str
    read_as: dict[str, Any]
    """The encoding, delimiter, decimal mark, header or sheet that was used. An upload can set each."""
    n_rows: int
    target: str | None
    """Null when it cannot be told."""
    classes: dict[str, int]
    columns: list[Column]
    warnings: list[Notice]
    created_at: datetime
