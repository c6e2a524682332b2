"""Recovers how the file wrote the cells that were parsed as numbers: 02139, +1, 1.0.

Reading a row again is slow, so only a bounded number of telling rows is looked at.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Spelling

from . import numbers
from .cells import Cells

_REREAD_CELLS = 60_000  # a few milliseconds' worth
_FIRST_ROWS = 8  # these and as many telling rows are read again, however wide the table
_SCREENED_ROWS = 40
_MOST_DECIMAL_LABELS = 20
_MOST_LABELS = 256
_SEARCHED_ROWS = 5_000  # for a column's distinct values
_SEARCHED_COLUMNS = 64  # the others are judged by the rows that were read for these
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d*")
_PARTS = re.compile(r"(?P<sign>[+-]?)(?P<whole>\d+)(?:\.(?P<fraction>\d+))?(?:(?P<e>[eE])[+-]\d+)?")


def _may_be_labels(cells: Cells) -> np.ndarray:
    """Whether each column starts as labels or codes do: with whole numbers, or with few others."""
    start = np.sort(cells.values[:, :_SCREENED_ROWS], axis=1)
    n_distinct = 1 + (start[:, 1:] > start[:, :-1]).sum(axis=1)
    return (n_distinct <= _MOST_DECIMAL_LABELS) | ~(start > np.floor(start)).any(axis=1)


def _telling_rows(values: np.ndarray) -> list[int]:
    """The rows of the least and the greatest number, which show padding and signs, and one for each label."""
    rows = [int(np.argmax(values == extreme.reduce(values))) for extreme in (np.fmin, np.fmax)]
    step = len(values) // _SEARCHED_ROWS + 1
    firsts = np.flatnonzero(~pd.Index(values[::step], copy=False).duplicated())
    return rows + (step * firsts).tolist() if len(firsts) <= _MOST_LABELS else rows


def _sample(cells: Cells, columns: list[int], target: int | None) -> tuple[list[int], list[tuple[str, ...]]]:
    """Some rows that tell about `columns`, and each of the file's columns in those rows."""
    width, n_rows = cells.values.shape
    outermost = sorted(columns, key=lambda at: (at != target, min(at, width - 1 - at)))[:_SEARCHED_COLUMNS]
    telling = {at: _telling_rows(cells.values[at]) for at in outermost}
    rows = dict.fromkeys(range(min(_FIRST_ROWS, n_rows)))
    for at in sorted(telling, key=lambda at: (at != target, len(telling[at]))):
        rows |= dict.fromkeys(telling[at])
    chosen = sorted(list(rows)[: 2 * _FIRST_ROWS + _REREAD_CELLS // width])
    return chosen, list(zip(*cells.written(chosen))) if cells.written else []


def _layout_of(text: str) -> str:
    """The format specification that writes numbers as `text` is written."""
    parts = _PARTS.fullmatch(text)
    if not parts or len(text) > numbers.LONGEST_NUMBER:  # or every number would be written as long
        return ""
    sign = parts["sign"].replace("-", "")
    padding = f"0{len(text)}" if len(parts["whole"]) > 1 and parts["whole"].startswith("0") else ""
    return f"{sign}{padding}.{len(parts['fraction'] or '')}{parts['e'] or 'f'}"


def _spelling_of(seen: Iterable[tuple[str, float]]) -> Spelling:
    """From texts and their numbers. Where a number is written in several ways, the first counts."""
    texts: dict[float, str] = {}
    for text, value in seen:
        texts.setdefault(value, text)
    odd = {value: text for value, text in texts.items() if text != number_text(value)}
    if odd:
        regular = Spelling(_layout_of(next(iter(odd.values()))), {})
        if all(regular.write(value) == text for value, text in texts.items()):
            return regular
    return Spelling("", {number_text(value): text for value, text in odd.items()})


def _number_in(text: str, decimal: str | None) -> float:
    text = text.strip().replace(decimal or ".", ".")
    return float(text) if numbers.is_plain(text) else np.nan


def _spellings_in_file(cells: Cells, columns: list[int], target: int | None) -> dict[int, Spelling]:
    _, texts = _sample(cells, columns, target)
    columns = [at for at in columns if at < len(texts)]
    seen = set().union(*(texts[at] for at in columns))
    if all(map(_PLAIN_INTEGER.fullmatch, seen)):
        return {}
    value_of = {text: value for text in seen if math.isfinite(value := _number_in(text, cells.decimal))}
    odd = {text for text, value in value_of.items() if text.strip() != number_text(value)}
    found = {}
    by_texts: dict[frozenset[str], Spelling] = {}  # a wide table's columns are much alike
    for at in columns:
        if odd.isdisjoint(texts[at]):
            continue
        if (distinct := frozenset(texts[at])) not in by_texts or at == target:
            commonest = [text for text, _ in Counter(texts[at]).most_common() if text in value_of]
            by_texts[distinct] = _spelling_of((text.strip(), value_of[text]) for text in commonest)
        found[at] = by_texts[distinct]
    return found


def spellings(cells: Cells, columns: list[int], target: int | None, ids: list[int]) -> dict[int, Spelling]:
    """For those of the columns of numbers that may be labels or codes, and that the file did not write plainly."""
    plausible = _may_be_labels(cells)
    plausible[ids] = True
    columns = [at for at in columns if plausible[at]]
    found = {at: _spelling_of(cells.parsed_texts[at]) for at in columns if at in cells.parsed_texts}
    if cells.written and (others := [at for at in columns if at not in found]):
        found |= _spellings_in_file(cells, others, target)
    return {at: spelling for at, spelling in found.items() if spelling.layout or spelling.texts}


def restore_texts(cells: Cells, columns: list[int]) -> list[int]:
    """Makes the columns texts. Reads again, and returns, those in which parsing changed a cell: 02139, TRUE."""
    for at in columns:
        cells.as_text(at)
    columns = [at for at in columns if at in cells.retyped]
    if not columns or not cells.written:
        return []
    rows, texts = _sample(cells, columns, None)

    def changed(at: int) -> bool:
        codes = cells.values[at, rows].tolist()
        return any(code >= 0 and cells.texts[at][int(code)] != text.strip() for code, text in zip(codes, texts[at]))

    columns = [at for at in columns if at < len(texts) and changed(at)]
    if columns:
        all_rows = cells.written(range(cells.values.shape[1]))
        for at, written in zip(columns, zip(*([row[at] for at in columns] for row in all_rows))):
            cells.values[at], distinct = pd.factorize(np.array(written, object))
            cells.texts[at] = distinct.tolist()
    return columns
