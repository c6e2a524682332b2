"""How a running job is steered from outside: threads, cancelling, the clock and the checkpoint."""

import hashlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from swarmsift.progress import Progress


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


class Control:
    """Any thread may set `threads` or `paused`, call `cancel` or `progress`, and drain `unsaved`.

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
        self.paused = False
        self.out_of_time = False  # a deadline has cut some work short
        self.unsaved: deque[tuple[bytes, np.ndarray]] = deque()
        self.halt = np.zeros(1, np.int64)  # compiled loops read this
        self.progress: Callable[[], Progress] = Progress
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True
        self.halt[0] = 1

    def release(self) -> None:
        """Let go of the job, whose table would otherwise wait for the cycle collector."""
        self.progress = Progress

    def raise_if_cancelled(self) -> None:
        while self.paused and not self.halt[0]:
            time.sleep(0.02)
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
        timer = threading.Timer(seconds, self.halt.fill, [1])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            self.out_of_time |= bool(self.halt[0])
            self.halt[0] = 0
            if self._cancelled:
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
