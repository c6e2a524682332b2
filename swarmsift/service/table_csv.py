"""A table's columns as CSV that is safe to open in a spreadsheet. Numbers keep all their digits."""

from collections.abc import Iterator

import numpy as np

from swarmsift.tables.readers.numbers import is_plain
from swarmsift.tables.table import Table

from .spreadsheets import csv_lines, csv_text, text_cells

_CHUNK_CELLS = 200_000
_FEWEST_CHUNK_ROWS = 100  # each column costs some time in each chunk


def column_cells(table: Table, name: str) -> np.ndarray:
    """Numbers are as the file wrote them if any program can read that: 02139, but not $1,900."""
    spelling = table.spellings.get(name)
    if name in table.levels or (spelling and all(map(is_plain, spelling.texts.values()))):
        return text_cells(*table.coded(name))
    return table.values[table.positions[name]]


def csv_chunks(names: list[str], columns: list[np.ndarray]) -> Iterator[str]:
    yield csv_text([names])
    chunk_rows = max(_CHUNK_CELLS // len(names), _FEWEST_CHUNK_ROWS)
    for start in range(0, len(columns[0]), chunk_rows):
        yield csv_lines(column[start : start + chunk_rows] for column in columns)


def table_csv(table: Table) -> Iterator[str]:
    """Yield the whole table in chunks."""
    names = list(table.positions)
    yield from csv_chunks(names, [column_cells(table, name) for name in names])
