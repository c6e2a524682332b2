"""What a job reports while it runs."""

from swarmsift.schemas import Documented


class Best(Documented):
    score: float
    selected: list[str]


class Progress(Documented):
    fraction: float = 0
    eta_s: float | None = None
    evaluations: int = 0
    """Of all the job's searches so far."""
    best: Best | None = None
    """Of the search on all rows, which runs first."""
