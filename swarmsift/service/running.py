"""Starts and stops what works behind the routes."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from swarmsift.optimizers.registry import optimizers
from swarmsift.settings import Settings
from swarmsift.store.database import Database
from swarmsift.worker.embedded import LocalSlots
from swarmsift.worker.housekeeping import start_housekeeping

from .context import Service
from .helpers.pool import Helpers
from .jobs.callbacks import CallbackSender
from .watcher import Watcher

if TYPE_CHECKING:
    from swarmsift.worker.broker import WorkerNotifier


def _notifier(settings: Settings) -> "WorkerNotifier | None":
    if not settings.redis_url:
        return None
    from swarmsift.worker.broker import WorkerNotifier  # loads Celery

    return WorkerNotifier(settings.redis_url.get_secret_value())


@contextmanager
def running_service(
    settings: Settings, database: Database, slots: LocalSlots, is_closing: Callable[[], bool]
) -> Iterator[Service]:
    optimizers()  # a faulty plug-in stops the start
    os.environ["PYTHONSAFEPATH"] = "1"  # keeps the working folder, which may hold anything, off a helper's module path
    helpers = Helpers(settings)
    notifier = _notifier(settings)
    start_housekeeping(database, settings, notifier)
    if settings.callback_hosts:
        CallbackSender(database, settings)
    gc.freeze()  # or every full collection would hold all requests up while it walks the loaded modules
    yield Service(settings, database, Watcher(database, is_closing), slots, notifier, helpers)
