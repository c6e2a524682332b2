"""Parquet, with the `parquet` extra."""

from typing import Any

import numpy as np

from swarmsift.errors import InvalidInput
from swarmsift.tables.table import Kind

from .cells import CHUNK_CELLS, Cells, fill
from .options import Request, check_shape, too_large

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


def read_parquet(request: Request) -> Cells:
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise InvalidInput("unknown_format", "Reading Parquet needs an extra: pip install '.[parquet]'.") from None
    described = parquet.ParquetFile(request.file)
    schema = described.schema_arrow
    metadata = described.metadata
    check_shape(request.limits, metadata.num_rows, len(schema))
    most_bytes = _CELL_BYTES * request.limits.max_cells
    if sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)) > most_bytes:
        raise too_large("more bytes when unpacked", most_bytes, "MAX_CELLS")
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise InvalidInput("unreadable_file", f"Column {nested[0]!r} holds lists or records. Flatten or drop it.")
    # A dictionary keeps one long text from being copied into millions of rows.
    wordy = [field.name for field in schema if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)]
    batch_rows = max(CHUNK_CELLS // max(len(schema), 1), _FEWEST_BATCH_ROWS)
    batches = parquet.ParquetFile(request.file, read_dictionary=wordy).iter_batches(batch_rows)
    cells = Cells("parquet", schema.names, np.empty((len(schema), metadata.num_rows)))
    cells.declared_kinds = _index_kinds(schema)
    cells.verbatim = {at for at, field in enumerate(schema) if pa.types.is_dictionary(field.type)}
    return fill(cells, (batch.to_pandas(ignore_metadata=True) for batch in batches))
