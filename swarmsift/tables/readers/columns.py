"""Turns a file's cells into a table: distinct names, and a kind for each column."""

import unicodedata
from collections import Counter

import numpy as np

from swarmsift.errors import InvalidInput, quoted, unknown_column
from swarmsift.settings import Limits
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import FEATURE_KINDS, Column, Kind, Spelling, Table

from . import as_written, identifiers, number_dates
from .cells import Cells
from .limits import too_large
from .text_columns import MANY, TextColumn

_STRIPE_CELLS = 2_000_000  # surveyed at a time, which bounds the scratch memory
Verdict = tuple[Kind, str | None]  # and the reason for it


def storable(texts: list[str]) -> list[str]:
    """Without the lone surrogates that JSON can hold and UTF-8 cannot."""
    return [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]


def distinct_names(cells: Cells) -> list[str]:
    """A repeated name gets .1, .2 and so on, and an empty one its position."""
    written = storable([unicodedata.normalize("NFC", name.strip()) for name in cells.names])
    taken = set(written)
    used = set()
    repeats = Counter[str]()
    names = []
    for at, own in enumerate(written):
        base = name = own or f"c{at}"
        while name in used or (name != own and name in taken):
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        used.add(name)
        names.append(name)
    cells.warn_of("repeated_names", "Repeated names were kept apart with .1, .2 and so on", list(repeats))
    return names


def find(names: list[str], wanted: str, field: str) -> int:
    if wanted in names:
        return names.index(wanted)
    if len(alike := [at for at, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]) == 1:
        return alike[0]
    raise unknown_column(field, wanted, names)


def _read_text_column(column: TextColumn, told: Kind | None, is_target: bool) -> Verdict | None:
    """The verdict if the texts are numbers or dates."""
    if is_target and told is None:
        column.drop_missing_marks()
        return ("numeric", None) if len(column.texts) > MANY and column.read_numbers(forced=False) else None
    if told == "date" or (told is None and column.looks_like_dates()):
        return "date", column.read_dates()
    if told in ("numeric", None) and column.read_numbers(forced=told == "numeric"):
        return "numeric", None
    return None


def _kind_of_words(column: TextColumn, told: Kind | None, is_target: bool, limits: Limits) -> Verdict:
    n_distinct = len(column.texts)
    if told == "categorical" and n_distinct > limits.max_categories:
        raise too_large(f"{n_distinct:,} categories in {quoted(column.name)}", limits.max_categories, "MAX_CATEGORIES")
    if told or is_target:
        return told or "categorical", None
    may_be_categories = n_distinct <= 2 * limits.max_categories and column.counts.max(initial=0) > 1
    if may_be_categories and column.column not in column.cells.verbatim:
        column.merge_spellings()
    return column.kind_of_words(limits.max_categories)


def _judge_texts(cells: Cells, told: dict[int, Kind], target: int | None, limits: Limits) -> dict[int, Verdict]:
    verdicts = {}
    words = {}
    for at in sorted(cells.texts):
        column = TextColumn(cells, at)
        if verdict := _read_text_column(column, told.get(at), at == target):
            verdicts[at] = verdict
        else:
            words[at] = column
    for at in as_written.restore_texts(cells, list(words)):
        words[at] = TextColumn(cells, at)
    return verdicts | {at: _kind_of_words(column, told.get(at), at == target, limits) for at, column in words.items()}


def _survey(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Each column's missing cells and range. Infinities become missing."""
    width, n_rows = cells.values.shape
    missing = np.empty(width, np.int64)
    extents = np.empty(width)
    infinite = []
    step = max(_STRIPE_CELLS // n_rows, 1)
    for start in range(0, width, step):
        stripe = cells.values[start : start + step]
        gaps = ~np.isfinite(stripe)
        if gaps.any():
            infinite += (start + np.flatnonzero(np.isinf(stripe).any(axis=1))).tolist()
            stripe[gaps] = np.nan
        missing[start : start + step] = np.count_nonzero(gaps, axis=1)
        with np.errstate(over="ignore"):
            extents[start : start + step] = np.fmax.reduce(stripe, axis=1) - np.fmin.reduce(stripe, axis=1)
    cells.warn_of("infinite_values", "Infinite values count as missing in", [cells.names[at] for at in infinite])
    return missing, extents


def _dates_and_ids(cells: Cells, extents: np.ndarray, settled: set[int | None]) -> dict[int, Verdict]:
    """Among the columns that are not yet `settled`."""
    verdicts: dict[int, Verdict] = {}
    for at in number_dates.suspects(cells):
        if at not in settled and (reason := number_dates.recognise(cells, at)):
            verdicts[at] = "date", reason
    for at in identifiers.suspects(cells, extents):
        if at not in settled and at not in verdicts and (reason := identifiers.recognise(cells, at)):
            verdicts[at] = "identifier", reason
    return verdicts


def _constant(cells: Cells, at: int) -> Verdict:
    value = float(np.fmax.reduce(cells.values[at]))
    if np.isnan(value):
        return "constant", "no values"
    return "constant", f"always {quoted(cells.texts[at][0] if at in cells.texts else number_text(value))}"


def _spellings(cells: Cells, columns: list[Column], target: int | None) -> dict[str, Spelling]:
    """Ids that follow no one layout, such as 07 beside 007, become texts instead."""
    numbers = [at for at, column in enumerate(columns) if at not in cells.texts and column.kind != "date"]
    ids = [at for at in numbers if columns[at].kind == "identifier"]
    found = as_written.spellings(cells, numbers, target, ids)
    for at in as_written.restore_texts(cells, [at for at in ids if at in found and found[at].texts]):
        TextColumn(cells, at)  # which tidies the texts
    return {columns[at].name: spelling for at, spelling in found.items() if at not in cells.texts}


def build_table(cells: Cells, names: list[str], asked: dict[int, Kind], target: int | None, limits: Limits) -> Table:
    """`asked` holds the kinds that the request sets, and `target` the label column if that is known."""
    if not cells.values.size:
        raise InvalidInput("empty_file", "The file has no rows, or no columns.")
    told = cells.declared_kinds | asked
    for at, kind in told.items():
        if kind == "categorical":
            cells.as_text(at)
        elif kind == "date" and at not in cells.texts and at in asked:
            number_dates.recognise(cells, at, told=True)
    verdicts: dict[int, Verdict] = {at: (kind, None) for at, kind in told.items()}
    verdicts |= _judge_texts(cells, told, target, limits)
    missing, extents = _survey(cells)
    known_dates = (at for at, (kind, _) in verdicts.items() if kind == "date")
    verdicts |= _dates_and_ids(cells, extents, {target, *told, *known_dates})
    # One value and gaps, as in "1 or blank", are two states.
    is_constant = np.isnan(extents) | ((extents == 0) & (missing == 0))
    verdicts |= {at: _constant(cells, at) for at in np.flatnonzero(is_constant).tolist() if at not in asked}

    columns = [Column(name, "numeric", count) for name, count in zip(names, missing.tolist())]
    for at, (kind, reason) in verdicts.items():
        by_request = at in asked and kind not in FEATURE_KINDS
        columns[at].kind = kind
        columns[at].reason = reason or ("set by the request" if by_request else None)
    spellings = _spellings(cells, columns, target)
    declared = {at for at, kind in cells.declared_kinds.items() if kind == "categorical"}
    return Table(
        columns,
        cells.values,
        levels={names[at]: storable(texts) for at, texts in cells.texts.items()},
        spellings=spellings,
        verbatim=[names[at] for at in sorted(declared | cells.verbatim)],
        units={names[at]: unit for at, unit in cells.units.items() if unit},
    )
