"""Joins labels from a second file to a table's samples."""

import re

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.tables.table import Column, Table

from .cells import Cells
from .columns import find

_MOST_ID_COLUMNS = 20


def _ids(table: Table, name: str, loose: bool) -> list[str | None]:
    """Loosely, TCGA-01 is TCGA.01, as R rewrites names."""
    codes, texts = table.coded(name)
    keys = [re.sub(r"\W", ".", text).casefold() if loose else text for text in texts]
    return [keys[code] if code >= 0 else None for code in codes.tolist()]


def _id_columns(table: Table, labels: Table, id_column: str | None) -> tuple[str, str, bool]:
    """The pair of columns that share the most values."""
    own = (
        [id_column]
        if id_column
        else [column.name for column in table.columns if column.kind in ("identifier", "text")][:_MOST_ID_COLUMNS]
    )
    own = own or [table.columns[0].name]
    pairs = [
        (ours, column.name, loose)
        for loose in (False, True)
        for ours in own
        for column in labels.columns[:_MOST_ID_COLUMNS]
    ]
    shared = [
        len((set(_ids(table, ours, loose)) & set(_ids(labels, theirs, loose))) - {None})
        for ours, theirs, loose in pairs
    ]
    if not max(shared):
        ours, theirs = table.coded(own[0])[1], labels.coded(labels.columns[0].name)[1]
        detail = f"No sample id of the table ({listing(ours, 3)}) is in the labels file ({listing(theirs, 3)})."
        raise InvalidInput("unmatched_labels", f"{detail} Set id_column, or transpose=true if the samples are columns.")
    return pairs[int(np.argmax(shared))]


def join_labels(table: Table, cells: Cells, labels: Table, target: str | None, id_column: str | None) -> Table:
    ours, theirs, loose = _id_columns(table, labels, id_column)
    others = [name for name in labels.positions if name != theirs]
    if not others:
        raise InvalidInput("unmatched_labels", "The labels file needs a column of labels beside the sample ids.")
    source = (
        others[find(others, target, "target")] if target else labels.target if labels.target in others else others[-1]
    )
    (codes, texts), label_of = labels.coded(source), dict[str | None, int]()
    for sample, code in zip(_ids(labels, theirs, loose), codes.tolist()):
        if sample is not None and code >= 0 and label_of.setdefault(sample, code) != code:
            raise InvalidInput(
                "conflicting_labels", f"The labels file gives sample {quoted(sample)} two different labels."
            )
    joined = np.array([label_of.get(sample, np.nan) for sample in _ids(table, ours, loose)])
    cells.warn_of(
        "unmatched_samples",
        "The labels file has no label for",
        [str(sample) for sample, code in zip(_ids(table, ours, False), joined) if np.isnan(code)],
    )
    name = next(
        name
        for name in (source, "class", *(f"{source}.{count}" for count in range(1, len(table.columns) + 2)))
        if name not in table.positions
    )
    table.columns[table.positions[ours]].kind = "identifier"
    columns = [*table.columns, Column(name, "categorical", int(np.isnan(joined).sum()))]
    return Table(columns, np.vstack([table.values, joined]), table.levels | {name: texts})
