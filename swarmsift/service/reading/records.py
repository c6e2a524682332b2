"""Finds where each record of a delimited file lies, and how many fields it has.

pandas pads a short row in silence, so the rows are counted here before it parses any.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from ...optimizers.errors import InvalidInput
from ...optimizers.fitness.compiled import kernel
from .options import WHITESPACE
from .source import blocks

_FIELD_START, _IN_FIELD, _QUOTED, _QUOTE_IN_QUOTED = range(4)
_QUOTE, _SPACE, _TAB, _CR, _LF = b'" \t\r\n'
_BLOCK = 1 << 20

csv.field_size_limit(2**31 - 1)


@kernel
def _scan(block: np.ndarray, delimiter: int, state: np.ndarray, out: np.ndarray) -> int:
    """Writes (start, end, line, fields, last filled field) for each record that ends in the block."""
    mode, fields, filled, offset, start, line, first_line, previous = state
    spaced, count = delimiter == _SPACE, 0
    for at in range(len(block)):
        byte = block[at]
        if mode == _IN_FIELD and byte > _SPACE and byte != delimiter:
            continue
        before = block[at - 1] if at else previous
        line += byte == _CR or (byte == _LF and before != _CR)
        if mode == _QUOTED:
            mode, filled = (_QUOTE_IN_QUOTED, filled) if byte == _QUOTE else (_QUOTED, fields + 1)
        elif byte in (_CR, _LF):
            if byte == _CR or before != _CR:
                out[count, 0], out[count, 1], out[count, 2] = start, offset + at, first_line
                out[count, 3], out[count, 4] = fields + (not spaced or mode != _FIELD_START), filled
                count += 1
            mode, fields, filled, start, first_line = _FIELD_START, 0, 0, offset + at + 1, line
        elif byte == delimiter or (spaced and byte == _TAB):
            mode, fields = _FIELD_START, fields + (not spaced or mode != _FIELD_START)
        elif byte == _QUOTE and mode != _IN_FIELD:
            mode = _QUOTED
        elif byte != _SPACE or mode != _FIELD_START:
            mode, filled = _IN_FIELD, fields + 1
    state[0], state[1], state[2], state[3], state[4] = mode, fields, filled, offset + len(block), start
    state[5], state[6], state[7] = line, first_line, block[-1]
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
        breaks = (
            np.flatnonzero(self.table[1:, 0] - self.table[:-1, 1] > 1 + (np.diff(self.lines) == 1)) + 1
        )  # one line end apart
        runs = zip(
            self.table[np.append(0, breaks), 0].tolist(), self.table[np.append(breaks, len(self)) - 1, 1].tolist()
        )
        return b"\n".join(self._read(start, end) for start, end in runs)

    def fields(self) -> Iterator[list[str]]:
        for start, end in self.table[:, :2].tolist():
            line = self._read(start, end).decode(errors="replace")
            line = line.replace("\t", " ").strip() if self.delimiter == WHITESPACE else line
            yield next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])


def _scan_blocks(pieces: Iterable[bytes], delimiter: str, state: np.ndarray) -> Iterator[np.ndarray]:
    out = np.empty((_BLOCK, 5), np.int64)
    for piece in pieces:
        yield out[: _scan(np.frombuffer(piece, np.uint8), ord(delimiter), state, out)].copy()


def _new_state() -> np.ndarray:
    return np.array([_FIELD_START, 0, 0, 0, 0, 1, 1, 0])


def sample(file: IO[bytes], delimiter: str, wanted: int, most_bytes: int) -> Records:
    """About the first `wanted` records that are not blank."""
    found, pieces = (
        [np.empty((0, 5), np.int64)],
        (piece for source in (blocks(file, 1 << 14), [b"\n"]) for piece in source),
    )
    for table in _scan_blocks(pieces, delimiter, state := _new_state()):
        found.append(table[table[:, 4] > 0])
        wanted -= len(found[-1])
        if wanted <= 0 or state[3] > most_bytes:
            break
    return Records(file, delimiter, np.concatenate(found))


def scan(file: IO[bytes], delimiter: str, most: int, *, keep_empty_rows: bool = False) -> Records:
    """Every record that is not blank, or somewhat more than `most` of them."""
    found, pieces = [], (piece for source in (blocks(file, _BLOCK), [b"\n"]) for piece in source)
    for table in _scan_blocks(pieces, delimiter, state := _new_state()):
        found.append(table[(table[:, 4] > 0) | (keep_empty_rows & (table[:, 1] > table[:, 0]))])
        most -= len(found[-1])
        if most < 0:
            break
    else:
        if state[0] == _QUOTED:
            raise InvalidInput(
                "unclosed_quote", f"A quote opens in line {state[6]} and is never closed. Close or remove it."
            )
    return Records(file, delimiter, np.concatenate(found))
