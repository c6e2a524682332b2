"""Tells numbers, gaps and words apart in the ways that people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
MISSING = frozenset(
    ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "-nan", "NULL", "null", "<null>", "<NA>", "\\N", *_SPREADSHEET_ERRORS]
)
# These are gaps among numbers, but may be categories among words.
MISSING_NUMBERS = frozenset(["na", "n.a.", "n/a", "nan", "none", "null", "nil", "missing", "-", "--", ".", "–", "—"])  # noqa: RUF001
_CURRENCY = "$€£¥₹"
DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?)\s?[{_CURRENCY}]?\s?(?P<late_sign>-?)"
    r"(?P<digits>[\d.,' ]*\d[.,]?)(?P<power>[eE][+-]?\d+)?"
    rf"(?P<minus>-?)\s?(?P<unit>[%{_CURRENCY}]|°?[^\W\d_]{{0,4}}(?:/[^\W\d_]{{1,3}})?)(?(open)\))"
)
DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?"),
}
PLAIN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)


def is_gap(text: str) -> bool:
    return text in MISSING or text.casefold() in MISSING_NUMBERS


def _dressed(text: str) -> re.Match | None:
    return (
        DRESSED.fullmatch(unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-"))
        if len(text) < 60
        else None
    )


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


def parse(texts: list[str], decimal: str) -> tuple[np.ndarray, list[str]]:
    """Each text's number, or NaN, and the unit that follows it."""
    numbers, units = np.full(len(texts), np.nan), [""] * len(texts)
    for at, text in enumerate(texts):
        if (decimal == "." or "." not in text) and PLAIN.fullmatch(text):
            numbers[at] = float(text)
        elif (match := _dressed(text)) and decimal in _marks(match):
            digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
            negative = match["open"] or "-" in match["sign"] + match["late_sign"] + match["minus"]
            numbers[at], units[at] = float(digits + (match["power"] or "")) * (-1 if negative else 1), match["unit"]
    return numbers, units
