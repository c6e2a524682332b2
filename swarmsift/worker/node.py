"""A node is one `serve` or `worker` command with its slots."""

import contextlib
import json
import os
import secrets
import socket
from typing import NamedTuple

from swarmsift.store import leases, slots
from swarmsift.store.database import OUTAGES, Database

from .capacity import Capacity

_VARIABLE = "SWARMSIFT_NODE"


class Node(NamedTuple):
    name: str
    capacity: Capacity

    @classmethod
    def create(cls, capacity: Capacity) -> "Node":
        """Make this process a node. The slots that it starts inherit the node through the environment."""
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
        """Requeue its jobs, once its slots are dead. Without a database, their leases run out instead."""
        with contextlib.suppress(*OUTAGES):
            leases.hand_back_all(database, node=self.name)
            slots.withdraw(database, node=self.name)


def has_live_slot(database: Database) -> bool:
    """Whether any node on this host has a slot that is ready."""
    return any(node.startswith(f"{socket.gethostname()}/") for node in slots.live_nodes(database))
