"""What a helper process does: it runs one task at a time, and answers with its value or its error."""

import multiprocessing
import os
import signal
import threading
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any

from swarmsift.logs import configure_logs
from swarmsift.service.errors import explain
from swarmsift.settings import Settings
from swarmsift.store.database import Database

from .channel import receive, send
from .tasks import Account, NeedsMemory, Write

_NICENESS = 3  # after the API, and before the jobs


class Signal(Enum):
    STARTED = auto()
    READY_TO_WRITE = auto()
    WRITE = auto()


def _exit_with_the_api() -> None:
    api = multiprocessing.parent_process()
    assert api
    api.join()
    os._exit(0)


def _next_answer(connection: Connection, settings: Settings, database: Database) -> Any:
    task, memory = receive(connection)
    try:
        value = task.function(Account(settings, database, task.owner, memory), *task.arguments)
        if not isinstance(value, Write):
            return value
        send(connection, Signal.READY_TO_WRITE)
        receive(connection)
        return value.run()
    except NeedsMemory as need:
        return NeedsMemory(need.n_bytes)  # without the traceback, which holds the task's data
    except Exception as error:
        return explain(error)


def serve(connection: Connection, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_the_api, daemon=True).start()
    os.nice(_NICENESS)
    configure_logs(settings.log_level)
    database = Database(settings)
    send(connection, Signal.STARTED)
    try:
        while True:
            send(connection, _next_answer(connection, settings, database))
    except (EOFError, ConnectionError):  # the API is gone
        return
