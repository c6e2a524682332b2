"""Reads the rows to predict, taking each column as the model knows it."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

from swarmsift.errors import InvalidInput, listing
from swarmsift.selection.result import Features
from swarmsift.settings import Limits
from swarmsift.tables.table import Table

from .cells import Cells, default_names
from .columns import build_table, distinct_names
from .options import ReadOptions, Request
from .reader import Reading, read_cells


def _names_by_position(cells: Cells, features: Features) -> Sequence[str]:
    """A file without a header may hold every column, all but the target, or the selected ones."""
    if cells.format in ("libsvm", "mat"):
        return cells.names
    for names in (default_names(len(features.columns) + 1), features.columns, features.selected):
        if len(names) == len(cells.names):
            return names
    detail = (
        f"Without a header, rows need all {len(features.columns)} columns or the {len(features.selected)} selected."
    )
    raise InvalidInput("missing_column", f"{detail} These have {len(cells.names)}.")


def read_rows(
    file: IO[bytes], name: str, options: ReadOptions, limits: Limits, training: Table, features: Features
) -> Reading:
    if options.header is None and not set(features.columns) <= set(default_names(len(features.columns) + 1)):
        options = options.model_copy(update={"header": True})
    with contextlib.ExitStack() as files:
        cells = read_cells(Request(file, options, limits, keep_empty_rows=True), name, files)
    places = {
        column: at
        for at, column in enumerate(distinct_names(cells) if cells.named else _names_by_position(cells, features))
    }
    if absent := [column for column in features.selected if column not in places]:
        raise InvalidInput("missing_column", f"The rows lack these selected columns: {listing(absent)}.")
    wanted = [places[column] for column in features.selected]
    texts = {at: cells.texts[place] for at, place in enumerate(wanted) if place in cells.texts}
    cells = replace(cells, names=features.selected, values=cells.values[wanted], texts=texts, declared_kinds={})
    kinds = {at: "text" if column in training.levels else "numeric" for at, column in enumerate(features.selected)}
    table = build_table(cells, features.selected, kinds, None, limits)  # type: ignore[arg-type]
    for notice in cells.warnings:
        if notice.code == "stray_text":
            raise InvalidInput(
                "not_a_number", notice.message.partition(" Such cells")[0] + " Mend it, or leave it empty."
            )
    return Reading(table, cells.format, cells.read_as, cells.warnings)
