"""CSV, TSV and whitespace tables."""

import io
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput, listing

from . import numbers, records
from .cells import CHUNK_CELLS, Cells, fill
from .layout import Layout, choose_delimiter, find_layout
from .options import WHITESPACE, ReadOptions, Request, check_shape
from .source import temporary
from .transposing import write_transposed

_FORMATS = {"\t": "tsv", ";": "csv-semicolon", WHITESPACE: "whitespace"}
_WIDE_CHUNK_ROWS = 256
_THREADS = 2
_BOOLEANS = {spelled(word) for word in ("true", "false") for spelled in (str.lower, str.title, str.upper)}
_SPARE_LINES = 200


def _frames(layout: Layout, decimal: str, wordy: list[int]) -> Iterator[pd.DataFrame]:
    width = len(layout.names)

    def parse(chunk: records.Records, text: bytes) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(text),
            sep=r"\s+" if chunk.delimiter == WHITESPACE else chunk.delimiter,
            header=None,
            names=range(widest := int(chunk.widths.max())),
            usecols=range(width) if widest > width else None,
            dtype=dict.fromkeys(wordy, object) or None,
            decimal=decimal,
            na_values=numbers.MISSING,
            keep_default_na=False,
            skipinitialspace=b" " in text,
            skip_blank_lines=False,
            low_memory=len(chunk) * widest <= CHUNK_CELLS,  # faster, and at this size still one piece
        )

    # pandas pays for every column of every chunk, with the GIL held, so a wide table gets few chunks and one thread.
    step = max(CHUNK_CELLS // width, min(math.ceil(len(layout.data) / 3), _WIDE_CHUNK_ROWS))
    threads = _THREADS if step * width <= CHUNK_CELLS and step < len(layout.data) else 0
    pending: deque[Future[pd.DataFrame]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for chunk in (layout.data[start : start + step] for start in range(0, len(layout.data), step)):
            if not threads:
                yield parse(chunk, chunk.text())
                continue
            pending.append(pool.submit(parse, chunk, chunk.text()))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (frame.result() for frame in pending)


def read_layout(layout: Layout, name: str, options: ReadOptions) -> Cells:
    sampled = [cell for row in layout.sample for cell in row[:100]]
    decimal = options.decimal or numbers.decimal_mark(sampled) or ("." if layout.data.delimiter == "," else None)
    width = len(layout.names)
    # Left to itself, pandas would turn TRUE and true into one boolean and forget the spelling.
    wordy = sorted({column for row in layout.sample for column, cell in enumerate(row[:width]) if cell in _BOOLEANS})
    cells = Cells(
        name, layout.names, np.empty((width, len(layout.data))), layout.named, decimal=decimal, lines=layout.data.lines
    )

    def written(column: int, rows: Sequence[int]) -> list[str]:
        return [row[column].strip() for row in layout.data[np.array(rows)].fields()]

    cells.written, cells.read_as = (
        written,
        {"delimiter": layout.data.delimiter, "decimal": decimal or ".", "header": layout.named},
    )
    if layout.skipped:
        lines = ", ".join(map(str, layout.skipped[:20]))
        cells.warn("skipped_lines", f"These lines look like titles, units or totals, and were left out: {lines}.")
    if not layout.named and options.header is None:
        cells.warn(
            "no_header",
            "The first row looks like data, so the columns are called c0, c1, ... If it holds names, set header=true.",
        )
    return fill(cells, _frames(layout, decimal or ".", wordy))


def _layout(request: Request, file: IO[bytes], delimiter: str, options: ReadOptions) -> Layout:
    limits = request.limits
    found = records.scan(file, delimiter, limits.max_rows + _SPARE_LINES, keep_empty_rows=request.keep_empty_rows)
    if not len(found):
        raise InvalidInput("empty_file", "The file has no rows.")
    check_shape(limits, len(found) - _SPARE_LINES, int(found.widths.max()) - 1)
    layout = find_layout(found, options)
    check_shape(limits, len(layout.data), len(layout.names))
    return layout


def read_delimited(request: Request) -> Cells:
    options = request.options
    delimiter = options.delimiter or choose_delimiter(request.file)
    layout, name = _layout(request, request.file, delimiter, options), _FORMATS.get(delimiter, "csv")
    if not options.transpose:
        return read_layout(layout, name, options)
    check_shape(request.limits, len(layout.names), len(layout.data))
    with temporary() as turned:
        left_out = write_transposed(layout, turned)
        cells = read_layout(_layout(request, turned, "\t", options.model_copy(update={"header": True})), name, options)
    cells.lines = cells.written = None
    cells.declared_kinds[0], cells.read_as["delimiter"] = "identifier", delimiter
    if left_out:
        cells.warn("skipped_columns", f"These columns describe the features and are not samples: {listing(left_out)}.")
    return cells
