"""A background thread that repeats one step, and outlasts a database outage."""

import contextvars
import threading
from collections.abc import Callable

from swarmsift.logs import log
from swarmsift.store.database import OUTAGES, cause


class PeriodicTask:
    """Starts at once, and calls `step` after every `seconds`. An outage is logged once, not at every step."""

    def __init__(self, name: str, step: Callable[[], object], seconds: float) -> None:
        self._name = name
        self._step = step
        self._seconds = seconds
        self._due = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._loop], name=name, daemon=True
        )
        self._thread.start()

    def run_now(self) -> None:
        self._due.set()

    def stop(self) -> None:
        self._stopped = True
        self._due.set()

    def join(self) -> None:
        self._thread.join()

    def _loop(self) -> None:
        failing = False
        while True:
            self._due.wait(self._seconds)
            self._due.clear()
            if self._stopped:
                return
            try:
                self._step()
                failing = False
            except OUTAGES as error:
                if not failing:
                    log.warning("database unavailable", during=self._name, cause=cause(error))
                failing = True
            except Exception:
                log.exception("background step failed", during=self._name)
