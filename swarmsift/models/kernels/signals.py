"""How the threads that run one kernel share its work, and learn that they must stop."""

import numpy as np

from swarmsift.compiled import inline

from .arrays import fetch_add


@inline
def take_ticket(counter: np.ndarray) -> int:
    """The next number that no thread has taken. `counter` is one int64."""
    return fetch_add(counter, 0, 1)


@inline
def is_halted(halt: np.ndarray) -> bool:
    """Whether another thread has set `halt`, one int64. The compiler could lift a plain read out of a loop."""
    return fetch_add(halt, 0, 0) != 0
