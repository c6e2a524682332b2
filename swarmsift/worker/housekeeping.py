"""Background chores. Every node runs them, so each is safe to repeat."""

import time
from functools import partial
from typing import TYPE_CHECKING

from swarmsift.logs import log
from swarmsift.settings import Settings
from swarmsift.store import leases, queue, retention, slots
from swarmsift.store.database import Database

from .periodic import PeriodicTask

if TYPE_CHECKING:
    from .broker import WorkerNotifier

_GRACE_S = 3  # after an outage, live workers get this long to renew their leases
_RECOVER_EVERY_S = 1
_CLEAN_EVERY_S = 600


class _JobRecovery:
    """Requeues the jobs of dead workers, and repeats the notifications that Redis lost."""

    def __init__(self, database: Database, notifier: "WorkerNotifier | None") -> None:
        self._database = database
        self._notifier = notifier
        self._reachable_since = 0.0
        self._last_reached = 0.0

    def step(self) -> None:
        any_queued = queue.any_queued(self._database)  # raises during an outage
        now = time.monotonic()
        if now - self._last_reached > _GRACE_S:
            self._reachable_since = now
        self._last_reached = now
        if now - self._reachable_since >= _GRACE_S:
            for job_id, status in leases.reap(self._database).items():
                log.warning("lease expired", job_id=job_id, status=status)
        if any_queued and self._notifier and self._notifier.pending_messages() == 0:
            self._notifier.notify(len(slots.live_nodes(self._database)))


def start_housekeeping(database: Database, settings: Settings, notifier: "WorkerNotifier | None") -> None:
    PeriodicTask("reaper", _JobRecovery(database, notifier).step, _RECOVER_EVERY_S)
    PeriodicTask("sweeper", partial(retention.sweep, database), _CLEAN_EVERY_S)
    if days := settings.retention_days:
        tenth_of_retention_s = days * retention.DAY_S / 10
        every_s = min(max(tenth_of_retention_s, 1), _CLEAN_EVERY_S)
        PeriodicTask("retention", partial(retention.expire, database, days), every_s)
