"""Tells a job's `callback_url` that it is final."""

import asyncio
import json
import ssl
import threading
from collections import defaultdict
from typing import TYPE_CHECKING

import orjson
import sqlalchemy as sa

from swarmsift.errors import InvalidInput
from swarmsift.logs import log
from swarmsift.service.responses import timestamp
from swarmsift.settings import Settings
from swarmsift.store import callbacks, specs
from swarmsift.store.database import OUTAGES, Database, cause
from swarmsift.worker.periodic import PeriodicTask

from .callback_retries import retry_delay_s
from .callback_signing import signed_headers
from .schemas import job_json

if TYPE_CHECKING:
    import httpx

_DEFAULT_PORTS = {"http": 80, "https": 443}
_RECORDING_S = 15  # how long a claim outlasts the deadline
_THREADS_PER_OWNER = 8
_POLL_S = 0.25
_MOST_PER_POLL = 100  # of each owner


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


class CallbackSender:
    """Starts at once. Each owner has threads of their own, so that nobody waits for another's receivers."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._trust = ssl.create_default_context()  # the system's; httpx would use a bundle of its own
        self._lock = threading.Lock()
        self._due: dict[str, list[str]] = {}  # job ids by owner
        self._threads: dict[str, list[threading.Thread]] = defaultdict(list)
        PeriodicTask("callbacks", self._start_senders, _POLL_S)

    def _start_senders(self) -> None:
        due = callbacks.due_by_owner(self._database, _MOST_PER_POLL)
        with self._lock:
            self._due = due
        for owner, job_ids in due.items():
            threads = [thread for thread in self._threads[owner] if thread.is_alive()]
            for _ in range(min(len(job_ids), _THREADS_PER_OWNER - len(threads))):
                threads.append(threading.Thread(target=self._send_all, args=[owner], daemon=True))
                threads[-1].start()
            self._threads[owner] = threads

    def _next_due(self, owner: str) -> str | None:
        with self._lock:
            job_ids = self._due.get(owner)
            return job_ids.pop(0) if job_ids else None

    def _send_all(self, owner: str) -> None:
        claim_s = self._settings.callback_timeout_s + _RECORDING_S
        try:
            # Only a coroutine can be stopped at a deadline, whatever it is waiting for.
            with asyncio.Runner() as runner:
                while job_id := self._next_due(owner):
                    if job := callbacks.claim(self._database, job_id, claim_s):
                        answer = runner.run(self._attempt(job))
                        callbacks.record_attempt(self._database, job_id, retry_delay_s(job.callback_attempts, answer))
        except OUTAGES as error:
            log.warning("database unavailable", during="callbacks", cause=cause(error))

    async def _attempt(self, job: sa.Row) -> "httpx.Response | None":
        import httpx

        url = json.loads(specs.whole(self._database, job))["callback_url"]
        body = _body(self._database, job)
        headers = signed_headers(job.owner, job.id, body, self._settings)
        attempt_log = log.bind(job_id=job.id, attempt=job.callback_attempts)
        try:
            check_callback_url(url, self._settings)  # the list may have changed since the job was accepted
            async with (
                httpx.AsyncClient(verify=self._trust, timeout=None, follow_redirects=False, trust_env=False) as client,
                asyncio.timeout(self._settings.callback_timeout_s),
                client.stream("POST", url, content=body, headers=headers) as answer,  # its body is never read
            ):
                attempt_log.info("callback sent", outcome=str(answer.status_code))
                return answer
        except (httpx.HTTPError, OSError, InvalidInput) as error:  # OSError includes the deadline and TLS faults
            attempt_log.info("callback sent", outcome=type(error).__name__, cause=str(error)[:200])
            return None
