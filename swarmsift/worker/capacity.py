"""How a node's cores and memory are divided among its jobs."""

import sys
from pathlib import Path
from typing import NamedTuple

import psutil

from swarmsift.control import available_cores
from swarmsift.settings import Settings

_MOST_SLOTS = 8
_BYTES_PER_SLOT = 1024**3
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def available_memory() -> int:
    """The machine's memory in bytes, or the container's limit if that is lower."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        if path.exists() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits)


class Capacity(NamedTuple):
    slots: int  # processes that can hold a job
    active: int  # how many of their jobs may run at once; the others pause
    cores: int
    memory: int

    @classmethod
    def of(cls, settings: Settings, slots: int | None) -> "Capacity":
        """Without a number of slots, fit the machine and keep a spare, so that a quick job always finds room."""
        cores = settings.cores or available_cores()
        memory = min(settings.memory_bytes or sys.maxsize, available_memory())
        if slots is not None:
            return cls(slots, slots, cores, memory)
        affordable = memory // _BYTES_PER_SLOT
        spare = 1 if affordable > 1 else 0
        active = max(min(cores, _MOST_SLOTS, affordable - spare), 1)
        return cls(active + spare, active, cores, memory)

    @property
    def memory_per_slot(self) -> int:
        return self.memory // self.slots

    def threads(self, place: int, running: int) -> int:
        """The threads of the job at `place` among those running. A job alone takes every core; 0 pauses it."""
        if place >= self.active:
            return 0
        share, left_over = divmod(self.cores, min(running, self.active))
        return share + 1 if place < left_over else max(share, 1)
