"""The service's reading of a cell, as regular expressions, which is a form that an export can carry.

The patterns of categories use only what Python's `re` and ONNX's RE2 both understand, and alike.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import cache

from swarmsift.tables.readers import numbers
from swarmsift.tables.spelling import tidy

Rewrite = tuple[str, str]  # the pattern and the replacement of `re.sub`
_CASED_CODE_POINTS = range(0x20000)  # Unicode's later planes have neither case nor spaces
_SPACE = "[" + "".join(filter(str.isspace, map(chr, _CASED_CODE_POINTS))) + "]"
_RAISED_DIGIT = "[¹²³⁰⁴-⁹]"  # the service reads it as a digit, and `re` as a letter
_NO_NUMBER = "not a number: "
_WRONG_MARK = "not the decimal mark of the training file: "
# They move a limit by half a step of its last digit. A cell comes as "number;below;above;or equal", as in "50;<;;".
_POWER = r"((?:[eE][+-]?\d+)?)"
_LIMIT_REWRITES = [
    (r";(;;|[^;]*;[^;]*;=)\Z", ""),  # no limit, or one that is included
    (rf"\A(-?\d+){_POWER};", r"\1.\2;"),
    (rf"\A([0.]+){_POWER};(?!;)", r"-\1\2;"),  # below zero lie negative numbers
    (rf"\A(-[\d.]++(?=[^;]*;[^;])|[\d.]++(?=[^;]*;;)){_POWER};.*", r"\g<1>5\2"),  # away from zero, append a 5
    # Towards zero, count down first: the last digit that is not 0 takes the next in a list, and the zeros become 9.
    (rf"\A(-?[\d.]+){_POWER};.*", r"\1|\2|9876543210"),
    (r"([1-9])([0.]*\|[^|]*)\|\d{0,9}\1(\d)\d{0,9}\Z", r"\3~\2"),
    (r"0(?=[0.]{0,60}\|)", "9"),
    (r"~([9.]*)\|", r"\g<1>5"),
]


def _literal(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def _any_of(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def _padded(pattern: str) -> str:
    return f"{_SPACE}*{pattern}{_SPACE}*"


def whole(pattern: str) -> str:
    return rf"(?s)\A(?:{pattern})\Z"


# The empty cell stands apart: between two paddings, it would let a run of spaces be split in every way.
GAP = _any_of([f"{_SPACE}*", _padded(_any_of(map(_literal, sorted(numbers.MISSING - {""}))))])


@cache
def _letters_by_fold() -> dict[str, list[str]]:
    found = defaultdict(list)
    for letter in map(chr, _CASED_CODE_POINTS):
        if letter.casefold() != letter:
            found[letter.casefold()].append(letter)
    return dict(found)


def _in_any_case(word: str) -> str:
    """Some letters fold to several, as ß does to ss."""
    letters = _letters_by_fold()

    def pattern_of(folded: str) -> str:
        spelled_out = "".join(map(pattern_of, folded)) if len(folded) > 1 else _literal(folded)
        return _any_of([spelled_out, *letters[folded]]) if folded in letters else spelled_out

    folds = sorted((folded for folded in letters if len(folded) > 1 and folded in word.casefold()), key=len)
    return "".join(map(pattern_of, re.findall("|".join([*reversed(folds), "."]), word.casefold())))


def _number_spellings(number: Decimal) -> str:
    """7 is also 007, +7, 7.0 and 7e0."""

    def with_zeros(digits: str) -> str:
        units, _, fraction = digits.partition(".")
        return "0*" + units.lstrip("0") + (rf"\.{fraction}0*" if fraction else r"(?:\.0*)?")

    size = abs(number).normalize()
    mantissa, _, exponent = f"{size:e}".partition("e")
    power = "[eE]" + ("-" if int(exponent) < 0 else r"\+?") + f"0*{abs(int(exponent))}"
    if not number:
        return rf"[+-]?(?:0+(?:\.0*)?|\.0+)(?:{power})?"
    return ("-" if number < 0 else r"\+?") + _any_of([with_zeros(f"{size:f}"), with_zeros(mantissa) + power])


def _spellings(key: str, *, any_case: bool) -> str:
    """The texts that `tidy` turns into `key`."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e-[0-9]+)?", key) and tidy("+" + key.removeprefix("-")) == key.lstrip("-"):
        pattern = _number_spellings(Decimal(key))
    else:
        pattern = f"{_SPACE}+".join(map(_in_any_case if any_case else _literal, key.split(" ")))
    return pattern + (r"\." if key.endswith(".") or not key else r"\.?")


def category_patterns(levels: list[str]) -> list[str]:
    """For each category, the texts that `places_among` takes for it. No text matches two, but a gap may match one."""
    keys = [tidy(level) for level in levels]
    with_key = Counter(keys)
    with_folded_key = Counter(key.casefold() for key in keys)
    patterns = []
    for level, key in zip(levels, keys):
        forms = [_literal(level)]
        if with_key[key] == 1:
            forms.append(_spellings(key, any_case=with_folded_key[key.casefold()] == 1))
        patterns.append(_padded(_any_of(forms)))
    return patterns


def number_rewrites(decimal: str | None) -> list[Rewrite]:
    """They turn a cell into a text that `float` reads as the service reads the cell, or else refuses.

    A number with the other decimal mark is refused: the service would read it, and 1,234 beside it, another way.
    So is any comma if the training file did not show its mark.
    """
    if decimal is None:
        return [(",", " (an ambiguous comma) "), *number_rewrites(".")]
    gap = _any_of([GAP, _padded(f"(?i:{'|'.join(map(_literal, sorted(numbers.MISSING_NUMBERS)))})")])
    plain = ("" if decimal == "." else r"(?!.*\.)") + f"(?ai:{numbers.PLAIN.pattern})"
    size = rf"(?={numbers.DIGITS[decimal].pattern}([eE;].*)?\Z)"
    signs = r"\g<open>\g<sign>\g<late_sign>\g<minus>"
    other_mark = ".,".replace(decimal, "")
    # A cell that is not plain has one of two prefixes, which `float` refuses, until it has proved to be a number.
    return [
        (rf"\A{_SPACE}+|(?<!{_SPACE}){_SPACE}++\Z", ""),
        (whole(gap), "nan"),
        (_SPACE, " "),
        (whole(f"(?i:{numbers.NOT_DETECTED.pattern})"), "0"),
        ("(?!^.(?i:inf))\N{MINUS SIGN}", "-"),
        (rf"\A(?!(?:nan|{plain})\Z)", _NO_NUMBER),
        (
            whole(f"{_NO_NUMBER}(?!.*{_RAISED_DIGIT})(?xi:{numbers.DRESSED.pattern})"),
            rf"{_WRONG_MARK}[{signs}]\g<digits>\g<power>;\g<below>;\g<above>;\g<or_equal>",
        ),
        (rf"\A{_WRONG_MARK}\[\+?\]{size}", ""),
        (rf"\A{_WRONG_MARK}\[[(+-]+\]{size}", "-"),
        (rf"(?<=\d)[{other_mark}' ](?=\d{{3}})", ""),
        *([(",", ".")] if decimal == "," else []),
        *_LIMIT_REWRITES,
    ]
