"""Holds requests until their work moves on or is final. One query serves every waiting client."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from swarmsift.store import comparisons, jobs
from swarmsift.store.database import OUTAGES, Database

_FASTEST_S, _SLOWEST_S = 0.002, 0.1
_PATIENCE = 0.05  # polling adds at most this share to the time that a client has already waited

State = tuple[str, str]  # an unfinished job's status and progress


class _Waiter(NamedTuple):
    identifier: str
    seen: State | None  # None waits for the end alone
    news: asyncio.Future[State | None]


class Watcher:
    def __init__(self, database: Database, closing: Callable[[], bool]) -> None:
        self._database, self.closing = database, closing
        self._waiters: set[_Waiter] = set()
        self._arrival, self._arrived_at = asyncio.Event(), 0.0

    async def until_final(self, identifier: str, seconds: float) -> None:
        self._arrived_at = time.monotonic()
        self._arrival.set()
        await self.next_state(identifier, None, seconds)

    async def next_state(self, identifier: str, seen: State | None, seconds: float) -> State | None:
        """`seen` again if nothing changed in time; None when the work is final or gone, or the service is closing."""
        waiter = _Waiter(identifier, seen, asyncio.get_running_loop().create_future())
        self._waiters.add(waiter)
        try:
            return await asyncio.wait_for(waiter.news, seconds)
        except TimeoutError:
            return seen
        finally:
            self._waiters.remove(waiter)

    def _unfinished(self, wanted: set[str]) -> dict[str, State]:
        groups = {identifier for identifier in wanted if identifier.startswith("cmp_")}
        states = jobs.unfinished_among(self._database, wanted - groups) if wanted - groups else {}
        return states | dict.fromkeys(comparisons.unfinished_among(self._database, groups) if groups else (), ("", ""))

    async def run(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(
                    self._arrival.wait(), min((time.monotonic() - self._arrived_at) * _PATIENCE, _SLOWEST_S)
                )
            self._arrival.clear()
            # A crowd makes each query dearer, and waits for long jobs.
            await asyncio.sleep(min(_FASTEST_S * (1 + len(self._waiters) // 4), _SLOWEST_S))
            waiters = list(self._waiters)
            with contextlib.suppress(*OUTAGES):
                wanted = set() if self.closing() else {waiter.identifier for waiter in waiters}
                states = await asyncio.to_thread(self._unfinished, wanted) if wanted else {}
                for identifier, seen, news in waiters:
                    state = states.get(identifier)
                    if not news.done() and (state is None or seen not in (None, state)):
                        news.set_result(state)
