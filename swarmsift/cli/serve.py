"""`swarmsift serve`: the API, its local job slots and its chores, in one process tree."""

import gc
import ipaddress
import signal
import socket
import threading

from swarmsift.errors import InvalidInput
from swarmsift.logs import log
from swarmsift.settings import Settings
from swarmsift.store.database import Database
from swarmsift.worker.capacity import Capacity
from swarmsift.worker.embedded import LocalSlots
from swarmsift.worker.housekeeping import Housekeeping


def _listen(host: str, port: int, settings: Settings) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET, flags=socket.AI_PASSIVE
        )[0]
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
    """What the first upload would otherwise wait for."""
    from swarmsift.service import preload

    preload.read_and_plan_a_sample()
    gc.freeze()


def serve(settings: Settings, host: str, port: int, capacity: Capacity) -> None:
    listener, database = _listen(host, port, settings), Database(settings)
    database.migrate()
    slots = LocalSlots(database, capacity)  # they load their kernels while this process loads the API
    try:
        import uvicorn

        from swarmsift.service.app import create_app
        from swarmsift.service.context import Service
        from swarmsift.service.jobs.callbacks import Courier
        from swarmsift.service.jobs.fitted_models import Models
        from swarmsift.service.watcher import Watcher

        doorbell = None
        if settings.redis_url:
            from swarmsift.worker.broker import Doorbell

            doorbell = Doorbell(settings.redis_url.get_secret_value())
        app = create_app(settings)
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3, ws="none")
        )
        watcher = Watcher(database, lambda: server.should_exit)
        app.state.service = Service(settings, database, watcher, slots, doorbell, Models(database))
        Housekeeping(database, settings, doorbell)
        if settings.callback_hosts:
            Courier(database, settings)
        threading.Thread(target=_preload, daemon=True).start()
        log.info("serving", url=f"http://{host}:{listener.getsockname()[1]}", slots=capacity.slots)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
            signal.signal(number, server.handle_exit)
        server.run([listener])
    finally:
        slots.close()
