"""One attempt at one job: run it under a heartbeat, and save how it ended."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from swarmsift.control import Cancelled, Control
from swarmsift.errors import SwarmsiftError
from swarmsift.logs import log
from swarmsift.selection.delivery import training_table
from swarmsift.selection.job import run_plan
from swarmsift.selection.plan import make_plan
from swarmsift.store import checkpoints, leases, tables
from swarmsift.store.database import OUTAGES, Database
from swarmsift.store.job_spec import JobSpec
from swarmsift.store.schema import QUICK_S, Lane

from .node import Node
from .repeating import Repeating

_HEARTBEAT_S = 0.5
_CHECKPOINTS_PER_LEASE = 5
Value = TypeVar("Value")


class Attempt:
    def __init__(self, database: Database, lease: leases.Lease, node: Node, lease_s: float) -> None:
        self.database, self.lease, self.node, self.lease_s = database, lease, node, lease_s
        self.control = Control(1, saved={}, spent_s=lease.spent_s, memory=node.capacity.memory // node.capacity.slots)
        self._started = self._checkpointed = time.perf_counter()

    def _renew(self, *, checkpoint: bool) -> None:
        control, spent_s = self.control, self.lease.spent_s + time.perf_counter() - self._started
        entries = [control.unsaved[at] for at in range(len(control.unsaved) * checkpoint)]
        values: dict[str, Any] = {"spent_s": spent_s, "checkpoint": checkpoints.pack(entries) if entries else None}
        if spent_s > QUICK_S:
            values["lane"] = Lane.LONG
        if not leases.renew(self.database, self.lease, seconds=self.lease_s, progress=control.progress(), **values):
            control.cancel()
        for _ in entries:
            control.unsaved.popleft()
        if checkpoint:
            self._checkpointed = time.perf_counter()

    def _take_share_of_cores(self) -> None:
        capacity, running = self.node.capacity, leases.running_on(self.database, self.node.name)
        job_ids = [job.id for job in running]
        if self.lease.job_id in [job.id for job in running if job.lane == Lane.LONG][capacity.active :]:
            # It turned out long, and must not keep the slot that is held for quick jobs.
            self._renew(checkpoint=True)
            leases.hand_back(self.database, self.lease.held)
            self.control.cancel()
        elif self.lease.job_id in job_ids:
            threads = capacity.threads(job_ids.index(self.lease.job_id), len(running))
            self.control.threads, self.control.paused = max(threads, 1), not threads

    def _beat(self) -> None:
        self._renew(checkpoint=time.perf_counter() - self._checkpointed >= self.lease_s / _CHECKPOINTS_PER_LEASE)
        self._take_share_of_cores()

    def _patiently(self, step: Callable[..., Value], *arguments: Any) -> Value:
        """An outage is no fault of the job, so it waits for the database."""
        while True:
            try:
                return step(*arguments)
            except OUTAGES:
                self.control.raise_if_cancelled()
                time.sleep(_HEARTBEAT_S)

    def _compute(self) -> Callable[[], object]:
        """Returns the step that saves the outcome."""
        database, control, failure = self.database, self.control, partial(leases.fail, self.database, self.lease.held)
        try:
            spec = JobSpec.model_validate_json(self.lease.spec)
            self._patiently(self._take_share_of_cores)
            if self.lease.spent_s:
                control.saved = self._patiently(checkpoints.load, database, self.lease.job_id)
                log.info("job resumed", saved_steps=len(control.saved))
            table = self._patiently(tables.load, database, spec.dataset_id)
            test = self._patiently(tables.load, database, spec.test_dataset_id) if spec.test_dataset_id else None
            result = run_plan(plan := make_plan(table, spec, test), control)
            progress = control.progress().model_copy(update={"fraction": 1.0, "eta_s": 0.0})
            return partial(
                leases.succeed,
                database,
                self.lease,
                result=result.model_dump_json(),
                progress=progress,
                training=training_table(plan, result),
            )
        except Cancelled:
            raise
        except SwarmsiftError as error:
            return partial(failure, code=error.code, detail=error.detail)
        except MemoryError:
            return partial(
                failure,
                code="out_of_memory",
                detail="The worker ran out of memory. Lower max_search_rows or prefilter.",
            )
        except Exception as error:
            log.exception("job raised")
            return partial(
                failure,
                code="internal_error",
                detail=f"The job failed with {type(error).__name__}; the worker's log has more.",
            )

    def run(self) -> None:
        heartbeat = Repeating("heartbeat", self._beat, _HEARTBEAT_S)
        log.info("job started", attempt=self.lease.attempt)
        try:
            saved = self._patiently(self._compute())
        except Cancelled:
            saved = False
        finally:
            heartbeat.stop()
            self.control.release()
        log.info("job ended" if saved else "job left", seconds=round(time.perf_counter() - self._started, 3))
