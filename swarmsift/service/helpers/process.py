"""One helper process, as the API sees it. Its methods block."""

import multiprocessing
import signal
from typing import Any

import psutil

from swarmsift.settings import Settings

from . import child
from .channel import receive, send

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"{__package__}.template"])


class Crashed(Exception):
    def __init__(self, exit_code: int | None) -> None:
        super().__init__(f"a helper process ended with code {exit_code}")
        # The kernel kills for want of memory, and a library in Rust or C++ aborts.
        self.for_memory = exit_code in (-signal.SIGKILL, -signal.SIGABRT)


class HelperProcess:
    def __init__(self, settings: Settings) -> None:
        self._connection, other_end = _FORKS.Pipe()
        self._process = _FORKS.Process(target=child.serve, args=[other_end, settings], daemon=True)
        with other_end:
            self._process.start()
        receive(self._connection)
        self._meter = psutil.Process(self._process.pid)
        self._bytes_at_start = self._own_bytes()

    def _own_bytes(self) -> int:
        try:
            memory = self._meter.memory_info()
        except psutil.NoSuchProcess:
            return 0
        return memory.rss - getattr(memory, "shared", 0)  # Linux tells the libraries' pages apart

    @property
    def grown_bytes(self) -> int:
        return self._own_bytes() - self._bytes_at_start

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def ask(self, message: Any) -> Any:
        try:
            send(self._connection, message)
            return receive(self._connection)
        except (EOFError, ConnectionError):
            self._process.join()
            raise Crashed(self._process.exitcode) from None

    def kill(self) -> None:
        self._process.kill()
