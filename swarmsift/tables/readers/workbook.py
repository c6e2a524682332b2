"""Excel workbooks. A sheet is written out as CSV, so its titles and header are found as in any other table."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from typing import IO

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.settings import Limits

from .cells import Cells, cell_text
from .delimited import read_delimited
from .options import Request, check_shape, too_large
from .source import BLOCK, temporary

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def _check_extent(file: IO[bytes], limits: Limits) -> None:
    """The reader allocates a sheet's whole rectangle, and one far cell can make that enormous."""
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.max_upload_bytes:
            raise too_large("more bytes when unpacked", limits.max_upload_bytes, "MAX_UPLOAD_BYTES")
        for member in archive.infolist():
            with archive.open(member) as part:
                rows, columns, rest = 0, 0, b""
                while block := part.read(BLOCK):
                    if found := _FILLED_CELL.findall(rest + block):
                        letters, digits = map(set, zip(*found))
                        widest = max(letters, key=lambda name: (len(name), name))
                        columns = max(
                            columns, sum((letter - 64) * 26**place for place, letter in enumerate(widest[::-1]))
                        )
                        rows = max(rows, *map(int, digits))
                        check_shape(limits, rows, columns, as_objects=True)
                    rest = block[-200:]


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, list[str]]:
    """Also returns the other sheets that have rows."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        by_position = {str(at): name for at, name in enumerate(names)}
        if wanted not in (*names, *by_position):
            raise InvalidInput(
                "unknown_sheet", f"sheet: there is no {quoted(wanted)}. The sheets are {listing(names)}."
            )
        return wanted if wanted in names else by_position[wanted], []
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if len(shown) == 1:
        return shown[0], []
    sizes = {
        name: (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height * sheet.width for name in shown
    }
    largest = max(shown, key=sizes.__getitem__)
    return largest, [name for name in shown if sizes[name] and name != largest]


def read_workbook(request: Request) -> Cells:
    if zipped := zipfile.is_zipfile(request.file):
        _check_extent(request.file, request.limits)
    request.file.seek(0)
    book = CalamineWorkbook.from_filelike(request.file)
    name, others = _choose_sheet(book, request.options.sheet)
    sheet, file = book.get_sheet_by_name(name, load_merged_cells=False), temporary()
    top, _ = sheet.start or (0, 0)
    writer = csv.writer(text := io.TextIOWrapper(file, "utf-8", newline=""), lineterminator="\n")
    writer.writerows([[]] * top)  # keeps line numbers equal to the sheet's row numbers
    writer.writerows(
        [cell.replace("\r", "") if type(cell) is str else cell_text(cell) for cell in row] for row in sheet.to_python()
    )
    text.detach()
    cells = read_delimited(
        replace(request, file=file, options=request.options.model_copy(update={"delimiter": ",", "decimal": "."}))
    )
    cells.format = "xlsx" if zipped else "xls"
    cells.read_as["sheet"] = name
    del cells.read_as["delimiter"], cells.read_as["decimal"]
    cells.warn_of("other_sheets", f"Sheet {quoted(name)} was read. Set sheet to read another", others)
    return cells
