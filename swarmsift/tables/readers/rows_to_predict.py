"""Reads the rows to predict as the training file was read, taking each column as the model knows it."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO, Any

from swarmsift.errors import InvalidInput, listing
from swarmsift.settings import Limits
from swarmsift.tables.sparse_indices import align_indices
from swarmsift.tables.table import Column, Table

from . import numbers
from .cells import Cells, default_names
from .columns import build_table, distinct_names
from .options import ReadOptions, Request
from .reader import Reading, read_cells

_SAMPLED_ROWS = 20  # in which to look for a decimal point
_SAMPLED_COLUMNS = 20


def _is_code_page(encoding: str | None) -> bool:
    """Unlike ASCII and Unicode, one of these can only be guessed, and a few rows are little to guess from."""
    return encoding is not None and not encoding.startswith(("utf", "ascii"))


def _shows_a_point(cells: Cells) -> bool:
    if cells.written is None:
        return True
    rows = range(min(cells.values.shape[1], _SAMPLED_ROWS))
    columns = range(min(len(cells.names), _SAMPLED_COLUMNS))
    return numbers.decimal_mark(text for column in columns for text in cells.written(column, rows)) == "."


def _names_by_position(cells: Cells, columns: list[str], selected: list[str]) -> Sequence[str]:
    """A file without a header may hold every column, all but the target, or the selected ones."""
    if cells.format in ("libsvm", "mat"):
        return cells.names
    for names in (default_names(len(columns) + 1), columns, selected):
        if len(names) == len(cells.names):
            return names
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

    def read(self, options: ReadOptions) -> Cells:
        """The selected columns. What neither the request nor the file settles is taken from the training file."""
        self.file.seek(0)
        with contextlib.ExitStack() as files:
            cells = read_cells(Request(self.file, options, self.limits, keep_empty_rows=True), self.name, files)
            inherited = _unset(options, self._left_open(cells))
        if inherited:
            return self.read(options.model_copy(update=inherited))
        cells.decimal = cells.decimal or self.training.read_as.get("decimal")
        return self._by_index(cells) if cells.format == "libsvm" else self._by_name(cells)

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

    def _by_index(self, cells: Cells) -> Cells:
        rows = Table([Column(name, "numeric") for name in cells.names], cells.values, read_as=cells.read_as)
        rows, warnings = align_indices(self.training, len(self.columns), rows, self.selected)
        aligned = replace(cells, names=list(rows.positions), values=rows.values, warnings=warnings, written=None)
        return self._by_name(aligned)

    def _by_name(self, cells: Cells) -> Cells:
        names = distinct_names(cells) if cells.named else _names_by_position(cells, self.columns, self.selected)
        positions = {name: position for position, name in enumerate(names)}
        if absent := [name for name in self.selected if name not in positions]:
            raise InvalidInput("missing_column", f"The rows lack these selected columns: {listing(absent)}.")
        wanted = [positions[name] for name in self.selected]
        texts = {new: cells.texts[old] for new, old in enumerate(wanted) if old in cells.texts}
        return replace(cells, names=self.selected, values=cells.values[wanted], texts=texts, declared_kinds={})

    def read_in_any_layout(self, options: ReadOptions) -> Cells:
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
) -> Reading:
    """Read the `selected` columns. `columns` names all that the job's dataset had, apart from its target."""
    cells = _RowsFile(file, name, limits, training, columns, selected).read_in_any_layout(options)
    kinds = {position: "text" if column in training.levels else "numeric" for position, column in enumerate(selected)}
    table = build_table(cells, selected, kinds, None, limits)  # type: ignore[arg-type]
    if cells.stray_texts:
        raise InvalidInput("not_a_number", f"{cells.stray_texts[0].describe()} Mend it, or leave it empty.")
    return Reading(table, cells.format, cells.read_as, cells.warnings)
