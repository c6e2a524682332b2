"""Tells a job's `callback_url` that it is final, signed as Standard Webhooks specifies."""

import json
import threading
from datetime import UTC, datetime

import orjson
import sqlalchemy as sa

from swarmsift.errors import InvalidInput
from swarmsift.logs import log
from swarmsift.service.responses import timestamp
from swarmsift.settings import Settings
from swarmsift.store import callbacks
from swarmsift.store.database import Database
from swarmsift.worker.periodic import PeriodicTask

from .schemas import job_json

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TIMEOUT_S = 10
_CLAIM_S = 2.5 * _TIMEOUT_S  # outlasts connecting and then waiting for the answer
_MOST_AT_ONCE = 8
_POLL_S = 0.25


def check_callback_url(text: str | None, settings: Settings) -> None:
    """Refuse a URL that the operator does not allow."""
    if text is None:
        return
    import httpx  # which will also call the URL, so the two cannot disagree on its host

    try:
        url = httpx.URL(text)
        host = f"[{url.host}]" if ":" in url.host else url.host
        port = url.port or _DEFAULT_PORTS.get(url.scheme)
    except (httpx.InvalidURL, ValueError):
        raise InvalidInput("callback_not_allowed", "callback_url: this is not a URL.") from None
    allowed = {entry.lower() for entry in settings.callback_hosts}
    is_listed = host in allowed or f"{host}:{port}" in allowed
    if url.scheme not in _DEFAULT_PORTS or not is_listed:
        raise InvalidInput(
            "callback_not_allowed",
            "callback_url: it must be http or https, to a host that the operator lists in SWARMSIFT_CALLBACK_HOSTS.",
        )


def _body(database: Database, job: sa.Row) -> str:
    event = {
        "type": f"job.{job.status}",
        "timestamp": timestamp(job.finished_at),
        "data": orjson.Fragment(job_json(database, job)),
    }
    return orjson.dumps(event).decode()


def _signed_headers(job: sa.Row, body: str, settings: Settings) -> dict[str, str]:
    from standardwebhooks import Webhook

    assert settings.callback_secret  # Settings requires one with callback hosts
    message_id = f"msg_{job.id}"
    now = datetime.now(UTC)
    signature = Webhook(settings.callback_secret.get_secret_value()).sign(message_id, now, body)
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }


class CallbackSender:
    """Starts at once, and sends each callback that comes due on a thread of its own."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._threads: list[threading.Thread] = []
        self._polling = PeriodicTask("callbacks", self._send_due, _POLL_S)

    def _send_due(self) -> None:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        for job in callbacks.claim(self._database, _MOST_AT_ONCE - len(self._threads), _CLAIM_S):
            thread = threading.Thread(target=self._send, args=[job], daemon=True)
            self._threads.append(thread)
            thread.start()

    def _send(self, job: sa.Row) -> None:
        import httpx

        url = json.loads(job.spec)["callback_url"]
        body = _body(self._database, job)
        headers = _signed_headers(job, body, self._settings)
        try:
            check_callback_url(url, self._settings)  # the list may have changed since the job was accepted
            with httpx.stream(
                "POST", url, content=body, headers=headers, timeout=_TIMEOUT_S, follow_redirects=False, trust_env=False
            ) as answer:
                delivered = answer.is_success
                outcome = str(answer.status_code)
        except (httpx.HTTPError, InvalidInput) as error:
            delivered = False
            outcome = type(error).__name__
        log.info("callback sent", job_id=job.id, attempt=job.callback_attempts, outcome=outcome)
        callbacks.record_attempt(self._database, job, delivered=delivered)
        self._polling.run_now()
