"""One attempt at a piece of work of any kind: run its handler under a heartbeat, and save how it ended."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from swarmsift.control import Cancelled, Control
from swarmsift.errors import SwarmsiftError
from swarmsift.logs import log
from swarmsift.store import checkpoints, leases
from swarmsift.store.database import OUTAGES, Database

from .heartbeat import HEARTBEAT_S, Heartbeat
from .node import Node
from .periodic import PeriodicTask

Value = TypeVar("Value")

Handler = Callable[["Attempt"], leases.SaveOutput]
"""Does the work that `attempt.lease` names, obeying `attempt.control`, and raises SwarmsiftError to fail it.

It writes nothing itself. It returns the function that does, which is called only if the lease still holds.
"""


class Attempt:
    def __init__(self, database: Database, lease: leases.Lease, node: Node) -> None:
        self.database = database
        self.lease = lease
        self.control = Control(1, saved={}, spent_s=lease.spent_s, memory=node.capacity.memory_per_slot)
        self._heartbeat = Heartbeat(database, lease, node, self.control)

    def retry_during_outage(self, step: Callable[..., Value], *arguments: Any, **keywords: Any) -> Value:
        """Call `step` until the database answers. An outage is no fault of the job."""
        while True:
            try:
                return step(*arguments, **keywords)
            except OUTAGES:
                self.control.raise_if_cancelled()
                time.sleep(HEARTBEAT_S)

    def run(self, handler: Handler) -> None:
        beating = PeriodicTask("heartbeat", self._heartbeat.beat, HEARTBEAT_S)
        log.info("job started", attempt=self.lease.attempt)
        try:
            saved = self._work_and_save(handler)
        except Cancelled:
            saved = False
        finally:
            beating.stop()
            self.control.release()
        log.info("job ended" if saved else "job left", seconds=round(self._heartbeat.elapsed_s, 3))

    def _work_and_save(self, handler: Handler) -> bool:
        """Returns False if the lease was lost, and so nothing was saved."""
        try:
            self.retry_during_outage(self._heartbeat.share_cores)
            self._load_checkpoint()
            save_output = handler(self)
        except Cancelled:
            raise
        except SwarmsiftError as error:
            return self._fail(error.code, error.detail)
        except Exception as error:
            log.exception("job raised")
            return self._fail(
                "internal_error", f"The job failed with {type(error).__name__}; the worker's log has more."
            )
        progress = self.control.progress().model_copy(update={"fraction": 1.0, "eta_s": 0.0})
        return self.retry_during_outage(
            leases.succeed, self.database, self.lease, progress=progress, save_output=save_output
        )

    def _load_checkpoint(self) -> None:
        if self.lease.spent_s:
            saved = self.retry_during_outage(checkpoints.load, self.database, self.lease.job_id)
            self.control.saved = saved
            log.info("job resumed", saved_steps=len(saved))

    def _fail(self, code: str, detail: str) -> bool:
        return self.retry_during_outage(leases.fail, self.database, self.lease, code=code, detail=detail)
