"""A pandas DataFrame, whose types say what its columns are."""

import numpy as np
import pandas as pd

from swarmsift.settings import Limits
from swarmsift.tables.table import Kind, Table

from .cells import Cells, fill
from .columns import build_table


def _declared_kind(dtype: object) -> Kind | None:
    if isinstance(dtype, pd.CategoricalDtype):
        return "categorical"
    return "date" if pd.api.types.is_datetime64_any_dtype(dtype) or isinstance(dtype, pd.PeriodDtype) else None


def table_of_frame(frame: pd.DataFrame, names: list[str]) -> Table:
    frame = frame.set_axis(range(len(names)), axis=1)
    for at in frame.select_dtypes("timedelta"):
        frame[at] = frame[at].dt.total_seconds()
    kinds = {at: kind for at, dtype in enumerate(frame.dtypes) if (kind := _declared_kind(dtype))}
    cells = fill(Cells("frame", names, np.empty(frame.shape[::-1]), declared_kinds=kinds), [frame])
    table = build_table(cells, names, {}, None, Limits())
    table.warnings = cells.warnings
    return table
