"""Tells numbers, gaps and words apart in the ways that people write them."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
MISSING = frozenset(
    ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "-nan", "NULL", "null", "<null>", "<NA>", "\\N", *_SPREADSHEET_ERRORS]
)
# These are gaps among numbers, but may be categories among words.
MISSING_NUMBERS = frozenset(
    [
        *("na", "n.a.", "n/a", "nan", "none", "null", "nil", "missing", "nd", "n.d."),
        *("-", "--", "\N{EN DASH}", "\N{EM DASH}"),
        *(f".{letter}" for letter in ["", "_", *string.ascii_lowercase]),  # of Stata and SAS
    ]
)
# What a laboratory writes for an amount too small to measure.
UNDETECTED = re.compile(r"(?i:<\s?(?:l?lo[dq]|m?dl|rl)|b(?:dl|ld|lq|ql|lo[dq])|undetect(?:ed|able)|not detected)")
_CURRENCY = "$€£¥₹"
_LONGEST_DRESSED = 60
_LONGEST_SYMBOL = 2  # in one so short, case and a final s count: Mb, mb, ms
DRESSED = re.compile(
    r"(?:(?P<limit>[<>]=|[>≤≥])\s?|(?P<below><)\s?)?"
    rf"(?P<open>\()?(?P<sign>[+-]?)\s?[{_CURRENCY}]?\s?(?P<late_sign>-?)"
    r"(?P<digits>[\d.,' ]*\d[.,]?)(?P<power>[eE][+-]?\d+)?(?:(?P<or_more>\+)|(?P<minus>-?))"
    rf"(?P<space>\s?)(?P<unit>[%{_CURRENCY}]|°?[^\W\d_]{{0,12}}(?:/[^\W\d_]{{1,12}})?)(?(open)\))"
)
DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?"),
}
PLAIN = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)


def is_gap(text: str) -> bool:
    return text in MISSING or text.casefold() in MISSING_NUMBERS


def _dressed(text: str) -> re.Match | None:
    """A number with signs, separators, a limit or a unit."""
    if len(text) >= _LONGEST_DRESSED:
        return None
    return DRESSED.fullmatch(unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-"))


def _marks(match: re.Match | None) -> str:
    """The decimal marks under which the digits make a number."""
    return "".join(mark for mark, pattern in DIGITS.items() if match and pattern.fullmatch(match["digits"]))


def is_number(text: str) -> bool:
    return bool(PLAIN.fullmatch(text) or ((match := _dressed(text)) and not match["unit"].isalpha() and _marks(match)))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of the telling cells use. 1,234 and 12 tell nothing."""
    votes = Counter(
        _marks(_dressed(text)) for text in islice((text for text in texts if "." in text or "," in text), 500)
    )
    return max(".,", key=votes.__getitem__) if votes["."] or votes[","] else None


class Amounts(NamedTuple):
    """One entry for each text."""

    numbers: np.ndarray  # NaN where there is none
    units: list[str]  # a word in the singular and in lower case, after a space if it had one
    is_limit: np.ndarray  # such as <5 or 10+


def _number_of(match: re.Match, decimal: str) -> float:
    """<5 counts as a tenth of its limit, which keeps it below a measured 5. Any other limit counts as itself."""
    digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
    negative = match["open"] or "-" in match["sign"] + match["late_sign"] + (match["minus"] or "")
    if negative:
        return -float(digits + (match["power"] or ""))
    return float(digits + (match["power"] or ("e-1" if match["below"] else "")))


def _unit_of(match: re.Match) -> str:
    unit = match["unit"]
    if len(unit) > _LONGEST_SYMBOL:
        unit = unit.casefold().removesuffix("s")
    return match["space"] + unit if unit.isalpha() else unit


def parse(texts: list[str], decimal: str) -> Amounts:
    amounts = Amounts(np.full(len(texts), np.nan), [""] * len(texts), np.zeros(len(texts), bool))
    for at, text in enumerate(texts):
        if (decimal == "." or "." not in text) and PLAIN.fullmatch(text):
            amounts.numbers[at] = float(text)
        elif (match := _dressed(text)) and decimal in _marks(match):
            amounts.numbers[at] = _number_of(match, decimal)
            amounts.units[at] = _unit_of(match)
            amounts.is_limit[at] = bool(match["limit"] or match["below"] or match["or_more"])
        elif UNDETECTED.fullmatch(text):
            amounts.numbers[at] = 0
            amounts.is_limit[at] = True
    return amounts
