"""JSON records and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swarmsift.errors import InvalidInput, listing
from swarmsift.settings import Limits

from .cells import Cells, cell_text, default_names, fill
from .options import Request, check_cells, check_shape
from .source import blocks

_SHAPE = 'Give a list of records such as [{"width": 1.5, "class": "a"}], or one record a line.'
# What is written where the parser stops, and what is wrong with it.
_FAULTS = {
    r"//|/\*|#": "it has a comment, which JSON does not allow. Remove it",
    r",\s*([\]}]|$)": "it has a trailing comma, which JSON does not allow. Remove it",
    "['\u2018\u2019\u201c\u201d]": 'it has single or curly quotes. Write "straight double quotes"',
    r"[^\W\d]\w*\s*:": "it has a key without quotes. Put double quotes around it",
    r"(True|False|None|nan|NA|NULL|TRUE|FALSE|undefined)\b": "it needs true, false or null, in lower case",
    r'("[^"\n]*)?\s*$': "it breaks off. Check that the file is whole",
}


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, list) else value


def _written(value: Any) -> str:
    """JSON tells 1.0 from 1."""
    if value is None:
        return ""
    return repr(value) if isinstance(value, float) else cell_text(value)


def from_records(rows: list[Any], name: str, limits: Limits) -> Cells:
    """A nested object gives columns such as size.width."""
    if not rows:
        raise InvalidInput("empty_file", "There are no rows.")
    named = not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows)
    if not named:
        rows = [dict(zip(default_names(len(row)), row)) for row in rows]
    if (odd := next((at for at, row in enumerate(rows) if not isinstance(row, dict)), None)) is not None:
        raise InvalidInput("ragged_row", f"Row {odd + 1} is not a record like the others. {_SHAPE}")
    if any({dict, list} & set(map(type, row.values())) for row in rows):
        rows = [dict(_flat(row)) for row in rows]
    names = list(dict.fromkeys(key for row in rows for key in row))
    check_shape(limits, len(rows), len(names), as_objects=True)
    frame = pd.DataFrame(rows, columns=names)
    for column in frame.columns[frame.dtypes == np.dtype(object)]:  # or true and 1 would count as one value
        frame[column] = frame[column].map(cell_text, na_action="ignore")
    cells = Cells(name, names, np.empty(frame.shape[::-1]), named)
    cells.written = lambda wanted: ([_written(rows[row].get(key)) for key in names] for row in wanted)
    return fill(cells, [frame])


def _records_in(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        raise InvalidInput("unreadable_file", f"The JSON holds no table. {_SHAPE}")
    if (
        isinstance(document.get("columns"), list)
        and isinstance(document.get("data"), list)
        and all(isinstance(row, list) for row in document["data"])
    ):
        return [
            dict(zip(map(str, document["columns"]), row)) if len(row) == len(document["columns"]) else None
            for row in document["data"]
        ]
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
            return [{column: part.get(row) for column, part in document.items()} for row in parts[0]]
        return parts
    return [document]


def _refusal(error: json.JSONDecodeError, lines_before: int = 0) -> InvalidInput:
    text = error.doc
    position = error.pos
    before = text[:position].rstrip()
    if before.endswith(",") and text.startswith(("]", "}"), position):  # Python before 3.13 stops after the comma
        position = len(before) - 1
    faults = (fault for pattern, fault in _FAULTS.items() if re.compile(pattern).match(text, position))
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


def read_json(request: Request) -> Cells:
    check_cells(request.limits, sum(block.count(b",") for block in blocks(request.file)), as_objects=True)
    request.file.seek(0)
    text = request.file.read().decode()
    try:
        return from_records(_records_in(json.loads(text)), "json", request.limits)
    except json.JSONDecodeError as error:
        first_line_is_whole = error.msg == "Extra data" and "\n" not in text[: error.pos].strip()
        if not first_line_is_whole:
            raise _refusal(error) from None
    return from_records(list(_records_by_line(text)), "jsonl", request.limits)
