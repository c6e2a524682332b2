"""A process that runs one job at a time. Embedded mode and Celery differ only in how they wake it."""

import gc
import os
from functools import partial

import structlog

from swarmsift.logs import configure_logs, log
from swarmsift.selection.warm_up import warm_up
from swarmsift.settings import Settings
from swarmsift.store import leases, queue, slots
from swarmsift.store.database import OUTAGES, Database, cause, new_id

from .attempt import Attempt
from .handlers.search import run_search
from .node import Node
from .periodic import PeriodicTask
from .scheduling import Schedule

_NICENESS = 5  # the API answers first when every core is busy


class Slot:
    def __init__(self) -> None:
        """Returns when the kernels are compiled or loaded, so that no job pays for that."""
        self.settings = Settings()
        self.node = Node.inherited()
        configure_logs(self.settings.log_level)
        self.database = Database(self.settings)
        warm_up()
        gc.freeze()  # or every full collection would walk all of Numba
        os.nice(_NICENESS)
        announce = partial(slots.announce, self.database, slot_id=new_id("slot"), node=self.node.name)
        PeriodicTask("presence", announce, slots.ANNOUNCE_EVERY_S).run_now()
        log.info("slot ready", pid=os.getpid())

    def _claim(self) -> leases.Lease | None:
        while waiting := queue.waiting(self.database):
            allowed = Schedule(self.node, queue.running(self.database)).in_order(waiting)
            if not allowed:
                break
            if lease := leases.claim(self.database, allowed[0].id, node=self.node.name, seconds=self.settings.lease_s):
                return lease
        return None

    def drain(self) -> None:
        """Run queued jobs until there is none, or no room for one."""
        try:
            while lease := self._claim():
                with structlog.contextvars.bound_contextvars(job_id=lease.job_id, pid=os.getpid()):
                    Attempt(self.database, lease, self.node).run(run_search)
        except OUTAGES as error:
            log.warning("database unavailable", during="claim", cause=cause(error))
