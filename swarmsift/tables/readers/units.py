"""Tells which units are the same, and which are units at all."""

_ABBREVIATIONS = {
    "year": "y yr yrs yo",
    "month": "mo mos mth mths",
    "week": "wk wks",
    "day": "d",
    "hour": "h hr hrs",
    "minute": "min mins",
    "second": "s sec secs",
    "mile": "mi",
    "km": "kms kilometer kilometre",
    "m": "meter metre",
    "foot": "ft feet",
    "inch": "in inches",
    "kg": "kgs kilo kilogram",
    "g": "gram",
    "lb": "lbs pound",
    "%": "percent pct",
    "$": "usd dollar",
    "€": "eur euro",
    "£": "gbp",
}
_NAMES = {short: name for name, shorts in _ABBREVIATIONS.items() for short in shorts.split()}
_KNOWN = {*_ABBREVIATIONS, *"mm cm mg ml oz ms cc hp mph km/h kb mb gb tb ¥ ₹".split()}
MULTIPLIERS = {"k", "K", "m", "M", "B", "bn", "mn", "thousand", "million", "billion"}


def name_of(written: str) -> str:
    """One name for "year", "Years" and "yrs". A single letter keeps its case: 3G is no weight."""
    word = written.strip().removesuffix(".").removesuffix(" old")
    if len(word) > 1:
        word = word.lower()
    if word not in _NAMES and len(word) > len("ms"):
        word = word.removesuffix("s")
    return _NAMES.get(word, word)


def is_known(name: str) -> bool:
    return name in _KNOWN or name.startswith("°")
