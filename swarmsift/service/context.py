"""What a route works with: the running service, and who is calling it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, overload
from weakref import WeakValueDictionary

from fastapi import Depends, Request

from swarmsift.settings import Settings
from swarmsift.store.database import Database
from swarmsift.worker.embedded import LocalSlots

from .helpers.pool import Helpers
from .helpers.tasks import Account, Task, Write
from .watcher import Watcher

if TYPE_CHECKING:
    from swarmsift.worker.broker import WorkerNotifier

Value = TypeVar("Value")


@dataclass
class Service:
    settings: Settings
    database: Database
    watcher: Watcher
    slots: LocalSlots
    notifier: "WorkerNotifier | None"  # None without Redis
    helpers: Helpers
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def wake_workers(self, jobs: int = 1) -> None:
        self.slots.wake()
        if self.notifier:
            self.notifier.notify(jobs)

    def lock_of(self, identifier: str) -> asyncio.Lock:
        """For costly work on one job or comparison, which many requests may want at once and only one should do."""
        return self._locks.setdefault(identifier, asyncio.Lock())


@dataclass
class Caller:
    service: Service
    owner: str

    @property
    def database(self) -> Database:
        return self.service.database

    @property
    def account(self) -> Account:
        return Account(self.service.settings, self.database, self.owner)

    @overload
    async def in_helper(
        self, function: Callable[..., Write[Value]], *arguments: Any, expected_bytes: int = 0
    ) -> Value: ...

    @overload
    async def in_helper(self, function: Callable[..., Value], *arguments: Any, expected_bytes: int = 0) -> Value: ...

    async def in_helper(self, function: Callable[..., Any], *arguments: Any, expected_bytes: int = 0) -> Any:
        """The value of `function(account, *arguments)`, as a task of `helpers/tasks.py`."""
        return await self.service.helpers.run(Task(self.owner, function, arguments), expected_bytes)


async def _current_caller(request: Request) -> Caller:
    return Caller(request.app.state.service, request.scope["owner"])


CurrentCaller = Annotated[Caller, Depends(_current_caller)]
