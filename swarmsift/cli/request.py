"""What `swarmsift select` asks for and gets back, wherever the job runs."""

from collections.abc import Callable
from typing import IO, NamedTuple

from swarmsift.progress import Progress
from swarmsift.selection.result import Result
from swarmsift.selection.spec import Spec
from swarmsift.tables.readers.options import ReadOptions

ShowProgress = Callable[[Progress], None]


class SelectRequest(NamedTuple):
    file: IO[bytes]
    name: str
    labels: IO[bytes] | None
    options: ReadOptions
    spec: Spec
    wants_report: bool
    wants_predictions: bool


class Outcome(NamedTuple):
    result: Result
    report: str | None
    predictions: str | None  # as CSV
