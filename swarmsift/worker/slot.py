"""A process that runs one job at a time. Embedded mode and Celery differ only in how they wake it."""

import gc
import os

import structlog

from ..optimizers.control import available_cores
from ..optimizers.warm_up import warm_up
from ..store import leases, slots
from ..store.database import OUTAGES, Database, cause, new_id
from ..store.logs import configure_logs, log
from ..store.settings import Settings
from .attempt import Attempt
from .node import NODE_VARIABLE
from .repeating import Repeating


class Slot:
    def __init__(self) -> None:
        """Returns when the kernels are compiled or loaded, so that no job pays for that."""
        self.settings, self.node, self.cores = Settings(), os.environ[NODE_VARIABLE], available_cores()
        configure_logs(self.settings.log_level)
        self.database, slot_id = Database(self.settings), new_id("slot")
        warm_up()
        gc.freeze()  # or every full collection would walk all of Numba
        Repeating(
            "presence",
            lambda: slots.announce(self.database, slot_id=slot_id, node=self.node),
            slots.ANNOUNCE_EVERY_S,
        ).hurry()
        log.info("slot ready", pid=os.getpid())

    def drain(self) -> None:
        """Run queued jobs until there is none."""
        try:
            while lease := leases.claim(self.database, node=self.node, seconds=self.settings.lease_s):
                with structlog.contextvars.bound_contextvars(job_id=lease.job_id, pid=os.getpid()):
                    Attempt(self.database, lease, node=self.node, cores=self.cores, lease_s=self.settings.lease_s).run()
        except OUTAGES as error:
            log.warning("database unavailable", during="claim", cause=cause(error))
