"""The query parameters and headers that several routes take."""

from typing import Annotated

from fastapi import Header, Query

_ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"

Wait = Annotated[
    float, Query(ge=0, le=600, description="Hold the answer for up to this many seconds, until the work is final.")
]
Limit = Annotated[int, Query(ge=1, le=1000, description="Items on a page, newest first.")]
After = Annotated[str | None, Query(pattern=_ID_PATTERN, description="The `next` of the page before.")]
DatasetFilter = Annotated[str | None, Query(pattern=_ID_PATTERN)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern=r"^[ -~]{1,255}$", description="Sent again with the same request, it returns what the first created."
    ),
]
