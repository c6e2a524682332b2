"""Runs a `select` order in this process. Nothing is stored."""

import json
import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from swarmsift.control import Control
from swarmsift.progress import Progress
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.settings import load_settings
from swarmsift.tables.readers.reader import read_table

from .request import Outcome, SelectRequest


def _command(order: SelectRequest, spec: dict) -> str:
    words = ["swarmsift", "select", order.name, *(["--labels", str(order.labels.name)] if order.labels else [])]
    for name, value in order.options.model_dump(exclude_defaults=True).items():
        flag = name.replace("_", "-")
        words += (
            [f"--{'' if value else 'no-'}{flag}"]
            if isinstance(value, bool)
            else [f"--{flag}", json.dumps(value) if name == "kinds" else str(value)]
        )
    return shlex.join([*words, "--spec", json.dumps(spec, ensure_ascii=False)])


def run_locally(order: SelectRequest, show: Callable[[Progress], None]) -> Outcome:
    settings = load_settings()
    reading = read_table(
        order.file, order.name, order.options, settings, (order.labels, "labels") if order.labels else None
    )
    plan, control = make_plan(reading.table, order.spec), Control(settings.cores)
    with ThreadPoolExecutor(1) as pool:  # this thread stays free to draw the bar and to hear Ctrl-C
        running = pool.submit(run_plan, plan, control)
        try:
            while not wait([running], 0.1).done:
                show(control.progress())
        finally:
            control.cancel()
    result, report = running.result(), None
    if order.wants_report:
        from swarmsift.reports.pages import job_report

        spec = plan.spec.model_dump(exclude_none=True)
        report = job_report(result, spec, order.name, _command(order, spec))
    return Outcome(result, reading.warnings, report)
