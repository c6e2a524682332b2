"""`swarmsift serve`: the API, its local job slots and its chores, in one process tree."""

import argparse
import ipaddress
import signal
import socket
import sys

from swarmsift.errors import InvalidInput
from swarmsift.logs import configure_logs, log
from swarmsift.settings import Settings, load_settings
from swarmsift.store.database import Database
from swarmsift.worker.capacity import Capacity
from swarmsift.worker.embedded import LocalSlots

_MOST_UNSENT_BYTES = 128 * 1024
_TCP_NOTSENT_LOWAT = 25  # Linux's number, which some builds of Python do not name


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


def _limit_unsent_bytes(listener: socket.socket) -> None:
    """Linux would take megabytes of an answer at once, and a slow reader would look stalled meanwhile."""
    if sys.platform == "linux":
        listener.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, _MOST_UNSENT_BYTES)


def run(arguments: argparse.Namespace) -> None:
    settings = load_settings()
    configure_logs(settings.log_level)
    workers = arguments.workers
    if workers is None and settings.redis_url:
        workers = 0
    capacity = Capacity.of(settings, workers)
    listener = _listen(arguments.host, arguments.port, settings)
    _limit_unsent_bytes(listener)
    database = Database(settings)
    database.migrate()
    slots = LocalSlots(database, capacity)
    try:
        # Imported only now, so that the slots load their kernels meanwhile.
        from swarmsift.service.app import create_app
        from swarmsift.service.running import running_service
        from swarmsift.service.server import create_server

        app = create_app(settings)
        server = create_server(app, settings)
        with running_service(settings, database, slots, is_closing=lambda: server.should_exit) as app.state.service:
            log.info("serving", url=f"http://{arguments.host}:{listener.getsockname()[1]}", slots=capacity.slots)
            for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has stopped
                signal.signal(number, server.handle_exit)
            server.run([listener])
    finally:
        slots.close()
