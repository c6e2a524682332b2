"""Runs GIL-free work on several threads, and keeps their large buffers between calls."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

_CACHE_LINE_BYTES = 64
_LARGE_BUFFER_BYTES = 16_000_000  # an idle worker should not hold buffers of this size
_MOST_THREADS = 256  # for all jobs of a process together; a thread starts only when it is needed
_pool = ThreadPoolExecutor(max_workers=_MOST_THREADS, thread_name_prefix="fitness")


class Scratch:
    """Reusable buffers, by name. Touching fresh memory would cost more than a small candidate does."""

    def __init__(self) -> None:
        self.buffers: dict[str, np.ndarray] = {}

    def __call__(self, name: str, cells: int, dtype: type = np.float32) -> np.ndarray:
        """A buffer of that length, which starts on a cache line and holds what its last user left."""
        n_bytes = cells * np.dtype(dtype).itemsize
        if name not in self.buffers or len(self.buffers[name]) < n_bytes:
            # Spare lanes are computed too, and stray bytes there may be slow denormal numbers.
            unaligned = np.zeros(n_bytes + _CACHE_LINE_BYTES, np.uint8)
            bytes_to_next_line = -unaligned.ctypes.data % _CACHE_LINE_BYTES
            self.buffers[name] = unaligned[bytes_to_next_line:]
        return self.buffers[name][:n_bytes].view(dtype)


class _Scratches(threading.local):
    """Each job's thread owns the buffers of all the threads that work for it, so jobs never share one."""

    def __init__(self) -> None:
        self.by_thread: defaultdict[int, Scratch] = defaultdict(Scratch)


_scratches = _Scratches()


def scratch_of(thread: int) -> Scratch:
    """The caller's buffers for the thread that `run_on` gives this number."""
    return _scratches.by_thread[thread]


def release_large_buffers() -> None:
    """Free the calling thread's large buffers, once its job is over."""
    for scratch in _scratches.by_thread.values():
        scratch.buffers = {name: cells for name, cells in scratch.buffers.items() if len(cells) < _LARGE_BUFFER_BYTES}


def run_on(threads: int, work: Callable[[int], None]) -> None:
    """Call `work(thread_number)` on up to `threads` threads, of which the caller is number 0.

    Each call must keep taking work until none is left: those that have not begun by then are dropped.
    """
    futures = [_pool.submit(work, thread) for thread in range(1, threads)]
    try:
        work(0)
    finally:
        for future in futures:
            if not future.cancel():
                future.result()


def map_on(threads: int, function: Callable[[Any], Any], items: list) -> list:
    """`function` of each item, in order, computed on up to `threads` threads."""
    results: list = [None] * len(items)
    unclaimed = iter(range(len(items)))  # shared, so each index goes to one thread

    def work(_: int) -> None:
        for index in unclaimed:
            results[index] = function(items[index])

    run_on(min(threads, len(items)), work)
    return results
