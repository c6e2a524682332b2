"""Which tasks may run now. A small one needs only a free place; a large one also waits for the memory budget.

No owner can take the last place of either kind.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

SMALL_BYTES = 128 * 1024**2
_SMALL_PLACES = 5


@dataclass(eq=False)
class Ticket:
    owner: str
    memory: int  # the bytes that its task may use
    admitted: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_large(self) -> bool:
        return self.memory > SMALL_BYTES


class Admission:
    """For one event loop."""

    def __init__(self, budget: int, cores: int) -> None:
        self.budget = budget
        self._large_places = max(cores // 2, 1) + 1
        self._running: list[Ticket] = []
        self._waiting: list[Ticket] = []

    @property
    def n_places(self) -> int:
        return _SMALL_PLACES + self._large_places

    def _peers(self, ticket: Ticket) -> list[Ticket]:
        return [other for other in self._running if other.is_large == ticket.is_large]

    def _has_a_place(self, ticket: Ticket, peers: list[Ticket]) -> bool:
        places = self._large_places if ticket.is_large else _SMALL_PLACES
        return len(peers) < places and sum(other.owner == ticket.owner for other in peers) < places - 1

    def _fits_the_budget(self, ticket: Ticket, peers: list[Ticket]) -> bool:
        return not ticket.is_large or ticket.memory + sum(other.memory for other in peers) <= self.budget

    def _admit(self) -> None:
        """Owners with fewer tasks running go first. No task passes one that waits for memory, unless it is small."""
        memory_is_awaited = False
        for ticket in sorted(self._waiting, key=lambda one: sum(one.owner == other.owner for other in self._running)):
            peers = self._peers(ticket)
            if not self._has_a_place(ticket, peers) or (memory_is_awaited and ticket.is_large):
                continue
            if self._fits_the_budget(ticket, peers):
                self._waiting.remove(ticket)
                self._running.append(ticket)
                ticket.admitted.set()
            else:
                memory_is_awaited = True

    @asynccontextmanager
    async def turn(self, owner: str, memory: int) -> AsyncIterator[Ticket]:
        ticket = Ticket(owner, min(max(memory, SMALL_BYTES), self.budget))
        self._waiting.append(ticket)
        try:
            self._admit()
            await ticket.admitted.wait()
            yield ticket
        finally:
            (self._running if ticket.admitted.is_set() else self._waiting).remove(ticket)
            self._admit()

    def enlarge(self, ticket: Ticket, memory: int) -> bool:
        """Give a running task more memory, if it need not wait for that."""
        larger = Ticket(ticket.owner, min(memory, self.budget))
        peers = [other for other in self._peers(larger) if other is not ticket]
        is_free = self._has_a_place(larger, peers) and self._fits_the_budget(larger, peers)
        if larger.memory <= ticket.memory or not is_free:
            return False
        ticket.memory = larger.memory
        self._admit()
        return True
