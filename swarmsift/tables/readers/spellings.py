"""Notes how a file wrote its numbers where that carries meaning: labels such as 1.0 or +1, and codes such as 02139."""

import numpy as np
import pandas as pd

from swarmsift.tables.labels import MAX_CLASSES
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Table

from .cells import Cells

_SAMPLED_ROWS = 30
# Labels and codes lie near the ends of a wide table, and looking a cell up costs a whole line.
_MOST_FIELDS = 100_000
_FEWEST_AT_EACH_END = 5


def _columns_to_look_at(table: Table, cells: Cells) -> list[int]:
    width = len(cells.names)
    at_each_end = max(_MOST_FIELDS // width, _FEWEST_AT_EACH_END)
    return [
        at for at in range(width) if min(at, width - 1 - at) < at_each_end or table.columns[at].name == table.target
    ]


def _padded_width(cells: Cells, column: int) -> int | None:
    """The length to which zeros pad whole numbers, as the smallest shows."""
    values = cells.values[column]
    assert cells.written is not None
    if (values[:_SAMPLED_ROWS] % 1 > 0).any() or not np.fmin.reduce(values) >= 0:
        return None
    [smallest] = cells.written(column, [int(np.nanargmin(values))])
    is_padded = len(smallest) > 1 and smallest.startswith("0") and smallest.isdecimal()
    return len(smallest) if is_padded and not (values % 1 > 0).any() else None


def _writes_plainly(cells: Cells, column: int) -> bool:
    assert cells.written is not None
    rows = np.unique(np.linspace(0, cells.values.shape[1] - 1, _SAMPLED_ROWS).astype(int)).tolist()
    pairs = zip(cells.values[column, rows].tolist(), cells.written(column, rows))
    return all(np.isnan(value) or number_text(value) == text for value, text in pairs)


def _could_be_labels(values: np.ndarray) -> bool:
    """The first rows rule out most measurements at once."""
    return len(pd.unique(values[: 4 * MAX_CLASSES])) <= MAX_CLASSES and 2 * len(pd.unique(values)) <= max(
        len(values), 8
    )


def note_spellings(table: Table, cells: Cells) -> None:
    """For any column that a job may name as its target, or that data.csv may hold."""
    if cells.written is None:
        return
    for column in _columns_to_look_at(table, cells):
        name, values = table.columns[column].name, cells.values[column]
        if column in cells.texts or column in cells.converted:
            continue
        if width := _padded_width(cells, column):
            table.zero_padded[name] = width
        elif (name == table.target or not _writes_plainly(cells, column)) and _could_be_labels(values):
            distinct = np.sort(pd.unique(values[~np.isnan(values)]))
            if len(distinct) <= MAX_CLASSES:
                plain = map(number_text, distinct.tolist())
                table.spellings[name] = {
                    one: text for one, text in zip(plain, cells.texts_of(column, distinct)) if one != text
                }
