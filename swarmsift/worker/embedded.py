"""Job slots as child processes of `swarmsift serve`. A byte on a slot's standard input wakes it."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

from swarmsift.logs import log
from swarmsift.store.database import Database
from swarmsift.store.slots import live_nodes

from .capacity import Capacity
from .node import Node
from .periodic import PeriodicTask

_POLL_S = 1  # finds jobs that another process queued


def _spawn() -> subprocess.Popen:
    # -P keeps the working folder, which may hold anything, off the module path.
    process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, bufsize=0)
    assert process.stdin
    os.set_blocking(process.stdin.fileno(), False)
    return process


class LocalSlots:
    def __init__(self, database: Database, capacity: Capacity) -> None:
        self._database = database
        self._node = Node.create(capacity)
        # The first slot starts alone, so that it is ready sooner and the rest find its compiled kernels.
        self._processes = [_spawn()] if capacity.slots else []
        self._supervisor = PeriodicTask("supervisor", self._keep_slots_alive, seconds=0.5)

    def _keep_slots_alive(self) -> None:
        for index, process in enumerate(self._processes):
            if process.poll() is not None:
                log.warning("slot died", pid=process.pid, exit_code=process.returncode)
                self._processes[index] = _spawn()
        unstarted = self._node.capacity.slots - len(self._processes)
        if unstarted and self._node.name in live_nodes(self._database):
            self._processes += [_spawn() for _ in range(unstarted)]

    def wake(self) -> None:
        for process in self._processes:
            with contextlib.suppress(OSError):  # dead, or already told
                assert process.stdin
                process.stdin.write(b"!")

    def close(self) -> None:
        self._supervisor.stop()
        self._supervisor.join()
        for process in self._processes:
            process.kill()
            process.wait()
        self._node.leave(self._database)


def _serve_slot() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    woken = threading.Event()

    def listen() -> None:
        while os.read(sys.stdin.fileno(), 4096):
            woken.set()
        os._exit(0)  # the parent is gone

    threading.Thread(target=listen, daemon=True).start()
    from .slot import Slot

    slot = Slot()
    while True:
        slot.drain()
        woken.wait(_POLL_S)
        woken.clear()


if __name__ == "__main__":
    _serve_slot()
