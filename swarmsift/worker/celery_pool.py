"""`swarmsift worker`: job slots as a Celery pool."""

import os
import signal
import sys
from functools import cache
from typing import TYPE_CHECKING, Any

import billiard
from celery import shared_task, signals
from kombu import Connection

from swarmsift.settings import Settings
from swarmsift.store.database import Database

from .broker import TASK, WorkerNotifier, celery_app
from .capacity import Capacity
from .housekeeping import start_housekeeping
from .node import Node

if TYPE_CHECKING:
    from .slot import Slot


class _QuickToReconnect(Connection):
    """Left alone, Celery waits up to half a minute between attempts to reconnect."""

    def ensure_connection(self, *arguments: Any, **keywords: Any) -> Connection:
        return super().ensure_connection(*arguments, **keywords | {"interval_start": 1, "interval_max": 2})


@cache
def _slot() -> "Slot":
    from .slot import Slot

    return Slot()


@signals.worker_process_init.connect
def _start_slot(**_: Any) -> None:
    _slot()


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when anything listens here."""


@shared_task(name=TASK)
def run_jobs() -> None:
    _slot().drain()


def work(settings: Settings, redis_url: str, capacity: Capacity) -> None:
    """Run a Celery worker until a signal stops it."""
    notifier = WorkerNotifier(redis_url)
    database = Database(settings)
    node = Node.create(capacity)
    database.migrate()

    @signals.worker_shutting_down.connect(weak=False)
    def stop_now(**_: Any) -> None:
        """Celery would wait for jobs that may run for hours. They resume elsewhere instead."""
        for child in billiard.active_children():
            os.kill(child.pid, signal.SIGKILL)
            child.join()
        node.leave(database)
        os._exit(0)

    start_housekeeping(database, settings, notifier)
    app = celery_app(redis_url)
    app.amqp.Connection = _QuickToReconnect
    app.conf.imports = [__name__]
    worker = app.Worker(
        concurrency=capacity.slots, quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
    )
    worker.start()
    sys.exit("swarmsift: The worker stopped on an error; its log has more.")  # a signal ends in `stop_now` instead
