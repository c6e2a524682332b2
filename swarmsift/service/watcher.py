"""Holds requests until their work is final. One query serves every waiting client."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from ..store import comparisons, jobs
from ..store.database import OUTAGES, Database

_FASTEST_S, _SLOWEST_S = 0.002, 0.1
_PATIENCE = 0.05  # polling adds at most this share to the time that a client has already waited


class Watcher:
    def __init__(self, database: Database, closing: Callable[[], bool]) -> None:
        self._database, self.closing = database, closing
        self._waiting: dict[asyncio.Event, str] = {}
        self._arrival, self._arrived_at = asyncio.Event(), 0.0

    async def until_final(self, identifier: str, seconds: float, *, eager: bool = True) -> None:
        done = asyncio.Event()
        self._waiting[done] = identifier
        if eager:
            self._arrived_at = time.monotonic()
            self._arrival.set()
        try:
            await _wait(done, seconds)
        finally:
            del self._waiting[done]

    def _finished_among(self, wanted: set[str]) -> set[str]:
        groups = {identifier for identifier in wanted if identifier.startswith("cmp_")}
        kinds = ((comparisons.finished_among, groups), (jobs.finished_among, wanted - groups))
        return {identifier for finished, some in kinds if some for identifier in finished(self._database, some)}

    async def run(self) -> None:
        while True:
            await _wait(self._arrival, min((time.monotonic() - self._arrived_at) * _PATIENCE, _SLOWEST_S))
            self._arrival.clear()
            # A crowd makes each query dearer, and waits for long jobs.
            await asyncio.sleep(min(_FASTEST_S * (1 + len(self._waiting) // 4), _SLOWEST_S))
            wanted = set(self._waiting.values())
            with contextlib.suppress(*OUTAGES):
                finished = (
                    wanted if self.closing() or not wanted else await asyncio.to_thread(self._finished_among, wanted)
                )
                for done, identifier in self._waiting.items():
                    if identifier in finished:
                        done.set()


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
