"""A job's dataset as CSV, cut down to the id, the selected columns and the target."""

from collections.abc import Iterator

from swarmsift.selection.result import Result
from swarmsift.service.table_csv import column_cells, csv_chunks, text_cells
from swarmsift.tables.labels import class_labels
from swarmsift.tables.table import Table
from swarmsift.tables.tasks import Regression


def reduced_csv(table: Table, result: Result) -> Iterator[str]:
    """Yield the file in chunks."""
    names = result.features.selected
    if table.id_column not in (None, result.target, *names):
        names = [str(table.id_column), *names]
    columns = [column_cells(table, name) for name in names]
    if result.task == Regression.name:
        columns.append(column_cells(table, result.target))
    else:
        columns.append(text_cells(*class_labels(table, result.target)))
    yield from csv_chunks([*names, result.target], columns)
