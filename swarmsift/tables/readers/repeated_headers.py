"""Finds the header again among the rows, where files or pages were joined, with the lines that came with it."""

from collections import Counter

import numpy as np

from swarmsift.errors import InvalidInput

from . import numbers
from .cells import Cells
from .records import Records


def _names(row: list[str]) -> list[str]:
    return [cell.casefold() for cell in row if cell]


def _is_title(found: Records, position: int, width: int) -> bool:
    """It starts with a word and fills few cells. Anything else is left to be read, or refused, as a row."""
    cells = _names(found[position : position + 1].rows()[0]) or [""]
    is_short = len(cells) <= max(width // 2, 1) and not numbers.is_number(cells[0])
    return is_short or cells[0].startswith("#")


def find_repeats(found: Records, header: int, start: int) -> list[int]:
    """The positions of the header's copies and of their titles and units.

    `header` is the header's position among the records, and `start` that of the first row of data.
    """
    fingerprints = found.fingerprints
    suspects = start + np.flatnonzero(fingerprints[start:] == fingerprints[header])
    if not len(suspects):
        return []
    header_row = found[header : header + 1].rows()[0]
    names = _names(header_row)
    # Names that are numbers may stand in a row of data, in any order.
    sorted_words = None if any(map(numbers.is_number, names)) else sorted(names)
    repeats = set()
    for position, row in zip(suspects.tolist(), found[suspects].rows()):
        if _names(row) != names:
            if sorted(_names(row)) == sorted_words:
                detail = f"Line {found.lines[position]} repeats the header with the columns in another order."
                raise InvalidInput("ragged_row", f"{detail} Give the joined files one order of columns.")
            continue
        repeats.add(position)
        for step in range(1, min(start - header, len(found) - position)):
            if fingerprints[position + step] == fingerprints[header + step]:
                repeats.add(position + step)
        for step in range(1, min(header, position - start) + 1):
            is_copy = fingerprints[position - step] == fingerprints[header - step]
            if not is_copy and not _is_title(found, position - step, len(header_row)):
                break
            repeats.add(position - step)
    return sorted(repeats)


def refuse_altered_header(cells: Cells, sample: list[list[str]]) -> None:
    """Refuse a row that has most numeric columns' own names in them: the header of a file with other columns."""
    if 2 * len(cells.texts) <= len(cells.names):
        return
    lines: Counter[str] = Counter()
    for column, texts in cells.texts.items():
        name = cells.names[column]
        holds_numbers = any(numbers.is_number(row[column]) for row in sample if column < len(row))
        if holds_numbers and not numbers.is_number(name) and name in texts:
            row = np.argmax(cells.values[column] == texts.index(name))
            lines[cells.where(int(row))] += 1
    for line, count in lines.most_common(1):
        if count >= max(len(cells.names) // 2, 2):
            detail = f"The header recurs in {line}, but with some other names. Give the joined files one header."
            raise InvalidInput("ragged_row", detail)
