"""CSV for people to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np
import orjson

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_LINE_END = "\r\n"
CSV_MEDIA_TYPE = "text/csv; charset=utf-8"


def escape_formula(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator=_LINE_END)
    for row in rows:
        writer.writerow([escape_formula(cell) if isinstance(cell, str) else cell for cell in row])
    return out.getvalue()


def text_cells(codes: np.ndarray, texts: Sequence[str | None]) -> np.ndarray:
    """A column for `csv_lines`. A missing cell's code, -1, picks the empty one at the end."""
    cells = [csv_text([[text]]).removesuffix(_LINE_END) if text else "" for text in texts]
    return np.array([*cells, ""], object)[codes]


def _number_cells(numbers: np.ndarray) -> list[str]:
    """With all their digits. orjson writes them ten times as fast as Python does."""
    numbers = numbers + 0  # a contiguous copy, with no -0
    listed = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode().strip("[]")
    has_fractions = (np.floor(numbers) < numbers).any()
    if not has_fractions:
        listed = listed.replace(".0,", ",").removesuffix(".0")
    return listed.replace("null", "").split(",")


def csv_lines(columns: Iterable[np.ndarray]) -> str:
    """Of columns that hold numbers or come from `text_cells`."""
    cells = [column.tolist() if column.dtype == object else _number_cells(column) for column in columns]
    return _LINE_END.join(map(",".join, zip(*cells))) + _LINE_END
