"""Finds where each record of a delimited file lies, and how many fields it has.

pandas pads a short row in silence, so the rows are counted here before it parses any.
"""

import csv
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from swarmsift.compiled import inner, kernel
from swarmsift.errors import InvalidInput

from .options import WHITESPACE
from .source import blocks

_FIELD_START, _IN_FIELD, _QUOTED, _QUOTE_IN_QUOTED = range(4)
_QUOTE, _SPACE, _TAB, _LINE_END = b'" \t\n'
_BLOCK = 1 << 20

csv.field_size_limit(2**31 - 1)


@inner
def _count_plain(line: np.ndarray, delimiter: np.uint8) -> tuple[int, int]:
    """The delimiters and the last filled field of a line without quotes, in a loop that vectorises. Else -1."""
    delimiters = quotes = np.int32(0)
    for at in range(len(line)):
        delimiters, quotes = np.int32(delimiters + (line[at] == delimiter)), np.int32(quotes + (line[at] == _QUOTE))
    filled, at = delimiters + 1, len(line) - 1
    while at >= 0 and line[at] in (delimiter, np.uint8(_SPACE)):
        filled, at = filled - (line[at] == delimiter), at - 1
    return (-1, 0) if quotes else (int(delimiters), int(filled) * (at >= 0))


@kernel
def _scan(block: np.ndarray, ends: np.ndarray, delimiter: np.uint8, state: np.ndarray, out: np.ndarray) -> int:
    """Writes (start, end, line, fields, last filled field) for each record that ends in the block.

    `ends` holds the block's line ends and then its length.
    """
    mode, fields, filled, offset, start, line, first_line = state
    spaced, count, begin = delimiter == _SPACE, 0, 0
    for end in ends:
        piece, plain = block[begin:end], -1
        if start == offset + begin and end < len(block) and not spaced:
            plain, filled = _count_plain(piece, delimiter)
            fields = max(plain, 0)
        for byte in piece[: len(piece) * (plain < 0)]:
            if mode == _QUOTED:
                mode, filled = (_QUOTE_IN_QUOTED, filled) if byte == _QUOTE else (_QUOTED, fields + 1)
            elif byte == delimiter or (spaced and byte == _TAB):
                mode, fields = _FIELD_START, fields + (not spaced or mode != _FIELD_START)
            elif byte == _QUOTE and mode != _IN_FIELD:
                mode = _QUOTED
            elif byte != _SPACE or mode != _FIELD_START:
                mode, filled = _IN_FIELD, fields + 1
        begin, line = end + 1, line + (end < len(block))
        if end < len(block) and mode != _QUOTED:
            out[count, 0], out[count, 1], out[count, 2] = start, offset + end, first_line
            out[count, 3], out[count, 4] = fields + (not spaced or mode != _FIELD_START), filled
            mode, fields, filled, start, first_line, count = _FIELD_START, 0, 0, offset + begin, line, count + 1
    state[0], state[1], state[2], state[3] = mode, fields, filled, offset + len(block)
    state[4], state[5], state[6] = start, line, first_line
    return count


@dataclass
class Records:
    file: IO[bytes]
    delimiter: str
    table: np.ndarray

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, which: np.ndarray | slice) -> "Records":
        return Records(self.file, self.delimiter, self.table[which])

    @property
    def lines(self) -> np.ndarray:
        return self.table[:, 2]

    @property
    def widths(self) -> np.ndarray:
        return self.table[:, 3]

    @property
    def filled(self) -> np.ndarray:
        """The number of the last field that is not empty."""
        return self.table[:, 4]

    @property
    def sizes(self) -> np.ndarray:
        return self.table[:, 1] - self.table[:, 0]

    def _read(self, start: int, end: int) -> bytes:
        self.file.seek(start)
        return self.file.read(end - start)

    def text(self) -> bytes:
        """These records and nothing between them."""
        breaks = np.flatnonzero(self.table[1:, 0] - self.table[:-1, 1] > 1) + 1
        runs = zip(
            self.table[np.append(0, breaks), 0].tolist(), self.table[np.append(breaks, len(self)) - 1, 1].tolist()
        )
        return b"\n".join(self._read(start, end) for start, end in runs)

    def fields(self) -> Iterator[list[str]]:
        for start, end in self.table[:, :2].tolist():
            line = self._read(start, end).decode(errors="replace")
            line = line.replace("\t", " ").strip() if self.delimiter == WHITESPACE else line
            yield next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])


class _Scanner:
    def __init__(self, file: IO[bytes], delimiter: str) -> None:
        self._file, self._delimiter = file, np.uint8(ord(delimiter))
        self._state = np.array([_FIELD_START, 0, 0, 0, 0, 1, 1])

    @property
    def line_of_open_quote(self) -> int | None:
        return int(self._state[6]) if self._state[0] == _QUOTED else None

    def tables(self, block_size: int) -> Iterator[np.ndarray]:
        for piece in itertools.chain(blocks(self._file, block_size), [b"\n"]):
            block = np.frombuffer(piece, np.uint8)
            ends = np.append(np.flatnonzero(block == _LINE_END), len(block))
            out = np.empty((len(ends), 5), np.int64)
            yield out[: _scan(block, ends, self._delimiter, self._state, out)]


def sample(file: IO[bytes], delimiter: str, wanted: int, most_bytes: int) -> Records:
    """The first `wanted` records that are not blank."""
    found, size = [], 1 << 16
    for table in itertools.islice(_Scanner(file, delimiter).tables(size), most_bytes // size):
        found.append(table[table[:, 4] > 0])
        if sum(map(len, found)) >= wanted:
            break
    return Records(file, delimiter, np.concatenate(found)[:wanted])


def scan(file: IO[bytes], delimiter: str, most: int, *, keep_empty_rows: bool = False) -> Records:
    """Every record that is not blank, or somewhat more than `most` of them. Lines must end in \\n alone."""
    found, scanner = [], _Scanner(file, delimiter)
    for table in scanner.tables(_BLOCK):
        found.append(table[(table[:, 4] > 0) | (keep_empty_rows & (table[:, 1] > table[:, 0]))])
        most -= len(found[-1])
        if most < 0:
            break
    else:
        if line := scanner.line_of_open_quote:
            raise InvalidInput(
                "unclosed_quote", f"A quote opens in line {line} and is never closed. Close or remove it."
            )
    return Records(file, delimiter, np.concatenate(found))
