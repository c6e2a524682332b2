"""Measures an xlsx workbook before it is read.

The reader allocates a sheet's whole rectangle, and copies a shared string into every cell that uses it.
"""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator

import numpy as np

from .limits import check_shape, check_text, too_large
from .options import Request
from .source import BLOCK

_FILLED_CELL = re.compile(rb"""<(?:\w++:)?c\s(?>[^<>]*?\br\s*+=\s*+["']([A-Za-z]{1,3})(\d{1,9})["'])[^<>]*+(?<!/)>""")
_UNPLACED_CELL = re.compile(rb"<(?:\w++:)?c(?![^<>]*\br\s*+=)[\s>]")  # it follows the cell before it
_ROW = re.compile(rb"""<(?:\w++:)?row\b(?:[^<>]*?\br\s*+=\s*+["'](\d{1,9}))?""")
_SHARED_STRING = re.compile(rb"<(?:\w++:)?si[\s/>]")
# It gives the string's position in the list, unless that is written in an unusual way.
_USE_OF_SHARED_STRING = re.compile(rb"""t\s*+=\s*+["']s["'](?:[^<>]{0,100}+>\s*+<(?:\w++:)?v>(\d{1,9})<)?""")


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Cut before a tag."""
    rest = b""
    with archive.open(member) as part:
        while block := part.read(BLOCK):
            whole, bracket, tag = block.rpartition(b"<")
            yield rest + whole
            rest = bracket + tag
    yield rest


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _corners(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """Rows and columns that the sheet reaches."""
    row = 0
    for block in blocks:
        if found := _FILLED_CELL.findall(block):
            letters, digits = map(set, zip(*found))
            yield max(map(int, digits)), max(map(_column_number, letters))
        if _UNPLACED_CELL.search(block):
            _, *parts = _ROW.split(block)
            for number, content in zip(parts[::2], parts[1::2]):
                row = int(number) if number else row + 1
                if n_cells := len(_UNPLACED_CELL.findall(content)):
                    yield row, n_cells


def _check_extent(request: Request, blocks: Iterator[bytes]) -> None:
    rows = columns = 0
    for row, column in _corners(blocks):
        rows = max(rows, row)
        columns = max(columns, column)
        check_shape(request, rows, columns, as_objects=True)


def _shared_string_sizes(archive: zipfile.ZipFile) -> np.ndarray:
    """In bytes, with their markup."""
    starts: list[int] = []
    offset = 0
    for member in archive.infolist():
        if member.filename.lower().endswith("sharedstrings.xml"):
            for block in _blocks(archive, member):
                starts += [offset + found.start() for found in _SHARED_STRING.finditer(block)]
                offset += len(block)
    return np.diff([*starts, offset])


def _shared_text(blocks: Iterator[bytes], sizes: np.ndarray) -> int:
    """The bytes that the cells copy. One whose string is not known counts as using the longest."""
    longest = int(sizes.max())
    total = 0
    for block in blocks:
        for position, uses in Counter(_USE_OF_SHARED_STRING.findall(block)).items():
            is_known = position and int(position) < len(sizes)
            total += uses * (int(sizes[int(position)]) if is_known else longest)
    return total


def check_size(request: Request) -> None:
    most_bytes = request.limits.max_upload_bytes
    with zipfile.ZipFile(request.file) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > most_bytes:
            raise too_large("more bytes when unpacked", most_bytes, "MAX_UPLOAD_BYTES")
        for member in members:
            _check_extent(request, _blocks(archive, member))
        sizes = _shared_string_sizes(archive)
        if len(sizes):
            check_text(request, sum(_shared_text(_blocks(archive, member), sizes) for member in members))
