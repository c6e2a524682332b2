"""Tells which texts are one label or category, written in different ways."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

# Texts this short are codes, in which case counts, unless they are one of these words.
_LONGEST_CODE = 2
_SHORT_WORDS = {"y", "n", "m", "f", "t", "no", "ok", "on", "up", "ja", "si"}


def number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def tidy(text: str) -> str:
    """What stays when spacing, a final full stop and the spelling of a number are set aside."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")
    try:
        number = float(plain)
    except ValueError:
        return plain
    return number_text(number) if abs(number) < 2**53 and "_" not in plain else plain


def _differ_as_codes(folded: str, spellings: set[str]) -> bool:
    """Whether texts that differ only in case mean different things: genotypes such as Aa, or ratings such as Baa."""
    if len(spellings) < 2 or folded in _SHORT_WORDS:
        return False
    letters = [letter for letter in folded if letter.isalpha()]
    in_pairs = len(letters) % 2 == 0 and letters[::2] == letters[1::2]
    return len(folded) <= _LONGEST_CODE or len(set(letters)) == 1 or in_pairs


def keys(texts: Sequence[str]) -> list[str]:
    """One key for the texts that mean the same. If case tells any two codes apart, it counts for all."""
    tidied = [tidy(text) for text in texts]
    by_folded = defaultdict(set)
    for text in tidied:
        by_folded[text.casefold()].add(text)
    if any(_differ_as_codes(folded, spellings) for folded, spellings in by_folded.items()):
        return tidied
    return [text.casefold() for text in tidied]


def places_among(known: Sequence[str], texts: Sequence[str]) -> list[int | None]:
    """Each text's position in `known`: as written, or else that of the only one which it may be a spelling of."""
    exact = {text: place for place, text in enumerate(known)}
    if all(text in exact for text in texts):
        return [exact[text] for text in texts]
    tidied, folded = defaultdict(list), defaultdict(list)
    for place, text in enumerate(map(tidy, known)):
        tidied[text].append(place)
        folded[text.casefold()].append(place)

    def place_of(text: str) -> int | None:
        alike = tidied.get(plain := tidy(text)) or folded.get(plain.casefold(), [])
        return alike[0] if len(alike) == 1 else None

    return [exact[text] if text in exact else place_of(text) for text in texts]
