"""Works out a delimited file's delimiter, and which records are titles, the header and the data."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from swarmsift.errors import InvalidInput, quoted

from . import numbers, orange, records
from .cells import default_names
from .options import WHITESPACE, ReadOptions
from .records import Records
from .repeated_headers import find_repeats
from .source import head

TARGET_NAMES = ("class", "label", "target", "y")
_DELIMITERS = ("\t", ";", ",", "|", WHITESPACE)  # the first wins a tie
_MOST_LEADING = 100  # records that are searched for the header
_SAMPLE_CELLS = 3000  # enough to tell what the columns hold, and quick to look at in Python
_MOST_HEADER_SHARE = 0.2  # a row of words that recurs more often among rows of words is data
_LONGEST_CHANCE_RUN = 10  # of rising or falling numbers in a row of data
# A delimiter's merit runs from 0 to 2.
_MERIT_OF_ONE_COLUMN = 0.3  # a comma has it, and wins unless another delimiter makes some sense of the file
_WHITESPACE_HANDICAP = 0.2  # titles and words have spaces too
_FRACTION = re.compile(r"-?\d*[.,]\d+")
_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average|合计|总计", re.IGNORECASE)


@dataclass
class Layout:
    names: list[str]
    named: bool
    data: Records
    sample: list[list[str]]
    skipped: list[int] = field(default_factory=list)  # line numbers
    repeated: list[int] = field(default_factory=list)  # the line numbers of the header's copies
    orange_header: orange.Header | None = None


def _ends(row: list, each: int = 20) -> list:
    return row if len(row) <= 2 * each else row[:each] + row[-each:]


def _n_filled(row: list[str]) -> int:
    return sum(map(bool, row))


def choose_delimiter(file: IO[bytes]) -> str:
    """The one that gives most records one width, and leaves most cells as numbers."""
    if declared := re.match(rb'"?sep=([\t -~])"?[\r\n]', head(file, 10)):
        return declared[1].decode()

    def merit(delimiter: str) -> float:
        some = records.sample(file, delimiter, 100, 1 << 23)
        if not len(some) or (width := _usual_width(some)) < 2:
            return _MERIT_OF_ONE_COLUMN if delimiter == "," else 0
        cells = [cell.strip() for row in some[some.widths == width][-3:].fields() for cell in _ends(row)]
        numeric = sum(map(numbers.is_number, cells)) / len(cells)
        nearly_even = (np.abs(some.widths - width) <= 1).mean()
        even = (some.widths == width).mean()
        handicap = _WHITESPACE_HANDICAP if delimiter == WHITESPACE else 0
        return (nearly_even + even) / 2 + numeric - handicap

    return max(_DELIMITERS, key=merit)


def _usual_width(found: Records) -> int:
    """Of two that are as common, the earlier; but never that of one-cell titles."""
    has_several = found.widths > 1
    is_a_table = has_several[-2:].any() or has_several.mean() > 0.5
    widths = found.widths[has_several] if is_a_table else found.widths
    return Counter(widths[:2000].tolist()).most_common(1)[0][0]


def _spread_sample(found: Records, positions: np.ndarray, width: int) -> list[list[str]]:
    """Between 5 and 100 of the records at `positions`, evenly spaced."""
    count = min(len(positions), max(_SAMPLE_CELLS // width, 5), 100)
    return found[positions[np.linspace(0, len(positions) - 1, count).astype(int)]].rows()


def _typical_records(found: Records, leading: list[list[str]], width: int) -> np.ndarray:
    """The positions of the records of the usual width, without what may be the header and its copies."""
    usual = np.flatnonzero(found.widths == width)
    usual = usual[1:] if len(usual) > 1 else usual
    fullest = max(range(len(leading)), key=lambda at: _n_filled(leading[at]))
    is_copy = found.fingerprints[usual] == found.fingerprints[fullest]
    if is_copy.all() or not is_copy.any():
        return usual
    has_numbers = [any(map(numbers.is_number, _ends(row))) for row in leading]
    stands_out = any(has_numbers) and not has_numbers[fullest]
    return usual[~is_copy] if stands_out or is_copy.mean() <= _MOST_HEADER_SHARE else usual


def _is_a_scale(steps: np.ndarray) -> bool:
    """Even steps, or too many in one direction for a row of data."""
    if len(steps) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    return len(steps) >= _LONGEST_CHANCE_RUN or bool(np.ptp(steps) < 0.05 * abs(steps[0]))


class _Body:
    """What the data rows look like, from a sample that is spread over the file."""

    def __init__(self, rows: list[list[str]], width: int) -> None:
        self.rows = rows
        self.width = width
        self.numeric: list[int] = []
        self.words: dict[int, Counter[str]] = {}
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
        is_nearly_empty = _n_filled(row) <= min(2, self.width - 2) and found < len(self.numeric) / 2
        if len(row) < self.width - 1 or is_nearly_empty:
            return False
        if not found and not words:  # only its categories can tell
            return 2 * sum(familiar) >= len(familiar) > 0
        if found == words:
            return any(familiar) or not familiar
        return found > words or (len(self.numeric) == 1 and any(familiar))

    def _steps(self, row: list[str]) -> np.ndarray:
        """The differences between a row's neighbouring numbers."""
        cells = [row[column] for column in self.numeric if column < len(row)]
        return np.diff(numbers.parse([cell for cell in cells if numbers.is_number(cell)], ".")[0])

    def could_hold(self, header: list[str]) -> bool:
        """Whether a row of data may equal the header by chance, as 0,1,2 may among small counts."""
        if self.count(header)[1] or not all(self.familiar(header)):
            return False
        has_fractions = any(_FRACTION.fullmatch(cell) for row in self.rows for cell in _ends(row))
        return not (_is_a_scale(self._steps(header)) and (has_fractions or len(header) > _LONGEST_CHANCE_RUN))

    def is_numbered_header(self, row: list[str], options: ReadOptions) -> bool:
        """Names such as 0, 1, 2 or wavelengths, perhaps beside the name of the label column."""
        _, words = self.count(row)
        familiar = self.familiar(row)
        if not words and any(familiar):
            return False
        filled = [cell for cell in row if cell]
        counts_from_zero = len(row) > 2 and filled == [str(at) for at in range(len(filled))]
        asked_for = (options.target, options.id_column)
        names_the_label = any(cell.casefold() in (*TARGET_NAMES, "id") or cell in asked_for for cell in filled)
        has_text = bool(words or familiar)
        return counts_from_zero or names_the_label or (has_text and _is_a_scale(self._steps(row)))


def _find_header(leading: list[list[str]], body: _Body, options: ReadOptions) -> tuple[int | None, int]:
    """The header's place among the records, if there is one, and that of the first data row."""

    def fullness(at: int) -> tuple[bool, int]:
        """Whether the record is about as wide as the data, and how many distinct cells it has."""
        row = leading[at]
        has_the_width = len(row) >= body.width - 1 and not any(row[body.width + 1 :])
        return has_the_width, len(set(row) - {""})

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
    is_wide_enough = len(row) >= body.width - 1
    has_categories = any(body.familiar(row, own=row in body.rows))
    return is_wide_enough and not found and not has_categories and (words > 0 or "-" in row)


def _with_row_names(names: list[str], data: Records, usual: int) -> list[str]:
    """R leaves out the name of the first column. A trailing delimiter leaves the last one empty."""
    filled = int(data.filled[data.widths == usual].max(initial=0))
    if len(names) == usual - 1 and filled == usual and not (data.widths == len(names)).any():
        firsts = [row[0] for row in data[:200].fields()]
        if len(set(firsts)) >= 0.8 * len(firsts) and not any(map(_FRACTION.fullmatch, firsts)):
            return ["", *names]
    while names and not names[-1] and len(names) > filled:
        names = names[:-1]
    return names


def check_widths(data: Records, width: int, source: str) -> None:
    if len(ragged := np.flatnonzero((data.widths < width) | (data.filled > width))):
        row = data[ragged[:1]]
        start = row.text()[:200].decode(errors="replace")
        detail = f"Line {row.lines[0]} has {row.widths[0]} fields, but {source} {width}: {quoted(start)}."
        if len(ragged) > 1:
            detail += f" {len(ragged) - 1} more lines differ too."
        raise InvalidInput("ragged_row", f"{detail} Mend or remove it, and quote any cell that holds the delimiter.")


def _is_total(row: list[str], body: _Body) -> bool:
    column, text = next((column, cell) for column, cell in enumerate([*row, "end"]) if cell)
    is_a_category = body.words.get(column, Counter())[text.casefold()] > 1
    stands_out = column in body.numeric or "" in row
    return bool(_TOTAL.fullmatch(text.rstrip(":"))) and stands_out and not is_a_category


def _header_names(row: list[str], data: Records, usual: int) -> list[str]:
    """Without the # of a header that is written as a comment."""
    if row[0] == "#" and data.delimiter == WHITESPACE:
        row = row[1:]
    return _with_row_names([row[0].removeprefix("# "), *row[1:]], data, usual)


def plain_layout(found: Records) -> Layout:
    """Of a table that is known to have one line of names and then its rows."""
    names = found[:1].rows()[0]
    while not names[-1] and len(names) > found.filled.max():
        names.pop()
    data = found[1:]
    check_widths(data, len(names), "the header has")
    return Layout(names, True, data, _spread_sample(data, np.arange(len(data)), len(names)))


def find_layout(found: Records, options: ReadOptions) -> Layout:
    usual = _usual_width(found)
    leading = found[: min(_MOST_LEADING, max(5 * _SAMPLE_CELLS // usual, 5))].rows()
    body = _Body(_spread_sample(found, _typical_records(found, leading, usual), usual), usual)
    declared = None if options.header is False else orange.find_header(leading, found.lines[: len(leading)].tolist())
    header: int | None
    if declared:
        header = declared.position
        start = header + declared.n_records
        skipped = found.lines[:header].tolist()
    else:
        header, start = _find_header(leading, body, options)
        skipped = [line for at, line in enumerate(found.lines[:start].tolist()) if at != header]

    data = found[start:]
    repeats = np.empty(0, int)
    if header is not None and not body.could_hold(leading[header]):
        repeats = np.array(find_repeats(found, header, start), int)
    if len(repeats):
        data = found[np.delete(np.arange(start, len(found)), repeats - start)]
    if len(data) > 1 and _is_total(data[-1:].rows()[0], body):
        skipped.append(int(data.lines[-1]))
        data = data[:-1]
    if not len(data):
        raise InvalidInput("empty_file", "The file has a header but no rows.")

    if header is None:
        names = default_names(int(data.filled[data.widths == usual].max(initial=1)))
        # With no header to say otherwise, a short first line that has numbers is a broken row and no title.
        broken = [at for at in range(start) if numbers.is_number(leading[at][0])]
        check_widths(found[np.array(broken, int)], len(names), "most have")
    else:
        names = _header_names(declared.names if declared else leading[header], data, usual)
    check_widths(data, len(names), "most have" if header is None else "the header has")
    return Layout(names, header is not None, data, body.rows, skipped, found.lines[repeats].tolist(), declared)
