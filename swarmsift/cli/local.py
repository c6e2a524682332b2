"""Runs `swarmsift select` in this process. Nothing is stored."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from swarmsift.control import Control
from swarmsift.selection.job import Finished, run_plan
from swarmsift.selection.plan import Plan, make_plan
from swarmsift.service.table_csv import table_csv
from swarmsift.settings import load_settings
from swarmsift.tables.readers.reader import read_table

from .request import Outcome, SelectRequest, ShowProgress

_REDRAW_S = 0.1


def _as_flag(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    return [f"--{flag}", json.dumps(value) if isinstance(value, dict) else str(value)]


def _command_to_repeat(request: SelectRequest, spec: dict[str, Any]) -> str:
    words = ["swarmsift", "select", request.name]
    if request.labels:
        words += ["--labels", str(request.labels.name)]
    for name, value in request.options.model_dump(exclude_defaults=True).items():
        words += _as_flag(name, value)
    words += ["--spec", json.dumps(spec, ensure_ascii=False)]
    return shlex.join(words)


def _run_showing_progress(plan: Plan, control: Control, show: ShowProgress) -> Finished:
    with ThreadPoolExecutor(1) as pool:  # this thread stays free to draw the bar and to hear Ctrl-C
        running = pool.submit(run_plan, plan, control)
        try:
            while not wait([running], _REDRAW_S).done:
                show(control.progress())
        finally:
            control.cancel()
    return running.result()


def run_locally(request: SelectRequest, show: ShowProgress) -> Outcome:
    settings = load_settings()
    labels = (request.labels, "labels") if request.labels else None
    reading = read_table(request.file, request.name, request.options, settings, labels)
    plan = make_plan(reading.table, request.spec)
    result, held_out = _run_showing_progress(plan, Control(settings.cores), show)
    report = None
    if request.wants_report:
        from swarmsift.reports.job_page import job_report  # loads Matplotlib

        spec = plan.spec.model_dump(exclude_none=True)
        report = job_report(result, spec, request.name, _command_to_repeat(request, spec), held_out)
    predictions = "".join(table_csv(held_out)) if request.wants_predictions and held_out else None
    return Outcome(result, report, predictions)
