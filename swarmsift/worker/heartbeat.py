"""While a job runs: renews its lease, saves its progress and checkpoints, and sets its share of the node's cores."""

import time

from swarmsift.control import Control
from swarmsift.store import checkpoints, leases
from swarmsift.store.database import Database
from swarmsift.store.schema import Lane

from .node import Node

HEARTBEAT_S = 0.5  # also how soon a job hears that it was cancelled
_CHECKPOINTS_PER_LEASE = 5  # every 2 s with the default lease


class Heartbeat:
    def __init__(self, database: Database, lease: leases.Lease, node: Node, control: Control) -> None:
        self._database = database
        self._lease = lease
        self._node = node
        self._control = control
        self._started_at = time.perf_counter()
        self._checkpointed_at = self._started_at

    @property
    def elapsed_s(self) -> float:
        """The length of this attempt so far."""
        return time.perf_counter() - self._started_at

    def beat(self) -> None:
        since_checkpoint_s = time.perf_counter() - self._checkpointed_at
        self._renew_lease(with_checkpoint=since_checkpoint_s >= self._lease.seconds / _CHECKPOINTS_PER_LEASE)
        self.share_cores()

    def _renew_lease(self, *, with_checkpoint: bool) -> None:
        unsaved = self._control.unsaved
        # By index, since the job appends meanwhile. Entries leave the queue only once the database has them.
        entries = [unsaved[index] for index in range(len(unsaved))] if with_checkpoint else []
        still_held = leases.renew(
            self._database,
            self._lease,
            progress=self._control.progress(),
            spent_s=self._lease.spent_s + self.elapsed_s,
            checkpoint=checkpoints.pack(entries) if entries else None,
        )
        if not still_held:
            self._control.cancel()
        for _ in entries:
            unsaved.popleft()
        if with_checkpoint:
            self._checkpointed_at = time.perf_counter()

    def share_cores(self) -> None:
        """Give the job its threads, or pause it, according to what else runs on the node."""
        job_id = self._lease.job_id
        capacity = self._node.capacity
        running = leases.running_on(self._database, self._node.name)
        running_ids = [job.id for job in running]
        long_ids = [job.id for job in running if job.lane == Lane.LONG]
        if job_id in long_ids[capacity.active :]:
            # It turned out long, and must not keep the slot that is held for quick jobs.
            self._renew_lease(with_checkpoint=True)
            leases.hand_back(self._database, self._lease)
            self._control.cancel()
        elif job_id in running_ids:
            threads = capacity.threads(running_ids.index(job_id), len(running))
            self._control.threads = max(threads, 1)
            self._control.paused = threads == 0
