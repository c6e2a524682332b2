"""A few values of a dataset's columns, as they were read."""

from datetime import datetime, timedelta

import numpy as np

from swarmsift.errors import InvalidInput
from swarmsift.service.helpers.tasks import Account
from swarmsift.tables.table import Column, Table

from .lookup import stored_table
from .schemas import Samples

_ROWS_LOOKED_AT = 1000
_MOST_VALUES = 3
_LONGEST_VALUE = 40  # characters


def _date_text(seconds: float) -> str:
    try:
        return (datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat(" ").removesuffix(" 00:00:00")
    except OverflowError:  # a column of any numbers can be declared a date
        return f"{seconds:g}"


def _samples(table: Table, column: Column) -> Samples:
    codes, texts = table.coded(column.name)
    _, first_rows = np.unique(codes, return_index=True)
    rows = [row for row in np.sort(first_rows) if codes[row] >= 0][:_MOST_VALUES]
    if column.kind == "date" and column.name not in table.levels:
        values = [_date_text(seconds) for seconds in table.values[table.positions[column.name], rows]]
    else:
        values = [texts[code] for code in codes[rows]]
    shortened = [text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…" for text in values]
    return Samples(name=column.name, values=shortened)


def samples_of(account: Account, dataset_id: str, positions: list[int]) -> list[Samples]:
    stored = stored_table(account, dataset_id)
    columns = stored.without_rows.columns
    if max(positions) >= len(columns):
        raise InvalidInput("unknown_column", f"position counts from 0, and the table has {len(columns)} columns.")
    table = stored.load_columns([columns[position].name for position in positions], _ROWS_LOOKED_AT)
    return [_samples(table, column) for column in table.columns]
