"""A table's columns as CSV that is safe to open in a spreadsheet. Numbers keep all their digits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from swarmsift.tables.readers.cells import EXACT_INTEGERS
from swarmsift.tables.readers.numbers import is_plain
from swarmsift.tables.table import Table

from .spreadsheets import csv_text, escape_formula

_CHUNK_CELLS = 200_000
_FEWEST_CHUNK_ROWS = 100  # pandas pays for each column in each chunk


def text_cells(codes: np.ndarray, levels: list[str]) -> np.ndarray:
    """The text of each code. A missing cell's code, -1, picks the None at the end."""
    return np.array([*map(escape_formula, levels), None], object)[codes]


def column_cells(table: Table, name: str) -> object:
    """Numbers are as the file wrote them if any program can read that: 02139, but not $1,900."""
    spelling = table.spellings.get(name)
    if name in table.levels or (spelling and all(map(is_plain, spelling.texts.values()))):
        return text_cells(*table.coded(name))
    cells = table.values[table.positions[name]]
    if (cells % 1 > 0).any() or (np.abs(cells) > EXACT_INTEGERS).any():
        return cells
    return pd.array(cells, "Int64")  # written without ".0"


def csv_chunks(names: list[str], columns: list[object]) -> Iterator[str]:
    frame = pd.DataFrame(dict(enumerate(columns)))
    yield csv_text([names])
    chunk_rows = max(_CHUNK_CELLS // len(names), _FEWEST_CHUNK_ROWS)
    for start in range(0, len(frame), chunk_rows):
        yield frame[start : start + chunk_rows].to_csv(index=False, header=False, lineterminator="\r\n")


def table_csv(table: Table) -> Iterator[str]:
    """Yield the whole table in chunks."""
    names = list(table.positions)
    yield from csv_chunks(names, [column_cells(table, name) for name in names])
