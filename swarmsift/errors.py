"""The one tree of errors that users see. The service maps it to HTTP in one place."""

import difflib
import errno
from collections.abc import Iterable
from itertools import islice

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MOST_COMPARED_LETTERS = 2_000_000  # pairs of them, to find the name that was meant


class SwarmsiftError(Exception):
    """`code` is stable; `detail` names what is at fault and how to mend it."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code, self.detail = code, detail


class InvalidInput(SwarmsiftError, ValueError):
    pass


class TooLarge(InvalidInput):
    pass


class Incompatible(InvalidInput):
    """Settings that are valid alone, but not together or not for this table."""

    def __init__(self, detail: str) -> None:
        super().__init__("incompatible_settings", detail)


def printable(text: str) -> str:
    """A name must not break a line or steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def quoted(name: object) -> str:
    text = str(name)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [quoted(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def unknown_column(field: str, name: str, known: list[str]) -> InvalidInput:
    start = name[:100]
    n_compared = _MOST_COMPARED_LETTERS // max(len(start), 20) ** 2
    close = difflib.get_close_matches(start, known[:n_compared], n=3)
    hint = f"Did you mean {listing(close)}?" if close else f"The columns are {listing(known)}."
    return InvalidInput("unknown_column", f"{field}: there is no column {quoted(name)}. {hint}")
