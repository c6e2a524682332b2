"""`training_rows` for compiled code, a row at a time."""

from typing import Any

from swarmsift.compiled import inline


@inline
def trains_on(rows: Any, fold: int, row: int) -> bool:
    """`rows` is any tuple with the `folds` and `ordered` of `Rows`."""
    own_fold = rows.folds[row]
    return own_fold < fold if rows.ordered else own_fold != fold
