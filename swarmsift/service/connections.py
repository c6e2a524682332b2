"""Closes the connections of clients that stall. uvicorn itself limits only the silence between two requests."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_CHECKS_PER_TIMEOUT = 4
_LEAST_BODY_BYTES = 1000  # in each timeout: less than any real link carries, and more than a drip
_MOST_HEADER_BYTES = 128 * 1024  # the parser would collect any number


@dataclass
class ConnectionLimits:
    """What all the connections of one server share."""

    timeout_s: float
    most_open: int
    idle: dict["GuardedConnection", None] = field(default_factory=dict)
    """Those with no request under way, oldest first."""


class GuardedConnection(HttpToolsProtocol):
    """Only the time spent waiting for the client counts against it, so a route may take as long as it needs."""

    def __init__(self, limits: ConnectionLimits, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._stalled_checks = 0
        self._body_bytes = 0  # since the last progress
        self._header_bytes = 0
        self._unsent_bytes = 0  # at the last check
        self._is_last_request = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._schedule_check()
        self._limits.idle[self] = None
        if len(self.connections) > self._limits.most_open:
            longest_idle = next(iter(self._limits.idle))  # this one, if all others are at work
            del self._limits.idle[longest_idle]
            longest_idle.transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._next_check.cancel()
        self._limits.idle.pop(self, None)

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)  # unless the parser finds the headers' end or a body in them
        super().data_received(data)
        if self._header_bytes > _MOST_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._header_bytes = 0
        self._limits.idle.pop(self, None)
        self._note_progress()
        # Closing on a client that is still sending would cost it an early answer, such as a refusal.
        if self.cycle and not self.cycle.keep_alive:
            self._is_last_request = True
            self.cycle.keep_alive = True

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if self._is_last_request:
            self.cycle.keep_alive = False
            if self.cycle.response_complete:
                self.transport.close()

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._header_bytes = 0
        self._body_bytes += len(body)
        # The rest of a refused request is no progress.
        if self._body_bytes >= _LEAST_BODY_BYTES and not self.cycle.response_complete:
            self._note_progress()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._note_progress()
        if self.cycle.response_complete and not self.transport.is_closing():
            self._limits.idle[self] = None

    def resume_writing(self) -> None:
        super().resume_writing()
        self._note_progress()

    def _note_progress(self) -> None:
        self._stalled_checks = 0
        self._body_bytes = 0

    def _awaits_request(self) -> bool:
        """Whether the client owes headers, or a body that the service is ready to take."""
        if self.cycle is None or self.cycle.response_complete:
            return True
        is_held_back = self.flow.read_paused or self.cycle.waiting_for_100_continue
        return self.cycle.more_body and not is_held_back

    def _schedule_check(self) -> None:
        self._next_check = self.loop.call_later(self._limits.timeout_s / _CHECKS_PER_TIMEOUT, self._check)

    def _check(self) -> None:
        unsent_bytes = self.transport.get_write_buffer_size()
        awaits_client = unsent_bytes > 0 or self._awaits_request()
        if unsent_bytes < self._unsent_bytes or not awaits_client:
            self._note_progress()
        else:
            self._stalled_checks += 1
        self._unsent_bytes = unsent_bytes
        if self._stalled_checks > _CHECKS_PER_TIMEOUT:
            self.transport.abort()  # close() would wait for the client to read
        else:
            self._schedule_check()
