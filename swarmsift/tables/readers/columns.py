"""Turns a file's cells into a table: distinct names, and a kind for each column."""

import unicodedata
from collections import Counter

import numpy as np

from swarmsift.errors import InvalidInput, quoted, unknown_column
from swarmsift.settings import Limits
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Column, Kind, Table

from . import dates, identifiers
from .cells import Cells
from .options import too_large
from .text_columns import TextColumn

_STRIPE_CELLS = 2_000_000
Verdict = tuple[Kind, str | None]


def distinct_names(cells: Cells) -> list[str]:
    """A repeated name gets .1, .2 and so on, and an empty one its position."""
    written = [unicodedata.normalize("NFC", name.strip()).encode(errors="replace").decode() for name in cells.names]
    taken, used, repeats, names = set(written), set(), Counter[str](), []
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


def _from_text(cells: Cells, at: int, told: Kind | None, is_target: bool, limits: Limits) -> Verdict:
    column = TextColumn(cells, at)
    if is_target and told is None:
        if len(column.texts) > 20 and column.read_numbers(forced=False):
            return "numeric", None
        return "categorical", None
    if told == "date" or (told is None and dates.look_like_dates(column.texts)):
        return "date", column.read_dates()
    if told in ("numeric", None) and column.read_numbers(forced=told == "numeric"):
        return "numeric", None
    if told == "categorical" and len(column.texts) > limits.max_categories:
        raise too_large(
            f"{len(column.texts):,} categories in {quoted(cells.names[at])}", limits.max_categories, "MAX_CATEGORIES"
        )
    if told is not None:
        return told, None
    if len(column.texts) <= 2 * limits.max_categories and column.counts.max(initial=0) > 1:
        column.merge_spellings()
    return column.kind_of_words(limits.max_categories)


def _survey(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Each column's missing cells and range. Infinities become missing."""
    missing, extents, infinite = np.empty(len(cells.values), np.int64), np.empty(len(cells.values)), []
    step = max(_STRIPE_CELLS // cells.values.shape[1], 1)
    for start in range(0, len(cells.values), step):
        stripe, gaps = cells.values[start : start + step], ~np.isfinite(cells.values[start : start + step])
        if gaps.any():
            infinite += (start + np.flatnonzero(np.isinf(stripe).any(axis=1))).tolist()
            stripe[gaps] = np.nan
        missing[start : start + step] = np.count_nonzero(gaps, axis=1)
        with np.errstate(over="ignore"):
            extents[start : start + step] = np.fmax.reduce(stripe, axis=1) - np.fmin.reduce(stripe, axis=1)
    cells.warn_of("infinite_values", "Infinite values count as missing in", [cells.names[at] for at in infinite])
    return missing, extents


def build_table(cells: Cells, names: list[str], asked: dict[int, Kind], target: int | None, limits: Limits) -> Table:
    """`asked` holds the kinds that the request sets, and `target` the label column if that is known."""
    if not cells.values.size:
        raise InvalidInput("empty_file", "The file has no rows, or no columns.")
    told, verdicts = cells.declared_kinds | asked, dict[int, Verdict]()
    for at in (at for at, kind in told.items() if kind == "categorical"):
        cells.as_text(at)
    for at in sorted(cells.texts):
        verdicts[at] = _from_text(cells, at, told.get(at), at == target, limits)
    missing, extents = _survey(cells)
    verdicts |= {at: (kind, None) for at, kind in told.items() if at not in verdicts}
    for at in identifiers.suspects(cells, extents):
        if (
            at != target
            and at not in told
            and verdicts.get(at, ("numeric",))[0] != "date"
            and (found := identifiers.recognise(cells, at))
        ):
            verdicts[at] = found
    for at in np.flatnonzero(~(extents > 0)).tolist():
        ticked = extents[at] == 0 and missing[at] and at != target  # "yes" or 1, or else blank
        if at not in asked and not ticked:
            value = np.fmax.reduce(cells.values[at])
            verdicts[at] = (
                "constant",
                "no values"
                if np.isnan(value)
                else f"always {quoted(cells.texts[at][0] if at in cells.texts else number_text(float(value)))}",
            )
    columns = [Column(name, "numeric", count) for name, count in zip(names, missing.tolist())]
    for at, (kind, reason) in verdicts.items():
        columns[at].kind, columns[at].reason = (
            kind,
            reason or ("set by the request" if at in asked and kind not in ("numeric", "categorical") else None),
        )
    levels = {
        names[at]: [text.encode(errors="replace").decode() for text in texts] for at, texts in cells.texts.items()
    }
    declared = [names[at] for at, kind in cells.declared_kinds.items() if kind == "categorical"]
    return Table(columns, cells.values, levels, verbatim=declared)
