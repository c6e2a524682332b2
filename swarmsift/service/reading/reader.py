"""Reads a CSV file."""

from dataclasses import dataclass, field
from typing import IO

import numpy as np
import pandas as pd

from ...optimizers.errors import InvalidInput
from ...optimizers.labels import looks_like_classes
from ...optimizers.result import Notice
from ...optimizers.table import Column, Table
from .options import ReadOptions


@dataclass
class Reading:
    table: Table
    format: str
    warnings: list[Notice] = field(default_factory=list)


def read_table(file: IO[bytes], name: str, options: ReadOptions) -> Reading:
    try:
        frame = pd.read_csv(file, keep_default_na=False, na_values=["", "NA", "?"], low_memory=False)
    except ValueError as error:
        raise InvalidInput("unreadable_file", f"The file is not a CSV table: {error}") from None
    if frame.empty:
        raise InvalidInput("empty_file", "The file has no rows.")
    table = Table([], np.empty(frame.shape[::-1]))
    for at, (title, cells) in enumerate(frame.items()):
        if cells.dtype.kind in "iuf":
            table.values[at] = cells
        else:
            codes, levels = pd.factorize(cells.astype("str"), sort=True)
            table.values[at], table.levels[title] = np.where(codes < 0, np.nan, codes), list(levels)
        table.columns.append(
            Column(title, "categorical" if title in table.levels else "numeric", int(cells.isna().sum()))
        )
    names = list(table.positions)
    if options.target is not None:
        table.target = names[table.position(options.target, "target")]
    elif options.target_index is not None:
        if options.target_index >= len(names):
            raise InvalidInput("unknown_column", f"target_index: the file has {len(names)} columns.")
        table.target = names[options.target_index]
    else:
        called = [title for title in names if title.lower() in ("class", "label", "target", "y")]
        table.target = called[0] if called else names[-1] if looks_like_classes(table, names[-1]) else None
    return Reading(table, "csv")
