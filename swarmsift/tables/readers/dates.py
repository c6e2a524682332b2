"""Recognises a column of dates."""

import re
import warnings

import numpy as np
import pandas as pd

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/]\d\d?[-/](\d\d|\d{4})",
        r"\d\d?\.\d\d?\.\d{4}",
        rf"\d\d?[ -]{_MONTH}[ ,-]+\d{{2,4}}",
        rf"{_MONTH} \d\d?,? \d{{4}}",
    ]
)
_DATE = re.compile(rf"({_DAY})([ T,]+\d\d?:\d\d.{{0,20}})?|\d{{4}}-\d\d", re.IGNORECASE)


def look_like_dates(texts: list[str]) -> bool:
    some = texts[:: max(len(texts) // 200, 1)]
    return sum(bool(_DATE.fullmatch(text)) for text in some) >= 0.9 * len(some) > 0


def _seconds(texts: list[str], layout: str | None) -> np.ndarray:
    moments = pd.to_datetime(texts, format=layout or "ISO8601", errors="coerce", utc=True)
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())


def seconds_since_1970(texts: list[str]) -> tuple[np.ndarray | None, str | None]:
    """Or None, and why they cannot be put in order."""
    readings = [_seconds(texts, None)] if texts[0][:4].isdigit() else []
    if not readings or np.isnan(readings[0]).any():
        with warnings.catch_warnings(action="ignore"):
            day_first = (True,) if "." in texts[0][:3] else (False,) if texts[0][:4].isdigit() else (False, True)
            layouts = {
                pd.tseries.api.guess_datetime_format(text, dayfirst=first) for first in day_first for text in texts[:3]
            }
        readings += [_seconds(texts, layout) for layout in sorted(filter(None, layouts))]
    whole = [reading for reading in readings if not np.isnan(reading).any()]
    if not whole:
        odd = (
            texts[int(np.isnan(min(readings, key=lambda reading: np.isnan(reading).sum())).argmax())]
            if readings
            else texts[0]
        )
        return None, f"{odd!r} cannot be read as the others are"
    if any((reading != whole[0]).any() for reading in whole):
        return None, f"{texts[0]!r} may have the day or the month first"
    return whole[0], None
