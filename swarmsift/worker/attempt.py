"""One attempt at one job: run it under a heartbeat, and save how it ended."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ..optimizers.control import Cancelled, Control
from ..optimizers.errors import SwarmsiftError
from ..optimizers.plan import make_plan
from ..optimizers.selection import run_plan
from ..store import leases, tables
from ..store.database import OUTAGES, Database
from ..store.job_spec import JobSpec
from ..store.logs import log
from .repeating import Repeating

_HEARTBEAT_S = 0.5
Value = TypeVar("Value")


class Attempt:
    def __init__(self, database: Database, lease: leases.Lease, *, node: str, cores: int, lease_s: float) -> None:
        self.database, self.lease, self.node, self.cores, self.lease_s = database, lease, node, cores, lease_s
        self.control = Control(cores)

    def _share_cores(self) -> None:
        """A job alone takes every core; jobs that run together divide them."""
        self.control.threads = max(self.cores // max(leases.running_on(self.database, self.node), 1), 1)

    def _beat(self) -> None:
        if not leases.renew(self.database, self.lease, seconds=self.lease_s, progress=self.control.progress()):
            self.control.cancel()
        self._share_cores()

    def _patiently(self, step: Callable[[], Value]) -> Value:
        """An outage is no fault of the job, so it waits for the database."""
        while True:
            try:
                return step()
            except OUTAGES:
                self.control.raise_if_cancelled()
                time.sleep(_HEARTBEAT_S)

    def _compute(self) -> Callable[[], bool]:
        """Returns the step that saves the outcome."""
        failure = partial(leases.fail, self.database, self.lease)
        try:
            spec = JobSpec.model_validate_json(self.lease.spec)
            self._patiently(self._share_cores)
            table = self._patiently(partial(tables.load, self.database, spec.dataset_id))
            test = (
                self._patiently(partial(tables.load, self.database, spec.test_dataset_id))
                if spec.test_dataset_id
                else None
            )
            result = run_plan(make_plan(table, spec, test), self.control)
            progress = self.control.progress().model_copy(update={"fraction": 1.0, "eta_s": 0.0})
            return partial(
                leases.succeed, self.database, self.lease, result=result.model_dump_json(), progress=progress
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
        started, heartbeat = time.perf_counter(), Repeating("heartbeat", self._beat, _HEARTBEAT_S)
        log.info("job started", attempt=self.lease.attempt)
        try:
            saved = self._patiently(self._compute())
        except Cancelled:
            saved = False
        finally:
            heartbeat.stop()
            self.control.release()
        log.info("job ended" if saved else "job left", seconds=round(time.perf_counter() - started, 3))
