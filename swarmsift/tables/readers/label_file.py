"""Joins labels from a second file to a table's samples."""

import os
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted
from swarmsift.tables.labels import looks_like_classes
from swarmsift.tables.likely_targets import means_label
from swarmsift.tables.spelling import tidy
from swarmsift.tables.table import Column, Table

from .annotations import UnusedNames
from .cells import Cells
from .columns import find
from .options import ReadOptions

_MOST_ID_COLUMNS = 20  # of each file that are tried
_ALIGNMENT_SUFFIX = re.compile(r"\.(bam|sam|cram)$", re.IGNORECASE)
Simplifier = Callable[[list[str]], list[str]]


def _loosely(ids: list[str]) -> list[str]:
    """TCGA-01 is TCGA.01, as R rewrites names, and 007 is 7."""
    return [re.sub(r"\W", ".", tidy(text)).casefold() for text in ids]


def _by_file_name(ids: list[str]) -> list[str]:
    """A read counter names a sample after its file: aligned/S1.bam is S1."""
    return _loosely([_ALIGNMENT_SUFFIX.sub("", re.split(r"[/\\]", text)[-1]) for text in ids])


def _without_shared_ending(ids: list[str]) -> list[str]:
    """An aligner ends all its files alike: S1_Aligned.out.bam and S1/hits.bam are S1."""
    if not all(map(_ALIGNMENT_SUFFIX.search, ids)):
        return _by_file_name(ids)
    ending = os.path.commonprefix([text[::-1] for text in ids])[::-1]  # noqa: RUF071 (by letter, as meant)
    ending = re.sub(r"^[\da-z]+", "", ending)  # the 0 of S10 and S20 belongs to the names
    return _by_file_name([text.removesuffix(ending) for text in ids])


_SIMPLIFIERS: tuple[Simplifier, ...] = (list, _loosely, _by_file_name, _without_shared_ending)  # the strictest first


def _ids(table: Table, name: str, simplify: Simplifier) -> list[str | None]:
    codes, texts = table.coded(name)
    keys = simplify(texts)
    return [keys[code] if code >= 0 else None for code in codes.tolist()]


def _best_match(table: Table, labels: Table, id_column: str | None) -> tuple[str, str, Simplifier]:
    """The table's column, the labels file's column and the way to compare them that share the most ids."""
    wordy = [column.name for column in table.columns if column.kind in ("identifier", "text")]
    own_names = [id_column] if id_column else wordy[:_MOST_ID_COLUMNS] or [table.columns[0].name]
    own_ids = {name: table.coded(name)[1] for name in own_names}
    label_ids = {column.name: labels.coded(column.name)[1] for column in labels.columns[:_MOST_ID_COLUMNS]}
    shared: dict[tuple[str, str, Simplifier], int] = {}
    for simplify in _SIMPLIFIERS:
        label_keys = {name: set(simplify(ids)) for name, ids in label_ids.items()}
        for ours, ids in own_ids.items():
            keys = set(simplify(ids))
            shared |= {(ours, theirs, simplify): len(keys & label_keys[theirs]) for theirs in label_keys}
        if max(shared.values()) == table.n_rows:
            break
    if not max(shared.values()):
        own_examples = listing(own_ids[own_names[0]], 3)
        label_examples = listing(label_ids[labels.columns[0].name], 3)
        detail = f"No sample id of the table ({own_examples}) is in the labels file ({label_examples})."
        raise InvalidInput("unmatched_labels", f"{detail} Set id_column, or transpose=true if the samples are columns.")
    return max(shared, key=shared.__getitem__)


def _label_column(labels: Table, id_name: str, options: ReadOptions) -> str:
    """The one that the request names, or else the only one that plainly holds the labels."""
    others = [name for name in labels.positions if name != id_name]
    if not others:
        raise InvalidInput("unmatched_labels", "The labels file needs a column of labels beside the sample ids.")
    if options.target is not None:
        return others[find(others, options.target, "target")]
    if options.target_index is not None and labels.target in others:
        return labels.target
    likely = [name for name in others if looks_like_classes(labels, name)]
    called_so = [name for name in likely if means_label(name)]
    for choices in (others, likely, called_so):
        if len(choices) == 1:
            return choices[0]
    detail = f"Any of {listing(likely or others)} in the labels file may hold the labels. Name one as target."
    raise InvalidInput("ambiguous_target", detail)


def _code_by_sample(samples: list[str | None], codes: np.ndarray) -> dict[str | None, int]:
    code_of: dict[str | None, int] = {}
    for sample, code in zip(samples, codes.tolist()):
        if sample is not None and code >= 0 and code_of.setdefault(sample, code) != code:
            detail = f"The labels file gives sample {quoted(sample)} two different labels."
            raise InvalidInput("conflicting_labels", detail)
    return code_of


def join_labels(table: Table, cells: Cells, labels: Table, options: ReadOptions, id_column: str | None) -> Table:
    """The table with the labels as its last column."""
    ours, theirs, simplify = _best_match(table, labels, id_column)
    source = _label_column(labels, theirs, options)
    codes, texts = labels.coded(source)
    code_of = _code_by_sample(_ids(labels, theirs, simplify), codes)
    joined = np.array([code_of.get(sample, np.nan) for sample in _ids(table, ours, simplify)])
    unmatched = [str(sample) for sample, code in zip(_ids(table, ours, list), joined) if np.isnan(code)]
    cells.warn_of("unmatched_samples", "The labels file has no label for", unmatched)

    name = next((name for name in (source, "class") if name not in table.positions), None)
    name = name or UnusedNames(table.positions).take(source)
    table.columns[table.positions[ours]].kind = "identifier"
    return replace(
        table,
        columns=[*table.columns, Column(name, "categorical", len(unmatched))],
        values=np.vstack([table.values, joined]),
        levels=table.levels | {name: texts},
        verbatim=[*table.verbatim, name] if source in labels.verbatim else table.verbatim,
    )
