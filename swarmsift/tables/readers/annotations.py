"""Columns that a file keeps beside its features: traits of the samples, weights and notes."""

from collections.abc import Collection

from swarmsift.tables.table import FEATURE_KINDS, Table

from .cells import Cells

WEIGHT = "it holds the rows' weights"
NOT_A_FEATURE = "the file marks it as meta or ignore"


def unused_name(wanted: str, taken: Collection[str]) -> str:
    name, count = wanted, 0
    while name in taken:
        count += 1
        name = f"{wanted}.{count}"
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
    for name, reason in cells.read_as.get("set_aside", {}).items():
        position = cells.names.index(name)
        column = table.columns[position]
        if column.kind in FEATURE_KINDS and position not in asked:
            column.kind = "text"
            column.reason = reason
