"""Works out a delimited file's delimiter, and which records are titles, the header and the data."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from swarmsift.errors import InvalidInput, quoted

from . import numbers, records
from .cells import default_names
from .options import WHITESPACE, ReadOptions
from .records import Records
from .source import head

TARGET_NAMES = ("class", "label", "target", "y")
_DELIMITERS = ("\t", ";", ",", "|", WHITESPACE)  # the first wins a tie
_MOST_LEADING = 100
_SAMPLE_CELLS = 3000
_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average|合计|总计", re.IGNORECASE)


@dataclass
class Layout:
    names: list[str]
    named: bool
    data: Records
    sample: list[list[str]]
    skipped: list[int] = field(default_factory=list)  # line numbers


def _ends(row: list, each: int = 20) -> list:
    return row if len(row) <= 2 * each else row[:each] + row[-each:]


def choose_delimiter(file: IO[bytes]) -> str:
    """The one that gives most records one width, and leaves most cells as numbers."""
    if declared := re.match(rb'"?sep=([\t -~])"?[\r\n]', head(file, 10)):
        return declared[1].decode()

    def merit(delimiter: str) -> float:
        some = records.sample(file, delimiter, 100, 1 << 23)
        if not len(some) or (width := _usual_width(some)) < 2:
            return 0.3 if delimiter == "," else 0
        cells = [cell.strip() for row in some[some.widths == width][-3:].fields() for cell in _ends(row)]
        numeric = sum(map(numbers.is_number, cells)) / len(cells)
        # Titles and words have spaces too, so whitespace must do clearly better.
        return (
            (np.abs(some.widths - width) <= 1).mean() / 2
            + (some.widths == width).mean() / 2
            + numeric
            - 0.2 * (delimiter == WHITESPACE)
        )

    return max(_DELIMITERS, key=merit)


def _usual_width(found: Records) -> int:
    """Of two that are as common, the earlier; but never that of one-cell titles."""
    widths = (
        found.widths[found.widths > 1]
        if (found.widths[-2:] > 1).any() or (found.widths > 1).mean() > 0.5
        else found.widths
    )
    return Counter(widths[:2000].tolist()).most_common(1)[0][0]


def _stripped(found: Records) -> list[list[str]]:
    return [list(map(str.strip, row)) for row in found.fields()]


def _is_a_scale(steps: np.ndarray) -> bool:
    """Even steps, or too many in one direction for a row of data."""
    if len(steps) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    return len(steps) >= 10 or bool(np.ptp(steps) < 0.05 * abs(steps[0]))


class _Body:
    """What the data rows look like, from a sample that is spread over the file."""

    def __init__(self, found: Records, width: int) -> None:
        usual = np.flatnonzero(found.widths == width)
        usual = usual[1:] if len(usual) > 1 else usual
        count = min(len(usual), max(_SAMPLE_CELLS // width, 5), 100)
        self.rows = _stripped(found[usual[np.linspace(0, len(usual) - 1, count).astype(int)]])
        self.width, self.numeric, self.words = width, [], {}
        for column in dict.fromkeys(_ends(list(range(width)), 40)):
            cells = [row[column] for row in self.rows if column < len(row) and not numbers.is_gap(row[column])]
            if 2 * sum(map(numbers.is_number, cells)) > len(cells):
                self.numeric.append(column)
            elif cells:
                self.words[column] = Counter(cell.casefold() for cell in cells)

    def count(self, row: list[str]) -> tuple[int, int]:
        """The numbers and the words that a row has in the numeric columns."""
        cells = [row[column] for column in self.numeric if column < len(row) and not numbers.is_gap(row[column])]
        found = sum(map(numbers.is_number, cells))
        return found, len(cells) - found

    def familiar(self, row: list[str], own: int = 0) -> list[bool]:
        """For each column of categories, whether the row's cell is one of them, `own` occurrences aside."""
        return [
            seen[row[column].casefold()] > own
            for column, seen in self.words.items()
            if column < len(row) and row[column] and 2 * len(seen) <= seen.total() + 1
        ]

    def holds_data(self, row: list[str]) -> bool:
        found, words = self.count(row)
        familiar = self.familiar(row, own=row in self.rows)
        if len(row) < self.width - 1 or (
            sum(map(bool, row)) <= min(2, self.width - 2) and found < len(self.numeric) / 2
        ):
            return False
        if found or words:
            return (
                found > words
                or (found == words and (any(familiar) or not familiar))
                or (len(self.numeric) == 1 and any(familiar))
            )
        return 2 * sum(familiar) >= len(familiar) > 0

    def is_numbered_header(self, row: list[str], options: ReadOptions) -> bool:
        """Names such as 0, 1, 2 or wavelengths, perhaps beside the name of the label column."""
        cells = [row[column] for column in self.numeric if column < len(row)]
        steps = np.diff(numbers.parse([cell for cell in cells if numbers.is_number(cell)], ".")[0])
        if not self.count(row)[1] and any(self.familiar(row)):
            return False
        labelled = any(
            cell.casefold() in (*TARGET_NAMES, "id") or cell in (options.target, options.id_column)
            for cell in row
            if cell
        )
        novel = self.count(row)[1] or self.familiar(row)
        counting = [cell for cell in row if cell] == [str(at) for at in range(sum(map(bool, row)))] and len(row) > 2
        return counting or labelled or (bool(novel) and _is_a_scale(steps))


def _find_header(leading: list[list[str]], body: _Body, options: ReadOptions) -> tuple[int | None, int]:
    """The header's place among the records, if there is one, and that of the first data row."""

    def fullness(at: int) -> tuple[bool, int]:
        row = leading[at]
        return len(row) >= body.width - 1 and sum(map(bool, row[body.width + 1 :])) == 0, len(set(row) - {""})

    first = next((at for at, row in enumerate(leading) if body.holds_data(row)), None)
    if first is None:  # nothing but free text
        first = next((at + 1 for at in range(len(leading)) if fullness(at) >= (True, body.width - 1)), 1)
    above = max(range(first), key=fullness, default=None)
    is_title = above is None or fullness(above)[1] < min(max(body.width / 2, 2), body.width)
    if options.header is False:
        return None, first if is_title or above is None else above
    if is_title and first < len(leading) and (options.header or body.is_numbered_header(leading[first], options)):
        return first, first + 1
    if above is None or (is_title and not options.header):
        return None, first
    # Rows of units may follow the header. One with a number, a known category or no word at all is data.
    start = above + 1
    while start < first and _is_units(leading[start], body):
        start += 1
    return above, start


def _is_units(row: list[str], body: _Body) -> bool:
    found, words = body.count(row)
    return (
        not found
        and (words > 0 or "-" in row)
        and not any(body.familiar(row, own=row in body.rows))
        and len(row) >= body.width - 1
    )


def _with_row_names(names: list[str], data: Records, usual: int) -> list[str]:
    """R leaves out the name of the first column. A trailing delimiter leaves the last one empty."""
    filled = int(data.filled[data.widths == usual].max(initial=0))
    if len(names) == usual - 1 and filled == usual and not (data.widths == len(names)).any():
        firsts = [row[0] for row in data[:200].fields()]
        if len(set(firsts)) >= 0.8 * len(firsts) and not any(re.fullmatch(r"-?\d*[.,]\d+", first) for first in firsts):
            return ["", *names]
    while names and not names[-1] and len(names) > filled:
        names = names[:-1]
    return names


def check_widths(data: Records, width: int, source: str) -> None:
    if len(ragged := np.flatnonzero((data.widths < width) | (data.filled > width))):
        row = data[ragged[:1]]
        start = row.text()[:200].decode(errors="replace")
        detail = f"Line {row.lines[0]} has {row.widths[0]} fields, but {source} {width}: {quoted(start)}."
        others = f" {len(ragged) - 1} more lines differ too." * (len(ragged) > 1)
        raise InvalidInput(
            "ragged_row", f"{detail}{others} Mend or remove it, and quote any cell that holds the delimiter."
        )


def _is_total(row: list[str], body: _Body) -> bool:
    column, text = next((column, cell) for column, cell in enumerate([*row, "end"]) if cell)
    return (
        bool(_TOTAL.fullmatch(text.rstrip(":")))
        and body.words.get(column, Counter())[text.casefold()] <= 1
        and (column in body.numeric or "" in row)
    )


def find_layout(found: Records, options: ReadOptions) -> Layout:
    usual = _usual_width(found)
    body, leading = _Body(found, usual), _stripped(found[: min(_MOST_LEADING, max(5 * _SAMPLE_CELLS // usual, 5))])
    above, start = _find_header(leading, body, options)
    data, skipped = found[start:], [line for at, line in enumerate(found.lines[:start].tolist()) if at != above]
    if len(data) > 1 and _is_total(_stripped(data[-1:])[0], body):
        data, skipped = data[:-1], [*skipped, int(data.lines[-1])]
    if not len(data):
        raise InvalidInput("empty_file", "The file has a header but no rows.")
    if above is None:
        names = default_names(int(data.filled[data.widths == usual].max(initial=1)))
        # With no header to say otherwise, a short first line that has numbers is a broken row and no title.
        check_widths(
            found[np.array([at for at in range(start) if numbers.is_number(leading[at][0])], int)],
            len(names),
            "most have",
        )
    else:
        names = leading[above][leading[above][0] == "#" and found.delimiter == WHITESPACE :]
        names = _with_row_names([names[0].removeprefix("# "), *names[1:]], data, usual)
    check_widths(data, len(names), "most have" if above is None else "the header has")
    return Layout(names, above is not None, data, body.rows, skipped)
