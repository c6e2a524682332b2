"""Gives back the connections that a process no longer needs. SQLAlchemy's pool only ever grows."""

import threading
import time
from typing import Any, cast

import sqlalchemy as sa

_PERIOD_S = 3  # longer than the pause of any regular chore, which would otherwise connect anew each time


class IdleConnectionCloser:
    """Empties the pool when it holds more connections than were in use at once during the last period."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._most_in_use = 0
        sa.event.listen(engine, "checkout", self._count)
        threading.Thread(target=self._loop, name="idle connections", daemon=True).start()

    @property
    def _pool(self) -> sa.QueuePool:
        return cast(sa.QueuePool, self._engine.pool)

    def _count(self, *_: Any) -> None:
        self._most_in_use = max(self._most_in_use, self._pool.checkedout())

    def _loop(self) -> None:
        while True:
            self._most_in_use = self._pool.checkedout()
            time.sleep(_PERIOD_S)
            if self._pool.checkedin() > self._most_in_use and not self._pool.checkedout():
                self._engine.dispose()
