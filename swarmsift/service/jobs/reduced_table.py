"""A job's dataset as CSV, cut down to the id, the selected columns and the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from swarmsift.selection.result import Result
from swarmsift.service.spreadsheets import csv_text, escape_formula
from swarmsift.tables.labels import class_labels
from swarmsift.tables.readers.cells import EXACT_INTEGERS
from swarmsift.tables.table import Table

_CHUNK_CELLS = 200_000
_FEWEST_CHUNK_ROWS = 100  # pandas pays for each column in each chunk


def _texts(codes: np.ndarray, levels: list[str]) -> np.ndarray:
    """The text of each code. A missing cell's code, -1, picks the None at the end."""
    return np.array([*map(escape_formula, levels), None], object)[codes]


def _column(table: Table, name: str) -> object:
    if name in table.levels or name in table.zero_padded or table.spellings.get(name):
        return _texts(*table.coded(name))
    cells = table.values[table.positions[name]]
    if (cells % 1 > 0).any() or (np.abs(cells) > EXACT_INTEGERS).any():
        return cells
    return pd.array(cells, "Int64")  # written without ".0"


def reduced_csv(table: Table, result: Result) -> Iterator[str]:
    """Yield the file in chunks."""
    names = result.features.selected
    if table.id_column not in (None, result.target):
        names = [str(table.id_column), *names]
    columns = [_column(table, name) for name in names]
    columns.append(_texts(*class_labels(table, result.target)))
    frame = pd.DataFrame(dict(enumerate(columns)))
    yield csv_text([[*names, result.target]])
    chunk_rows = max(_CHUNK_CELLS // len(names), _FEWEST_CHUNK_ROWS)
    for start in range(0, len(frame), chunk_rows):
        yield frame[start : start + chunk_rows].to_csv(index=False, header=False, lineterminator="\r\n")
