"""Parquet, with the `parquet` extra."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput, quoted
from swarmsift.tables.table import Kind

from .cells import CHUNK_CELLS, Cells, fill
from .limits import check_shape, check_text, most_text, too_large
from .options import Request

_CELL_BYTES = 8
_FEWEST_BATCH_ROWS = 256  # pandas pays for every column of every batch


def _index_kinds(schema: Any) -> dict[int, Kind]:
    """The columns that were a pandas index name the rows. One of dates can still put them in order."""
    index_columns = (schema.pandas_metadata or {}).get("index_columns", [])
    return {
        position: "date" if str(field.type).startswith(("timestamp", "date")) else "identifier"
        for position, field in enumerate(schema)
        if field.name in index_columns or field.name.startswith("__index_level_")
    }


def _chunks_of_text(metadata: Any) -> dict[int, list[Any]]:
    """For each column of texts or bytes, its part of every row group."""
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    return {
        column: [group.column(column) for group in groups]
        for column in range(metadata.num_columns)
        if metadata.schema.column(column).physical_type.endswith("BYTE_ARRAY")
    }


def _suits_a_dictionary(chunks: list[Any]) -> bool:
    """The library cannot read the delta encodings into one."""
    return not any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings)


def _longest_value(column: Any, chunks: list[Any]) -> int:
    """At most, in bytes: the declared length, or else a whole chunk."""
    return column.length or max((chunk.total_uncompressed_size for chunk in chunks), default=0)


def _frames(request: Request, file: Any, copied: dict[int, list[Any]]) -> Iterator[pd.DataFrame]:
    """`copied` holds the chunks of the columns that come with a copy of the text in every row."""
    widest_row = sum(_longest_value(file.schema.column(column), chunks) for column, chunks in copied.items())
    affordable_rows = max(most_text(request) // max(widest_row, 1), 1)
    usual_rows = max(CHUNK_CELLS // max(file.metadata.num_columns, 1), _FEWEST_BATCH_ROWS)
    n_bytes = n_cells = 0
    for batch in file.iter_batches(min(usual_rows, affordable_rows)):
        n_bytes += sum(batch.column(column).nbytes for column in copied)
        n_cells += len(batch) * len(copied)
        check_text(request, n_bytes, in_cells=n_cells)
        yield batch.to_pandas(ignore_metadata=True)


def read_parquet(request: Request) -> Cells:
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise InvalidInput("unknown_format", "Reading Parquet needs an extra: pip install '.[parquet]'.") from None
    described = parquet.ParquetFile(request.file)
    schema = described.schema_arrow
    metadata = described.metadata
    check_shape(request, metadata.num_rows, len(schema))
    most_bytes = _CELL_BYTES * request.limits.max_cells
    if sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)) > most_bytes:
        raise too_large("more bytes when unpacked", most_bytes, "MAX_CELLS")
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise InvalidInput("unreadable_file", f"Column {quoted(nested[0])} holds lists or records. Flatten or drop it.")
    texts = _chunks_of_text(metadata)
    unpacked = sum(chunk.total_uncompressed_size for chunks in texts.values() for chunk in chunks)
    check_text(request, unpacked, in_cells=metadata.num_rows * len(texts))
    # A dictionary keeps one long text from being copied into millions of rows.
    wordy = [column for column, chunks in texts.items() if _suits_a_dictionary(chunks)]
    file = parquet.ParquetFile(request.file, read_dictionary=wordy)
    types = file.schema_arrow.types
    copied = {column: chunks for column, chunks in texts.items() if not pa.types.is_dictionary(types[column])}
    cells = Cells("parquet", schema.names, np.empty((len(schema), metadata.num_rows)))
    cells.declared_kinds = _index_kinds(schema)
    cells.verbatim = {at for at, field in enumerate(schema) if pa.types.is_dictionary(field.type)}
    return fill(cells, _frames(request, file, copied))
