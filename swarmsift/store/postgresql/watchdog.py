"""Tells a frozen server from a slow statement.

No timeout can: the server's own stop with it, and its kernel still acknowledges packets. So when a statement gets no
answer for a while, a second connection asks whether the server answers at all.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

Value = TypeVar("Value")

_SUSPICIOUS_AFTER_S = 2
_PROBE_TIMEOUT_S = 3


class ServerSilent(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__("the server does not answer")


class WatchedConnection(psycopg.Connection):
    should_give_up: Callable[[float], bool]
    """Asked ten times a second while the server is silent, with the seconds since it was last heard."""

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        """Wait for every answer, however long it takes."""
        usual = self.should_give_up
        self.should_give_up = lambda _: False
        try:
            yield
        finally:
            self.should_give_up = usual

    def wait(self, gen: PQGen[Value], *arguments: Any, **keywords: Any) -> Value:
        return super().wait(self._watched(gen), *arguments, **keywords)

    def _watched(self, exchange: PQGen[Value]) -> PQGen[Value]:
        """Pass on psycopg's steps: each yields what to wait for, and is sent what became ready, if anything."""
        try:
            awaited = next(exchange)
            heard_at = time.monotonic()
            while True:
                ready = yield awaited
                if ready:
                    heard_at = time.monotonic()
                elif self.should_give_up(time.monotonic() - heard_at):
                    self.close()
                    raise ServerSilent
                awaited = exchange.send(ready)
        except StopIteration as end:
            return end.value


class Watchdog:
    """While the server is frozen, statements and new connections fail at once, so that no callers pile up."""

    def __init__(self) -> None:
        self._parameters: dict[str, Any] = {}
        self._is_frozen = False
        self._probing = threading.Lock()

    def connect(self, parameters: dict[str, Any]) -> WatchedConnection:
        if self._is_frozen:
            raise ServerSilent
        self._parameters = parameters
        try:
            connection = WatchedConnection.connect(**parameters)
        except psycopg.errors.ConnectionTimeout:
            self._start_probing()
            raise
        connection.should_give_up = self._should_give_up
        return connection

    def _should_give_up(self, silent_s: float) -> bool:
        if silent_s > _SUSPICIOUS_AFTER_S:
            self._start_probing()
        return self._is_frozen

    def _start_probing(self) -> None:
        if self._probing.acquire(blocking=False):
            threading.Thread(target=self._probe_until_answered, name="watchdog", daemon=True).start()

    def _probe_until_answered(self) -> None:
        while self._probe_times_out():
            self._is_frozen = True
        self._is_frozen = False
        time.sleep(_SUSPICIOUS_AFTER_S)  # or a slow statement would set off one probe after another
        self._probing.release()

    def _probe_times_out(self) -> bool:
        try:
            with contextlib.closing(WatchedConnection.connect(**self._parameters, autocommit=True)) as probe:
                probe.should_give_up = lambda silent_s: silent_s > _PROBE_TIMEOUT_S
                probe.execute("SELECT 1")  # PgBouncer accepts a connection without asking the server
        except psycopg.Error as error:  # a refusal, such as "too many clients", is an answer
            return isinstance(error, psycopg.errors.ConnectionTimeout | ServerSilent)
        return False
