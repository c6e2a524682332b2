"""Runs GIL-free work on several threads, and keeps their large buffers between calls."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

_CACHE_LINE = 64
_KEEP_CELLS = 4_000_000
_pool = ThreadPoolExecutor(max_workers=256, thread_name_prefix="fitness")


class Scratch:
    """Aligned float32 buffers by name. Fresh pages would cost more than a small candidate does."""

    def __init__(self) -> None:
        self.buffers: dict[str, np.ndarray] = {}

    def __call__(self, name: str, cells: int) -> np.ndarray:
        if name not in self.buffers or len(self.buffers[name]) < cells:
            raw = np.empty(cells + _CACHE_LINE // 4, np.float32)
            self.buffers[name] = raw[-raw.ctypes.data % _CACHE_LINE // 4 :]
        return self.buffers[name][:cells]


class _Scratches(threading.local):
    def __init__(self) -> None:
        self.by_helper: defaultdict[int, Scratch] = defaultdict(Scratch)


_scratches = _Scratches()


def scratch_of(helper: int) -> Scratch:
    """The memory that the calling thread lends to its helper of that number."""
    return _scratches.by_helper[helper]


def release_large_buffers() -> None:
    for scratch in _scratches.by_helper.values():
        scratch.buffers = {name: cells for name, cells in scratch.buffers.items() if len(cells) < _KEEP_CELLS}


def run_on(threads: int, work: Callable[[int], None]) -> None:
    """Call `work(helper)` on up to `threads` threads. Each must keep taking work until none is left."""
    helpers = [_pool.submit(work, helper) for helper in range(1, threads)]
    try:
        work(0)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def map_on(threads: int, function: Callable[[Any], Any], items: list) -> list:
    results: list = [None] * len(items)
    places = iter(range(len(items)))

    def work(_: int) -> None:
        for at in places:
            results[at] = function(items[at])

    run_on(min(threads, len(items)), work)
    return results
