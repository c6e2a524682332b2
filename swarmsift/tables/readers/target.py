"""Finds the label column, and says what is odd about it."""

import re

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.tables import leaks
from swarmsift.tables.labels import class_labels, likely_targets, looks_like_classes, target_fault
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import FEATURE_KINDS, Table

from .cells import Cells
from .columns import find
from .layout import TARGET_NAMES
from .options import ReadOptions


def named_target(cells: Cells, names: list[str], options: ReadOptions) -> int | None:
    """By the request, the format or its name, as far as that can be told before the cells are read."""
    if options.target is not None:
        return find(names, options.target, "target")
    if options.target_index is not None:
        if options.target_index >= len(names):
            raise InvalidInput("unknown_column", f"target_index counts from 0, and the file has {len(names)} columns.")
        return options.target_index
    if cells.declared_target is not None:
        return cells.declared_target
    called = {name.casefold(): at for at, name in enumerate(names) if len(name) <= 6}
    return next((called[name] for name in TARGET_NAMES if name in called), None)


def _spellings(table: Table, cells: Cells, at: int) -> dict[str, str]:
    """Labels such as +1 and 007, which were read as numbers. 1.0 is just 1."""
    if table.columns[at].name in table.levels or cells.written is None:
        return {}
    distinct, rows = np.unique(table.values[at], return_index=True)
    known = ~np.isnan(distinct)
    pairs = zip(map(number_text, distinct[known].tolist()), cells.written(at, rows[known].tolist()))
    return {plain: text for plain, text in pairs if plain != text and re.fullmatch(r"[+-]?\d+", text)}


def settle_target(table: Table, cells: Cells, named: int | None, options: ReadOptions) -> None:
    last, chosen = table.columns[-1].name, None if named is None else table.columns[named].name
    only_called_y = (
        chosen in ("y", "Y")
        and options.target is None
        and options.target_index is None
        and cells.declared_target is None
    )
    if (chosen is None or (only_called_y and target_fault(table, chosen))) and looks_like_classes(table, last):
        chosen = last
        if others := [name for name in likely_targets(table) if name != last][:5] if cells.named else []:
            cells.warn(
                "target_guessed",
                f"The last column, {quoted(last)}, is taken as the target. Others that could be: {listing(others)}.",
            )
    table.target = chosen
    if chosen is None:
        likely = likely_targets(table)
        cells.warn(
            "no_target",
            f"No column is clearly the target, so a job must name one. Likely: {listing(likely) or 'none'}.",
        )
    elif fault := target_fault(table, chosen):
        cells.warn(fault.code, fault.detail)
    else:
        table.spellings[chosen] = _spellings(table, cells, table.positions[chosen])
        _describe(table, cells, chosen)


def _describe(table: Table, cells: Cells, target: str) -> None:
    labels, classes = class_labels(table, target)
    if unlabelled := np.flatnonzero(labels < 0).tolist():
        cells.warn(
            "unlabelled_rows",
            f"{len(unlabelled)} rows have no label and are left out; the first is {cells.where(unlabelled[0])}.",
        )
    others = sorted(set(table.levels.get(target, classes)) - set(classes))
    cells.warn_of("merged_labels", "These labels differ from another only in case or spelling, and count as it", others)
    features = np.array(
        [at for at, column in enumerate(table.columns) if column.kind in FEATURE_KINDS and column.name != target], int
    )
    if message := leaks.warning(table, features, labels):
        cells.warn("target_leak", message)
