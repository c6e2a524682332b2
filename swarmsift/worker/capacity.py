"""How many job slots this machine or container has room for."""

from ..optimizers.control import available_cores

_MOST_SLOTS = 8


def default_slots() -> int:
    return min(available_cores(), _MOST_SLOTS)
