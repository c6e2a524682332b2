"""What the routes work with, and the parameters that they share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Header, Query, Request

from swarmsift.settings import Settings
from swarmsift.store.database import Database
from swarmsift.worker.embedded import LocalSlots

from .jobs.fitted_models import Models
from .watcher import Watcher

if TYPE_CHECKING:
    from swarmsift.worker.broker import Doorbell


@dataclass
class Service:
    settings: Settings
    database: Database
    watcher: Watcher
    slots: LocalSlots
    doorbell: "Doorbell | None"
    models: Models

    def wake_workers(self, jobs: int = 1) -> None:
        self.slots.wake()
        if self.doorbell:
            self.doorbell.ring(jobs)


@dataclass
class Caller:
    service: Service
    database: Database
    owner: str


async def _caller(request: Request) -> Caller:
    service = request.app.state.service
    return Caller(service, service.database, request.scope["owner"])


Calling = Annotated[Caller, Depends(_caller)]
Wait = Annotated[
    float,
    Query(ge=0, le=600, description="Hold the answer for up to this many seconds, until the work is final."),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="Items on a page, newest first.")]
_ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern=r"^[ -~]{1,255}$", description="Sent again with the same request, it returns what the first created."
    ),
]
DatasetFilter = Annotated[str | None, Query(pattern=_ID_PATTERN)]
After = Annotated[str | None, Query(pattern=_ID_PATTERN, description="The `next` of the page before.")]
