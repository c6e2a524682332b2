"""Runs `swarmsift select` on a service."""

import json
import os
from typing import Any

import httpx

from swarmsift.errors import SwarmsiftError
from swarmsift.progress import Progress
from swarmsift.selection.result import Result

from .request import Outcome, SelectRequest, ShowProgress

_TIMEOUT = httpx.Timeout(600, connect=10)  # reading a large upload takes minutes
_REDRAW_S = 0.5


def _connect(url: str) -> httpx.Client:
    key = os.environ.get("SWARMSIFT_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url if "://" in url else f"http://{url}", headers=headers, timeout=_TIMEOUT)


def _call(client: httpx.Client, method: str, path: str, **request: Any) -> httpx.Response:
    """Send a request, and raise any failure as a SwarmsiftError."""
    try:
        response = client.request(method, path, **request)
    except httpx.HTTPError as error:
        raise SwarmsiftError("unreachable", f"{client.base_url} cannot be reached: {error}") from None
    if response.headers.get("content-type") == "application/problem+json":
        problem = response.json()
        hint = " Set SWARMSIFT_API_KEY." if response.status_code == httpx.codes.UNAUTHORIZED else ""
        raise SwarmsiftError(problem["code"], problem["detail"] + hint)
    if not response.is_success:
        detail = f"{client.base_url} answered {response.status_code}. Is it a swarmsift service?"
        raise SwarmsiftError("unreachable", detail)
    return response


def _submit(client: httpx.Client, request: SelectRequest) -> dict[str, Any]:
    options = request.options.model_dump(exclude_defaults=True)
    fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in options.items()}
    fields["spec"] = request.spec.model_dump_json(exclude_none=True)
    files = {"file": (request.name, request.file)}
    if request.labels:
        files["labels"] = ("labels", request.labels)
    return _call(client, "POST", "/v1/select", data=fields, files=files).json()


def _job_path(job: dict[str, Any]) -> str:
    """Not from its `links`: the client adds the URL's path prefix, which they may have too."""
    return f"/v1/jobs/{job['id']}"


def _follow(client: httpx.Client, job: dict[str, Any], show: ShowProgress) -> None:
    """Return when the job is final. Ctrl-C cancels it."""
    try:
        while not job["finished_at"]:
            show(Progress(**job["progress"]))
            job = _call(client, "GET", _job_path(job), params={"wait": _REDRAW_S}).json()
    except KeyboardInterrupt:
        _call(client, "POST", f"{_job_path(job)}/cancel")
        raise


def run_remotely(request: SelectRequest, url: str, show: ShowProgress) -> Outcome:
    with _connect(url) as client:
        job = _submit(client, request)
        _follow(client, job, show)
        path = _job_path(job)
        result = Result.model_validate_json(_call(client, "GET", f"{path}/result").content)
        report = _call(client, "GET", f"{path}/report").text if request.wants_report else None
        predictions = None
        if request.wants_predictions and result.metrics:
            predictions = _call(client, "GET", f"{path}/predictions.csv").text
    return Outcome(result, report, predictions)
