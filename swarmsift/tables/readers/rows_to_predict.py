"""Reads the rows to predict as the training file was read, taking each column as the model knows it."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO, Any, NamedTuple

import numpy as np

from swarmsift.errors import InvalidInput, listing
from swarmsift.schemas import Notice
from swarmsift.settings import Limits
from swarmsift.tables.sparse_indices import align_indices
from swarmsift.tables.spelling import number_text
from swarmsift.tables.table import Column, Table

from . import as_written, numbers
from .cells import Cells, default_names
from .columns import build_table, distinct_names, storable
from .options import ReadOptions, Request
from .reader import read_cells

_SAMPLED_ROWS = 20  # in which to look for a decimal point
_SAMPLED_COLUMNS = 20


Ids = list[str | None]


class RowsToPredict(NamedTuple):
    table: Table
    ids: Ids | None  # if the rows have the id column
    warnings: list[Notice]


def _as_written(cells: Cells, column: int) -> Ids:
    """An id such as 007 or NA is neither a number nor a gap. An empty cell is None."""
    values = cells.values[column]
    was_text = "delimiter" in cells.read_as or "sheet" in cells.read_as  # other formats say which cells are text
    if cells.written is not None and was_text:
        rows = cells.written(range(len(values)))
        return [(row[column].strip() or None) if column < len(row) else None for row in rows]
    if column not in cells.texts:
        return [None if math.isnan(value) else number_text(value) for value in values.tolist()]
    texts = [text or None for text in storable(cells.texts[column])]
    return np.array([*texts, None], object)[np.nan_to_num(values, nan=-1).astype(np.int64)].tolist()


def _is_code_page(encoding: str | None) -> bool:
    """Unlike ASCII and Unicode, one of these can only be guessed, and a few rows are little to guess from."""
    return encoding is not None and not encoding.startswith(("utf", "ascii"))


def _shows_a_point(cells: Cells) -> bool:
    if cells.written is None:
        return True
    rows = range(min(cells.values.shape[1], _SAMPLED_ROWS))
    return numbers.decimal_mark(text for row in cells.written(rows) for text in row[:_SAMPLED_COLUMNS]) == "."


def _n_fields(cells: Cells) -> int:
    """Counting the empty ones that end every row, which became no columns."""
    if cells.written is None:
        return len(cells.names)
    [first_row] = cells.written([0])
    return len(first_row)


def _names_by_position(cells: Cells, columns: list[str], selected: list[str]) -> Sequence[str]:
    """A file without a header may hold every column, all but the target, or the selected ones."""
    if cells.format in ("libsvm", "mat"):
        return cells.names
    for names in (default_names(len(columns) + 1), columns):
        if len(names) == len(cells.names):
            return names
    if len(selected) == len(cells.names):
        if _n_fields(cells) >= len(columns) and selected != columns[: len(selected)]:
            detail = "These rows end in empty cells, so they may hold all the columns or only the selected ones."
            raise InvalidInput("missing_column", f"{detail} Add a header.")
        return selected
    detail = f"Without a header, rows need all {len(columns)} columns or the {len(selected)} selected."
    raise InvalidInput("missing_column", f"{detail} These have {len(cells.names)}.")


@dataclass
class _RowsFile:
    file: IO[bytes]
    name: str
    limits: Limits
    training: Table
    columns: list[str]
    selected: list[str]

    def read(self, options: ReadOptions) -> tuple[Cells, Ids | None]:
        """The selected columns, and the ids. What neither request nor file settles is taken from the training file."""
        self.file.seek(0)
        with contextlib.ExitStack() as files:
            cells = read_cells(Request(self.file, options, self.limits, keep_empty_rows=True), self.name, files)
            inherited = _unset(options, self._left_open(cells))
            if not inherited:
                return self._wanted(cells, options)  # while the file is open, since the ids are read from it
        return self.read(options.model_copy(update=inherited))

    def _wanted(self, cells: Cells, options: ReadOptions) -> tuple[Cells, Ids | None]:
        cells.decimal = cells.decimal or self.training.read_as.get("decimal")
        if cells.format == "libsvm":
            cells = self._aligned(cells)
        names = distinct_names(cells) if cells.named else _names_by_position(cells, self.columns, self.selected)
        positions = {name: position for position, name in enumerate(names)}
        selected = self._selected(cells, positions)
        id_column = options.id_column or self.training.read_as.get("id_column")
        return selected, _as_written(cells, positions[id_column]) if id_column in positions else None

    def _left_open(self, cells: Cells) -> dict[str, Any]:
        """The training file's options, where this file was read otherwise on a mere guess."""
        trained, guessed = self.training.read_as, cells.read_as
        options: dict[str, Any] = {}
        if trained.get("decimal") == "," and guessed.get("decimal") == ".":
            # Commas between the fields suggest a decimal point, unless the training file had them too.
            no_sign = trained.get("delimiter") == guessed.get("delimiter") or len(cells.names) == 1
            if cells.decimal is None or (no_sign and not _shows_a_point(cells)):
                options["decimal"] = ","
        encodings = trained.get("encoding"), guessed.get("encoding")
        if all(map(_is_code_page, encodings)) and len(set(encodings)) > 1:
            options["encoding"] = trained["encoding"]
        if cells.named and not self.had_header and "delimiter" in guessed and self._is_data(cells.names):
            options["header"] = False
        return options

    @property
    def had_header(self) -> bool:
        return not set(self.columns) <= set(default_names(len(self.columns) + 1))

    def _is_data(self, first_row: list[str]) -> bool:
        """A new category can make a row look like a header."""
        categories = {text for name in self.selected for text in self.training.levels.get(name, [])}
        has_values = any(cell in categories or numbers.is_number(cell) for cell in first_row)
        return has_values and not set(self.selected) <= set(first_row)

    def _aligned(self, cells: Cells) -> Cells:
        rows = Table([Column(name, "numeric") for name in cells.names], cells.values, read_as=cells.read_as)
        rows, warnings = align_indices(self.training, len(self.columns), rows, self.selected)
        return replace(cells, names=list(rows.positions), values=rows.values, warnings=warnings, written=None)

    def _selected(self, cells: Cells, positions: dict[str, int]) -> Cells:
        if absent := [name for name in self.selected if name not in positions]:
            raise InvalidInput("missing_column", f"The rows lack these selected columns: {listing(absent)}.")
        wanted = [positions[name] for name in self.selected]
        categories = [positions[name] for name in self.selected if name in self.training.levels]
        as_written.restore_texts(cells, categories)
        texts = {new: cells.texts[old] for new, old in enumerate(wanted) if old in cells.texts}
        chosen = replace(cells, names=self.selected, values=cells.values[wanted], texts=texts, written=None)
        return replace(chosen, declared_kinds={}, verbatim=set())

    def read_in_any_layout(self, options: ReadOptions) -> tuple[Cells, Ids | None]:
        """As the file seems to be laid out, or if that fails, as the training file was."""
        header = {"header": True} if self.had_header else {}
        try:
            return self.read(options.model_copy(update=_unset(options, header)))
        except InvalidInput:
            trained = self.training.read_as
            layout: dict[str, Any] = {key: trained[key] for key in ("delimiter", "sheet") if key in trained}
            layout |= {"transpose": True} if trained.get("transpose") else header
            with contextlib.suppress(InvalidInput):
                return self.read(options.model_copy(update=_unset(options, layout)))
            raise


def _unset(options: ReadOptions, others: dict[str, Any]) -> dict[str, Any]:
    """Those of `others` on which the request is silent."""
    return {key: value for key, value in others.items() if key not in options.model_fields_set}


def read_rows(
    file: IO[bytes],
    name: str,
    options: ReadOptions,
    limits: Limits,
    training: Table,
    columns: list[str],
    selected: list[str],
) -> RowsToPredict:
    """Read the `selected` columns. `columns` names all that the job's dataset had, apart from its target."""
    cells, ids = _RowsFile(file, name, limits, training, columns, selected).read_in_any_layout(options)
    kinds = {position: "text" if column in training.levels else "numeric" for position, column in enumerate(selected)}
    table = build_table(cells, selected, kinds, None, limits)  # type: ignore[arg-type]
    if cells.stray_texts:
        raise InvalidInput("not_a_number", f"{cells.stray_texts[0].describe()} Mend it, or leave it empty.")
    return RowsToPredict(table, ids, cells.warnings)
