"""Which columns could be the target of a table whose owner has not said, and whether one plainly is."""

import itertools
import re
from collections.abc import Iterator

import numpy as np

from .labels import MOST_LIKELY_DECIMAL_CLASSES, MOST_LIKELY_NUMERIC_CLASSES, looks_like_classes, target_fault
from .table import FEATURE_KINDS, TRAIT, Table

_LABEL_NAMES = {"label", "labels", "target", "outcome", "class label", "target class", "target variable", "y true"}
# These often mean the label, but a ticket has a class too, and a point a y.
_DOUBTFUL_NAMES = {"class", "classes", "y", "response", "diagnosis"}
_LONGEST_NAME = 40
_SURVEYED_ROWS = 200
_MOST_LISTED = 12
_MANY_COLUMNS = 20


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name[:_LONGEST_NAME].casefold()))


def _surely_means_label(name: str) -> bool:
    return _words(name) in _LABEL_NAMES


def means_label(name: str) -> bool:
    return (words := _words(name)) in _LABEL_NAMES or words in _DOUBTFUL_NAMES


def _ends(table: Table) -> tuple[str, str] | None:
    """The first and the last column, passing over ids, dates, free text and constants that do not mean "label"."""

    def counts(at: int) -> bool:
        column = table.columns[at]
        return column.kind in FEATURE_KINDS or (column.kind == "constant" and means_label(column.name))

    places = range(len(table.columns))
    first = next(filter(counts, places), None)
    if first is None:
        return None
    return table.columns[first].name, table.columns[next(filter(counts, reversed(places)))].name


def _class_like(table: Table) -> Iterator[str]:
    """From both ends of the table inwards. A few rows rule out most of a wide table's measurements at once."""
    surveyed = np.sort(table.values[:, :_SURVEYED_ROWS], axis=1)
    n_distinct = 1 + np.count_nonzero(surveyed[:, 1:] > surveyed[:, :-1], axis=1)
    is_text = np.array([column.name in table.levels for column in table.columns])
    most_whole = min(MOST_LIKELY_NUMERIC_CLASSES, max(table.n_rows / 2, 3))
    most = np.where((surveyed % 1 > 0).any(axis=1), MOST_LIKELY_DECIMAL_CLASSES, most_whole)
    possible = np.flatnonzero(is_text | (n_distinct <= most))
    for at in possible[np.argsort(np.minimum(possible, len(table.columns) - 1 - possible), kind="stable")]:
        if looks_like_classes(table, table.columns[at].name):
            yield table.columns[at].name


def _traits(table: Table) -> list[str]:
    """In a table that keeps its samples' traits apart, the target is among them."""
    return [column.name for column in table.columns if column.reason == TRAIT]


def likely_targets(table: Table) -> list[str]:
    """The best first: by name, by standing at an end, and by having few classes and no gaps. Then amounts at an end."""
    if traits := _traits(table):
        return sorted(traits, key=lambda name: (not looks_like_classes(table, name), len(table.coded(name)[1])))
    ends = _ends(table) or ()
    named = {column.name for column in table.columns if means_label(column.name)}
    candidates = [name for name in named if not target_fault(table, name) or name not in table.levels]
    amounts = [name for name in reversed(ends) if table.columns[table.positions[name]].kind == "numeric"]
    candidates += itertools.islice(_class_like(table), 10 * _MOST_LISTED)

    def rank(name: str) -> tuple:
        at = table.positions[name]
        stands_out = name in ends or name in named
        n_classes = len(table.coded(name)[1])
        return not _surely_means_label(name), not stands_out, n_classes, table.columns[at].missing > 0, -at

    likeliest = sorted(set(candidates), key=rank)[: _MOST_LISTED - len(amounts)]
    return list(dict.fromkeys(likeliest + amounts))


def plain_target(table: Table, has_header: bool) -> str | None:
    """The column that can be taken unasked, if there is one."""
    if traits := _traits(table):
        with_classes = [name for name in traits if looks_like_classes(table, name)]
        return with_classes[0] if len(with_classes) == 1 else None
    ends = _ends(table)
    if ends is None:
        return None
    first, last = ends
    last_holds_classes = looks_like_classes(table, last)
    if not has_header and last_holds_classes:
        return last
    surely_named = [name for name in table.positions if _surely_means_label(name)]
    if len(at_an_end := set(surely_named) & set(ends)) == 1:
        return at_an_end.pop()
    if not surely_named:
        if means_label(last) and (last_holds_classes or last.casefold() != "y" or not any(_class_like(table))):
            return last
        # The last place is the label's usual one, so a doubtful name does not win against classes there.
        if means_label(first) and looks_like_classes(table, first) and not last_holds_classes:
            return first
    class_like = list(itertools.islice(_class_like(table), 2))
    if not class_like and not has_header:
        return last
    if len(class_like) != 1 or not set(surely_named) <= set(class_like):
        return None
    [only] = class_like
    # Among many measurements, such as read counts, one may well have few values.
    is_lone_count = only not in table.levels and only not in ends and len(table.columns) > _MANY_COLUMNS
    return None if is_lone_count and len(table.coded(only)[1]) > 2 else only
