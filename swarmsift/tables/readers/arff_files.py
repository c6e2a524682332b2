"""ARFF, dense or sparse, and its KEEL dialect."""

import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

import arff
import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput
from swarmsift.tables.table import Kind

from . import annotations, records
from .cells import CHUNK_CELLS, Cells, fill
from .delimited import read_layout
from .layout import Layout, check_widths
from .limits import check_shape, check_text
from .options import Request

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]++)\s*((?>\{.*\})|\w++)(.*)""", re.IGNORECASE
)
_KINDS: dict[str, Kind] = {"string": "text", "date": "date"}
# The library knows no dates, and cuts the fraction off whatever is declared an integer.
_LIBRARY_TYPES = {"date": "string", "integer": "numeric"}
_WEIGHT = re.compile(r"\s*+(\d++\.?\d*+|\.\d++)([eE][+-]?\d++)?\s*+\}\s*+")  # what follows a row's last {
_DEFAULT_WEIGHT = 1.0
_SPARSE_DATE = "1970-01-01"  # the zero that a sparse row leaves out
_SAMPLE_ROWS = 20


class _Header:
    def __init__(self, lines: Iterator[str]) -> None:
        """Consumes the lines up to @data."""
        self.attributes: list[tuple[str, str]] = []
        self.output: str | None = None
        self.is_keel = False
        self.length = 0
        for line in map(str.strip, lines):
            self.length += 1
            keyword = line[:10].lower()
            if keyword.startswith("@data"):
                return
            if found := _ATTRIBUTE.match(line):
                name, declared, rest = found.groups()
                self.attributes.append((name, declared if declared.startswith("{") else declared.lower()))
                self.is_keel |= rest.lstrip().startswith("[")
            elif keyword.startswith("@input"):
                self.is_keel = True
            elif keyword.startswith("@output"):
                self.is_keel = True
                self.output = line.split(None, 1)[-1]
            elif keyword == "@attribute":
                detail = f"Line {self.length} declares an attribute without a name and a type."
                raise InvalidInput("unreadable_file", detail)
        raise InvalidInput("unreadable_file", "The ARFF header has no @data line.")

    @property
    def kinds(self) -> dict[int, Kind]:
        declared = ("categorical" if kind.startswith("{") else _KINDS.get(kind) for _, kind in self.attributes)
        return {at: kind for at, kind in enumerate(declared) if kind}

    def for_the_library(self) -> list[str]:
        """Padded with comments, so that the line numbers in its errors are right."""
        attributes = [f"@attribute {name} {_LIBRARY_TYPES.get(kind, kind)}" for name, kind in self.attributes]
        padding = ["%"] * (self.length - len(attributes) - 2)
        return ["@relation table", *attributes, *padding, "@data"]


class _DataLines:
    """The lines after the header, without their weights, which the library cannot read."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self.n_read = 0
        self.weights: dict[int, float] = {}  # by row

    def __iter__(self) -> Iterator[str]:
        row = 0
        for line in self._lines:
            self.n_read += 1
            if not _first_character(line):
                continue
            values, _, last = line.rpartition("{")
            if values and _WEIGHT.fullmatch(last):
                self.weights[row] = float(last.partition("}")[0])
                line = values.rstrip().removesuffix(",")
            row += 1
            yield line


class _Decoder(arff.ArffDecoder):
    def _decode_attribute(self, line: str) -> tuple[str, Any]:
        """The library's own pattern for a list of categories can take exponential time."""
        name, declared, _ = _ATTRIBUTE.match(line).groups()  # type: ignore[union-attr]
        if not declared.startswith("{"):
            return super()._decode_attribute(line)
        return name.strip("\"'"), arff._parse_values(declared.strip("{} "))


def _first_character(line: str) -> str:
    """Nothing for a blank line or a comment."""
    return line.lstrip()[:1].removeprefix("%")


def _check_size(request: Request, header: _Header, n_rows: int) -> None:
    if not n_rows or not header.attributes:
        raise InvalidInput("empty_file", "The file has a header but no rows, or no attributes.")
    check_shape(request, n_rows, len(header.attributes), as_objects=not header.is_keel)


def _read_keel(request: Request, header: _Header) -> Cells:
    found = records.scan(request.file, ",", request.limits.max_rows + header.length)
    data = found[found.lines > header.length]
    _check_size(request, header, len(data))
    names = [name.strip("'\"") for name, _ in header.attributes]
    check_widths(data, len(names), "the header declares")
    cells = read_layout(Layout(names, True, data, data[:_SAMPLE_ROWS].rows()), "keel", request.options)
    cells.declared_target = names.index(header.output) if header.output in names else None
    return cells


def _decode(request: Request, header: _Header, lines: _DataLines, first_characters: list[str]) -> Cells:
    loaded = _Decoder().decode(itertools.chain(header.for_the_library(), lines), return_type=arff.DENSE_GEN)
    names = [name for name, _ in loaded["attributes"]]
    # A sparse row that leaves a category out gets a copy of the first one.
    defaults = [declared[0] or "" for _, declared in loaded["attributes"] if isinstance(declared, list)]
    n_sparse_rows = first_characters.count("{")
    check_text(request, n_sparse_rows * sum(map(len, defaults)), in_cells=n_sparse_rows * len(defaults))
    format_name = "arff-sparse" if first_characters[0] == "{" else "arff"
    values = np.empty((len(names), len(first_characters)))
    step = max(CHUNK_CELLS // len(names), 1)
    chunks = iter(lambda: list(itertools.islice(loaded["data"], step)), [])
    try:
        cells = fill(Cells(format_name, names, values), map(pd.DataFrame, chunks))
    except arff.ArffException as error:
        error.line = header.length + lines.n_read  # it loses count when it reads lazily
        raise
    for column, kind in header.kinds.items():
        if kind == "date" and column in cells.texts:
            cells.texts[column] = [_SPARSE_DATE if text == "0" else text for text in cells.texts[column]]
    return cells


def _add_weights(cells: Cells, weights: dict[int, float]) -> None:
    column = np.full(cells.values.shape[1], _DEFAULT_WEIGHT)
    column[list(weights)] = list(weights.values())
    name = annotations.UnusedNames(cells.names).take("row_weight")
    cells.declared_kinds[len(cells.names)] = "numeric"
    cells.names.append(name)
    cells.values = np.vstack([cells.values, column])
    annotations.set_aside(cells, {name: annotations.WEIGHT})


def _read_weka(request: Request, header: _Header, text: io.TextIOWrapper) -> Cells:
    starts = filter(None, map(_first_character, text))
    first_characters = list(itertools.islice(starts, request.limits.max_rows + 1))
    _check_size(request, header, len(first_characters))
    text.seek(0)
    lines = _DataLines(itertools.islice(text, header.length, None))
    cells = _decode(request, header, lines, first_characters)
    if lines.weights:
        _add_weights(cells, lines.weights)
    return cells


def read_arff(request: Request) -> Cells:
    text = io.TextIOWrapper(request.file, "utf-8")
    try:
        header = _Header(text)
        cells = _read_keel(request, header) if header.is_keel else _read_weka(request, header, text)
    finally:
        text.detach()
    cells.declared_kinds |= header.kinds
    return cells
