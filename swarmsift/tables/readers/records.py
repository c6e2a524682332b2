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
_SAMPLE_BLOCK = 1 << 16
# The columns of a table of records.
_START, _END, _LINE, _WIDTH, _FILLED, _FINGERPRINT = range(6)
_ZERO = ord("0")  # spaces, quotes and most punctuation come before it
_LOWER_CASE_BIT = 32

csv.field_size_limit(2**31 - 1)


@inner
def _survey(piece: np.ndarray, delimiter: np.uint8) -> tuple[int, int, int]:
    """The delimiters, the quotes and the fingerprint of some bytes. The sums are int32 so that the loop vectorises."""
    delimiters = quotes = fingerprint = np.int32(0)
    for at in range(len(piece)):
        byte = piece[at]
        delimiters = np.int32(delimiters + (byte == delimiter))
        quotes = np.int32(quotes + (byte == _QUOTE))
        letter = np.int32(byte | _LOWER_CASE_BIT if byte >= _ZERO and byte != delimiter else 0)
        fingerprint = np.int32(fingerprint + letter * letter * letter)
    return int(delimiters), int(quotes), int(fingerprint)


@inner
def _last_filled(line: np.ndarray, delimiter: np.uint8, delimiters: int) -> int:
    """The number of the last field that is not empty, in a line without quotes."""
    filled = delimiters + 1
    for at in range(len(line) - 1, -1, -1):
        if line[at] == delimiter:
            filled -= 1
        elif line[at] != _SPACE:
            return filled
    return 0


@inner
def _follow_byte(byte: np.uint8, delimiter: np.uint8, mode: int, fields: int, filled: int) -> tuple[int, int, int]:
    """The mode, the finished fields and the last filled field after this byte."""
    spaced = delimiter == _SPACE
    if mode == _QUOTED:
        if byte == _QUOTE:
            mode = _QUOTE_IN_QUOTED
        else:
            filled = fields + 1
    elif byte == delimiter or (spaced and byte == _TAB):
        if not spaced or mode != _FIELD_START:
            fields += 1
        mode = _FIELD_START
    elif byte == _QUOTE and mode != _IN_FIELD:
        mode = _QUOTED
    elif byte != _SPACE or mode != _FIELD_START:
        mode = _IN_FIELD
        filled = fields + 1
    return mode, fields, filled


@inner
def _follow_quotes(piece: np.ndarray, delimiter: np.uint8, mode: int, fields: int, filled: int) -> tuple[int, int, int]:
    for byte in piece:
        mode, fields, filled = _follow_byte(byte, delimiter, mode, fields, filled)
    return mode, fields, filled


@kernel
def _length_of_fields(line: np.ndarray, delimiter: np.uint8, wanted: int) -> int:
    """The bytes that the first `wanted` fields take, without the delimiter after them."""
    mode = _FIELD_START
    fields = 0
    for at in range(len(line)):
        mode, fields, _ = _follow_byte(line[at], delimiter, mode, fields, 0)
        if fields == wanted:
            return at
    return len(line)


@kernel
def _scan(block: np.ndarray, ends: np.ndarray, delimiter: np.uint8, state: np.ndarray, out: np.ndarray) -> int:
    """Write a row of `out` for each record that ends in the block, and return how many do.

    `ends` holds the block's line ends and then its length. `state` carries an unfinished record to the next block.
    """
    mode, fields, filled, fingerprint, offset, start, line, first_line = state
    spaced = delimiter == _SPACE
    count = begin = 0
    for end in ends:
        piece = block[begin:end]
        ends_a_line = end < len(block)
        delimiters, quotes, own_fingerprint = _survey(piece, delimiter)
        fingerprint = np.int32(fingerprint + own_fingerprint)
        if start == offset + begin and ends_a_line and not spaced and not quotes:
            fields = delimiters
            filled = _last_filled(piece, delimiter, delimiters)
        else:
            mode, fields, filled = _follow_quotes(piece, delimiter, mode, fields, filled)
        begin = end + 1
        line += ends_a_line
        if ends_a_line and mode != _QUOTED:
            out[count, _START] = start
            out[count, _END] = offset + end
            out[count, _LINE] = first_line
            out[count, _WIDTH] = fields if spaced and mode == _FIELD_START else fields + 1
            out[count, _FILLED] = filled
            out[count, _FINGERPRINT] = fingerprint
            count += 1
            mode = _FIELD_START
            fields = filled = fingerprint = 0
            start = offset + begin
            first_line = line
    state[:] = (mode, fields, filled, fingerprint, offset + len(block), start, line, first_line)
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
        return self.table[:, _LINE]

    @property
    def widths(self) -> np.ndarray:
        return self.table[:, _WIDTH]

    @property
    def filled(self) -> np.ndarray:
        """The number of the last field that is not empty."""
        return self.table[:, _FILLED]

    @property
    def fingerprints(self) -> np.ndarray:
        """Equal for records with the same letters and digits, whatever their order, case, quoting and padding."""
        return self.table[:, _FINGERPRINT]

    def _read(self, start: int, end: int) -> bytes:
        self.file.seek(start)
        return self.file.read(end - start)

    def text(self) -> bytes:
        """These records and nothing between them."""
        starts = self.table[:, _START]
        ends = self.table[:, _END]
        breaks = np.flatnonzero(starts[1:] - ends[:-1] > 1) + 1
        runs = zip(starts[np.append(0, breaks)].tolist(), ends[np.append(breaks, len(self)) - 1].tolist())
        return b"\n".join(self._read(start, end) for start, end in runs)

    def stripes(self, widths: list[int]) -> Iterator[bytes]:
        """The text of the records' first `widths[0]` fields, then that of the next `widths[1]`, and so on."""
        delimiter = np.uint8(ord(self.delimiter))
        lines = [np.frombuffer(self._read(start, end), np.uint8) for start, end in self.table[:, :2].tolist()]
        for width in widths:
            lengths = [_length_of_fields(line, delimiter, width) for line in lines]
            yield b"".join(line[:length].tobytes() + b"\n" for line, length in zip(lines, lengths))
            lines = [line[length + 1 :] for line, length in zip(lines, lengths)]

    def fields(self) -> Iterator[list[str]]:
        for start, end in self.table[:, :2].tolist():
            line = self._read(start, end).decode(errors="replace")
            line = line.replace("\t", " ").strip() if self.delimiter == WHITESPACE else line
            yield next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])

    def rows(self) -> list[list[str]]:
        """The fields without their padding."""
        return [list(map(str.strip, row)) for row in self.fields()]


class _Scanner:
    def __init__(self, file: IO[bytes], delimiter: str) -> None:
        self._file = file
        self._delimiter = np.uint8(ord(delimiter))
        self._state = np.array([_FIELD_START, 0, 0, 0, 0, 0, 1, 1])

    @property
    def line_of_open_quote(self) -> int | None:
        mode, *_, first_line = self._state.tolist()
        return first_line if mode == _QUOTED else None

    def tables(self, block_size: int) -> Iterator[np.ndarray]:
        for piece in itertools.chain(blocks(self._file, block_size), [b"\n"]):
            block = np.frombuffer(piece, np.uint8)
            ends = np.append(np.flatnonzero(block == _LINE_END), len(block))
            out = np.empty((len(ends), _FINGERPRINT + 1), np.int64)
            yield out[: _scan(block, ends, self._delimiter, self._state, out)]


def sample(file: IO[bytes], delimiter: str, wanted: int, most_bytes: int) -> Records:
    """The first `wanted` records that are not blank."""
    found = []
    for table in itertools.islice(_Scanner(file, delimiter).tables(_SAMPLE_BLOCK), most_bytes // _SAMPLE_BLOCK):
        found.append(table[table[:, _FILLED] > 0])
        if sum(map(len, found)) >= wanted:
            break
    return Records(file, delimiter, np.concatenate(found)[:wanted])


def scan(file: IO[bytes], delimiter: str, most: int, *, keep_empty_rows: bool = False) -> Records:
    """Every record that is not blank, or somewhat more than `most` of them. Lines must end in \\n alone."""
    found = []
    scanner = _Scanner(file, delimiter)
    for table in scanner.tables(_BLOCK):
        found.append(table[(table[:, _FILLED] > 0) | (keep_empty_rows & (table[:, _END] > table[:, _START]))])
        most -= len(found[-1])
        if most < 0:
            break
    else:
        if line := scanner.line_of_open_quote:
            raise InvalidInput(
                "unclosed_quote", f"A quote opens in line {line} and is never closed. Close or remove it."
            )
    return Records(file, delimiter, np.concatenate(found))
