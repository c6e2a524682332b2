"""Holds requests until their work moves on or is final. One query serves every waiting client."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from swarmsift.store import comparisons, jobs
from swarmsift.store.database import OUTAGES, Database
from swarmsift.store.jobs import JobState

_SHORTEST_PAUSE_S = 0.002
_LONGEST_PAUSE_S = 0.1
_PAUSE_SHARE = 0.05  # polling adds at most this share to the time that a client has already waited
_WAITERS_PER_PAUSE = 4  # each makes the query dearer, so this many add one more shortest pause


class _Waiter(NamedTuple):
    identifier: str  # of a job or a comparison
    seen: JobState | None  # None waits for the end alone
    answer: asyncio.Future[JobState | None]


class Watcher:
    def __init__(self, database: Database, is_closing: Callable[[], bool]) -> None:
        self._database = database
        self._is_closing = is_closing
        self._waiters: set[_Waiter] = set()
        self._arrival = asyncio.Event()
        self._last_arrival_at = 0.0

    async def until_final(self, identifier: str, seconds: float) -> None:
        """Return when the job or comparison is final or gone, or after `seconds`."""
        self._last_arrival_at = time.monotonic()
        self._arrival.set()
        await self.next_state(identifier, None, seconds)

    async def next_state(self, identifier: str, seen: JobState | None, seconds: float) -> JobState | None:
        """Return the job's state once it differs from `seen`, or `seen` again after `seconds`.

        None means that the job is final or gone, or that the service is closing.
        """
        waiter = _Waiter(identifier, seen, asyncio.get_running_loop().create_future())
        self._waiters.add(waiter)
        try:
            return await asyncio.wait_for(waiter.answer, seconds)
        except TimeoutError:
            return seen
        finally:
            self._waiters.remove(waiter)

    async def run(self) -> None:
        while True:
            await self._pause()
            with contextlib.suppress(*OUTAGES):
                await self._answer(list(self._waiters))

    async def _pause(self) -> None:
        """Poll often just after a client arrives, since many jobs are short, and then less and less."""
        waited_s = time.monotonic() - self._last_arrival_at
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._arrival.wait(), min(waited_s * _PAUSE_SHARE, _LONGEST_PAUSE_S))
        self._arrival.clear()
        pauses = 1 + len(self._waiters) // _WAITERS_PER_PAUSE
        await asyncio.sleep(min(pauses * _SHORTEST_PAUSE_S, _LONGEST_PAUSE_S))

    async def _answer(self, waiters: list[_Waiter]) -> None:
        unfinished: dict[str, JobState | None] = {}
        if waiters and not self._is_closing():
            unfinished = await asyncio.to_thread(self._unfinished_among, {waiter.identifier for waiter in waiters})
        for waiter in waiters:
            state = unfinished.get(waiter.identifier)
            has_ended = waiter.identifier not in unfinished
            has_changed = waiter.seen is not None and state != waiter.seen
            if (has_ended or has_changed) and not waiter.answer.done():
                waiter.answer.set_result(state)

    def _unfinished_among(self, identifiers: set[str]) -> dict[str, JobState | None]:
        """The unfinished work by id. Only a job has a state."""
        comparison_ids = {identifier for identifier in identifiers if identifier.startswith("cmp_")}
        job_ids = identifiers - comparison_ids
        unfinished: dict[str, JobState | None] = {}
        if job_ids:
            unfinished.update(jobs.unfinished_among(self._database, job_ids))
        if comparison_ids:
            unfinished.update(dict.fromkeys(comparisons.unfinished_among(self._database, comparison_ids)))
        return unfinished
