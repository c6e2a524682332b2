"""A process that runs one job at a time. Embedded mode and Celery differ only in how they wake it."""

import gc
import os
from functools import partial

import structlog

from swarmsift.logs import configure_logs, log
from swarmsift.selection.warm_up import warm_up
from swarmsift.settings import Settings
from swarmsift.store import leases, slots
from swarmsift.store.database import OUTAGES, Database, cause, new_id

from .attempt import Attempt
from .handlers.search import run_search
from .node import Node
from .periodic import PeriodicTask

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
        if not leases.any_queued(self.database):  # an idle slot takes no write lock
            return None
        running = leases.running_on(self.database, self.node.name)
        slowest = self.node.capacity.slowest_to_claim([job.lane for job in running])
        if slowest is None:
            return None
        return leases.claim(self.database, node=self.node.name, seconds=self.settings.lease_s, slowest=slowest)

    def drain(self) -> None:
        """Run queued jobs until there is none, or no room for one."""
        try:
            while lease := self._claim():
                with structlog.contextvars.bound_contextvars(job_id=lease.job_id, pid=os.getpid()):
                    Attempt(self.database, lease, self.node).run(run_search)
        except OUTAGES as error:
            log.warning("database unavailable", during="claim", cause=cause(error))
