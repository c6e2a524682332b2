"""How a running job is steered from outside: threads, cancelling, the clock and the checkpoint."""

import hashlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from swarmsift.progress import Progress

_PAUSE_STEP_S = 0.02


class Cancelled(Exception):
    pass


class Stop(Exception):
    """Ends a search, which keeps its best so far."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


def available_cores() -> int:
    """Within the CPU affinity and a container's quota."""
    from joblib import cpu_count

    return cpu_count()


class _Pauses(NamedTuple):
    ended_s: float = 0  # the length of those that are over
    since: float | None = None  # the start of one that lasts


class Control:
    """One other thread may set `threads` or `paused`, call `cancel` or `progress`, and drain `unsaved`.

    A job is deterministic, so its checkpoint is only the outcome of each costly call, filed under the call's
    inputs. Resuming runs the job again from its seed and finds those outcomes in `saved`.
    """

    def __init__(
        self,
        threads: int | None = None,
        saved: dict[bytes, np.ndarray] | None = None,
        spent_s: float = 0,
        memory: float = math.inf,
    ):
        self.threads = threads or available_cores()
        self.saved = saved
        self.spent_s = spent_s
        self.memory = memory
        self.out_of_time = False  # a deadline has cut some work short
        self.unsaved: deque[tuple[bytes, np.ndarray]] = deque()
        self.halt = np.zeros(1, np.int64)  # compiled loops read this
        self.progress: Callable[[], Progress] = Progress
        self._cancelled = False
        self._pauses = _Pauses()

    @property
    def paused(self) -> bool:
        return self._pauses.since is not None

    @paused.setter
    def paused(self, paused: bool) -> None:
        now = time.perf_counter()
        ended_s, since = self._pauses
        self._pauses = _Pauses(ended_s if since is None else ended_s + now - since, now if paused else None)

    def clock(self) -> float:
        """Seconds that stand still during a pause. All of a job's time is measured by them."""
        ended_s, since = self._pauses
        return (time.perf_counter() if since is None else since) - ended_s

    def cancel(self) -> None:
        self._cancelled = True
        self.halt[0] = 1

    def release(self) -> None:
        """Let go of the job, whose table would otherwise wait for the cycle collector."""
        self.progress = Progress

    def raise_if_cancelled(self) -> None:
        while self.paused and not self.halt[0]:
            time.sleep(_PAUSE_STEP_S)
        if self._cancelled:
            raise Cancelled

    def check(self) -> None:
        self.raise_if_cancelled()
        if self.halt[0]:
            raise Stop("time_limit")

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """Raises Stop at once if there is no time. Otherwise `check` does, when the time is up."""
        if seconds <= 0:
            self.out_of_time = True
            raise Stop("time_limit")
        ended = threading.Event()
        timer = threading.Thread(target=self._halt_at, args=[self.clock() + seconds, ended], daemon=True)
        timer.start()
        try:
            yield
        finally:
            ended.set()
            timer.join()
            self.out_of_time |= bool(self.halt[0])
            self.halt[0] = 0
            if self._cancelled:
                self.halt[0] = 1

    def _halt_at(self, end: float, ended: threading.Event) -> None:
        while (seconds := end - self.clock()) > 0:
            if ended.wait(max(seconds, _PAUSE_STEP_S) if self.paused else seconds):
                return
        self.halt[0] = 1

    def recall(self, compute: Callable[..., np.ndarray], *arguments: Any, key: tuple[Any, ...]) -> np.ndarray:
        if self.saved is None:
            return compute(*arguments)
        parts = (part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode() for part in key)
        digest = hashlib.blake2b(b"\0".join(parts), digest_size=16).digest()
        if digest in self.saved:
            return self.saved[digest]
        outcome = compute(*arguments)
        if not self.halt[0]:
            self.unsaved.append((digest, outcome.copy()))
        return outcome
