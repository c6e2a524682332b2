"""Stata, SPSS and SAS files, with their value labels, missing values and dates."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from swarmsift.errors import InvalidInput
from swarmsift.tables.table import Kind

from .cells import Cells, cell_text, fill
from .limits import check_shape, check_text, most_rows, most_text
from .options import Request
from .source import blocks

# The library converts only the commonest display formats of dates, so it is told which others a file uses.
_DATE_FORMAT = re.compile(r"%-?t?d.*|(MONYY|YYMON|YYMM|MMYY|YYQ|WORDDAT|WEEKDAT|NLDATE|[EB]8601DA|MOYR|QYR|WKYR).*")
_MOMENT_FORMAT = re.compile(r"%-?t[cC].*")
_STATA_PERIOD = re.compile(r"%-?t([wmqhy]).*")
_PERIODS_IN_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2, "y": 1}
_STATA_FIRST_YEAR = 1960
_NO_ANSWER = re.compile(
    r"missing|refus|unknown|n[o'’]?t (know|appl|ask|answer|ascert|avail|stated|record)|no (answer|response|data)"  # noqa: RUF001
    r"|inapp|^(n/?a|dk|iap)$",
    re.IGNORECASE,
)
_MISSING_CODE = re.compile(r"-\d+|9+[6-9]")  # by the custom of surveys


def _longest_string(request: Request) -> int:
    """At most, in bytes. The library ends a string at the first zero byte."""
    longest = last_zero = offset = 0
    for block in blocks(request.file):
        zeros = offset + np.flatnonzero(np.frombuffer(block, np.uint8) == 0)
        longest = max(longest, int(np.diff(zeros, prepend=last_zero).max(initial=0)))
        last_zero = int(zeros.max(initial=last_zero))
        offset += len(block)
    return max(longest, offset - last_zero)


def _check_shared_strings(request: Request, read: Callable[..., Any], described: Any) -> None:
    """Stata stores a strL once, and the library copies it into every row. So they are measured a few rows at a time."""
    types = described.readstat_variable_types
    shared = [name for name, width in described.variable_storage_width.items() if types[name] == "string" and not width]
    if not shared:
        return
    step = max(most_text(request) // (len(shared) * _longest_string(request)), 1)
    if step >= described.number_rows:
        return
    n_characters = 0
    for first_row in range(0, described.number_rows, step):
        request.file.seek(0)
        columns, _ = read(
            request.file,
            usecols=shared,
            row_offset=first_row,
            row_limit=step,
            encoding=request.options.encoding,
            output_format="dict",
        )
        n_characters += sum(len(text or "") for column in columns.values() for text in column)
        check_text(request, n_characters)


def _load(request: Request, read: Callable[..., Any], **options: Any) -> tuple[pd.DataFrame, Any]:
    """The rows, with declared missing values as gaps, and the file's metadata."""
    _, described = read(request.file, metadataonly=True, **options)
    width = len(described.column_names)
    check_shape(request, described.number_rows or 0, width, as_objects=True)
    if described.file_format == "dta":
        _check_shared_strings(request, read, described)
    formats = set(filter(None, described.original_variable_types.values()))
    request.file.seek(0)
    frame, metadata = read(
        request.file,
        row_limit=most_rows(request.limits, width) + 1,  # some files do not say how many rows they have
        dates_as_pandas_datetime=True,
        extra_date_formats=list(filter(_DATE_FORMAT.fullmatch, formats)),
        extra_datetime_formats=list(filter(_MOMENT_FORMAT.fullmatch, formats)),
        **options,
    )
    check_shape(request, len(frame), width, as_objects=True)
    if frame.empty:
        raise InvalidInput("empty_file", "The file has no rows, or no variables.")
    return frame, metadata


def _period_starts(counts: pd.Series, unit: str) -> pd.Series:
    """Stata counts weeks, months, quarters and half-years from 1960, and writes a year as it is."""
    years, periods = divmod(counts.astype(float), _PERIODS_IN_A_YEAR[unit])
    if unit != "y":
        years += _STATA_FIRST_YEAR
    months = 0 if unit == "w" else periods * 12 / _PERIODS_IN_A_YEAR[unit]
    starts = pd.to_datetime(pd.DataFrame({"year": years, "month": months + 1, "day": 1}), errors="coerce")
    return starts + pd.to_timedelta(7 * periods, unit="D") if unit == "w" else starts


def _are_categories(codes: list[Any], labels: dict[Any, str]) -> bool:
    """Most answers have a label. A measurement has few: its missing codes, or the ends of its scale."""
    answers = [code for code in codes if not _NO_ANSWER.search(labels.get(code, ""))]
    return 2 * sum(code in labels for code in answers) > len(answers)


def _as_categories(column: pd.Series, labels: dict[Any, str]) -> pd.Categorical:
    """Codes that share a label stay apart. No label is copied into the rows."""
    positions, codes = pd.factorize(column)
    names = {code: labels.get(code) or cell_text(code) for code in codes.tolist()}
    uses = Counter(names.values())
    texts = [name if uses[name] == 1 else f"{name} ({cell_text(code)})" for code, name in names.items()]
    return pd.Categorical(texts).take(positions, allow_fill=True)


def _missing_codes(codes: list[Any], labels: dict[Any, str]) -> list[Any]:
    """The codes of a measurement that stand for no answer, by their label or by lying beyond all values."""
    measured = [code for code in codes if code not in labels]
    extent = (min(measured), max(measured)) if measured else None

    def is_missing(code: Any) -> bool:
        if _NO_ANSWER.search(labels[code]):
            return True
        text = cell_text(code)
        is_outside = extent is not None and not extent[0] <= code <= extent[1]
        names_an_amount = text in labels[code]  # such as "99 or older"
        return is_outside and bool(_MISSING_CODE.fullmatch(text)) and not names_an_amount

    return [code for code in codes if code in labels and is_missing(code)]


def _read(request: Request, format_name: str, read: Callable[..., Any], **options: Any) -> Cells:
    frame, metadata = _load(request, read, **options)
    kinds: dict[int, Kind] = {}
    with_missing_codes = []
    n_characters = 0  # many variables may share one set of labels
    for position, name in enumerate(frame.columns):
        column = frame[name]
        if period := _STATA_PERIOD.fullmatch(metadata.original_variable_types[name] or ""):
            column = _period_starts(column, period[1])
        if column.dtype.kind == "M":
            frame[name] = (column - pd.Timestamp(0, unit="s")).dt.total_seconds()
            kinds[position] = "date"
        elif labels := metadata.variable_value_labels.get(name):
            codes = column.dropna().unique().tolist()
            n_characters += sum(len(labels.get(code, "")) for code in codes)
            check_text(request, n_characters)
            if _are_categories(codes, labels):
                frame[name] = _as_categories(column, labels)
                if len(codes) <= request.limits.max_categories:
                    kinds[position] = "categorical"
            elif missing := _missing_codes(codes, labels):
                frame[name] = column.mask(column.isin(missing))
                with_missing_codes.append(name)
    cells = Cells(format_name, list(frame.columns), np.empty(frame.shape[::-1]), declared_kinds=kinds)
    cells.warn_of("missing_codes", "Codes that are labelled as no answer count as missing in", with_missing_codes)
    return fill(cells, [frame])


def read_stata(request: Request) -> Cells:
    return _read(request, "dta", pyreadstat.read_dta, encoding=request.options.encoding)


def read_spss(request: Request) -> Cells:
    return _read(request, "sav", pyreadstat.read_sav, encoding=request.options.encoding)


def read_spss_portable(request: Request) -> Cells:
    return _read(request, "por", pyreadstat.read_por)


def read_sas(request: Request) -> Cells:
    return _read(request, "sas7bdat", pyreadstat.read_sas7bdat, encoding=request.options.encoding)


def read_sas_transport(request: Request) -> Cells:
    return _read(request, "xpt", pyreadstat.read_xport, encoding=request.options.encoding)
