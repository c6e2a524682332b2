"""Reads the rows to predict, taking each column as the model knows it."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

from swarmsift.errors import InvalidInput, listing
from swarmsift.settings import Limits
from swarmsift.tables.table import Table

from .cells import Cells, default_names
from .columns import build_table, distinct_names
from .options import ReadOptions, Request
from .reader import Reading, read_cells


def _names_by_position(cells: Cells, columns: list[str], selected: list[str]) -> Sequence[str]:
    """A file without a header may hold every column, all but the target, or the selected ones."""
    if cells.format in ("libsvm", "mat"):
        return cells.names
    for names in (default_names(len(columns) + 1), columns, selected):
        if len(names) == len(cells.names):
            return names
    detail = f"Without a header, rows need all {len(columns)} columns or the {len(selected)} selected."
    raise InvalidInput("missing_column", f"{detail} These have {len(cells.names)}.")


def _keep_selected(cells: Cells, columns: list[str], selected: list[str]) -> Cells:
    names = distinct_names(cells) if cells.named else _names_by_position(cells, columns, selected)
    positions = {name: position for position, name in enumerate(names)}
    if absent := [name for name in selected if name not in positions]:
        raise InvalidInput("missing_column", f"The rows lack these selected columns: {listing(absent)}.")
    wanted = [positions[name] for name in selected]
    texts = {new: cells.texts[old] for new, old in enumerate(wanted) if old in cells.texts}
    return replace(cells, names=selected, values=cells.values[wanted], texts=texts, declared_kinds={})


def read_rows(
    file: IO[bytes],
    name: str,
    options: ReadOptions,
    limits: Limits,
    training: Table,
    columns: list[str],
    selected: list[str],
) -> Reading:
    """Read the `selected` columns. `columns` names all that the job's dataset had, apart from its target."""
    dataset_had_header = not set(columns) <= set(default_names(len(columns) + 1))
    if options.header is None and dataset_had_header:
        options = options.model_copy(update={"header": True})
    with contextlib.ExitStack() as files:
        cells = read_cells(Request(file, options, limits, keep_empty_rows=True), name, files)
    cells = _keep_selected(cells, columns, selected)
    kinds = {position: "text" if column in training.levels else "numeric" for position, column in enumerate(selected)}
    table = build_table(cells, selected, kinds, None, limits)  # type: ignore[arg-type]
    if cells.stray_texts:
        raise InvalidInput("not_a_number", f"{cells.stray_texts[0].describe()} Mend it, or leave it empty.")
    return Reading(table, cells.format, cells.read_as, cells.warnings)
