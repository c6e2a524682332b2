"""`swarmsift select`: runs a job under a progress bar, and prints what it found."""

import argparse
import contextlib
import errno
import sys
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from tqdm import tqdm

from swarmsift.errors import InvalidInput, counted, printable
from swarmsift.progress import Progress
from swarmsift.reports.text import text_report
from swarmsift.selection.spec import Spec
from swarmsift.tables.readers.options import ReadOptions

from .request import Outcome, SelectRequest, ShowProgress


@contextlib.contextmanager
def _progress_bar() -> Iterator[ShowProgress]:
    with tqdm(total=100, bar_format="{percentage:3.0f}% {bar:30} {elapsed} {desc}", leave=False, disable=None) as bar:

        def show(progress: Progress) -> None:
            best = progress.best
            bar.n = round(100 * progress.fraction)
            bar.set_description_str(
                f"best so far: {best.score:.3f} with {counted(len(best.selected), 'column')}" if best else ""
            )

        yield show


def _flags_for(model: type[BaseModel], arguments: argparse.Namespace) -> dict[str, Any]:
    """The given flags that are fields of the model."""
    return {name: value for name, value in vars(arguments).items() if name in model.model_fields and value is not None}


def _no_held_out_rows() -> InvalidInput:
    return InvalidInput("no_validation", "--predictions needs held-out rows. Set a validation other than none.")


@contextlib.contextmanager
def _open_request(arguments: argparse.Namespace) -> Iterator[SelectRequest]:
    spec_fields = Spec.parse_json(arguments.spec, "--spec").model_dump(exclude_none=True) | _flags_for(Spec, arguments)
    if arguments.repeats is not None:
        spec_fields["validation"] = spec_fields.get("validation", {}) | {"repeats": arguments.repeats}
    if arguments.predictions and spec_fields.get("validation", {}).get("method") == "none":
        raise _no_held_out_rows()
    target = spec_fields.pop("target", None)  # the reader takes it, and the job follows the table
    options = ReadOptions.parse({"target": target} | _flags_for(ReadOptions, arguments))
    with contextlib.ExitStack() as files:
        yield SelectRequest(
            file=files.enter_context(arguments.file.open("rb")),
            name=arguments.file.name,
            labels=files.enter_context(arguments.labels.open("rb")) if arguments.labels else None,
            options=options,
            spec=Spec.parse(spec_fields),
            wants_report=arguments.report is not None,
            wants_predictions=arguments.predictions is not None,
        )


def _run_job(request: SelectRequest, url: str | None, show: ShowProgress) -> Outcome:
    """The imports are late, so that a remote run loads no numeric library."""
    if url:
        from .remote import run_remotely

        return run_remotely(request, url, show)
    from .local import run_locally

    return run_locally(request, show)


def run(arguments: argparse.Namespace) -> None:
    for path in (arguments.report, arguments.predictions):
        if path and not path.parent.is_dir():  # found out before the job, not after it
            raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    with _open_request(arguments) as request, _progress_bar() as show:
        outcome = _run_job(request, arguments.url, show)
    print(outcome.result.model_dump_json() if arguments.json else text_report(outcome.result), flush=True)
    for notice in outcome.result.warnings:
        print(printable(f"Warning: {notice.message}"), file=sys.stderr)
    if outcome.report:
        arguments.report.write_text(outcome.report, "utf-8")
    if arguments.predictions:
        if outcome.predictions is None:  # a preset can turn the validation off
            raise _no_held_out_rows()
        arguments.predictions.write_text(outcome.predictions, "utf-8", newline="")
