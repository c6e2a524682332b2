"""Tells a file's format from its first bytes, and finds the reader for it."""

import importlib
import re
from collections.abc import Callable

from swarmsift.errors import InvalidInput

from . import libsvm
from .cells import Cells
from .options import Request

# Each format's module and function. A module is imported on first use, since some libraries are slow to load.
_READERS = {
    "Excel": ("workbook", "read_workbook"),
    "MATLAB": ("matlab", "read_matlab"),
    "Parquet": ("parquet", "read_parquet"),
    "Stata": ("statistics_packages", "read_stata"),
    "SPSS": ("statistics_packages", "read_spss"),
    "SPSS portable": ("statistics_packages", "read_spss_portable"),
    "SAS": ("statistics_packages", "read_sas"),
    "SAS transport": ("statistics_packages", "read_sas_transport"),
    "ARFF": ("arff_files", "read_arff"),
    "GEO": ("geo", "read_series_matrix"),
    "JSON": ("json_rows", "read_json"),
    "LIBSVM": ("libsvm", "read_libsvm"),
    "CSV": ("delimited", "read_delimited"),
}
TRANSPOSABLE = ("CSV", "Excel", "GEO", "MATLAB")

# Version 4 has no magic number. It starts with five int32: type, rows, columns, is complex, length of the name.
_MATLAB_4_LITTLE_ENDIAN = rb"[\0-\x34]\0{3}.{8}[\0\x01]\0{3}[\x02-\x40]\0{3}[A-Za-z]"
_MATLAB_4_BIG_ENDIAN = rb"\0\0[\x03\x04].{9}\0{3}[\0\x01]\0{3}[\x02-\x40][A-Za-z]"
_SIGNATURES = {
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "MATLAB": b"|".join([rb"MATLAB \d\.\d ", _MATLAB_4_LITTLE_ENDIAN, _MATLAB_4_BIG_ENDIAN]),
    "Parquet": rb"PAR1[^\t\r\n -~]",  # PAR1 is also a gene, and so may start a header
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",  # before Stata 13: version, byte order, file type
    "SPSS": rb"\$FL[23]",
    "SPSS portable": rb".{0,60}ASCII SPSS PORT FILE|.{456,480}SPSSPORT",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
# JSON has no comments and no bare or single-quoted keys. They are let in so that its reader can name the fault.
_JSON_COMMENTS = rb"(?:\s|//[^\n]*|#[^\n]*|/\*.*?\*/)*+"
_JSON_START = re.compile(
    _JSON_COMMENTS + rb"(\{" + _JSON_COMMENTS + rb"""(["'}]|\w+\s*:)|\[""" + _JSON_COMMENTS + rb"[\[{\]])", re.DOTALL
)
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_GEO_START = re.compile(rb'\s*"?!(Series|Sample)_', re.IGNORECASE)
_MARKUP_START = re.compile(rb"\s*<(!doctype|html|\?xml)", re.IGNORECASE)
_LIBSVM_LINES = 10  # looked at


def reader_for(format_name: str) -> Callable[[Request], Cells]:
    module, function = _READERS[format_name]
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def binary_format(start: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def _is_libsvm(lines: list[bytes]) -> bool:
    """Judged by each line's label and first two features. The last line may have been cut off."""
    split_lines = [line.split(None, 3)[:3] for line in lines[:_LIBSVM_LINES]]
    starts = [b" ".join(words) for words in split_lines if len(words) > 1]
    return bool(starts) and all(map(libsvm.LINE.fullmatch, starts[:-1] or starts))


def text_format(start: bytes, file_name: str) -> str:
    lines = [line for line in map(bytes.strip, start.splitlines()) if line and not line.startswith((b"%", b"#"))]
    if lines and lines[0].lower().startswith((b"@relation", b"@attribute")):
        return "ARFF"
    if start.lstrip().startswith(b"```"):
        raise InvalidInput("unknown_format", "The table is inside a Markdown code fence. Remove the lines with ```.")
    if _GEO_START.match(start):
        return "GEO"
    if _JSON_START.match(start) or _JSON_NAME.search(file_name):
        return "JSON"
    if _MARKUP_START.match(start):
        detail = "The file is a web page or XML, not a table. If you downloaded it, fetch the raw file."
        raise InvalidInput("unknown_format", detail)
    return "LIBSVM" if _is_libsvm(lines) else "CSV"
