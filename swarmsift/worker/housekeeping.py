"""Chores that every node runs and any may do first: they are safe to repeat."""

import time
from functools import partial
from typing import TYPE_CHECKING

from swarmsift.logs import log
from swarmsift.settings import Settings
from swarmsift.store import leases, retention, slots
from swarmsift.store.database import Database

from .repeating import Repeating

if TYPE_CHECKING:
    from .broker import Doorbell

_GRACE_S = 3  # after an outage, live workers get this long to renew their leases


class Housekeeping:
    def __init__(self, database: Database, settings: Settings, doorbell: "Doorbell | None") -> None:
        self.database, self.settings, self.doorbell = database, settings, doorbell
        self._reachable_since = self._last_reached = 0.0
        Repeating("reaper", self._reap, 1)
        Repeating("sweeper", partial(retention.sweep, database), 600)
        if days := settings.retention_days:
            Repeating("retention", partial(retention.expire, database, days), min(max(days * 86_400 / 10, 1), 600))

    def _reap(self) -> None:
        queued, moment = leases.any_queued(self.database), time.monotonic()
        if moment - self._last_reached > _GRACE_S:
            self._reachable_since = moment
        self._last_reached = moment
        if moment - self._reachable_since >= _GRACE_S:
            for job_id, status in leases.reap(self.database).items():
                log.warning("lease expired", job_id=job_id, status=status)
        if queued and self.doorbell and self.doorbell.unanswered() == 0:
            self.doorbell.ring(len(slots.live_nodes(self.database)))
