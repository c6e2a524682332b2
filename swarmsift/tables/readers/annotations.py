"""Columns that a file keeps beside its features: traits of the samples, weights and notes."""

from collections import Counter
from collections.abc import Collection, Iterable

from swarmsift.tables.table import FEATURE_KINDS, Table

from .cells import Cells

WEIGHT = "it holds the rows' weights"
NOT_A_FEATURE = "the file marks it as meta or ignore"


class UnusedNames:
    """Gives out a name as it is wanted, or else with .1, .2 and so on."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._repeats = Counter[str]()

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._repeats[wanted] += 1
            name = f"{wanted}.{self._repeats[wanted]}"
        self._taken.add(name)
        return name


def set_aside(cells: Cells, reasons: dict[str, str]) -> None:
    """Record why each of these columns is no feature."""
    if not reasons:
        return
    cells.read_as["set_aside"] = reasons
    weights = [name for name, reason in reasons.items() if reason == WEIGHT]
    cells.warn_of("row_weights", "All rows count alike. The file's weights for them are kept in", weights)


def rule_out(table: Table, cells: Cells, asked: Collection[int]) -> None:
    """Keep the columns that were set aside from being selected, unless the request gives their kind."""
    first_positions = {name: position for position, name in reversed(list(enumerate(cells.names)))}
    for name, reason in cells.read_as.get("set_aside", {}).items():
        position = first_positions[name]
        column = table.columns[position]
        if column.kind in FEATURE_KINDS and position not in asked:
            column.kind = "text"
            column.reason = reason
