"""From an upload to a table: unpack it, tell its format, read its cells, give them a meaning."""

import contextlib
import gzip
import importlib
import re
import zipfile
from dataclasses import dataclass, replace
from typing import IO, Any

from swarmsift.errors import DISK_FULL, InvalidInput, SwarmsiftError, listing
from swarmsift.schemas import Notice
from swarmsift.settings import Limits
from swarmsift.tables.table import Kind, Table

from . import libsvm, source
from .cells import Cells
from .columns import build_table, distinct_names, find
from .label_file import join_labels
from .options import ReadOptions, Request
from .target import expected_target, named_target, settle_target

# Each format's module and function. A module is imported on first use, since some libraries are slow to load.
_READERS = {
    "Excel": ("workbook", "read_workbook"),
    "MATLAB": ("matlab", "read_matlab"),
    "Parquet": ("parquet", "read_parquet"),
    "ARFF": ("arff_files", "read_arff"),
    "JSON": ("json_rows", "read_json"),
    "LIBSVM": ("libsvm", "read_libsvm"),
    "CSV": ("delimited", "read_delimited"),
}
_SIGNATURES = {b"PK\x03\x04": "Excel", b"\xd0\xcf\x11\xe0": "Excel", b"MATLAB ": "MATLAB", b"PAR1": "Parquet"}
_TRANSPOSABLE = ("CSV", "Excel", "MATLAB")


@dataclass
class Reading:
    table: Table
    format: str
    read_as: dict[str, Any]
    warnings: list[Notice]


def _unpacked(file: IO[bytes], limits: Limits, files: contextlib.ExitStack) -> IO[bytes]:
    start = source.head(file, 4)
    if start.startswith(b"\x1f\x8b"):
        return source.unpack(gzip.GzipFile(fileobj=file, mode="rb"), limits, files.enter_context(source.temporary()))
    if start == b"PK\x03\x04":
        archive = files.enter_context(zipfile.ZipFile(file))
        members = [name for name in archive.namelist() if not name.startswith("__MACOSX") and not name.endswith("/")]
        if len(members) == 1:
            return source.unpack(
                files.enter_context(archive.open(members[0])), limits, files.enter_context(source.temporary())
            )
        if "xl/workbook.xml" not in members:
            raise InvalidInput(
                "unknown_format",
                f"The archive is no xlsx workbook, and holds several files: {listing(members, 5)}. Send one table.",
            )
    return file


def _text_format(start: bytes, name: str) -> str:
    lines = [line for line in map(bytes.strip, start.splitlines()) if line and not line.startswith((b"%", b"#"))][:20]
    if lines and lines[0].lower().startswith((b"@relation", b"@attribute")):
        return "ARFF"
    if re.match(rb'\s*(\{\s*["}]|\[\s*[\[{\]])', start) or re.search(
        r"\.(json|jsonl|ndjson)(\.gz)?$", name, re.IGNORECASE
    ):
        return "JSON"
    if re.match(rb"\s*<(!doctype|html|\?xml)", start, re.IGNORECASE):
        raise InvalidInput(
            "unknown_format", "The file is a web page or XML, not a table. If you downloaded it, fetch the raw file."
        )
    starts = [b" ".join(line.split(None, 4)[:3]) for line in lines[:10] if len(line.split(None, 1)) > 1]
    return "LIBSVM" if starts and all(map(libsvm.LINE.fullmatch, starts[: max(len(starts) - 1, 1)])) else "CSV"


def read_cells(request: Request, name: str, files: contextlib.ExitStack) -> Cells:
    kind, encoding = "compressed", None
    try:
        file = _unpacked(request.file, request.limits, files)
        if not (start := source.head(file, 8)):
            raise InvalidInput("empty_file", "The file is empty.")
        kind = next((found for signature, found in _SIGNATURES.items() if start.startswith(signature)), "")
        if not kind:
            file, encoding = source.to_utf8(file, request.options.encoding, files.enter_context(source.temporary()))
            kind = _text_format(source.head(file, 1 << 18), name)
        if request.options.transpose and kind not in _TRANSPOSABLE:
            raise InvalidInput("invalid_field", f"transpose: {kind} files declare their own columns.")
        module, function = _READERS[kind]
        cells = getattr(importlib.import_module(f"{__package__}.{module}"), function)(replace(request, file=file))
    except (SwarmsiftError, MemoryError):
        raise
    except Exception as error:  # each library has its own ways to say that a file is broken
        if getattr(error, "errno", None) in DISK_FULL:
            raise
        raise InvalidInput(
            "unreadable_file", f"The file looks like {kind or 'text'}, but cannot be read: {str(error)[:300]}"
        ) from error
    cells.read_as |= {"encoding": encoding} if encoding else {}
    return cells


def read_table(
    file: IO[bytes], name: str, options: ReadOptions, limits: Limits, labels: tuple[IO[bytes], str] | None = None
) -> Reading:
    with contextlib.ExitStack() as files:
        cells = read_cells(Request(file, options, limits), name, files)
        names = distinct_names(cells)
        asked: dict[int, Kind] = {find(names, column, "kinds"): kind for column, kind in options.kinds.items()}
        id_column = None
        if options.id_column is not None and not (options.transpose and options.id_column not in names):
            id_column = names[at := find(names, options.id_column, "id_column")]
            asked[at] = "identifier"
        target = None if labels else named_target(cells, names, options)
        table = build_table(cells, names, asked, expected_target(names) if target is None else target, limits)
        if labels:
            other = read_table(*labels, ReadOptions(target_index=options.target_index), limits).table
            table = join_labels(table, cells, other, options.target, id_column)
            target = len(table.columns) - 1
        if len(table.columns) < 2:
            raise InvalidInput(
                "single_column",
                "The file has one column, and a table needs a label and a feature. If it has more, set delimiter.",
            )
        settle_target(table, cells, target)
    table.warnings = cells.warnings[:100]
    return Reading(table, cells.format, cells.read_as, table.warnings)
