"""What can go wrong with stored things."""

from swarmsift.errors import SwarmsiftError, quoted


class NotFound(SwarmsiftError):
    def __init__(self, kind: str, identifier: str) -> None:
        super().__init__(
            f"{kind}_not_found", f"There is no {kind} {quoted(identifier)}. Check the id, and the API key."
        )


class Conflict(SwarmsiftError):
    pass


class QueueFull(SwarmsiftError):
    pass


class Unavailable(SwarmsiftError):
    pass
