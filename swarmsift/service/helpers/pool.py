"""Runs tasks in helper processes, under a cap on memory and time."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from swarmsift.control import available_cores
from swarmsift.errors import InvalidInput, TooLarge
from swarmsift.logs import log
from swarmsift.service.errors import Explained
from swarmsift.settings import Settings
from swarmsift.worker.capacity import available_memory

from .admission import SMALL_BYTES, Admission, Ticket
from .child import Signal
from .process import Crashed, HelperProcess
from .tasks import NeedsMemory, Task

_WATCH_EVERY_S = 0.02
_GROWTH = 2  # a task that outgrows its memory gets this many times what it has used


def _too_much_memory(budget: int) -> TooLarge:
    detail = f"The request needs more than the {budget:,} bytes of memory that one may use. Send fewer rows or columns."
    return TooLarge("too_large", f"{detail} The operator can raise SWARMSIFT_REQUEST_MEMORY_BYTES.")


def _too_much_time(seconds: float) -> TooLarge:
    detail = f"The request needs more than the {seconds:g} s that one may take. Send fewer rows or columns."
    return TooLarge("too_large", f"{detail} The operator can raise SWARMSIFT_REQUEST_TIME_LIMIT_S.")


def _crash_error(crash: Crashed) -> InvalidInput:
    log.error("helper died", cause=str(crash))
    if crash.for_memory:
        return TooLarge("too_large", "The service ran out of memory on this request. Send fewer rows or columns.")
    return InvalidInput("unreadable_file", "A library crashed on this request. If it holds a file, that is damaged.")


class Helpers:
    """For one event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        budget = settings.request_memory_bytes or available_memory() // 2
        self._admission = Admission(budget, settings.cores or available_cores())
        self._threads = ThreadPoolExecutor(2 * self._admission.n_places, "helpers")  # a killed task's may linger
        self._idle: list[HelperProcess] = []
        self.started = self._threads.submit(lambda: self._idle.append(HelperProcess(settings)))

    async def run(self, task: Task, expected_bytes: int = 0) -> Any:
        """The task's value. It waits its turn, and waits again if it proves to need memory that is not free."""
        while True:
            async with self._admission.turn(task.owner, expected_bytes) as ticket:
                answer = await self._run_once(task, ticket)
            if isinstance(answer, Explained):
                raise answer
            if not isinstance(answer, NeedsMemory):
                return answer
            if ticket.memory >= self._admission.budget:
                raise _too_much_memory(self._admission.budget)
            expected_bytes = answer.n_bytes

    async def _run_once(self, task: Task, ticket: Ticket) -> Any:
        helper = await self._free_helper()
        is_reusable = False
        try:
            answer = await self._watched(helper, task, ticket)
            if answer is Signal.READY_TO_WRITE:
                answer = await self._ask(helper, Signal.WRITE)
            is_reusable = helper.grown_bytes < SMALL_BYTES // 2  # only a process that ends gives all its memory back
            return answer
        except NeedsMemory as need:
            return need
        except Crashed as crash:
            raise _crash_error(crash) from None
        finally:
            if is_reusable:
                self._idle.append(helper)
            else:
                helper.kill()

    async def _free_helper(self) -> HelperProcess:
        if not self.started.done():
            await asyncio.shield(asyncio.wrap_future(self.started))
        while self._idle:
            if (helper := self._idle.pop()).is_alive:
                return helper
        return await asyncio.wrap_future(self._threads.submit(HelperProcess, self._settings))

    def _ask(self, helper: HelperProcess, message: Any) -> asyncio.Future:
        return asyncio.wrap_future(self._threads.submit(helper.ask, message))

    async def _watched(self, helper: HelperProcess, task: Task, ticket: Ticket) -> Any:
        time_limit_s = self._settings.request_time_limit_s
        deadline = time.monotonic() + time_limit_s
        answer = self._ask(helper, (task, ticket.memory))
        try:
            while True:
                await asyncio.wait([answer], timeout=_WATCH_EVERY_S)
                if answer.done():
                    return answer.result()
                if time.monotonic() > deadline:
                    raise _too_much_time(time_limit_s)
                used = helper.grown_bytes
                if used > ticket.memory and not self._admission.enlarge(ticket, _GROWTH * used):
                    raise NeedsMemory(_GROWTH * used)
        finally:
            answer.cancel()
