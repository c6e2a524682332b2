"""`swarmsift select`: runs a job under a progress bar, and prints what it found."""

import argparse
import contextlib
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from tqdm import tqdm

from swarmsift.errors import printable
from swarmsift.progress import Progress
from swarmsift.reports.wording import METRIC_NAMES, headline, parameters_text
from swarmsift.selection.result import Result
from swarmsift.selection.spec import Spec
from swarmsift.tables.readers.options import ReadOptions

from .request import SelectRequest

_MOST_NAMED = 60


def _summary(result: Result) -> Iterator[str]:
    selected = result.features.selected
    more = f", and {len(selected) - _MOST_NAMED} more (see --json)" * (len(selected) > _MOST_NAMED)
    for paragraph in (headline(result), f"Selected: {', '.join(selected[:_MOST_NAMED])}{more}"):
        yield textwrap.fill(printable(paragraph), 100) + "\n"
    yield printable(f"Predicting {result.target}. {parameters_text(result)}. Seed {result.seed}.")
    if result.metrics and result.baseline:
        yield f"\n{'On unseen rows':18}{'selected':>9}{'95% interval':>16}{'all columns':>13}"
        for key, title in METRIC_NAMES.items():
            interval = "{:.3f}-{:.3f}".format(*result.metrics.intervals[key])
            yield f"{title:18}{getattr(result.metrics, key):9.3f}{interval:>16}{getattr(result.baseline, key):13.3f}"


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    with tqdm(total=100, bar_format="{percentage:3.0f}% {bar:30} {elapsed} {desc}", leave=False, disable=None) as bar:

        def show(progress: Progress) -> None:
            bar.n = round(100 * progress.fraction)
            bar.set_description_str(
                progress.best and f"best so far: {progress.best.score:.3f} with {len(progress.best.selected)} columns"
            )

        yield show


def _given(arguments: argparse.Namespace, model: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in model.model_fields and value is not None}


def run(arguments: argparse.Namespace) -> None:
    spec = Spec.parse_json(arguments.spec, "--spec").model_dump(exclude_none=True) | _given(arguments, Spec)
    options = ReadOptions.parse({"target": spec.pop("target", None)} | _given(arguments, ReadOptions))
    if arguments.report and not arguments.report.parent.is_dir():
        raise FileNotFoundError(2, "No such folder", str(arguments.report.parent))
    with contextlib.ExitStack() as stack:
        file, labels = (
            stack.enter_context(arguments.file.open("rb")),
            arguments.labels and stack.enter_context(arguments.labels.open("rb")),
        )
        order, show = (
            SelectRequest(file, arguments.file.name, labels, options, Spec.parse(spec), bool(arguments.report)),
            stack.enter_context(_progress_bar()),
        )
        if arguments.url:
            from .remote import run_remotely

            result, notices, report = run_remotely(order, arguments.url, show)
        else:
            from .local import run_locally

            result, notices, report = run_locally(order, show)
    print(result.model_dump_json() if arguments.json else "\n".join(_summary(result)), flush=True)
    said = {notice.code for notice in result.warnings}
    for notice in [*(notice for notice in notices if notice.code not in said), *result.warnings]:
        print(printable(f"Warning: {notice.message}"), file=sys.stderr)
    if report:
        arguments.report.write_text(report, "utf-8")
