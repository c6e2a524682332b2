"""GEO series matrices: lines about the samples, then a table of probes by samples."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from swarmsift.errors import InvalidInput

from . import annotations
from .cells import Cells
from .delimited import read_transposed, scan_within_limits
from .layout import Layout, plain_layout
from .limits import check_shape, check_text
from .options import Request
from .source import temporary

_TRAIT_LINE = re.compile(r"!Sample_(title|source_name|characteristics)(?:_(ch\d))?")
_ACCESSION_LINE = "!Sample_geo_accession"


def _split(file: IO[bytes], table: IO[bytes]) -> list[list[str]]:
    """Copy the table's lines to `table`, and return the cells of the lines about the samples."""
    sample_lines = []
    for line in file:
        start = line[:40].lstrip(b' "').lower()
        if start.startswith(b"!series_matrix_table_begin"):
            break
        if start.startswith(b"!sample_"):
            sample_lines.append([cell.strip() for cell in next(csv.reader([line.decode()], delimiter="\t"))])
    else:
        detail = "The GEO file has no !series_matrix_table_begin line. Send the whole series matrix."
        raise InvalidInput("unreadable_file", detail)
    for line in file:
        if b"!series_matrix_table_end" in line[:40].lower():
            return sample_lines
        table.write(line)
    raise InvalidInput("unreadable_file", "The series matrix breaks off before !series_matrix_table_end.")


def _characteristics(cell: str) -> Iterator[tuple[str, str]]:
    """A cell holds "key: value", several of those between semicolons, or a value alone."""
    parts = [part.strip() for part in cell.split(";") if part.strip()]
    if not all(": " in part for part in parts):
        parts = [cell]
    for part in parts:
        key, colon, value = part.partition(":")
        yield (key.rstrip(), value.lstrip()) if key and colon else ("characteristics", part)


def _traits(request: Request, sample_lines: list[list[str]], layout: Layout) -> dict[str, list[str]]:
    """Each trait's value for each sample. One line may hold different keys for different samples."""
    samples = layout.names[1:]
    accessions = next((cells for tag, *cells in sample_lines if tag == _ACCESSION_LINE), samples)
    by_accession: defaultdict[str, dict[str, str]] = defaultdict(dict)
    unused_names: defaultdict[str, annotations.UnusedNames] = defaultdict(annotations.UnusedNames)
    for tag, *cells in sample_lines:
        if not (match := _TRAIT_LINE.fullmatch(tag)):
            continue
        field, channel = match.groups()
        for accession, cell in zip(accessions, cells):
            own = by_accession[accession]
            for key, value in _characteristics(cell) if field == "characteristics" else [(field, cell)]:
                name = f"{key} (ch2)" if channel == "ch2" else key
                own[unused_names[accession].take(name)] = value
    names = dict.fromkeys(name for own in by_accession.values() for name in own)
    check_shape(request, len(samples), len(layout.data) + len(names))
    check_shape(request, len(samples), len(names), as_objects=True)
    # A sample that the table names several times gets a copy of its traits each time.
    n_characters = {accession: sum(map(len, own.values())) for accession, own in by_accession.items()}
    check_text(request, sum(n_characters.get(sample, 0) for sample in samples))
    return {name: [by_accession[sample].get(name, "") for sample in samples] for name in names}


def read_series_matrix(request: Request) -> Cells:
    with temporary() as table:
        sample_lines = _split(request.file, table)
        found = scan_within_limits(request, table, "\t")
        if len(found) < 2:
            detail = (
                "The series matrix describes its samples but holds no measurements, as is usual for sequencing. "
                "Send the counts from the series' supplementary files, with a labels file."
            )
            raise InvalidInput("empty_file", detail)
        layout = plain_layout(found)
        traits = _traits(request, sample_lines, layout)
        layout.names[0] = "sample"
        return read_transposed(request, layout, "geo", traits)
