"""Tells a job's `callback_url` that it is final, signed as Standard Webhooks specifies."""

import json
import threading
from datetime import UTC, datetime

import sqlalchemy as sa

from swarmsift.errors import InvalidInput
from swarmsift.logs import log
from swarmsift.service.views import job_json, moment, spliced
from swarmsift.settings import Settings
from swarmsift.store import callbacks
from swarmsift.store.database import Database
from swarmsift.worker.repeating import Repeating

_TIMEOUT_S = 10
_AT_ONCE = 8


def check_url(text: str, settings: Settings) -> None:
    """The URL is parsed by the library that will call it, so the two cannot disagree on its host."""
    import httpx

    try:
        url = httpx.URL(text)
        host, port = (
            f"[{url.host}]" if ":" in url.host else url.host,
            url.port or {"http": 80, "https": 443}.get(url.scheme),
        )
    except (httpx.InvalidURL, ValueError):
        raise InvalidInput("callback_not_allowed", "callback_url: this is not a URL.") from None
    if url.scheme not in ("http", "https") or not {host, f"{host}:{port}"} & set(
        map(str.lower, settings.callback_hosts)
    ):
        detail = (
            "callback_url: it must be http or https, to a host that the operator lists in SWARMSIFT_CALLBACK_HOSTS."
        )
        raise InvalidInput("callback_not_allowed", detail)


class Courier:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings, self._sending = database, settings, list[threading.Thread]()
        self._rounds = Repeating("callbacks", self._send_due, 0.25)

    def _send_due(self) -> None:
        self._sending = [thread for thread in self._sending if thread.is_alive()]
        for job in callbacks.claim(self._database, _AT_ONCE - len(self._sending), 2.5 * _TIMEOUT_S):
            self._sending.append(thread := threading.Thread(target=self._send, args=[job], daemon=True))
            thread.start()

    def _send(self, job: sa.Row) -> None:
        import httpx
        from standardwebhooks import Webhook

        assert self._settings.callback_secret
        url, now = json.loads(job.spec)["callback_url"], datetime.now(UTC)
        body = spliced({"type": f"job.{job.status}", "timestamp": moment(job.finished_at)}, data=job_json(job))
        headers = {
            "content-type": "application/json",
            "webhook-id": f"msg_{job.id}",
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self._settings.callback_secret.get_secret_value()).sign(
                f"msg_{job.id}", now, body
            ),
        }
        try:
            check_url(url, self._settings)  # the list may have changed since the job was accepted
            with httpx.stream(
                "POST", url, content=body, headers=headers, timeout=_TIMEOUT_S, follow_redirects=False, trust_env=False
            ) as answer:
                delivered, outcome = answer.is_success, str(answer.status_code)
        except (httpx.HTTPError, InvalidInput) as error:
            delivered, outcome = False, type(error).__name__
        log.info("callback sent", job_id=job.id, attempt=job.callback_attempts, outcome=outcome)
        callbacks.settle(self._database, job, delivered=delivered)
        self._rounds.hurry()
