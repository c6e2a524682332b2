"""`swarmsift serve`: the API, its local job slots and its chores, in one process tree."""

import gc
import signal
import socket
import threading

from ..optimizers.errors import InvalidInput
from ..store.database import Database
from ..store.logs import log
from ..store.settings import Settings
from ..worker.embedded import LocalSlots
from ..worker.housekeeping import Housekeeping


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise InvalidInput("cannot_listen", f"Cannot listen on {host}:{port}: {error}") from None


def _preload() -> None:
    """What the first upload would otherwise wait for."""
    from . import preload

    preload.read_and_plan_a_sample()
    gc.freeze()


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    listener, database = _listen(host, port), Database(settings)
    database.migrate()
    slots = LocalSlots(database, workers)  # they load their kernels while this process loads the API
    try:
        import uvicorn

        from .app import create_app
        from .context import Service
        from .watcher import Watcher

        doorbell = None
        if settings.redis_url:
            from ..worker.broker import Doorbell

            doorbell = Doorbell(settings.redis_url.get_secret_value())
        app = create_app(settings)
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3, ws="none")
        )
        watcher = Watcher(database, lambda: server.should_exit)
        app.state.service = Service(settings, database, watcher, slots, doorbell)
        Housekeeping(database, settings, doorbell)
        threading.Thread(target=_preload, daemon=True).start()
        log.info("serving", url=f"http://{host}:{listener.getsockname()[1]}", slots=workers)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
            signal.signal(number, server.handle_exit)
        server.run([listener])
    finally:
        slots.close()
