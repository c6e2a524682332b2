"""Turns a table whose rows are features, as gene tables come, into one whose rows are samples."""

import csv
import io
import re
from collections.abc import Sequence
from typing import IO

from . import annotations, numbers
from .cells import CHUNK_CELLS, default_names
from .layout import Layout

# What featureCounts and its like say of each gene. Most are numbers, so only the name tells them from a sample.
_GENE_ANNOTATION = re.compile(r"chr|chrom|chromosome|start|end|strand|(gene_?)?length|entrez_?(gene_?)?id", re.I)
_FEATURE_COUNTS = ["geneid", "chr", "start", "end", "strand", "length"]


def is_feature_counts(layout: Layout) -> bool:
    if [name.casefold() for name in layout.names[: len(_FEATURE_COUNTS)]] == _FEATURE_COUNTS:
        return True
    first, *others = layout.names  # some of the annotations may have been cut out
    return first == "Geneid" and len(others) > 1 and others[0].casefold() in _FEATURE_COUNTS


def _holds_words(layout: Layout, column: int) -> bool:
    cells = [row[column] for row in layout.sample if column < len(row) and not numbers.is_gap(row[column])]
    return 2 * sum(map(numbers.is_number, cells)) < len(cells)


def _first_column_has_names(layout: Layout) -> bool:
    firsts = [row[0] for row in layout.sample]
    numbered = all(map(str.isdigit, firsts)) and len(set(firsts)) == len(firsts)
    return _holds_words(layout, 0) or (layout.named and numbered)


def _sample_columns(layout: Layout, start: int) -> range:
    """The columns from `start` on, without those at either end that describe the features."""

    def is_sample(column: int) -> bool:
        return not _holds_words(layout, column) and not _GENE_ANNOTATION.fullmatch(layout.names[column])

    columns = range(start, len(layout.names))
    first = next(filter(is_sample, columns), None)
    if first is None:
        return columns
    return range(first, next(filter(is_sample, reversed(columns))) + 1)


def _joined(cells: Sequence[str]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def write_transposed(layout: Layout, traits: dict[str, list[str]], into: IO[bytes]) -> list[str]:
    """Write a header, then a line for each sample: its name, its features and its traits, between tabs.

    `traits` holds a value for each sample. Returns the names of the annotation columns, which are left out.
    """
    width = len(layout.names)
    has_names = bool(traits) or _first_column_has_names(layout)
    start = 1 if has_names else 0
    samples = range(start, width) if traits else _sample_columns(layout, start)
    header = [layout.names[0] if has_names and layout.named and layout.names[0] else "sample"]
    lines = [[_joined([layout.names[sample]])] for sample in samples]
    step = max(CHUNK_CELLS // width, 1)
    for first in range(0, len(layout.data), step):
        columns = list(zip(*layout.data[first : first + step].fields()))
        if has_names:
            header += columns[0]
        for line, sample in zip(lines, samples):
            line.append(_joined(columns[sample]))
    if not has_names:
        header += default_names(len(layout.data))
    unused_names = annotations.UnusedNames(header)
    for name, values in traits.items():
        header.append(unused_names.take(name))
        for line, value in zip(lines, values):
            line.append(_joined([value]))
    for line in [[_joined(header)], *lines]:
        into.write(("\t".join(line) + "\n").encode())
    return layout.names[start : samples.start] + layout.names[samples.stop :]
