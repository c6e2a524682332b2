"""What a route works with: the running service, and who is calling it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from swarmsift.settings import Settings
from swarmsift.store.database import Database
from swarmsift.worker.embedded import LocalSlots

from .jobs.fitted_models import FittedModels
from .watcher import Watcher

if TYPE_CHECKING:
    from swarmsift.worker.broker import WorkerNotifier


@dataclass
class Service:
    settings: Settings
    database: Database
    watcher: Watcher
    slots: LocalSlots
    notifier: "WorkerNotifier | None"  # None without Redis
    models: FittedModels

    def wake_workers(self, jobs: int = 1) -> None:
        self.slots.wake()
        if self.notifier:
            self.notifier.notify(jobs)


@dataclass
class Caller:
    service: Service
    owner: str

    @property
    def database(self) -> Database:
        return self.service.database


async def _current_caller(request: Request) -> Caller:
    return Caller(request.app.state.service, request.scope["owner"])


CurrentCaller = Annotated[Caller, Depends(_current_caller)]
