"""Turns a column into class labels, and tells whether it can be the target."""

from collections.abc import Sequence

import numpy as np

from swarmsift.errors import InvalidInput, listing, quoted

from . import spelling
from .table import FEATURE_KINDS, TRAIT, Table

MAX_CLASSES = 256
_MOST_DECIMAL_CLASSES = 20
MOST_LIKELY_NUMERIC_CLASSES = 40
MOST_LIKELY_DECIMAL_CLASSES = 5


def class_labels(table: Table, name: str) -> tuple[np.ndarray, list[str]]:
    """Each row's class (-1 without a label) and the sorted class names.

    Spellings of one label are one class, under the commonest, unless that would leave a single class.
    """
    codes, texts = table.coded(name)
    keys = spelling.keys(texts)
    if name in table.verbatim or len(set(keys)) == 1:
        keys = texts
    frequency = np.bincount(codes[codes >= 0], minlength=len(texts))
    commonest = {keys[code]: texts[code] for code in np.argsort(-frequency, kind="stable")[::-1]}
    classes = sorted(commonest.values())
    number = {text: at for at, text in enumerate(classes)}
    return np.array([*(number[commonest[key]] for key in keys), -1])[codes], classes


def merged_labels(table: Table, name: str, classes: Sequence[str]) -> str | None:
    """Names the spellings that `class_labels` counted as another, if any."""
    others = sorted(set(table.levels.get(name, ())) - set(classes))
    if not others:
        return None
    return f"These labels differ from another only in case or spelling, and count as it: {listing(others)}."


def target_fault(table: Table, name: str) -> InvalidInput | None:
    """Why the column cannot be the target, if so."""
    cells = table.values[table.positions[name]]
    cells = cells[~np.isnan(cells)]
    distinct, subject = np.unique(cells), f"The target {quoted(name)}"
    if len(distinct) < 2:
        return InvalidInput("single_class", f"{subject} has fewer than two classes. Name another target.")
    decimals = name not in table.levels and bool((distinct % 1).any())
    if len(distinct) > max(len(cells) / 2, 3) or len(distinct) > (_MOST_DECIMAL_CLASSES if decimals else MAX_CLASSES):
        counted = f"{len(distinct)} distinct values in {len(cells)} rows"
        if name in table.levels:
            detail = f"{subject} has {counted}: too many to be classes (at most {MAX_CLASSES}, and half the rows)."
            return InvalidInput("too_many_classes", detail + " Name another target.")
        detail = f"{subject} looks continuous: {counted}. Set task to regression, or name another target."
        return InvalidInput("continuous_target", detail)
    return None


def looks_like_classes(table: Table, name: str) -> bool:
    """Stricter than `target_fault`, for a column that nobody has named."""
    at = table.positions[name]
    column = table.columns[at]
    if (column.kind not in FEATURE_KINDS and column.reason != TRAIT) or target_fault(table, name):
        return False
    distinct = np.unique(table.values[at][~np.isnan(table.values[at])])
    most = MOST_LIKELY_DECIMAL_CLASSES if (distinct % 1).any() else MOST_LIKELY_NUMERIC_CLASSES
    return name in table.levels or len(distinct) <= most
