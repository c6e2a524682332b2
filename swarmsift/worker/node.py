"""What a `serve` or `worker` command does around its slots."""

import contextlib
import os
import secrets
import socket

from ..store import leases, slots
from ..store.database import OUTAGES, Database
from ..store.schema import jobs

NODE_VARIABLE = "SWARMSIFT_NODE"


def name_node() -> str:
    """Slots inherit the name, and their thread limits, through the environment."""
    # Slots spread their work over the cores themselves; a BLAS pool in each would oversubscribe them.
    os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    os.environ[NODE_VARIABLE] = f"{socket.gethostname()}/{secrets.token_hex(4)}"
    return os.environ[NODE_VARIABLE]


def has_live_slot(database: Database) -> bool:
    """On this host."""
    return any(node.startswith(f"{socket.gethostname()}/") for node in slots.live_nodes(database))


def leave(database: Database, node: str) -> None:
    """Call this once the node's slots are dead. Without a database, the leases run out instead."""
    with contextlib.suppress(*OUTAGES):
        leases.hand_back(database, jobs.c.node == node)
        slots.withdraw(database, node=node)
