"""`swarmsift serve`: the API, its local job slots and its chores, in one process tree."""

import argparse
import gc
import ipaddress
import signal
import socket
import threading
from typing import TYPE_CHECKING

from swarmsift.errors import InvalidInput
from swarmsift.logs import configure_logs, log
from swarmsift.settings import Settings, load_settings
from swarmsift.store.database import Database
from swarmsift.worker.capacity import Capacity
from swarmsift.worker.embedded import LocalSlots
from swarmsift.worker.housekeeping import start_housekeeping

if TYPE_CHECKING:
    import uvicorn

    from swarmsift.worker.broker import WorkerNotifier


def _listen(host: str, port: int, settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        *_, address = socket.getaddrinfo(host, port, family, flags=socket.AI_PASSIVE)[0]
        if ipaddress.ip_address(address[0]).is_loopback or settings.api_keys or settings.allow_unauthenticated:
            return socket.create_server(address, family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InvalidInput("cannot_listen", f"Cannot listen on {host}:{port}: {error}") from None
    raise InvalidInput(
        "unauthenticated",
        f"On {host}, anyone could read every upload. Set SWARMSIFT_API_KEYS or, if something else guards the port, "
        "SWARMSIFT_ALLOW_UNAUTHENTICATED=true.",
    )


def _preload() -> None:
    """Load what the first upload would otherwise wait for."""
    from swarmsift.service.preload import read_and_plan_a_sample

    read_and_plan_a_sample()
    gc.freeze()  # or every full collection would walk all those modules


def _notifier(settings: Settings) -> "WorkerNotifier | None":
    if not settings.redis_url:
        return None
    from swarmsift.worker.broker import WorkerNotifier  # loads Celery

    return WorkerNotifier(settings.redis_url.get_secret_value())


def _start_service(settings: Settings, database: Database, slots: LocalSlots) -> "uvicorn.Server":
    """Start the background work, and return a server that is ready to run."""
    # Imported only now, so that the slots load their kernels meanwhile.
    import uvicorn

    from swarmsift.optimizers.registry import optimizers
    from swarmsift.service.app import create_app
    from swarmsift.service.context import Service
    from swarmsift.service.jobs.callbacks import CallbackSender
    from swarmsift.service.jobs.fitted_models import FittedModels
    from swarmsift.service.watcher import Watcher

    optimizers()  # a faulty plug-in stops the start
    app = create_app(settings)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3, ws="none")
    server = uvicorn.Server(config)
    watcher = Watcher(database, is_closing=lambda: server.should_exit)
    notifier = _notifier(settings)
    app.state.service = Service(settings, database, watcher, slots, notifier, FittedModels(database))
    start_housekeeping(database, settings, notifier)
    if settings.callback_hosts:
        CallbackSender(database, settings)
    threading.Thread(target=_preload, daemon=True).start()
    return server


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings()
    configure_logs(settings.log_level)
    workers = arguments.workers
    if workers is None and settings.redis_url:
        workers = 0
    capacity = Capacity.of(settings, workers)
    listener = _listen(arguments.host, arguments.port, settings)
    database = Database(settings)
    database.migrate()
    slots = LocalSlots(database, capacity)
    try:
        server = _start_service(settings, database, slots)
        log.info("serving", url=f"http://{arguments.host}:{listener.getsockname()[1]}", slots=capacity.slots)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
            signal.signal(number, server.handle_exit)
        server.run([listener])
    finally:
        slots.close()
