"""What a task is: a module's function that a helper process runs for one owner.

A task may be killed at any moment and run again, so it writes nothing itself. One that has something to store
returns a `Write`, which is called when nothing can interrupt it any more.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from swarmsift.settings import Settings
from swarmsift.store.database import Database

Value = TypeVar("Value")


class NeedsMemory(Exception):
    """Ends a task, which is run again when it can have this many bytes."""

    def __init__(self, n_bytes: int) -> None:
        super().__init__(n_bytes)
        self.n_bytes = n_bytes


@dataclass
class Account:
    """Every task's first argument."""

    settings: Settings
    database: Database
    owner: str
    memory: float = math.inf  # the bytes that the task may use

    def require_memory(self, n_bytes: int) -> None:
        """Saves the work that would be lost if the task found out by using it."""
        if n_bytes > self.memory:
            raise NeedsMemory(n_bytes)


class Task(NamedTuple):
    owner: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Write(Generic[Value]):
    run: Callable[[], Value]
