"""What can go wrong with stored things."""

from swarmsift.errors import SwarmsiftError, quoted


class NotFound(SwarmsiftError):
    def __init__(self, kind: str, identifier: str) -> None:
        super().__init__(
            f"{kind}_not_found", f"There is no {kind} {quoted(identifier)}. Check the id, and the API key."
        )


class Conflict(SwarmsiftError):
    """The thing exists, but its state does not allow this."""


class QueueFull(SwarmsiftError):
    """The owner has as many queued jobs as the operator allows."""


class Unavailable(SwarmsiftError):
    """The request is fine, but this deployment cannot serve it now."""
