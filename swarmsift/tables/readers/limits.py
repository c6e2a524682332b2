"""The limits on any file: the operator's, and fixed ones that keep a small file from unfolding into a huge table."""

from collections.abc import Iterable

from swarmsift.errors import TooLarge, quoted
from swarmsift.settings import Limits

from .cells import Cells
from .options import Request

LONGEST_CELL = 1_000_000  # characters: a short book
LONGEST_NAME = 5_000  # characters: a survey question with its instructions
DEEPEST_JSON = 32  # objects and lists inside one another, in one record
# What one byte of an upload may stand for.
_NUMBERS_PER_BYTE = 1_000  # twice what gzip reaches on a CSV of zeros
_OBJECTS_PER_BYTE = 200  # room for a sparse table with one cell in a thousand filled
_CHARACTERS_PER_BYTE = 200
_ALWAYS_ALLOWED = 10_000_000  # cells or characters, however small the upload
_FREE_BYTES = 32  # of text in a cell, which cost little more than the cell itself
_PYTHON_CELL_COST = 10  # a cell held as a Python object takes about this many times a number's memory


def too_large(what: str, limit: int, setting: str) -> TooLarge:
    return _past_limit(what, limit, f"The operator can raise SWARMSIFT_{setting}.")


def _past_limit(what: str, limit: int, remedy: str) -> TooLarge:
    return TooLarge("too_large", f"The file has {what}, and the limit is {limit:,}. {remedy}")


def too_deep() -> TooLarge:
    return _past_limit("too many levels of objects or lists inside one another", DEEPEST_JSON, "Flatten the records.")


def _most_unfolded(request: Request, per_byte: int) -> int:
    return max(per_byte * request.upload_bytes, _ALWAYS_ALLOWED)


def most_text(request: Request) -> int:
    return _most_unfolded(request, _CHARACTERS_PER_BYTE)


def check_text(request: Request, characters: int, *, in_cells: int = 0) -> None:
    """For formats that store a text once and use it in many places. Short texts `in_cells` count only as cells."""
    most = most_text(request) + _FREE_BYTES * in_cells
    if characters > most:
        what = f"{characters:,} characters or more in only {request.upload_bytes:,} bytes"
        raise _past_limit(what, most, "Shorten or remove the texts that it repeats.")


def check_cells(limits: Limits, cells: int, *, as_objects: bool = False) -> None:
    most = limits.max_cells // (_PYTHON_CELL_COST if as_objects else 1)
    if cells > most:
        raise too_large(f"{cells:,} cells or more, empty ones included", most, "MAX_CELLS")


def most_rows(limits: Limits, columns: int) -> int:
    """Of a table whose cells are held as Python objects."""
    return min(limits.max_rows, limits.max_cells // _PYTHON_CELL_COST // max(columns, 1))


def check_shape(request: Request, rows: int, columns: int, *, as_objects: bool = False) -> None:
    limits = request.limits
    if columns > limits.max_columns:
        raise too_large(f"{columns:,} columns", limits.max_columns, "MAX_COLUMNS")
    if rows > limits.max_rows:
        raise too_large(f"{rows:,} rows or more", limits.max_rows, "MAX_ROWS")
    check_cells(limits, rows * columns, as_objects=as_objects)
    most = _most_unfolded(request, _OBJECTS_PER_BYTE if as_objects else _NUMBERS_PER_BYTE)
    if rows * columns > most:
        what = f"{rows * columns:,} cells or more in only {request.upload_bytes:,} bytes"
        raise _past_limit(what, most, "Remove the rows and columns that are empty or constant.")


def check_name(name: str) -> None:
    if len(name) > LONGEST_NAME:
        raise _past_limit(f"a column name of {len(name):,} characters, {quoted(name)}", LONGEST_NAME, "Shorten it.")


def _check_cell_lengths(texts: Iterable[str], column_name: str) -> None:
    longest = max(map(len, texts), default=0)
    if longest > LONGEST_CELL:
        what = f"a cell of {longest:,} characters in column {quoted(column_name)}"
        raise _past_limit(what, LONGEST_CELL, "Shorten it, or remove the column.")


def check_lengths(cells: Cells) -> None:
    for name in cells.names:
        check_name(name)
    for column, texts in cells.texts.items():
        _check_cell_lengths(texts, cells.names[column])
