"""Parquet, with the `parquet` extra."""

import numpy as np

from swarmsift.errors import InvalidInput

from .cells import CHUNK_CELLS, Cells, fill
from .options import Request, check_shape, too_large


def read_parquet(request: Request) -> Cells:
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise InvalidInput("unknown_format", "Reading Parquet needs an extra: pip install '.[parquet]'.") from None
    schema, limits = (described := parquet.ParquetFile(request.file)).schema_arrow, request.limits
    metadata = described.metadata
    check_shape(limits, metadata.num_rows, len(schema))
    if sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)) > 8 * limits.max_cells:
        raise too_large("more bytes when unpacked", 8 * limits.max_cells, "MAX_CELLS")
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise InvalidInput("unreadable_file", f"Column {nested[0]!r} holds lists or records. Flatten or drop it.")
    # A dictionary keeps one long text from being copied into millions of rows.
    wordy = [field.name for field in schema if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)]
    batches = parquet.ParquetFile(request.file, read_dictionary=wordy).iter_batches(
        max(CHUNK_CELLS // max(len(schema), 1), 256)
    )
    cells = Cells("parquet", schema.names, np.empty((len(schema), metadata.num_rows)))
    return fill(cells, (batch.to_pandas(ignore_metadata=True) for batch in batches))
