"""JSON records and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput, listing

from .cells import Cells, cell_text, default_names, fill
from .limits import DEEPEST_JSON, check_cells, check_name, check_shape, check_text, too_deep
from .options import Request
from .source import blocks

_SHAPE = 'Give a list of records such as [{"width": 1.5, "class": "a"}], or one record a line.'
# What is written where the parser stops, and what is wrong with it.
_FAULTS = {
    re.compile(r"//|/\*|#"): "it has a comment, which JSON does not allow. Remove it",
    re.compile(r",\s*+([\]}]|$)"): "it has a trailing comma, which JSON does not allow. Remove it",
    re.compile("['\u2018\u2019\u201c\u201d]"): 'it has single or curly quotes. Write "straight double quotes"',
    re.compile(r"[^\W\d]\w*+\s*+:"): "it has a key without quotes. Put double quotes around it",
    re.compile(r"(True|False|None|nan|NA|NULL|TRUE|FALSE|undefined)\b"): "it needs true, false or null, in lower case",
    re.compile(r'("[^"\n]*+)?\s*+$'): "it breaks off. Check that the file is whole",
}


def _check_depth(records: list[dict[str, Any]]) -> None:
    level: list[Any] = records
    for _ in range(DEEPEST_JSON):
        contents = (part.values() if isinstance(part, dict) else part for part in level)
        level = [value for values in contents for value in values if isinstance(value, dict | list)]
    if level:
        raise too_deep()


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        name = prefix + key
        check_name(name)
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        else:
            yield name, json.dumps(value) if isinstance(value, list) else value


def _flattened(request: Request, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An object's key is copied into the name of everything in it."""
    _check_depth(records)
    names: dict[str, str] = {}  # so that the rows share them
    n_characters = 0

    def shared(name: str) -> str:
        nonlocal n_characters
        if name not in names:
            n_characters += len(name)
            check_text(request, n_characters)
        return names.setdefault(name, name)

    return [{shared(name): value for name, value in _flat(record)} for record in records]


def _written(value: Any) -> str:
    """JSON tells 1.0 from 1."""
    if value is None:
        return ""
    return repr(value) if isinstance(value, float) else cell_text(value)


def _from_records(request: Request, rows: list[Any], name: str) -> Cells:
    """A nested object gives columns such as size.width."""
    if not rows:
        raise InvalidInput("empty_file", "There are no rows.")
    named = not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows)
    if not named:
        rows = [dict(zip(default_names(len(row)), row)) for row in rows]
    if (odd := next((at for at, row in enumerate(rows) if not isinstance(row, dict)), None)) is not None:
        raise InvalidInput("ragged_row", f"Row {odd + 1} is not a record like the others. {_SHAPE}")
    if any({dict, list} & set(map(type, row.values())) for row in rows):
        rows = _flattened(request, rows)
    names = list(dict.fromkeys(key for row in rows for key in row))
    check_shape(request, len(rows), len(names), as_objects=True)
    frame = pd.DataFrame(rows, columns=names)
    for column in frame.columns[frame.dtypes == np.dtype(object)]:  # or true and 1 would count as one value
        frame[column] = frame[column].map(cell_text, na_action="ignore")
    cells = Cells(name, names, np.empty(frame.shape[::-1]), named)
    cells.written = lambda wanted: ([_written(rows[row].get(key)) for key in names] for row in wanted)
    return fill(cells, [frame])


def _records_in(request: Request, document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        raise InvalidInput("unreadable_file", f"The JSON holds no table. {_SHAPE}")
    if (
        isinstance(document.get("columns"), list)
        and isinstance(document.get("data"), list)
        and all(isinstance(row, list) for row in document["data"])
    ):
        names = list(map(str, document["columns"]))
        return [dict(zip(names, row)) if len(row) == len(names) else None for row in document["data"]]
    tables = [
        key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(tables) > 1:
        raise InvalidInput("unreadable_file", f"The JSON holds several tables: {listing(tables)}. Send one. {_SHAPE}")
    if tables:
        return document[tables[0]]
    parts = list(document.values())
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row)) for row in zip(*parts)]
    if all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):  # pandas' own layout: {column: {row number: value}}
            check_shape(request, len(parts[0]), len(parts), as_objects=True)
            return [{column: part.get(row) for column, part in document.items()} for row in parts[0]]
        return parts
    return [document]


def _refusal(error: json.JSONDecodeError, lines_before: int = 0) -> InvalidInput:
    text = error.doc
    position = error.pos
    before = text[:position].rstrip()
    if before.endswith(",") and text.startswith(("]", "}"), position):  # Python before 3.13 stops after the comma
        position = len(before) - 1
    faults = (fault for pattern, fault in _FAULTS.items() if pattern.match(text, position))
    line = lines_before + text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    return InvalidInput("invalid_json", f"Line {line} is not JSON at column {column}: {next(faults, error.msg)}.")


def _records_by_line(text: str) -> Iterator[Any]:
    for lines_before, line in enumerate(text.split("\n")):
        if line.strip():
            try:
                yield json.loads(line)
            except json.JSONDecodeError as error:
                raise _refusal(error, lines_before) from None


def _parse(request: Request, text: str) -> tuple[list[Any], str]:
    """The records, and the name of the format."""
    try:
        return _records_in(request, json.loads(text)), "json"
    except json.JSONDecodeError as error:
        first_line_is_whole = error.msg == "Extra data" and "\n" not in text[: error.pos].strip()
        if not first_line_is_whole:
            raise _refusal(error) from None
    return list(_records_by_line(text)), "jsonl"


def read_json(request: Request) -> Cells:
    check_cells(request.limits, sum(block.count(b",") for block in blocks(request.file)), as_objects=True)
    request.file.seek(0)
    try:
        rows, name = _parse(request, request.file.read().decode())
    except RecursionError:
        raise too_deep() from None
    return _from_records(request, rows, name)
