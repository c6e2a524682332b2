"""A process that runs one job at a time. Embedded mode and Celery differ only in how they wake it."""

import gc
import os

import structlog

from swarmsift.logs import configure_logs, log
from swarmsift.selection.warm_up import warm_up
from swarmsift.settings import Settings
from swarmsift.store import leases, slots
from swarmsift.store.database import OUTAGES, Database, cause, new_id

from .attempt import Attempt
from .node import Node
from .repeating import Repeating

_NICENESS = 5  # the API answers first when every core is busy


class Slot:
    def __init__(self) -> None:
        """Returns when the kernels are compiled or loaded, so that no job pays for that."""
        self.settings, self.node = Settings(), Node.inherited()
        configure_logs(self.settings.log_level)
        self.database, slot_id = Database(self.settings), new_id("slot")
        warm_up()
        gc.freeze()  # or every full collection would walk all of Numba
        os.nice(_NICENESS)
        Repeating(
            "presence",
            lambda: slots.announce(self.database, slot_id=slot_id, node=self.node.name),
            slots.ANNOUNCE_EVERY_S,
        ).hurry()
        log.info("slot ready", pid=os.getpid())

    def _claim(self) -> leases.Lease | None:
        if not leases.any_queued(self.database):  # an idle slot takes no write lock
            return None
        slowest = self.node.capacity.slowest_to_claim(leases.running_on(self.database, self.node.name))
        return (
            None
            if slowest is None
            else leases.claim(self.database, node=self.node.name, seconds=self.settings.lease_s, slowest=slowest)
        )

    def drain(self) -> None:
        """Run queued jobs until there is none, or no room for one."""
        try:
            while lease := self._claim():
                with structlog.contextvars.bound_contextvars(job_id=lease.job_id, pid=os.getpid()):
                    Attempt(self.database, lease, self.node, self.settings.lease_s).run()
        except OUTAGES as error:
            log.warning("database unavailable", during="claim", cause=cause(error))
