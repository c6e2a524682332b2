"""Excel workbooks. A sheet is written out as CSV, so its titles and header are found as in any other table."""

import csv
import io
import itertools
import zipfile
from dataclasses import replace

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from swarmsift.errors import InvalidInput, listing, quoted

from . import xlsx_size
from .cells import Cells, cell_text
from .delimited import read_delimited
from .limits import check_shape, check_text
from .options import Request
from .source import temporary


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
        xlsx_size.check_size(request)
    request.file.seek(0)
    book = CalamineWorkbook.from_filelike(request.file)
    name, others = _choose_sheet(book, request.options.sheet)
    sheet, file = book.get_sheet_by_name(name, load_merged_cells=False), temporary()
    check_shape(request, sheet.height, sheet.width, as_objects=True)
    top, _ = sheet.start or (0, 0)
    writer = csv.writer(text := io.TextIOWrapper(file, "utf-8", newline=""), lineterminator="\n")
    writer.writerows([[]] * top)  # keeps line numbers equal to the sheet's row numbers
    n_characters = 0
    for row in itertools.islice(sheet.iter_rows(), top, None):
        texts = [cell.replace("\r", "") if type(cell) is str else cell_text(cell) for cell in row]
        n_characters += writer.writerow(texts)
        check_text(request, n_characters)
    text.detach()
    cells = read_delimited(
        replace(request, file=file, options=request.options.model_copy(update={"delimiter": ",", "decimal": "."}))
    )
    cells.format = "xlsx" if zipped else "xls"
    cells.read_as["sheet"] = name
    del cells.read_as["delimiter"], cells.read_as["decimal"]
    cells.warn_of("other_sheets", f"Sheet {quoted(name)} was read. Set sheet to read another", others)
    return cells
