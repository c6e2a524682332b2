"""Recognises columns that name or date the rows, and say nothing about them."""

import re

import numpy as np

from swarmsift.tables.table import Kind

from .cells import Cells

_HINT = re.compile(r"id|no|nr|num|key|code|index|row|unnamed|date|time|编号|序号|^$|#", re.IGNORECASE)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|#")
_ID_WORDS = re.compile(r"(user|patient|sample|subject|customer|record|row|case|item|order)?id|[ug]uid|编号|序号")
_SERIAL_WORDS = ("no", "nr", "number", "key", "code", "#")
_INDEX_NAMES = re.compile(r"|index|row|row\.?names?|unnamed: \d+|__index_level_\d+__|c0")
_FEWEST_ROWS = 10
_FIRST_ROWS = 30


def suspects(cells: Cells, extents: np.ndarray) -> list[int]:
    """The few columns that are worth a closer look."""
    n_rows = cells.values.shape[1]
    with np.errstate(invalid="ignore"):
        counting = (np.abs(np.diff(cells.values[:, :_FIRST_ROWS])) == 1).sum(axis=1) > 0.7 * min(n_rows, _FIRST_ROWS)
    hinted = np.array([cells.named and bool(_HINT.search(name)) for name in cells.names])
    return sorted({0, *np.flatnonzero(counting | hinted | (extents == n_rows - 1)).tolist()})


def _numbers_the_rows(values: np.ndarray, distinct: int, first: bool) -> bool:
    steps = np.diff(values)
    if distinct == len(values) and (np.ptp(values) == distinct - 1 or (first and (steps > 0).all())):
        return True
    # Numbered anew in each class. A cycle such as the hour of the day restarts more often.
    return (
        distinct >= _FEWEST_ROWS and (steps == 1).mean() > 0.8 and (steps != 1).sum() < 10 and (first or distinct > 31)
    )


def recognise(cells: Cells, column: int) -> tuple[Kind, str] | None:
    name, values = cells.names[column] if cells.named else "", cells.values[column]
    values, is_text = values[np.isfinite(values)], column in cells.texts
    words, distinct = [word.lower() for word in _WORDS.findall(name)] or [""], len(np.unique(values))
    if not is_text and {"date", "datetime", "timestamp"} & set(words) and len(values) and values.min() > 20_000:
        return "date", "its name says so"
    if (values % 1).any() or distinct < 2:
        return None
    if any(_ID_WORDS.fullmatch(word) for word in (words[0], words[-1])) and (
        distinct > 20 or 2 * distinct > len(values)
    ):
        return "identifier", "its name says so"
    if (
        distinct >= 0.9 * len(values)
        and cells.named
        and (words[-1] in _SERIAL_WORDS or _INDEX_NAMES.fullmatch(name.lower()))
    ):
        return "identifier", "its name says so, and its values hardly repeat"
    if is_text or len(values) < _FEWEST_ROWS:
        return None
    if _numbers_the_rows(values, distinct, column == 0):
        return "identifier", "it numbers the rows"
    if (
        column == 0
        and not cells.named
        and distinct >= 0.9 * len(values)
        and values.min() >= 100
        and np.median(values) >= 10_000
    ):
        return "identifier", "large whole numbers that hardly repeat, in the first column"
    return None
