"""Recognises columns that name the rows, and say nothing about them. The values must agree with the name."""

import re

import numpy as np

from .cells import Cells

_NAME_HINT = re.compile(r"id|no|nr|num|key|code|index|row|unnamed|编号|序号|^$|#", re.IGNORECASE)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|\d+|#")
# Things that are given a number, as opposed to counted.
_NUMBERED = set(
    "account acct application booking card case claim client code contract customer employee id invoice item loan "
    "member order participant passenger patient person phone policy product record ref reference registration "
    "respondent roll row sample serial sl specimen sr student subject ticket transaction user".split()
)
_ID_WORD = re.compile(rf"({'|'.join(sorted(_NUMBERED))})?id|u?uid|guid|编号|序号")
_NUMBER_WORDS = {"no", "nr", "num", "number", "#"}
_MEASURES = {"age", "amount", "count", "length", "mm", "rate", "score", "size", "total"}
_RANKS = {"rank", "ranking", "position", "place", "percentile", "seed", "score"}
_INDEX_NAME = re.compile(r"|index|row|row\.?names?|unnamed: \d+|__index_level_\d+__|c0")
_FEWEST_ROWS = 10
_FIRST_ROWS = 30
_MOST_GROUPS = 20  # an id with no more values than this, such as a store's, is a usable feature
_LONGEST_CYCLE = 31  # the day of the month counts up and restarts too
_LEAST_LONG_SERIAL = 10**7


def words_of(name: str) -> list[str]:
    """In lower case, and never none: "PatientID_2" gives patient, id and 2."""
    return [word.lower() for word in _WORDS.findall(name)] or [""]


def suspects(cells: Cells, extents: np.ndarray) -> list[int]:
    """The few columns that are worth a closer look."""
    n_rows = cells.values.shape[1]
    steps_of_one = (np.abs(np.diff(cells.values[:, :_FIRST_ROWS])) == 1).sum(axis=1)
    counting = steps_of_one > 0.7 * min(n_rows, _FIRST_ROWS)
    hinted = np.array([cells.named and bool(_NAME_HINT.search(name)) for name in cells.names])
    return sorted({0, *np.flatnonzero(counting | hinted | (extents == n_rows - 1)).tolist()})


def _is_called_id(words: list[str]) -> bool:
    """Such as "patient_id" or "id_client", but not "id_01" or "ID score"."""
    if _ID_WORD.fullmatch(words[-1]):
        return True
    if words[-1].isdigit() and len(words) > 1 and words[-2] != "id":  # sample_id_2
        return bool(_ID_WORD.fullmatch(words[-2]))
    if words[-1].isdigit() and len(words) > 2:
        return words[-2] == "id"
    return bool(_ID_WORD.fullmatch(words[0])) and not any(word.isdigit() or word in _MEASURES for word in words)


def _look_issued(values: np.ndarray) -> bool:
    """Serial numbers come in order, fill their range, or are long and of one length. Measurements do none of that."""
    low, high = values.min(), values.max()
    in_order = (np.diff(values) >= 0).all()
    return bool(in_order or high - low < 2 * len(values) or _LEAST_LONG_SERIAL <= low <= high < 10 * low)


def _is_called_serial(name: str, words: list[str], values: np.ndarray, plausible: bool) -> bool:
    """For values that hardly repeat. "Platelet number" and "id_02" need them to look issued, unless `plausible`."""
    if _INDEX_NAME.fullmatch(name.lower()) or words[-1] in ("key", "code"):
        return True
    if words[-1] in _NUMBER_WORDS and (len(words) == 1 or words[-2] in _NUMBERED):
        return True
    return (words[-1] in _NUMBER_WORDS or words[0] == "id") and (plausible or _look_issued(values))


def _numbers_the_rows(values: np.ndarray, n_distinct: int, words: list[str], first: bool) -> bool:
    steps = np.diff(values)
    if n_distinct == len(values):
        if first and (steps > 0).all():
            return True
        # Row numbers that were shuffled look just like ranks.
        if np.ptp(values) == n_distinct - 1 and _RANKS.isdisjoint(words):
            return True
    # Numbered anew in each class. A cycle such as the hour of the day restarts more often.
    counts_up = (steps == 1).mean() > 0.8 and (steps != 1).sum() < 10
    return counts_up and n_distinct >= _FEWEST_ROWS and (first or n_distinct > _LONGEST_CYCLE)


def recognise(cells: Cells, column: int) -> str | None:
    """Why the column is an identifier, if it is one."""
    values = cells.values[column]
    values = values[np.isfinite(values)]
    if (values % 1).any() or (n_distinct := len(np.unique(values))) < 2:
        return None
    name = cells.names[column] if cells.named else ""
    words = words_of(name)
    first = column == 0
    is_text = column in cells.texts
    hardly_repeat = n_distinct >= 0.9 * len(values)
    if _is_called_id(words) and (n_distinct > _MOST_GROUPS or 2 * n_distinct > len(values)):
        return "its name says so"
    if hardly_repeat and cells.named and _is_called_serial(name, words, values, first or is_text):
        return "its name says so, and its values hardly repeat"
    if is_text or len(values) < _FEWEST_ROWS:
        return None
    if _numbers_the_rows(values, n_distinct, words, first):
        return "it numbers the rows"
    if first and not cells.named and hardly_repeat and values.min() >= 100 and np.median(values) >= 10_000:
        return "large whole numbers that hardly repeat, in the first column"
    return None
