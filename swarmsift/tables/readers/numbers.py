"""Tells numbers, gaps and words apart in the ways that people write them.

A cell's number follows from its own text and the decimal mark, never from other cells. So rows to predict are read
as the training rows were. The exports carry the same rules, in `models/exports/patterns.py`.
"""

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
# Stata's and SAS's, in lower case.
MISSING_MARKS = frozenset([".", "._", *(f".{letter}" for letter in string.ascii_lowercase)])
# These are gaps among numbers, but may be categories among words.
MISSING_NUMBERS = MISSING_MARKS.union(
    "na n.a. n.a n/a #na nan nat <na> none null nil missing sysmis $sysmis 1.#ind -1.#ind 1.#qnan".split(),
    ["..", "...", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"],
)
LONGEST_NUMBER = 60  # characters, with its dressing. No longer cell meets a pattern that could backtrack
_MOST_VOTES = 500  # on the decimal mark

PLAIN = re.compile(r"[+-]?((\d++(\.\d*+)?|\.\d++)([eE][+-]?\d++)?|inf|infinity)", re.ASCII | re.IGNORECASE)
_CURRENCY = "$€£¥₹"
_LETTER = r"[^\W\d_]"
DRESSED = re.compile(
    rf"""
    (?: (?P<below> < | less\ than | under | below ) | (?P<above> > | more\ than | over | above ) | [≤≥] | up\ to )?
    (?P<or_equal> (?<=[<>]) = )? \ ?
    (?P<open> \( )? (?P<sign> [+-]? ) \ ? (?P<currency> [{_CURRENCY}]? ) \ ? (?P<late_sign> -? )
    (?P<digits> [\d.,'\ ]* \d [.,]? ) (?P<power> e [+-]? \d{{1,3}} )?
    (?P<minus> -? ) (?: \+ | \ or\ (?:more|less) )?
    (?P<space> \ ? )
    (?P<unit> [%{_CURRENCY}] | °? {_LETTER}* (?: (?<={_LETTER}) (?: /{_LETTER}+ [23]? | \ (?-i:[a-z]+) | \. ) )?
        | (?:[ck]?m|ft|in) [23] )
    (?: \ or\ (?:more|less) )? (?(open) \) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
DIGITS = {  # by decimal mark
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?"),
}
# A laboratory's words for too little to measure.
NOT_DETECTED = re.compile(
    r"n\.?d\.?|b\.?d\.?l\.?|bld|bql|bl?loq|blq|blod|(no[nt][- ]?|un)detect(ed|able)?"
    r"|(<|below) ?(l?lo[dq]|m?dl|rl|detection( limit)?)",
    re.IGNORECASE,
)


class Amount(NamedTuple):
    value: float
    unit: str = ""  # as written, with the space before it


_NO_AMOUNT = Amount(np.nan)


def is_gap(text: str) -> bool:
    return text in MISSING or text.casefold() in MISSING_NUMBERS


def is_plain(text: str) -> bool:
    """Whether `float` reads it, as any other program would."""
    return bool(PLAIN.fullmatch(text))


def _dressed(text: str) -> re.Match | None:
    if len(text) > LONGEST_NUMBER:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return DRESSED.fullmatch(text)


def _possible_marks(match: re.Match | None) -> str:
    """The decimal marks under which the digits make a number."""
    return "".join(mark for mark, pattern in DIGITS.items() if match and pattern.fullmatch(match["digits"]))


def is_number(text: str) -> bool:
    """Whether it is surely a number and no name. With letters after it, as in 3G, it may be either."""
    if is_plain(text) or NOT_DETECTED.fullmatch(text):
        return True
    match = _dressed(text)
    return bool(match and not match["unit"][:1].isalpha() and _possible_marks(match))


def may_be_amount(text: str) -> bool:
    """Under either decimal mark, and with any unit."""
    return is_plain(text) or bool(_possible_marks(_dressed(text)))


def is_limit(text: str) -> bool:
    """Whether an amount is only a bound, as <5, 10+ and ND are."""
    return text[0].isalpha() or any(sign in text for sign in ("<", ">", "≤", "≥", " or ")) or text.endswith("+")


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of the telling cells use. 1,234 and 12 tell nothing."""
    marked = (text for text in texts if "." in text or "," in text)
    votes = Counter(_possible_marks(_dressed(text)) for text in islice(marked, _MOST_VOTES))
    return max(".,", key=votes.__getitem__) if votes["."] or votes[","] else None


def _dressed_amount(text: str, decimal: str) -> Amount:
    match = _dressed(text)
    if not match:
        return Amount(0.0) if NOT_DETECTED.fullmatch(text) else _NO_AMOUNT
    if not DIGITS[decimal].fullmatch(match["digits"]):
        return _NO_AMOUNT
    whole, _, fraction = match["digits"].partition(decimal)
    digits = int("".join(filter(str.isdecimal, whole)) + fraction)
    if match["open"] or "-" in (match["sign"], match["late_sign"], match["minus"]):
        digits = -digits
    power = int((match["power"] or "e0")[1:]) - len(fraction)
    if (match["below"] or match["above"]) and not match["or_equal"]:
        # Half a step of the last digit beyond the limit, and so beyond all that was measured: <5 is 4.5.
        digits = 10 * digits + (5 if match["above"] else -5)
        power -= 1
    unit = match["space"] + match["unit"] if match["unit"] else match["currency"]
    return Amount(float(f"{digits}e{power}"), unit)


def parse(texts: list[str], decimal: str) -> tuple[np.ndarray, list[str]]:
    """Each text's number, or NaN, and its unit."""
    values = np.empty(len(texts))
    units = [""] * len(texts)
    for at, text in enumerate(texts):
        if (decimal == "." or "." not in text) and PLAIN.fullmatch(text):
            values[at] = float(text)
        else:
            values[at], units[at] = _dressed_amount(text, decimal)
    return values, units
