"""Recognises a column of dates, and puts it in order."""

import datetime
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsift.errors import quoted

from . import numbers

_MONTHS = "january february march april may june july august september october november december".split()
_MONTH_NUMBERS = {name: at for at, month in enumerate(_MONTHS, 1) for name in (month, month[:3], month[:4])}
_MONTH = rf"(?:{'|'.join(_MONTH_NUMBERS)})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d\d)"
_FULL_YEAR = r"(?:1[6-9]|2[01])\d\d"
_GAP = r"[-/., ]{0,2}"
_CLOCK = r"\d\d?:\d\d[\d:.]*(?: ?[ap]m)?"
_LAYOUTS = [
    r"\d{4}(?:[-/]\d\d?[-/]|\.\d\d?\.)\d\d?",  # 2014-01-03
    rf"\d\d?(?:[-/]\d\d?[-/]){_YEAR}",  # 1/3/14
    r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",  # 3.1.2014, but not version 3.1.14
    rf"{_DAY}(?: of)?{_GAP}{_MONTH}{_GAP}{_YEAR}",  # 3rd January 2014, 03JAN14
    rf"{_MONTH}{_GAP}(?:{_DAY}[-/., ]{{1,2}})?{_YEAR}",  # Jan 3, 2014 and Jan-14
    rf"\d{{4}}{_GAP}{_MONTH}(?:{_GAP}\d\d?)?",  # 2014-Jan-03
    rf"{_FULL_YEAR}[-/m](?:0?[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{_FULL_YEAR}",  # 2014-01, 2014m1, 1/2014
    rf"{_FULL_YEAR}[- ]?(?:q[1-4]|w\d\d)|q[1-4][- ]?{_FULL_YEAR}",  # 2014Q1, 2014-W03
    r"\d{4}年\d\d?月(?:\d\d?日)?",
    r"\d{8}(?=[T _]\d)",  # 20140103T000000
]
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<day>{'|'.join(_LAYOUTS)})"
    rf"(?:(?:[T_:]|,? +| at )(?P<clock>{_CLOCK}|\d{{4}}(?:\d\d)?) ?(?P<zone>[a-z]{{0,4}}(?:[+-]\d\d:?(?:\d\d)?)?))?",
    re.IGNORECASE,
)
# As Unix writes it, with the year last: Fri Jan 3 10:00:00 UTC 2014.
_UNIX = re.compile(rf"[a-z]{{3}} ([a-z]{{3}}) +(\d\d?) ({_CLOCK}(?: \S+)?) (\d{{4}})", re.IGNORECASE)
_FIELDS = re.compile(rf"\d+|{'|'.join(_MONTH_NUMBERS)}")
_LONGEST_DATE = 60  # characters
_FIRST_YEAR_IN_1900S = 69  # as POSIX reads a two-digit year
_DAYS_IN_ANY_MONTH = 28
_SECONDS_A_DAY = 86_400


class Moments(NamedTuple):
    """Seconds since 1970, or why the dates cannot be put in order."""

    seconds: np.ndarray | None
    fault: str | None = None


def is_gap(text: str) -> bool:
    return numbers.is_gap(text) or text.startswith("0000-00-00")  # MySQL's


def _match(text: str) -> re.Match | None:
    if len(text) > _LONGEST_DATE:
        return None
    if match := _DATE.fullmatch(text):
        return match
    unix = _UNIX.fullmatch(text)
    return unix and _DATE.fullmatch(unix.expand(r"\1 \2 \4 \3"))


def look_like_dates(texts: list[str]) -> bool:
    """Nine in ten must, or all but one, which may be a word such as "never"."""
    allowed = max(len(texts) // 10, 1 if len(texts) > 3 else 0)
    for text in texts:
        if not _match(text):
            allowed -= 1
            if allowed < 0:
                return False
    return bool(texts)


def _fields(day: str) -> list[str]:
    """The three parts of a date, as they are ordered in it. A month, a quarter or a week counts from its first day."""
    day = day.lower()
    fields = _FIELDS.findall(day)
    if len(fields) == 1:
        return [day[:4], day[4:6], day[6:]]
    if len(fields) == 3:
        return fields
    year, period = fields if len(fields[0]) == len("2014") and fields[0].isdigit() else fields[::-1]
    if "q" in day:
        return [year, str(3 * int(period) - 2), "1"]
    if "w" in day:
        monday = datetime.date.fromisocalendar(int(year), 1, 1) + datetime.timedelta(weeks=int(period) - 1)
        return monday.isoformat().split("-")
    return ["1", period, year] if period in _MONTH_NUMBERS else [year, period, "1"]


def _with_centuries(years: np.ndarray) -> np.ndarray:
    """Two-digit years are put in the shortest span that holds them all: 98, 99, 00 or 35 to 99."""
    short = np.unique(years[years < 100])
    if not len(short):
        return years
    gaps = np.diff(short, prepend=short[-1] - 100)
    earliest = short[gaps.argmax()]
    start = earliest + (1900 if short[-1] >= _FIRST_YEAR_IN_1900S or earliest > short[0] else 2000)
    return np.where(years < 100, start + (years - earliest) % 100, years)


def midnights(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Seconds since 1970, or NaN where the calendar has no such day."""
    month = (12 * (_with_centuries(years) - 1970) + months - 1).astype("datetime64[M]")
    day = month.astype("datetime64[D]") + (days - 1)
    exists = (months >= 1) & (months <= 12) & (day.astype("datetime64[M]") == month)
    return np.where(exists, day.astype(float) * _SECONDS_A_DAY, np.nan)


def _year_month_day(fields: list[str], order: str) -> list[int]:
    """`order` is "mdy", "dmy" or "ymd", and gives way to what a four-digit year or a month's name shows."""
    if fields[0].isalpha():
        order = "mdy"
    elif len(fields[0]) == len("2014"):
        order = "ymd"
    elif fields[1].isalpha():
        order = "dmy"
    return [_MONTH_NUMBERS.get(field) or int(field) for field in (fields[order.index(part)] for part in "ymd")]


def _read_days(days: list[str]) -> Moments:
    """One order of day, month and year must fit them all."""
    fields = list(map(_fields, days))
    orders = ["dmy"] if all("." in day for day in days) else ["mdy", "dmy"]
    parts = {order: np.array([_year_month_day(own, order) for own in fields]).T for order in [*orders, "ymd"]}
    readings = {order: midnights(*own) for order, own in parts.items()}
    fitting = [order for order in orders if not np.isnan(readings[order]).any()]
    if not np.isnan(readings["ymd"]).any():
        # Two-digit years seldom come first. It shows when the last part varies more than the first.
        n_years, _, n_days = (len(set(part)) for part in parts["ymd"].tolist())
        if not fitting or n_years < _DAYS_IN_ANY_MONTH <= n_days:
            fitting = ["ymd"]
        elif n_years < n_days and "." not in days[0]:
            fitting.append("ymd")
    if not fitting:
        misfits = min((np.isnan(reading) for reading in readings.values()), key=np.sum)
        return Moments(None, f"{quoted(days[misfits.argmax()])} cannot be read as the others are")
    for order in fitting[1:]:
        if (differ := readings[order] != readings[fitting[0]]).any():
            doubt = "the year first or last" if order == "ymd" else "the day or the month first"
            return Moments(None, f"{quoted(days[differ.argmax()])} may have {doubt}")
    return Moments(readings[fitting[0]])


def _seconds_of_day(clock: str, zone: str) -> float:
    """After midnight UTC. A zone counts only if it is given as an offset."""
    hours, minutes, seconds = re.match(r"(\d\d?):?(\d\d):?(\d\d(?:\.\d+)?)?", clock).groups("0")  # type: ignore[union-attr]
    hour = int(hours)
    if clock.lower().endswith("m"):
        hour = hour % 12 + (12 if "p" in clock.lower() else 0)
    minute = 60 * hour + int(minutes)
    if offset := re.search(r"([+-])(\d\d):?(\d\d)?", zone):
        sign, zone_hours, zone_minutes = offset.groups("0")
        minute -= 60 * int(sign + zone_hours) + int(sign + zone_minutes)
    return 60 * minute + float(seconds)


def read(texts: list[str]) -> Moments:
    """Dates as texts, of which there is at least one."""
    if texts[0][:4].isdigit():  # the usual case, and far faster
        moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        if not moments.hasnans:
            return Moments(np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds()))
    days: dict[str, int] = {}
    clocks: dict[tuple[str, str], int] = {}
    day_codes, clock_codes = [], []
    for text in texts:
        if not (match := _match(text)):
            return Moments(None, f"{quoted(text)} cannot be read as a date")
        day, clock, zone = match.groups("")
        day_codes.append(days.setdefault(day, len(days)))
        clock_codes.append(clocks.setdefault((clock or "0:00", zone), len(clocks)))
    starts = _read_days(list(days))
    if starts.seconds is None:
        return starts
    seconds_of_day = np.array([_seconds_of_day(*clock) for clock in clocks])
    return Moments(starts.seconds[day_codes] + seconds_of_day[clock_codes])
