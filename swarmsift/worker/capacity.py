"""How a node's cores and memory are divided among its jobs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from swarmsift.control import available_cores
from swarmsift.settings import Settings
from swarmsift.store.schema import Lane

_MOST_SLOTS = 8
_BYTES_PER_SLOT = 1024**3
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def available_memory() -> int:
    limits = [text for path in _CONTAINER_LIMITS if path.exists() and (text := path.read_text().strip()).isdigit()]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *map(int, limits)])


class Capacity(NamedTuple):
    """By default there is one slot more than may be active, so that a quick job finds room while long ones run."""

    slots: int
    active: int
    cores: int
    memory: int

    @classmethod
    def of(cls, settings: Settings, slots: int | None) -> "Capacity":
        cores, memory = settings.cores or available_cores(), available_memory()
        if slots is not None:
            return cls(slots, slots, cores, memory)
        affordable = memory // _BYTES_PER_SLOT
        active = max(min(cores, _MOST_SLOTS, affordable - 1), 1)
        return cls(active + (affordable > 1), active, cores, memory)

    def slowest_to_claim(self, running: Sequence[Any]) -> Lane | None:
        if len(running) < self.active:
            return Lane.LONG
        return Lane.QUICK if sum(job.lane == Lane.QUICK for job in running) < self.active else None

    def threads(self, place: int, running: int) -> int:
        """For the job at `place` among those running. A job alone takes every core; 0 pauses it."""
        sharing = min(running, self.active)
        return 0 if place >= self.active else max(self.cores // sharing + (place < self.cores % sharing), 1)
