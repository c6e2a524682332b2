"""Turns a table whose rows are features, as gene tables come, into one whose rows are samples."""

import csv
import io
from typing import IO

from . import numbers
from .cells import CHUNK_CELLS, default_names
from .layout import Layout


def write_transposed(layout: Layout, into: IO[bytes]) -> list[str]:
    """Writes one sample a line, under the features' names. Returns the annotation columns that it left out."""

    def wordy(column: int) -> bool:
        cells = [row[column] for row in layout.sample if column < len(row) and not numbers.is_gap(row[column])]
        return 2 * sum(map(numbers.is_number, cells)) < len(cells)

    firsts = [row[0] for row in layout.sample]
    names_first = wordy(0) or (layout.named and all(map(str.isdigit, firsts)) and len(set(firsts)) == len(firsts))
    width, delimiter = len(layout.names), "\t"
    start = next((column for column in range(names_first, width) if not wordy(column)), int(names_first))
    kept = [0] * names_first + list(range(start, width))
    lines: list[list[str]] = [[] for _ in kept]
    step = max(CHUNK_CELLS // width, 1)
    for first in range(-1, len(layout.data), step):
        rows = list(layout.data[max(first, 0) : first + step].fields())
        if first < 0:
            rows.insert(
                0,
                [layout.names[0] if layout.named and layout.names[0] else "sample", *layout.names[1:]]
                if names_first
                else layout.names,
            )
        columns = list(zip(*rows))
        for line, column in zip(lines, kept):
            csv.writer(piece := io.StringIO(), delimiter=delimiter).writerow(columns[column])
            line.append(piece.getvalue()[:-2])
    if not names_first:
        lines.insert(0, ["sample", *default_names(len(layout.data))])
    for line in lines:
        into.write((delimiter.join(line) + "\n").encode())
    return layout.names[names_first:start]
