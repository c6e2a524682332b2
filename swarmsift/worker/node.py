"""A node is one `serve` or `worker` command with its slots."""

import contextlib
import json
import os
import secrets
import socket
from typing import NamedTuple

from swarmsift.store import leases, slots
from swarmsift.store.database import OUTAGES, Database
from swarmsift.store.schema import jobs

from .capacity import Capacity

_VARIABLE = "SWARMSIFT_NODE"


class Node(NamedTuple):
    name: str
    capacity: Capacity

    @classmethod
    def found(cls, capacity: Capacity) -> "Node":
        """The slots that this process starts inherit it through the environment."""
        node = cls(f"{socket.gethostname()}/{secrets.token_hex(4)}", capacity)
        # Slots spread their work over the cores themselves; a BLAS pool in each would oversubscribe them.
        os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
        os.environ[_VARIABLE] = json.dumps(node)
        return node

    @classmethod
    def inherited(cls) -> "Node":
        name, capacity = json.loads(os.environ[_VARIABLE])
        return cls(name, Capacity(*capacity))

    def leave(self, database: Database) -> None:
        """Call this once its slots are dead. Without a database, the leases run out instead."""
        with contextlib.suppress(*OUTAGES):
            leases.hand_back(database, jobs.c.node == self.name)
            slots.withdraw(database, node=self.name)


def has_live_slot(database: Database) -> bool:
    """On this host."""
    return any(node.startswith(f"{socket.gethostname()}/") for node in slots.live_nodes(database))
