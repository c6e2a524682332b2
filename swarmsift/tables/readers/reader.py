"""From an upload to a table: unpack it, tell its format, read its cells, give them a meaning."""

import contextlib
import gzip
import io
import zipfile
from dataclasses import dataclass, replace
from typing import IO, Any

from swarmsift.errors import DISK_FULL, InvalidInput, SwarmsiftError, listing
from swarmsift.schemas import Notice
from swarmsift.settings import Limits
from swarmsift.tables.table import Kind, Table

from . import annotations, formats, source
from .cells import Cells
from .columns import build_table, distinct_names, find
from .label_file import join_labels
from .limits import check_lengths
from .options import ReadOptions, Request
from .target import expected_target, named_target, settle_target

_SIGNATURE_BYTES = 512
_TEXT_SAMPLE_BYTES = 1 << 18  # room for a long comment above the table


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


def read_cells(request: Request, name: str, files: contextlib.ExitStack) -> Cells:
    format_name: str | None = "compressed"
    encoding = None
    request = replace(request, upload_bytes=request.file.seek(0, io.SEEK_END))
    try:
        file = _unpacked(request.file, request.limits, files)
        if not (start := source.head(file, _SIGNATURE_BYTES)):
            raise InvalidInput("empty_file", "The file is empty.")
        format_name = formats.binary_format(start)
        if format_name is None:
            file, encoding = source.to_utf8(file, request.options.encoding, files.enter_context(source.temporary()))
            format_name = formats.text_format(source.head(file, _TEXT_SAMPLE_BYTES), name)
        if request.options.transpose and format_name not in formats.TRANSPOSABLE:
            raise InvalidInput("invalid_field", f"transpose: {format_name} files declare their own columns.")
        cells = formats.reader_for(format_name)(replace(request, file=file))
    except (SwarmsiftError, MemoryError):
        raise
    except Exception as error:  # each library has its own ways to say that a file is broken
        if getattr(error, "errno", None) in DISK_FULL:
            raise
        detail = f"The file looks like {format_name or 'text'}, but cannot be read: {str(error)[:300]}"
        raise InvalidInput("unreadable_file", detail) from error
    check_lengths(cells)
    if encoding:
        cells.read_as["encoding"] = encoding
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
        table.named_id = id_column
        annotations.rule_out(table, cells, asked)
        if labels:
            label_options = ReadOptions(target=options.target, target_index=options.target_index)
            label_table = read_table(*labels, label_options, limits).table
            table = join_labels(table, cells, label_table, options, id_column)
            target = len(table.columns) - 1
        if len(table.columns) < 2:
            raise InvalidInput(
                "single_column",
                "The file has one column, and a table needs a label and a feature. If it has more, set delimiter.",
            )
        settle_target(table, cells, target)
    table.read_as = {"transpose": options.transpose} | cells.read_as | {"decimal": cells.decimal}
    table.warnings = cells.warnings[:100]
    return Reading(table, cells.format, cells.read_as, table.warnings)
