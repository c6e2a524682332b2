"""While a job runs: renews its lease, saves its progress and checkpoints, and sets its share of the node's cores."""

import time

from swarmsift.control import Control
from swarmsift.store import checkpoints, leases, queue
from swarmsift.store.database import Database

from .node import Node
from .scheduling import Schedule

HEARTBEAT_S = 0.5  # also how soon a job hears that it was cancelled
_CHECKPOINTS_PER_LEASE = 5  # every 2 s with the default lease
_LONGEST_PAUSE_S = 5  # after it, a job is paused for half of the time at most


class Heartbeat:
    def __init__(self, database: Database, lease: leases.Lease, node: Node, control: Control) -> None:
        self._database = database
        self._lease = lease
        self._node = node
        self._control = control
        self._started_at = control.clock()
        self._checkpointed_at = time.perf_counter()
        self._shared_at = time.perf_counter()
        self._owed_s = 0.0  # grows while the job is paused, and shrinks while it runs

    @property
    def elapsed_s(self) -> float:
        """The length of this attempt so far, without its pauses."""
        return self._control.clock() - self._started_at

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
        schedule = Schedule(self._node, queue.running(self._database))
        for place, job in enumerate(schedule.here):
            if job.id != self._lease.job_id:
                continue
            if self._must_leave(job, schedule):
                self._renew_lease(with_checkpoint=True)
                leases.hand_back(self._database, self._lease)
                self._control.cancel()
            else:
                self._set_threads(self._node.capacity.threads(place, len(schedule.here)))

    def _must_leave(self, job: queue.Running, schedule: Schedule) -> bool:
        if schedule.holds_the_spare_slot(job):
            return True
        return schedule.is_surplus(job) and schedule.owes_its_slot(job, queue.waiting(self._database))

    def _set_threads(self, threads: int) -> None:
        """0 pauses the job, unless it is owed too much: a stream of quick jobs must not stop a long one."""
        now = time.perf_counter()
        passed_s = now - self._shared_at
        self._shared_at = now
        self._owed_s = max(self._owed_s + (passed_s if self._control.paused else -passed_s), 0)
        self._control.threads = max(threads, 1)
        self._control.paused = threads == 0 and self._owed_s < _LONGEST_PAUSE_S
