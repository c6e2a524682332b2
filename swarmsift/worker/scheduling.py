"""Whose job runs next, which job pauses, and which gives up its slot.

Owners come first: one with fewer jobs running goes before one with more. Only then do quick jobs go before long ones.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from swarmsift.store.queue import Running, Waiting
from swarmsift.store.schema import Lane

from .node import Node

PATIENCE_S = 10  # a job that has been passed over for this long gets its turn


def _idle_s(job: Waiting) -> float:
    return math.inf if job.idle_s is None else job.idle_s


def _is_pressing(job: Waiting) -> bool:
    """A long job ages into a quick one's place, unless its owner has had a long one running meanwhile."""
    return job.lane == Lane.QUICK or min(job.waited_s, _idle_s(job)) > PATIENCE_S


def _by_right_to_run(jobs: list[Running]) -> list[Running]:
    """Every owner's first job, then every owner's second, and so on. Within each: quick ones, then the oldest."""
    seen = Counter[str]()
    rounds = {}
    jobs = sorted(jobs, key=lambda job: (job.lane, job.started_at, job.id))
    for job in jobs:
        rounds[job.id] = seen[job.owner]
        seen[job.owner] += 1
    return sorted(jobs, key=lambda job: rounds[job.id])


@dataclass(frozen=True)
class Schedule:
    """One node's view of the jobs that are running on all nodes."""

    node: Node
    running: list[Running]

    @cached_property
    def here(self) -> list[Running]:
        """The node's own jobs. Those beyond its number of active ones pause."""
        return _by_right_to_run([job for job in self.running if job.node == self.node.name])

    @cached_property
    def _n_running(self) -> Counter[str]:
        return Counter(job.owner for job in self.running)

    def _fits_in_memory(self, job: Waiting, beside: list[Running]) -> bool:
        return not beside or job.memory + sum(other.memory for other in beside) <= self.node.capacity.memory

    def _has_room_for(self, job: Waiting) -> bool:
        """The spare slot takes only a quick job, and only one that would not be the one to pause."""
        active = self.node.capacity.active
        if len(self.here) < active:
            return True
        begun = Running(job.id, job.owner, job.lane, job.memory, math.inf, self.node.name)
        return job.lane == Lane.QUICK and begun in _by_right_to_run([*self.here, begun])[:active]

    def in_order(self, waiting: list[Waiting]) -> list[Waiting]:
        """Those that a free slot may take, best first."""
        waiting = sorted(
            waiting, key=lambda job: (self._n_running[job.owner], not _is_pressing(job), -_idle_s(job), -job.waited_s)
        )
        allowed = []
        memory_is_awaited = False  # then no later long job may take it
        for job in filter(self._has_room_for, waiting):
            if not self._fits_in_memory(job, self.here):
                memory_is_awaited = True
            elif job.lane == Lane.QUICK or not memory_is_awaited:
                allowed.append(job)
        return allowed

    def holds_the_spare_slot(self, job: Running) -> bool:
        """It was taken for a quick job, and turned out long."""
        long_jobs = [other for other in self.here if other.lane == Lane.LONG]
        return job in long_jobs[self.node.capacity.active :]

    def is_surplus(self, job: Running) -> bool:
        """Whether it is the newest of several long jobs of its owner."""
        long_jobs = [other for other in self.running if (other.owner, other.lane) == (job.owner, Lane.LONG)]
        return len(long_jobs) > 1 and job == _by_right_to_run(long_jobs)[-1]

    def owes_its_slot(self, job: Running, waiting: list[Waiting]) -> bool:
        """Whether another owner has waited for it, and would still have no more running than this job's owner."""
        others_here = [other for other in self.here if other != job]
        return any(
            other.waited_s > PATIENCE_S
            and self._n_running[other.owner] + 1 < self._n_running[job.owner]
            and self._fits_in_memory(other, others_here)
            for other in waiting
        )
