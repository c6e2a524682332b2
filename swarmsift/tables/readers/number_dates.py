"""Recognises dates that are written as numbers: 20140103, or days or seconds since some epoch."""

import re

import numpy as np
import pandas as pd

from . import dates
from .cells import Cells
from .identifiers import words_of

_NAME_HINT = re.compile(r"dat[eu]|time|dt|dob|day|month|period|creat|日期", re.IGNORECASE)
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "dt", "dob", "birthday", "日期"}
_TIME_WORDS = {"time", "day", "month", "period", "created", "updated"}  # often the names of amounts too
# An amount that a date qualifies: "revenue to date", "balance at due date".
_QUALIFIED = re.compile(r"\w (to|at|on|by|per|since|from|till|until|before|after) (\w+ )?date")
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
_UNKNOWN_DATES = [0, 99999999]
_FIRST_ROWS = 30
_FEWEST_UNNAMED = 5  # distinct values. Fewer may fit the calendar by chance
_LEAST_DAY_COUNT = 10_000  # 1927 in Excel, 1987 in SAS and Stata
_UNIX_SECONDS = (6e8, 2.5e9)  # 1989 to 2049


def suspects(cells: Cells) -> list[int]:
    """The few columns that are worth a closer look."""
    largest = np.fmax.reduce(cells.values[:, :_FIRST_ROWS], axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        first_digits = largest / 10 ** (np.floor(np.log10(largest)) - 3)
    with_year = (largest >= 100 * _FIRST_YEAR) & (first_digits >= _FIRST_YEAR) & (first_digits < _LAST_YEAR)
    hinted = np.array([bool(_NAME_HINT.search(name)) for name in cells.names])
    return [at for at in np.flatnonzero(with_year | hinted).tolist() if at not in cells.texts]


def _year_first(stamps: np.ndarray) -> np.ndarray | None:
    """Seconds since 1970, if all are yyyymm, yyyymmdd, yyyymmddhhmm or yyyymmddhhmmss."""
    width = len(str(stamps[0]))
    if width not in (6, 8, 12, 14):
        return None
    padded = stamps * 10 ** (14 - width)
    years = padded // 10**10
    months, days, hours, minutes, seconds = (padded // 10**power % 100 for power in (8, 6, 4, 2, 0))
    if years.min() < _FIRST_YEAR or years.max() > _LAST_YEAR or hours.max() > 23 or minutes.max() > 59:
        return None
    moments = dates.midnights(years, months, np.ones_like(days) if width == 6 else days)
    return None if np.isnan(moments).any() else moments + 3600 * hours + 60 * minutes + seconds


def _as_calendar(distinct: np.ndarray, named: bool) -> dates.Moments | None:
    """Only under a date's name may the year have two digits, or come last."""
    if (distinct % 1).any() or distinct.min() < 0 or distinct.max() >= 10**14:
        return None
    stamps = distinct.astype(np.int64)
    if (seconds := _year_first(stamps)) is not None:
        return dates.Moments(seconds)
    if not named:
        return None
    if stamps.min() > 10**6 and stamps.max() < 10**8 and (abs(stamps % 10**4 - 2000) <= 100).all():
        return dates.read([f"{text[:2]}/{text[2:4]}/{text[4:]}" for text in map("{:08}".format, stamps)])
    if 10**5 < stamps.max() < 10**6:
        seconds = dates.midnights(stamps // 10**4, stamps // 100 % 100, stamps % 100)
        return None if np.isnan(seconds).any() else dates.Moments(seconds)
    return None


def _counts_from_an_epoch(distinct: np.ndarray, words: list[str], named: bool) -> bool:
    low, high = distinct.min(), distinct.max()
    if any(_UNIX_SECONDS[0] < low / tick and high / tick < _UNIX_SECONDS[1] for tick in (1, 1e3, 1e6)):
        return named or not _TIME_WORDS.isdisjoint(words)
    # An epoch lies far back, so the counts are all of a size.
    alike = low > _LEAST_DAY_COUNT and high < 5 * low
    return named and alike and (words[-1] in _DATE_WORDS or not (distinct % 1).any())


def recognise(cells: Cells, column: int, *, told: bool = False) -> str | None:
    """Why the column counts as dates, if it does. Calendar dates are rewritten as seconds, or as texts if in doubt."""
    codes, distinct = pd.factorize(cells.values[column])
    known = ~np.isin(distinct, _UNKNOWN_DATES)
    words = words_of(cells.names[column])
    named = told or (not _DATE_WORDS.isdisjoint(words) and not _QUALIFIED.search(" ".join(words)))
    if known.sum() < (1 if named or not _TIME_WORDS.isdisjoint(words) else _FEWEST_UNNAMED):
        return None
    moments = _as_calendar(distinct[known], named)
    if moments is None:
        return "its name and its values say so" if _counts_from_an_epoch(distinct[known], words, named) else None
    if moments.seconds is None:
        cells.as_text(column)
    else:
        seconds = np.full(len(distinct) + 1, np.nan)
        seconds[np.flatnonzero(known)] = moments.seconds
        cells.values[column] = seconds[codes]
    return moments.fault or "its digits are calendar dates"
