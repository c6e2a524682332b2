"""Runs a `select` order on a service."""

import json
import os
from collections.abc import Callable
from typing import Any

import httpx

from swarmsift.errors import SwarmsiftError
from swarmsift.progress import Progress
from swarmsift.schemas import Notice
from swarmsift.selection.result import Result

from .request import Outcome, SelectRequest


def _call(client: httpx.Client, method: str, path: str, **request: Any) -> httpx.Response:
    try:
        response = client.request(method, path, **request)
    except httpx.HTTPError as error:
        raise SwarmsiftError("unreachable", f"{client.base_url} cannot be reached: {error}") from None
    if response.headers.get("content-type") == "application/problem+json":
        hint = " Set SWARMSIFT_API_KEY." * (response.status_code == 401)
        raise SwarmsiftError(response.json()["code"], response.json()["detail"] + hint)
    if not response.is_success:
        raise SwarmsiftError(
            "unreachable", f"{client.base_url} answered {response.status_code}. Is it a swarmsift service?"
        )
    return response


def run_remotely(order: SelectRequest, url: str, show: Callable[[Progress], None]) -> Outcome:
    key = os.environ.get("SWARMSIFT_API_KEY")
    options = order.options.model_dump(exclude_defaults=True)
    fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in options.items()}
    fields["spec"] = order.spec.model_dump_json(exclude_none=True)
    files = {"file": (order.name, order.file)} | ({"labels": ("labels", order.labels)} if order.labels else {})
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with httpx.Client(
        base_url=url if "://" in url else f"http://{url}", headers=headers, timeout=httpx.Timeout(600, connect=10)
    ) as client:
        job = _call(client, "POST", "/v1/select", data=fields, files=files).json()
        links = job["links"]
        try:
            while not job["finished_at"]:
                show(Progress(**job["progress"]))
                job = _call(client, "GET", links["self"], params={"wait": 0.5}).json()
        except KeyboardInterrupt:
            _call(client, "POST", links["cancel"])
            raise
        result = Result.model_validate_json(_call(client, "GET", links["result"]).content)
        notices = [Notice(**notice) for notice in _call(client, "GET", links["dataset"]).json()["warnings"]]
        return Outcome(result, notices, _call(client, "GET", links["report"]).text if order.wants_report else None)
