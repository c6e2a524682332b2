"""CSV, TSV and whitespace tables."""

import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput
from swarmsift.tables.table import TRAIT

from . import annotations, numbers, orange, records
from .cells import CHUNK_CELLS, Cells, Tile, fill_tiles
from .layout import Layout, choose_delimiter, find_layout, plain_layout
from .limits import check_shape
from .options import WHITESPACE, ReadOptions, Request
from .repeated_headers import refuse_altered_header
from .source import temporary
from .transposing import is_feature_counts, write_transposed

_FORMATS = {"\t": "tsv", ";": "csv-semicolon", WHITESPACE: "whitespace"}
_FEWEST_PIECE_ROWS = 256
_THREADS = 2
_BOOLEANS = {spelled(word) for word in ("true", "false") for spelled in (str.lower, str.title, str.upper)}
_SPARE_LINES = 200  # for titles and the header, which the limit on rows does not count
_MOST_LISTED_LINES = 20


class _Piece(NamedTuple):
    """The text of some rows and columns."""

    first_row: int
    columns: range
    n_fields: int  # in its longest line, which may end in empty ones
    text: bytes


def _pieces(data: records.Records, width: int) -> Iterator[_Piece]:
    """pandas pays for every column of every piece, so a wide table is cut between columns, not into a few rows."""
    step = max(CHUNK_CELLS // width, _FEWEST_PIECE_ROWS)
    for first_row in range(0, len(data), step):
        band = data[first_row : first_row + step]
        widest = int(band.widths.max())
        if len(band) * widest <= CHUNK_CELLS:
            yield _Piece(first_row, range(width), widest, band.text())
            continue
        stripe_width = CHUNK_CELLS // len(band)
        stripes = [range(first, min(first + stripe_width, width)) for first in range(0, width, stripe_width)]
        for columns, text in zip(stripes, band.stripes(list(map(len, stripes)))):
            yield _Piece(first_row, columns, len(columns), text)


def _tiles(layout: Layout, decimal: str, wordy: set[int]) -> Iterator[Tile]:
    delimiter = layout.data.delimiter

    def parse(piece: _Piece) -> Tile:
        width = len(piece.columns)
        frame = pd.read_csv(
            io.BytesIO(piece.text),
            sep=r"\s+" if delimiter == WHITESPACE else delimiter,
            header=None,
            names=range(piece.n_fields),
            usecols=range(width) if piece.n_fields > width else None,
            dtype={at: object for at, column in enumerate(piece.columns) if column in wordy} or None,
            decimal=decimal,
            na_values=numbers.MISSING,
            keep_default_na=False,
            skipinitialspace=b" " in piece.text,
            skip_blank_lines=False,
            low_memory=True,  # faster, and at this size still one piece
        )
        return Tile(piece.first_row, piece.columns.start, frame)

    pieces = _pieces(layout.data, len(layout.names))
    is_small = len(layout.data) * len(layout.names) <= CHUNK_CELLS
    is_wide = len(layout.names) * _FEWEST_PIECE_ROWS > CHUNK_CELLS  # the work for each column holds the GIL
    if is_small or is_wide:
        yield from map(parse, pieces)
        return
    pending: deque[Future[Tile]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for piece in pieces:
            pending.append(pool.submit(parse, piece))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        yield from (tile.result() for tile in pending)


def _warn_of_layout(cells: Cells, layout: Layout, options: ReadOptions) -> None:
    def listed(lines: list[int]) -> str:
        more = f" and {len(lines) - _MOST_LISTED_LINES} more" if len(lines) > _MOST_LISTED_LINES else ""
        return ", ".join(map(str, lines[:_MOST_LISTED_LINES])) + more

    if layout.skipped:
        message = f"These lines look like titles, units or totals, and were left out: {listed(layout.skipped)}."
        cells.warn("skipped_lines", message)
    if layout.repeated:
        cells.warn("repeated_header", f"These lines repeat the header, and were left out: {listed(layout.repeated)}.")
    if not layout.named and options.header is None:
        cells.warn(
            "no_header",
            "The first row looks like data, so the columns are called c0, c1, ... If it holds names, set header=true.",
        )


def read_layout(layout: Layout, name: str, options: ReadOptions) -> Cells:
    sampled = [cell for row in layout.sample for cell in row[:100]]
    decimal = options.decimal or numbers.decimal_mark(sampled) or ("." if layout.data.delimiter == "," else None)
    width = len(layout.names)
    # Left to itself, pandas would turn TRUE and true into one boolean and forget the spelling.
    wordy = {column for row in layout.sample for column, cell in enumerate(row[:width]) if cell in _BOOLEANS}
    cells = Cells(
        name, layout.names, np.empty((width, len(layout.data))), layout.named, decimal=decimal, lines=layout.data.lines
    )
    cells.written = lambda rows: layout.data[np.array(rows)].fields()
    cells.read_as = {"delimiter": layout.data.delimiter, "decimal": decimal or ".", "header": layout.named}
    if layout.orange_header:
        orange.declare(layout.orange_header, cells)
    _warn_of_layout(cells, layout, options)
    fill_tiles(cells, _tiles(layout, decimal or ".", wordy))
    refuse_altered_header(cells, layout.sample)
    return cells


def scan_within_limits(request: Request, file: IO[bytes], delimiter: str) -> records.Records:
    most = request.limits.max_rows + _SPARE_LINES
    found = records.scan(file, delimiter, most, keep_empty_rows=request.keep_empty_rows)
    check_shape(request, len(found) - _SPARE_LINES, int(found.widths.max(initial=1)) - 1)
    return found


def read_transposed(request: Request, layout: Layout, name: str, traits: dict[str, list[str]]) -> Cells:
    """Read a table whose columns are the samples. `traits` become further columns, which are no features."""
    check_shape(request, len(layout.names), len(layout.data))
    turned = temporary()  # stays open as long as the cells, which look up spellings in it
    left_out = write_transposed(layout, traits, turned)
    found = scan_within_limits(request, turned, "\t")
    if len(found) < 2:
        raise InvalidInput("empty_file", "The file names features but has no column for a sample.")
    cells = read_layout(plain_layout(found), name, request.options)
    _warn_of_layout(cells, layout, request.options)
    cells.lines = None
    cells.declared_kinds[0] = "identifier"
    cells.read_as |= {"delimiter": layout.data.delimiter, "transpose": True}
    trait_names = cells.names[len(cells.names) - len(traits) :]
    annotations.set_aside(cells, dict.fromkeys(trait_names, TRAIT))
    cells.warn_of("skipped_columns", "These columns describe the features and are not samples", left_out)
    return cells


def read_delimited(request: Request) -> Cells:
    options = request.options
    delimiter = options.delimiter or choose_delimiter(request.file)
    found = scan_within_limits(request, request.file, delimiter)
    if not len(found):
        raise InvalidInput("empty_file", "The file has no rows.")
    layout = find_layout(found, options)
    check_shape(request, len(layout.data), len(layout.names))
    if is_feature_counts(layout):
        layout.names[0] = "sample"
        return read_transposed(request, layout, "featurecounts", {})
    name = "orange" if layout.orange_header else _FORMATS.get(delimiter, "csv")
    return read_transposed(request, layout, name, {}) if options.transpose else read_layout(layout, name, options)
