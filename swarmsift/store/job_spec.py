"""A spec as it is submitted and stored: the search, and what only the service reads."""

import json
from typing import Annotated, Any

from pydantic import ConfigDict, Field, field_validator

from swarmsift.selection.spec import Spec

_MOST_METADATA_BYTES = 16_384
_DEEPEST_METADATA = 64  # JSON libraries give up at about 200, and ours wraps it in further levels


def _is_deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper_than(one, levels - 1) for one in inner)


class JobOptions(Spec):
    """A job's spec without its dataset."""

    callback_url: Annotated[str, Field(min_length=1, max_length=2000)] | None = None
    """Gets a signed POST when the job is final. The operator must list its host."""
    metadata: dict[str, Any] | None = None
    """Yours; returned as it is."""

    @field_validator("metadata")
    @classmethod
    def _small_and_plain(cls, metadata: dict[str, Any] | None) -> dict[str, Any] | None:
        if _is_deeper_than(metadata, _DEEPEST_METADATA):
            raise ValueError(f"at most {_DEEPEST_METADATA} levels deep")
        if len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()) > _MOST_METADATA_BYTES:
            raise ValueError(f"at most {_MOST_METADATA_BYTES} bytes")
        return metadata

    @property
    def test_dataset_id(self) -> str | None:
        return self.validation.dataset_id if self.validation else None


class JobSpec(JobOptions):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"dataset_id": "ds_0657c3a1f2b4c09d1e7a55b3c2f0"},
                {
                    "dataset_id": "ds_0657c3a1f2b4c09d1e7a55b3c2f0",
                    "optimizer": "imfo",
                    "max_features": 10,
                    "seed": 7,
                },
            ]
        }
    )

    dataset_id: str
