"""Recognises columns that name or date the rows, and say nothing about them. The values must agree with the name."""

import re

import numpy as np

from swarmsift.tables.table import Kind

from . import dates
from .cells import Cells

_HINT = re.compile(r"id|no|nr|num|key|code|index|row|unnamed|date|time|编号|序号|^$|#", re.IGNORECASE)
_LONGEST_NAME = 200
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|#|\d+")
_ID_WORDS = re.compile(r"(user|patient|sample|subject|customer|record|row|case|item|order)?id|[ug]uid|编号|序号")
_INDEX_NAMES = re.compile(r"|index|row|row\.?names?|unnamed: \d+|__index_level_\d+__|c0")
# An account number names a row, but a platelet number counts something.
_NUMBER_WORDS = {"no", "nr", "number", "#"}
_NUMBERED_THINGS = set(
    """accession account application card case claim client code contract customer employee id invoice item loan member
    order participant patient phone policy record reference registration row sample serial student subject ticket
    transaction user""".split()
)
_RANK_WORDS = {"rank", "ranking", "position", "place", "placing", "percentile", "standing"}
_NEARLY_ALL = 0.9
_MANY = 20  # distinct values; fewer may well be a category
_LONGER_THAN_A_COUNT = 10**7
_FEWEST_ROWS = 10
_FIRST_ROWS = 30


def suspects(cells: Cells, extents: np.ndarray) -> list[int]:
    """The few columns that are worth a closer look."""
    n_rows = cells.values.shape[1]
    first_rows = cells.values[:, :_FIRST_ROWS]
    with np.errstate(invalid="ignore"):
        counting = (np.abs(np.diff(first_rows)) == 1).sum(axis=1) > 0.7 * min(n_rows, _FIRST_ROWS)
    hinted = np.array([cells.named and bool(_HINT.search(name)) for name in cells.names])
    compact = dates.may_be_compact(np.fmax.reduce(first_rows, axis=1))
    return sorted({0, *np.flatnonzero(counting | hinted | compact | (extents == n_rows - 1)).tolist()})


def _why_dates(words: list[str], values: np.ndarray, distinct: int) -> str | None:
    named_so = bool({"date", "datetime", "timestamp"} & set(words)) and " to date" not in " ".join(["", *words])
    if dates.are_compact(values) and (named_so or distinct >= _FEWEST_ROWS):
        return "days written as 20140103"
    return "its name says so" if named_so and dates.could_be_dates(values) else None


def _is_named_as_an_id(name: str, words: list[str], values: np.ndarray, distinct: int, first: bool) -> bool:
    varied = distinct > _MANY or 2 * distinct > len(values)
    hardly_repeat = distinct >= _NEARLY_ALL * len(values)
    in_order = bool((np.diff(values) >= 0).all())
    if _ID_WORDS.fullmatch(words[-1]):
        return varied
    if any(_ID_WORDS.fullmatch(word) for word in words[:1] + words[-2:-1]):  # such as id_01, which may be a measure
        return varied and (hardly_repeat or in_order)
    if words[-1] in _NUMBER_WORDS:
        names_a_thing = len(words) == 1 or words[-2] in _NUMBERED_THINGS
        return hardly_repeat and (names_a_thing or first or in_order or values.min() >= _LONGER_THAN_A_COUNT)
    return hardly_repeat and (words[-1] in ("key", "code") or bool(_INDEX_NAMES.fullmatch(name.lower())))


def _numbers_the_rows(values: np.ndarray, distinct: int, first: bool) -> bool:
    steps = np.diff(values)
    if distinct == len(values) and (np.ptp(values) == distinct - 1 or (first and (steps > 0).all())):
        return True
    # Numbered anew in each class. A cycle such as the hour or the day of the month restarts more often.
    counts_up = (steps == 1).mean() > 0.8 and (steps != 1).sum() < 10
    return counts_up and distinct >= _FEWEST_ROWS and (first or distinct > 31)


def recognise(cells: Cells, column: int) -> tuple[Kind, str] | None:
    name = cells.names[column][:_LONGEST_NAME] if cells.named else ""
    words = [word.lower() for word in _WORDS.findall(name)] or [""]
    values = cells.values[column][np.isfinite(cells.values[column])]
    distinct = len(np.unique(values))
    is_text, first = column in cells.texts, column == 0
    if distinct < 2:
        return None
    if not is_text and (reason := _why_dates(words, values, distinct)):
        return "date", reason
    if (values % 1).any():
        return None
    if cells.named and _is_named_as_an_id(name, words, values, distinct, first or is_text):
        return "identifier", "its name and its values say so"
    if is_text or len(values) < _FEWEST_ROWS or _RANK_WORDS & set(words):
        return None
    if _numbers_the_rows(values, distinct, first):
        return "identifier", "it numbers the rows"
    are_large = values.min() >= 100 and np.median(values) >= 10_000
    if first and not cells.named and distinct >= _NEARLY_ALL * len(values) and are_large:
        return "identifier", "large whole numbers that hardly repeat, in the first column"
    return None
