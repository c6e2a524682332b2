"""Recognises a column of dates, and puts it in order."""

import re
import warnings

import numpy as np
import pandas as pd

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/]\d\d?[-/](?:\d\d|\d{4})",
        r"\d\d?\.\d\d?\.\d{4}|[0-3]\d\.[01]\d\.\d\d",
        rf"{_WEEKDAY}{_ORDINAL}[ /-]?{_MONTH}[ ,/-]{{0,2}}(?:\d\d|\d{{4}})",
        rf"{_WEEKDAY}{_MONTH} {_ORDINAL},? \d{{4}}",
    ]
)
_COMPACT = r"(?:19|20)\d\d[01]\d[0-3]\d[T _]\d\d:?\d\d.{0,20}"
_PERIOD = rf"\d{{4}}[-/]\d\d|[01]?\d/\d{{4}}|{_MONTH}[ -]?(?:\d\d|\d{{4}})|\d{{4}}[ -]?Q[1-4]|Q[1-4][ -]\d{{4}}"
_DATE = re.compile(rf"(?:{_DAY})(?:[ T,:]{{1,3}}\d\d?:\d\d.{{0,20}})?|{_COMPACT}|{_PERIOD}", re.IGNORECASE)
_SAMPLED = 200
_SHORT_FIELDS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d)(?!\d)")
_SHORT_YEAR_AFTER_MONTH = re.compile(rf"(.{{0,16}}?{_MONTH}[ ,/-]{{0,2}})(\d\d)(?=$|[ T:,]+\d\d?:)", re.IGNORECASE)
# Spellings that pandas cannot guess, and the same in one that it can.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (rf"^(\d\d?)[ /-]?({_MONTH})[ ,/-]{{0,2}}(\d{{4}}):?", r"\1 \2 \3 "),
        (rf"^({_MONTH})[ -]?(\d{{4}})$", r"1 \1 \2"),
        (r"\b(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?", r"\1"),
        (r"^(\d\d?)/(\d{4})$", r"\2-\1-01"),
        (r"^Q([1-4])[ -](\d{4})$", r"\2Q\1"),
        (r"^(\d{4})[ -]?Q([1-4])$", r"\1-\2-01"),  # any month keeps the quarters in order
    ]
]
# Whole numbers of these ranges, under a name that says so: spreadsheet days, 201401, and time since 1970.
_NUMERIC_DATES = [(20_000, 60_000), (190_001, 210_012), *((1e8 * unit, 4.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9))]
_COMPACT_RANGE = (19_000_101, 21_001_231)


def look_like_dates(texts: list[str]) -> bool:
    some = texts[:: max(len(texts) // _SAMPLED, 1)]
    return sum(bool(_DATE.fullmatch(text)) for text in some) >= 0.9 * len(some) > 0


def may_be_compact(first_values: np.ndarray) -> np.ndarray:
    """Whether each could be a day written as 20140103, perhaps with six more digits for the time."""
    days = np.where(first_values > 1e13, first_values / 1e6, first_values)
    return (days >= _COMPACT_RANGE[0]) & (days <= _COMPACT_RANGE[1] + 1)


def are_compact(values: np.ndarray) -> bool:
    if (values % 1).any() or not may_be_compact(values).all():
        return False
    days = np.where(values > 1e13, values // 1e6, values)
    months, days_of_month = days // 100 % 100, days % 100
    return bool(((months >= 1) & (months <= 12) & (days_of_month >= 1) & (days_of_month <= 31)).all())


def could_be_dates(values: np.ndarray) -> bool:
    return any(low <= values.min() and values.max() <= high for low, high in _NUMERIC_DATES)


def _full_years(short: list[int]) -> dict[int, int]:
    """The centuries that bring two-digit years closest together."""
    years = sorted(set(short))
    gaps = np.diff([*years, years[0] + 100])
    earliest = years[(gaps.argmax() + 1) % len(years)]
    century = 1900 if earliest > 50 or earliest > years[0] else 2000
    return {year: century + year + (100 if year < earliest else 0) for year in years}


def _with_full_years(texts: list[str]) -> list[str]:
    """In 14/01/22 the year is the outer field that cannot be a day, or else the one that varies less."""
    if all(found := [_SHORT_YEAR_AFTER_MONTH.match(text) for text in texts]):
        matches = list(filter(None, found))
        years = _full_years([int(match[2]) for match in matches])
        return [f"{match[1]}{years[int(match[2])]}{match.string[match.end() :]}" for match in matches]
    if not all(found := [_SHORT_FIELDS.match(text) for text in texts]):
        return texts
    matches = list(filter(None, found))
    first, middle, last = np.array([match.group(1, 3, 4) for match in matches], int).T
    may_start_with_year = middle.max() <= 12 and 1 <= last.min() <= last.max() <= 31
    may_start_with_year &= all(len(match[1]) == 2 for match in matches)
    year_first = may_start_with_year and (first.max() > 31 or len(set(first)) < len(set(last)) / 2)
    years = _full_years((first if year_first else last).tolist())
    if year_first:
        return [f"{years[int(m[1])]}-{m[3]}-{m[4]}{m.string[m.end() :]}" for m in matches]
    return [f"{m.string[: m.start(4)]}{years[int(m[4])]}{m.string[m.end() :]}" for m in matches]


def _respelled(texts: list[str]) -> list[str]:
    texts = _with_full_years(texts)
    some = texts[:: max(len(texts) // _SAMPLED, 1)]
    for pattern, replacement in _REWRITES:
        if any(map(pattern.search, some)):
            texts = [" ".join(pattern.sub(replacement, text).split()) for text in texts]
            some = texts[:: max(len(texts) // _SAMPLED, 1)]
    return texts


def _seconds(texts: list[str], layout: str) -> np.ndarray:
    moments = pd.to_datetime(texts, format=layout, errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())


def _readings(texts: list[str]) -> list[np.ndarray]:
    """The seconds under each likely layout, with NaN for a text that does not fit it."""
    starts_with_year = texts[0][:4].isdigit()
    readings = [_seconds(texts, "ISO8601")] if starts_with_year else []
    if readings and not np.isnan(readings[0]).any():
        return readings
    texts = _respelled(texts)
    day_first = (True,) if "." in texts[0][:3] else (False,) if texts[0][:4].isdigit() else (False, True)
    with warnings.catch_warnings(action="ignore"):
        layouts = {
            pd.tseries.api.guess_datetime_format(text, dayfirst=first) for first in day_first for text in texts[:3]
        }
    return readings + [_seconds(texts, layout) for layout in sorted(filter(None, layouts))]


def seconds_since_1970(texts: list[str]) -> tuple[np.ndarray | None, str | None]:
    """Or None, and why they cannot be put in order."""
    readings = _readings(texts)
    whole = [reading for reading in readings if not np.isnan(reading).any()]
    if not whole:
        unread = min(map(np.isnan, readings), key=np.sum, default=np.ones(1, bool))
        return None, f"{texts[int(unread.argmax())]!r} cannot be read as the others are"
    if any((reading != whole[0]).any() for reading in whole):
        return None, f"{texts[0]!r} may have the day or the month first"
    return whole[0], None
