"""ARFF, dense or sparse, and its KEEL dialect."""

import io
import itertools
import re
from collections.abc import Iterator

import arff
import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput
from swarmsift.tables.table import Kind

from . import records
from .cells import CHUNK_CELLS, Cells, fill
from .delimited import read_layout
from .layout import Layout, check_widths
from .options import Request, check_shape

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(\{.*\}|\w+)(.*)""", re.IGNORECASE
)
_KINDS: dict[str, Kind] = {"string": "text", "date": "date"}


class _Header:
    def __init__(self, lines: Iterator[str]) -> None:
        self.attributes: list[tuple[str, str]] = []
        self.output: str | None = None
        self.is_keel, self.length = False, 0
        for line in map(str.strip, lines):
            self.length, keyword = self.length + 1, line[:10].lower()
            if keyword.startswith("@data"):
                return
            if found := _ATTRIBUTE.match(line):
                self.attributes.append((found[1], found[2] if found[2].startswith("{") else found[2].lower()))
                self.is_keel |= found[3].lstrip().startswith("[")
            elif keyword.startswith(("@input", "@output")):
                self.is_keel, self.output = (
                    True,
                    line.split(None, 1)[-1] if keyword.startswith("@output") else self.output,
                )
            elif keyword == "@attribute":
                raise InvalidInput(
                    "unreadable_file", f"Line {self.length} declares an attribute without a name and a type."
                )
        raise InvalidInput("unreadable_file", "The ARFF header has no @data line.")

    @property
    def kinds(self) -> dict[int, Kind]:
        declared = ("categorical" if kind.startswith("{") else _KINDS.get(kind) for _, kind in self.attributes)
        return {at: kind for at, kind in enumerate(declared) if kind}

    def for_the_library(self) -> list[str]:
        """It knows no dates. The padding keeps the line numbers in its errors right."""
        kinds = ("string" if kind == "date" else kind for _, kind in self.attributes)
        lines = ["@relation table", *(f"@attribute {name} {kind}" for (name, _), kind in zip(self.attributes, kinds))]
        return [*lines, *["%"] * (self.length - len(lines) - 1), "@data"]


def _read_keel(request: Request, header: _Header, data: records.Records) -> Cells:
    names = [name.strip("'\"") for name, _ in header.attributes]
    check_widths(data, len(names), "the header declares")
    sample = [[cell.strip() for cell in row] for row in data[:20].fields()]
    cells = read_layout(Layout(names, True, data, sample), "keel", request.options)
    cells.declared_target = names.index(header.output) if header.output in names else None
    return cells


def _read_rows(header: _Header, lines: Iterator[str], n_rows: int) -> Cells:
    numbers = itertools.count(1)
    counted = (line for line, _ in zip(itertools.chain(header.for_the_library(), lines), numbers))
    try:
        return _decode(header, arff.load(counted, return_type=arff.DENSE_GEN), n_rows)
    except arff.ArffException as error:
        error.line = next(numbers) - 1  # it loses count when it reads lazily
        raise


def _decode(header: _Header, loaded: dict, n_rows: int) -> Cells:
    names, step = [name for name, _ in loaded["attributes"]], max(CHUNK_CELLS // len(header.attributes), 1)
    chunks = iter(lambda: list(itertools.islice(loaded["data"], step)), [])
    cells = fill(Cells("arff", names, np.empty((len(names), n_rows))), map(pd.DataFrame, chunks))
    for column in (column for column, kind in header.kinds.items() if kind == "date" and column in cells.texts):
        cells.texts[column] = [
            "1970-01-01" if text == "0" else text for text in cells.texts[column]
        ]  # a sparse row's zero
    return cells


def read_arff(request: Request) -> Cells:
    text = io.TextIOWrapper(request.file, "utf-8")
    try:
        header = _Header(text)
        if header.is_keel:
            found = records.scan(request.file, ",", request.limits.max_rows + header.length)
            data = found[found.lines > header.length]
            n_rows, sparse = len(data), False
        else:
            starts = (start for line in text if (start := line.lstrip()[:1]) not in "%")
            first = next(starts, "")
            n_rows, sparse = (
                bool(first) + sum(1 for _ in itertools.islice(starts, request.limits.max_rows)),
                first == "{",
            )
        if not n_rows or not header.attributes:
            raise InvalidInput("empty_file", "The file has a header but no rows, or no attributes.")
        check_shape(request.limits, n_rows, len(header.attributes), as_objects=not header.is_keel)
        text.seek(0)
        cells = (
            _read_keel(request, header, data)
            if header.is_keel
            else _read_rows(header, itertools.islice(text, header.length, None), n_rows)
        )
    finally:
        text.detach()
    cells.format, cells.declared_kinds = "arff-sparse" if sparse else cells.format, header.kinds
    return cells
