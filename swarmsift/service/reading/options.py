"""What a request may say about its file."""

from pydantic import Field

from ...optimizers.spec import Strict


class ReadOptions(Strict):
    target: str | None = None
    """The label column, by name."""
    target_index: int | None = Field(None, ge=0)
    """The label column, by position from 0."""
